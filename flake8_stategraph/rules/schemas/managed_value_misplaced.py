"""A managed value is in an input or output schema, or is the whole state.

`RemainingSteps` and `IsLastStep` belong in the state class. `create_agent` copies each key into its input and output
schemas unless it is private, as in `Annotated[NotRequired[RemainingSteps], PrivateStateAttr]`. Without `NotRequired`,
the marker would hide the managed value.

```diff
 class Question(TypedDict):
     text: str
-    remaining_steps: RemainingSteps

 class State(Question):
     answer: str
+    remaining_steps: RemainingSteps

 StateGraph(State, input_schema=Question)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import MANAGED
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.tables import ChannelTable, Factory, SchemaRole
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_table(table: ChannelTable, analyses: Analyses) -> Iterator[Violation]:
    for schema, role, site in table.uses:
        managed = [field for field in schema.fields.values() if field.channel.kind == MANAGED]
        if table.factory is Factory.CREATE_AGENT:
            managed = [field for field in managed if table.fields[field.name] is field and not field.is_private]
            problem = "is copied into the agent's input and output, so create_agent raises ValueError"
            remedy = "remove it, or declare it as Annotated[NotRequired[...], PrivateStateAttr]"
        elif role in (SchemaRole.INPUT, SchemaRole.OUTPUT) or ROOT in schema.fields:
            problem = f"is not allowed in the {role} schema, so StateGraph raises ValueError"
            remedy = "declare it only as a key of the state class"
        else:
            continue
        if managed:
            subject = site.location.short_source if managed[0].name == ROOT else managed[0].title
            related = (managed[0].location, "declared here")
            yield Violation(f"managed value {subject} {problem}; {remedy}", site.location, site, related=related)


RULE = Rule("SG202", "managed-value-misplaced", __doc__, FailureMode.BUILD_ERROR, check_table=check_table)
