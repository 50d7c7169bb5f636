"""A node that `Send` runs several times in one step writes a key that takes one value.

Each `Send` is a task of its own, and all of them write at the end of the step.

```diff
 class State(TypedDict):
     chapters: list[str]
-    summaries: list[str]
+    summaries: Annotated[list[str], operator.add]

 builder = StateGraph(State).add_node("summarise", lambda task: {"summaries": [task["text"][:3]]})
 builder.add_conditional_edges(START, lambda state: [Send("summarise", {"text": c}) for c in state["chapters"]])
 builder.compile().invoke({"chapters": ["Arrival", "Storm"]})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.write_conflicts import ChannelWrite
from flake8_stategraph.conditions import NEVER, Condition
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.locations import Location


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for node in (graph.nodes[name] for name in analyses.get_supersteps(graph).repeated_nodes):
        sender = analyses.get_inputs(graph).locate_sender(node.name)
        for location, writes in _group_exclusive_writes(graph, node, analyses).items():
            written = "the state" if writes[0].key == ROOT else format_names(write.key for write in writes)
            remedy = "drop the Overwrite" if writes[0].is_overwrite else "add a reducer"
            yield Violation(
                f"{node.title} runs once for each Send{f' ({sender.path_and_line})' if sender else ''} and each run "
                f"writes {written}, which raises InvalidUpdateError; "
                f"{'return only keys with a reducer' if writes[0].is_implicit else remedy}",
                location,
                node.site,
                related=sender and (sender, "sent from here"),
            )


def _group_exclusive_writes(graph: Graph, node: Node, analyses: Analyses) -> dict[Location, list[ChannelWrite]]:
    writes = analyses.find_channel_writes(graph, node)
    conditions: dict[str, Condition] = {}
    for write in writes:
        conditions[write.key] = conditions.get(write.key, NEVER) | write.condition
    groups: dict[Location, list[ChannelWrite]] = {}
    for write in writes:
        if write.is_exclusive and not analyses.get_inputs(graph).is_limited_to_one_task(
            node.name, conditions[write.key]
        ):
            groups.setdefault(write.location, []).append(write)
    return groups


RULE = Rule("SG302", "fan-out-writes", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph)
