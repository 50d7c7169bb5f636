"""A merge node runs twice, because its branches differ in length.

Plain edges do not wait for each other: a node runs in each step in which one arrives. A list edge or `defer=True`
waits.

```diff
 class State(TypedDict):
     charges: Annotated[int, operator.add]

 builder = StateGraph(State).add_node("charge", lambda state: {"charges": 1})
 for name in ("reserve", "quote", "confirm"):
     builder.add_node(name, lambda state: None)
 builder.add_edge(START, "reserve").add_edge(START, "quote").add_edge("quote", "confirm")
-builder.add_edge("reserve", "charge").add_edge("confirm", "charge")
+builder.add_edge(["reserve", "confirm"], "charge")
 assert builder.compile().invoke({}) == {"charges": 1}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.reachability import find_last_edge, find_plain_cycles
from flake8_stategraph.model.graphs import START, Edge, Graph, format_node_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    forks = [name for name in (START, *graph.nodes) if len(set(graph.plain_successors.get(name, ()))) > 1]
    incoming_edges: dict[str, list[Edge]] = {}
    for edge in graph.edges if forks else ():
        incoming_edges.setdefault(edge.target.text, []).append(edge)
    cycles = {name: cycle for cycle in find_plain_cycles(graph) for name in cycle} if forks else {}
    visited: set[str] = set()
    for fork in (fork for fork in forks if fork not in visited):
        depths = _compute_depths(graph, fork)
        visited |= depths.keys()
        for name in list(depths)[1:]:
            edges = [
                edge
                for edge in incoming_edges[name]
                if edge.source.text in depths and edge.source.text not in cycles.get(name, ())
            ]
            if len({depths[edge.source.text] for edge in edges}) > 1:
                later = find_last_edge(edges)
                other = next(edge for edge in edges if depths[edge.source.text] != depths[later.source.text])
                yield Violation(
                    f"node {name!r} runs twice, because {format_node_name(later.source.text)} and "
                    f"{format_node_name(other.source.text)} ({other.site.location.path_and_line}) reach it in "
                    "different steps; join them with one list edge, or set defer=True",
                    later.site.location,
                    later.site,
                    related=(other.site.location, "the other edge"),
                )


def _compute_depths(graph: Graph, fork: str) -> dict[str, int]:
    """Return how many supersteps after `fork` each node first runs, by plain edges alone."""
    depths, pending = {fork: 0}, [fork]
    for name in pending:
        for target in graph.plain_successors.get(name, ()):
            if target not in depths and target in graph.nodes and not graph.nodes[target].is_deferred:
                depths[target] = depths[name] + 1
                pending.append(target)
    return depths


RULE = Rule("SG409", "uneven-merge", __doc__, FailureMode.SILENT, check_graph=check_graph)
