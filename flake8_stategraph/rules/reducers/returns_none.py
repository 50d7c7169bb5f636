"""A reducer returns `None` on every path.

The result of the reducer becomes the key's value. `list.append`, `extend` and `update` all return `None`.

```diff
 def merge(current, update):
-    current.copy().update(update)
+    return current | update

 class State(TypedDict):
     headers: Annotated[dict, merge]

 graph = StateGraph(State).add_node("idle", lambda state: None).add_edge(START, "idle").compile()
 assert graph.invoke({"headers": {"a": 1}}) == {"headers": {"a": 1}}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.rules.messages import relate_definition
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer = field.channel.active_reducer
    if reducer and reducer.is_valid and reducer.returns_none:
        remedy = "use a function that returns" if reducer.qualified_name else "return"
        yield Violation(
            f"reducer {reducer.label!r} of {field.title} always returns None, "
            f"so an update sets {field.name!r} to None; {remedy} the merged value",
            field.locate_part(reducer.location),
            related=relate_definition(reducer),
        )


RULE = Rule("SG105", "reducer-returns-none", __doc__, FailureMode.SILENT, check_field=check_field)
