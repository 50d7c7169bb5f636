"""Nodes that cannot run, and cycles that cannot end."""

from collections.abc import Iterable, Mapping

from flake8_stategraph.analyses.routing import RoutingAnalysis
from flake8_stategraph.analyses.supersteps import SuperstepAnalysis
from flake8_stategraph.conditions import BddManager
from flake8_stategraph.model.graphs import START, Branch, Edge, Graph, Node, find_reachable_nodes
from flake8_stategraph.model.invocations import Invocation


class ReachabilityAnalysis:
    def __init__(self, routing: RoutingAnalysis, bdd: BddManager) -> None:
        self._routing = routing
        self._bdd = bdd
        self._unreachable: dict[Graph, set[str]] = {}

    def find_unreachable_nodes(self, graph: Graph) -> set[str]:
        """Return the nodes of `graph` that run in no variant of it."""
        names = set(self._get_unreachable(graph))
        for sibling in self._routing.get_siblings(graph) if names else ():
            if sibling.compilation:
                names -= sibling.nodes.keys() - self._get_unreachable(sibling)
        return names

    def _get_unreachable(self, graph: Graph) -> set[str]:
        if graph not in self._unreachable:
            self._unreachable[graph] = self._compute_unreachable(graph)
        return self._unreachable[graph]

    def _compute_unreachable(self, graph: Graph) -> set[str]:
        if not graph.is_complete or graph.has_external_routing or graph.errors or not graph.has_entry_point:
            return set()
        reachable = graph.reachable_nodes
        if graph.list_edges or any(node.is_deferred for node in graph.nodes.values()):
            supersteps = SuperstepAnalysis(graph, self._bdd, is_correlated=False)
            reachable = supersteps.reachable_nodes | {START} if supersteps.is_complete else reachable
        unreachable = graph.nodes.keys() - reachable
        if not unreachable or graph.skips_wiring or self._has_invalid_route(graph):
            return set()
        has_unknown_route = any(
            _may_goto_unknown_node(node) for name, node in graph.nodes.items() if name in reachable
        ) or any(_may_select_unknown_node(branch) for branch in graph.branches if branch.source.text in reachable)
        return set() if has_unknown_route else unreachable

    def _has_invalid_route(self, graph: Graph) -> bool:
        """A misspelled name may have been meant for the node that seems unreachable."""
        return (
            any(graph.lacks_node(name.text) for name in graph.validated_names)
            or any(self._routing.find_routes_to_missing_nodes(graph))
            or any(self._routing.find_unmapped_labels(graph))
        )


def find_input_dependent_nodes(invocation: Invocation, graph: Graph) -> set[str]:
    """Return the nodes that `invocation` reaches only through a router whose choice its input may fix."""
    writes = [write for update in invocation.inputs for write in update.writes] if graph.branches else []
    fixed_keys = {write.key for write in writes if all(value.is_constant for value in write.values)}
    if fixed_keys:
        fixed_keys -= {write.key for node in graph.nodes.values() for write in node.writes}
    successors = dict(graph.successors)
    for branch in graph.branches:
        if any(read.key in fixed_keys for read in branch.callable.accesses.reads):
            successors[branch.source.text] = graph.plain_successors.get(branch.source.text, [])
    return graph.reachable_nodes - find_reachable_nodes([START], successors)


def find_plain_cycles(graph: Graph) -> list[set[str]]:
    """Return the strongly connected components of the plain edges that contain a cycle (Kosaraju's algorithm)."""
    successors, predecessors, visited = graph.plain_successors, dict[str, list[str]](), set[str]()
    for edge in graph.edges:
        predecessors.setdefault(edge.target.text, []).append(edge.source.text)

    def visit_node(name: str, neighbours: Mapping[str, list[str]], postorder: list[str]) -> list[str]:
        if name not in visited:
            visited.add(name)
            for neighbour in neighbours.get(name, ()):
                visit_node(neighbour, neighbours, postorder)
            postorder.append(name)
        return postorder

    finished: list[str] = []
    for name in successors:
        visit_node(name, successors, finished)
    visited.clear()
    components = filter(None, [visit_node(name, predecessors, []) for name in reversed(finished)])
    return [set(names) for names in components if len(names) > 1 or names[0] in successors.get(names[0], ())]


def find_last_edge(edges: Iterable[Edge]) -> Edge:
    """Return the edge that is last in the checked file. Of those from one call, return the last to be added."""
    return max(
        reversed(list(edges)), key=lambda edge: edge.site.local_location.span[:2] if edge.site.local_location else ()
    )


def _may_goto_unknown_node(node: Node) -> bool:
    has_other_code = node.callable.skips_branches or node.callable.is_overridable
    return node.may_route_anywhere or (has_other_code and node.callable.may_reference("goto", "Send"))


def _may_select_unknown_node(branch: Branch) -> bool:
    is_placeholder = all(route.is_known and route.name is None for route in branch.routes)
    if branch.callable.skips_branches or is_placeholder or branch.path_map_incompleteness:
        return True
    has_unknown_route = not all(route.is_known for route in branch.routes)
    return has_unknown_route and (not branch.path_map or branch.may_return_unknown_send)
