"""A channel is misused.

A channel belongs in the metadata of `Annotated`. As a bare class it is called with the field's type alone. LangGraph
does not check the reducer inside a channel, and `DeltaChannel` hands its reducer a batch of writes.

```diff
 class State(TypedDict):
-    events: Topic(str, accumulate=True)
+    events: Annotated[list[str], Topic(str, accumulate=True)]

 graph = StateGraph(State).add_node("emit", lambda state: {"events": "b"}).add_edge(START, "emit").compile()
 assert graph.invoke({"events": "a"}) == {"events": ["a", "b"]}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import DELTA, INVALID
from flake8_stategraph.model.fields import ROOT, Field
from flake8_stategraph.rules.messages import relate_definition
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    if field.name != ROOT and field.has_channel_as_type:
        message = (
            f"the channel of {field.title} is written as its type, so the key is a plain one; "
            "write Annotated[type, channel]"
        )
        yield Violation(message, field.type_location, failure_mode=FailureMode.SILENT)
    channel, reducer, related = field.channel, field.channel.reducer, None
    if not channel.is_explicit or channel.location is None or channel.is_inspected:
        return
    if channel.kind == INVALID:
        problem = "needs more arguments than the type, so StateGraph raises TypeError; pass an instance"
        failure_mode = FailureMode.BUILD_ERROR
    elif channel.is_custom:
        return
    elif channel.kind == DELTA and channel.is_bare_class:
        problem = "has no reducer, so the first write raises TypeError; write DeltaChannel(reducer)"
        failure_mode = FailureMode.RUN_ERROR
    elif reducer and reducer.rejects_two_arguments:
        problem = (
            "has a reducer that cannot be called with (current, update), so an update raises TypeError; "
            "give it those two parameters"
        )
        failure_mode, related = FailureMode.RUN_ERROR, relate_definition(reducer)
    elif reducer and channel.kind == DELTA and reducer.operator:
        problem = f"passes its reducer a list of writes, which {reducer.label!r} treats as one write; loop over them"
        failure_mode = FailureMode.SILENT
    else:
        return
    message = f"channel {channel.location.short_source!r} of {field.title} {problem}"
    yield Violation(message, field.locate_part(channel.location), None, failure_mode, related)


RULE = Rule("SG206", "channel-misused", __doc__, FailureMode.RUN_ERROR, check_field=check_field)
