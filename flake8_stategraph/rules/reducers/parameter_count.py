"""A reducer does not have exactly two positional parameters.

Any callable in the last place of `Annotated` is taken for a reducer, marker classes and subscripted types too.
Parameters with defaults count; `*args` and keyword-only parameters do not.

```diff
-def merge(current, update, limit=20):
+def merge(current, update, *, limit=20):
     return (current + update)[-limit:]

 class State(TypedDict):
     notes: Annotated[list[str], merge]

 StateGraph(State)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import INVALID
from flake8_stategraph.model.fields import Field
from flake8_stategraph.rules.messages import relate_definition
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer = field.channel.reducer
    if field.channel.kind != INVALID or reducer is None or (count := reducer.positional_count) is None:
        return
    problem = f"takes {count} positional parameter{'' if count == 1 else 's'}, so StateGraph raises ValueError"
    if reducer.is_type:
        message = (
            f"{reducer.label!r} is callable and comes last in {field.title}, so it is the reducer, but it {problem}; "
            "pass an instance, or remove it"
        )
    else:
        message = f"reducer {reducer.label!r} of {field.title} {problem}; it needs exactly (current, update)"
    yield Violation(message, field.locate_part(reducer.location), related=relate_definition(reducer))


RULE = Rule("SG101", "reducer-parameter-count", __doc__, FailureMode.BUILD_ERROR, check_field=check_field)
