"""A reducer cannot work on the field's type.

Dicts and sets have no `+`, lists have no `|`, `sum` wants an iterable first, and `add_messages` always makes a list.

```diff
 class State(TypedDict):
-    facts: Annotated[dict, operator.add]
+    facts: Annotated[dict, operator.or_]

 graph = StateGraph(State).add_node("idle", lambda state: None).add_edge(START, "idle").compile()
 graph.invoke({"facts": {"staff": 12}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.value_types import NUMBER_TYPES
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_REPLACEABLE_REDUCERS = ("builtins.sum", "operator.add", "operator.or_", "operator.concat")


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer = field.channel.active_reducer
    if reducer is None or (key_type := reducer.value_type.builtin_type) is None:
        return
    if reducer.is_add_messages and key_type not in (list, tuple):
        # A string counts as a message, so only other initial values are rejected.
        if key_type is not str and reducer.value_type.is_instantiable:
            problem = f"cannot take the initial value {key_type()!r} as a message, so the first update raises"
            failure_mode = FailureMode.RUN_ERROR
        else:
            problem, failure_mode = f"makes a list of messages, not a {key_type.__name__}", FailureMode.SILENT
        yield Violation(
            f"reducer {reducer.label!r} of {field.title} {problem}; declare a list, or drop the reducer",
            field.locate_part(reducer.location),
            failure_mode=failure_mode,
        )
    elif (reducer.qualified_name == "builtins.sum" and key_type in NUMBER_TYPES) or reducer.rejects_type(key_type):
        replacement, fix = "operator.or_" if key_type in (dict, set, frozenset) else "operator.add", None
        if reducer.qualified_name in _REPLACEABLE_REDUCERS:
            candidate = field.create_candidate_reducer(replacement, reducer.location)
            is_safe = analyses.fix_safety.can_enable_reducer(field, candidate)
            fix = ReplaceExpression(f"Use {replacement}", reducer.location, is_safe, f"{{{replacement}}}")
        yield Violation(
            f"reducer {reducer.label!r} of {field.title} does not work on {key_type.__name__} values, "
            f"so an update raises TypeError; use {replacement}",
            field.locate_part(reducer.location),
            fix=fix,
        )


RULE = Rule("SG106", "reducer-wrong-type", __doc__, FailureMode.RUN_ERROR, check_field=check_field)
