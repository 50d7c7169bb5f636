"""A node can never run.

No edge, route or goto leads to it, or it waits on a list edge whose sources never all run.

```diff
 class State(TypedDict):
     form: str

 builder = StateGraph(State).add_node("melt", lambda state: {"form": "ingot"}).add_edge(START, "melt")
 builder.add_node("polish", lambda state: {"form": "mirror"})
+builder.add_edge("melt", "polish")
 assert builder.compile().invoke({}) == {"form": "mirror"}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.project.facts import FactKind
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    unreachable = analyses.reachability.find_unreachable_nodes(graph)
    list_edges = {edge.target.text: edge for edge in graph.list_edges}
    for node in (node for name, node in graph.nodes.items() if name in unreachable):
        if node.site.local_location != node.site.location and graph.location.source is node.site.location.source:
            continue  # an imported factory adds it for all its callers, and another one may use it
        if (edge := list_edges.get(node.name)) and not any(name.text in unreachable for name in edge.sources):
            message = (
                f"{node.title} can never run, because it waits for {format_names(name.text for name in edge.sources)}, "
                "which never all run; use one plain edge from each"
            )
            yield Violation(message, node.site.location, node.site, related=(edge.site.location, "the list edge"))
        else:
            message = (
                f"{node.title} can never run, because no path leads to it from START; add an edge to it, or remove it"
            )
            yield Violation(message, node.site.location, node.site)


RULE = Rule(
    "SG404",
    "unreachable-node",
    __doc__,
    FailureMode.SILENT,
    check_graph=check_graph,
    refuted_by=(FactKind.EXTENDED, FactKind.MUTATED, FactKind.REDIRECTED),
)
