"""A reducer can never leave the value that its key starts with.

A reducer key starts at `type()`: zero, `False` or an empty string. With an optional type the first write is taken as
it is.

```diff
 class State(TypedDict):
-    chance: Annotated[float, operator.mul]
+    chance: Annotated[float | None, operator.mul]

 graph = StateGraph(State).add_node("toss", lambda state: {"chance": 0.5}).add_edge(START, "toss").compile()
 assert graph.invoke({"chance": 0.5}) == {"chance": 0.25}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.rules.messages import relate_definition
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer = field.channel.active_reducer
    if reducer and reducer.is_valid and (key_type := reducer.value_type.builtin_type) and reducer.keeps_initial_value:
        yield Violation(
            f"{field.title} starts at {key_type()!r}, which reducer {reducer.label!r} never changes, "
            f"so updates are lost; declare it as {key_type.__name__} | None, which starts from the first write",
            field.locate_part(reducer.location),
            related=relate_definition(reducer),
        )


RULE = Rule("SG108", "reducer-stuck-at-start", __doc__, FailureMode.SILENT, check_field=check_field)
