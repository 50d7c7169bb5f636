"""A reducer has no signature that `inspect` can read.

This is so for `max`, `min`, `dict`, `dict.update` and several other builtins, depending on the Python version.

```diff
 class State(TypedDict):
-    best: Annotated[int, max]
+    best: Annotated[int, lambda current, update: max(current, update)]

 StateGraph(State)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import INVALID
from flake8_stategraph.model.fields import Field
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer = field.channel.reducer
    if field.channel.kind != INVALID or reducer is None or not reducer.has_unreadable_signature:
        return
    fix, remedy = None, "use a function or lambda of (current, update)"
    key_type, is_instantiable = reducer.value_type
    if reducer.qualified_name == "builtins.min" and key_type and is_instantiable:
        remedy += f", and declare it as {key_type.__name__} | None so that it does not start at {key_type()!r}"
    elif reducer.qualified_name == "builtins.max" and reducer.label not in ("current", "update"):
        is_safe, code = analyses.fix_safety.can_wrap_max(field, reducer), "lambda current, update: $0(current, update)"
        fix = ReplaceExpression("Wrap it in a lambda", reducer.location, is_safe, code)
    yield Violation(
        f"reducer {reducer.label!r} of {field.title} has no readable signature, so StateGraph raises ValueError; "
        f"{remedy}",
        field.locate_part(reducer.location),
        fix=fix,
    )


RULE = Rule("SG102", "reducer-without-signature", __doc__, FailureMode.BUILD_ERROR, check_field=check_field)
