"""The state of an agent lacks a key that the agent requires.

Every agent needs `messages`, and with a `response_format` also `structured_response`. `create_react_agent` also needs
`remaining_steps`. In `create_agent`, a middleware's state can supply a key.

```diff
 class State(MessagesState):
     card: str
+    remaining_steps: RemainingSteps

 create_react_agent(FakeListChatModel(responses=["Shelf four"]), tools=[], state_schema=State)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.tables import ChannelTable, Factory, SchemaRole
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_ANNOTATIONS = {
    "messages": "Annotated[list, add_messages]",
    "remaining_steps": "RemainingSteps",
    "is_last_step": "IsLastStep",
    "structured_response": "Any",
}


def check_table(table: ChannelTable, analyses: Analyses) -> Iterator[Violation]:
    missing = [key for key in table.required_keys if key not in table.fields]
    for schema, role, site in table.uses:
        if missing and role is SchemaRole.STATE and schema.cls and not table.incompleteness:
            consequence, failure_mode = f"{table.factory} raises ValueError", FailureMode.BUILD_ERROR
            if table.factory is not Factory.CREATE_REACT_AGENT:
                consequence, failure_mode = "each run raises KeyError", FailureMode.RUN_ERROR
                if "messages" not in missing:
                    consequence, failure_mode = "the structured response is dropped", FailureMode.SILENT
            declarations = format_names(f"{key}: {_ANNOTATIONS[key]}" for key in missing)
            yield Violation(
                f"{schema.name!r} lacks {format_names(missing)}, so {consequence}; declare {declarations}",
                site.location,
                site,
                failure_mode,
            )


RULE = Rule("SG211", "agent-key-missing", __doc__, FailureMode.BUILD_ERROR, check_table=check_table)
