"""Calling a reducer with two arguments cannot give a value.

LangGraph calls `reducer(current, update)` and stores the result as it is. It passes no keywords, awaits nothing and
runs no generator.

```diff
-async def merge(current, update):
+def merge(current, update):
     return current + update

 class State(TypedDict):
     notes: Annotated[list[str], merge]

 graph = StateGraph(State).add_node("idle", lambda state: None).add_edge(START, "idle").compile()
 assert graph.invoke({"notes": ["a"]}) == {"notes": ["a"]}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.rules.messages import format_names, relate_definition
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer, failure_mode = field.channel.active_reducer, FailureMode.SILENT
    if reducer is None or field.channel.is_explicit:
        return
    if keywords := reducer.required_keywords:
        problem = f"needs the keyword {format_names(keywords)}, so an update raises TypeError; give it a default"
        failure_mode = FailureMode.RUN_ERROR
    elif reducer.is_generator:
        problem = "yields, so the key holds a generator that can be read once; return the merged value"
    elif reducer.is_async:
        problem = "is async and is never awaited, so the key holds a coroutine; make it a plain def"
    else:
        return
    message = f"reducer {reducer.label!r} of {field.title} {problem}"
    yield Violation(message, field.locate_part(reducer.location), None, failure_mode, relate_definition(reducer))


RULE = Rule("SG103", "reducer-gives-no-value", __doc__, FailureMode.SILENT, check_field=check_field)
