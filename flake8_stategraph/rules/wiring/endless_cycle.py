"""Plain edges form a cycle that nothing ends.

A plain edge always fires: a route to `END` beside it cancels nothing. Only an interrupt, a parent `Command` or an
exception stops the loop before the recursion limit does.

```diff
 class State(TypedDict):
     version: int

 builder = StateGraph(State).add_node("write", lambda state: {"version": state["version"] + 1})
 builder.add_node("critique", lambda state: None).add_edge(START, "write").add_edge("write", "critique")
-builder.add_edge("critique", "write")
+builder.add_conditional_edges("critique", lambda state: "write" if state["version"] < 2 else END)
 builder.compile().invoke({"version": 0}, {"recursion_limit": 10})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.reachability import find_last_edge, find_plain_cycles
from flake8_stategraph.model.graphs import END, Graph, find_reachable_nodes
from flake8_stategraph.project.facts import FactKind
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    if graph.may_pause or graph.unknown_nodes or graph.unknown_edges:
        return
    for cycle in find_plain_cycles(graph):
        if cycle.isdisjoint(graph.reachable_nodes):
            continue
        if any(_may_end_run(graph, name) for name in sorted(find_reachable_nodes(cycle, graph.successors) - {END})):
            continue
        edge = find_last_edge(edge for edge in graph.edges if edge.source.text in cycle and edge.target.text in cycle)
        names = format_names(name for name in graph.nodes if name in cycle)
        yield Violation(
            f"this edge closes a loop of plain edges through {names}, "
            "so the run continues until GraphRecursionError; make one of them conditional",
            edge.site.location,
            edge.site,
        )


def _may_end_run(graph: Graph, name: str) -> bool:
    if name not in graph.nodes or graph.nodes[name].may_exit:
        return True
    return any(
        branch.callable.may_exit or any(branch.get_destinations(route) is None for route in branch.routes)
        for branch in graph.branches_by_source.get(name, ())
    )


RULE = Rule(
    "SG405",
    "endless-cycle",
    __doc__,
    FailureMode.RUN_ERROR,
    check_graph=check_graph,
    refuted_by=(FactKind.EXTENDED, FactKind.PAUSED),
)
