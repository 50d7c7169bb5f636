"""Two schemas of a graph give one key different channels.

Schemas are added in order: state, input, output, then the annotations of nodes and routers. A later plain key never
conflicts. Reducers are compared by identity, so two calls of one factory differ.

```diff
 class Recent(TypedDict):
-    messages: Annotated[list, operator.add]
+    messages: Annotated[list, add_messages]

 def summarise(state: Recent):
     return {"messages": ["So far so good"]}

 StateGraph(MessagesState).add_node(summarise)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.tables import ChannelTable, RedeclarationKind
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_table(table: ChannelTable, analyses: Analyses) -> Iterator[Violation]:
    for kind, first, second, use in table.redeclarations:
        if kind is not RedeclarationKind.CONFLICT:
            continue
        noun = "channel" if second.channel.is_explicit else "reducer"
        if second.channel.location and _describe_channel(first) == _describe_channel(second):
            message = (
                f"{second.title} and {first.title_with_location} use different {noun} objects, both written as "
                f"{second.channel.location.short_source!r}, so StateGraph raises ValueError; "
                f"use one {noun} object for both"
            )
        else:
            message = (
                f"{second.title} has {_describe_channel(second)}, but {first.title_with_location} has "
                f"{_describe_channel(first)}, so StateGraph raises ValueError; use one {noun} object for both"
            )
        yield Violation(message, use.site.location, use.site, related=(first.location, "first declared here"))


def _describe_channel(field: Field) -> str:
    channel = field.channel
    if channel.location is None:
        return "no reducer"
    return f"{'channel' if channel.is_explicit else 'reducer'} {channel.location.short_source!r}"


RULE = Rule("SG203", "channel-conflict", __doc__, FailureMode.BUILD_ERROR, check_table=check_table)
