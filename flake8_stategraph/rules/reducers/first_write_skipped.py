"""The first write skips a reducer that wraps or converts its update.

If the field's type cannot be instantiated, as with `Optional[list]`, the key starts with no value and LangGraph stores
the first write as it is.

```diff
 def push(current, item):
     return [*(current or []), item]

 class State(TypedDict):
-    typos: Annotated[Optional[list[str]], push]
+    typos: Annotated[list[str], push]

 graph = StateGraph(State).add_node("scan", lambda state: {"typos": "teh"}).add_edge(START, "scan").compile()
 assert graph.invoke({}) == {"typos": ["teh"]}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.rules.messages import relate_definition
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer = field.channel.active_reducer
    if reducer and reducer.is_valid and reducer.value_type.is_instantiable is False and reducer.transforms_update:
        yield Violation(
            f"the type of {field.title} has no empty value, so the first write is stored without passing through "
            f"reducer {reducer.label!r}; "
            f"declare a plain type such as {(reducer.value_type.builtin_type or list).__name__}",
            field.locate_part(reducer.location),
            related=relate_definition(reducer),
        )


RULE = Rule("SG109", "reducer-skipped-once", __doc__, FailureMode.SILENT, check_field=check_field)
