"""A field is written with `=` instead of `:`.

That makes a class attribute and no key, so writes to it are dropped. A pydantic model rejects it.

```diff
 class State(TypedDict):
     user: str
-    turns = int
+    turns: int

 assert "turns" in StateGraph(State).channels
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.rules.fix_requests import DeclareField
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_schema(schema: Schema, analyses: Analyses) -> Iterator[Violation]:
    for field in schema.cls.assigned_fields if schema.cls else ():
        if field.name not in schema.fields:
            # In the other styles, a field without a default is a required constructor argument.
            is_safe = schema.is_typed_dict and analyses.fix_safety.can_declare_field(field)
            is_rejected = schema.is_pydantic_model
            consequence = "it raises PydanticUserError" if is_rejected else f"writes to {field.name!r} are ignored"
            yield Violation(
                f"{field.title} is a class attribute, not an annotated field, so {consequence}; replace '=' with ':'",
                field.location,
                failure_mode=FailureMode.BUILD_ERROR if is_rejected else FailureMode.SILENT,
                fix=DeclareField("Change '=' to ':'", field.location, is_safe),
            )


RULE = Rule("SG209", "field-assigned", __doc__, FailureMode.SILENT, check_schema=check_schema)
