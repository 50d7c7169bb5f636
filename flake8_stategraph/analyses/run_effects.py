"""What one call on a graph reaches. The nodes are simulated only after cheaper tests have found a candidate."""

from collections.abc import Callable, Iterable, Iterator

from flake8_stategraph.analyses.reachability import find_input_dependent_nodes
from flake8_stategraph.model.accesses import Read
from flake8_stategraph.model.composite_nodes import Subgraph
from flake8_stategraph.model.graphs import START, Graph, Node, find_reachable_nodes
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.parts import Part, Tool
from flake8_stategraph.model.service_uses import Service


def find_reached_parts(invocation: Invocation, graph: Graph, is_selected: Callable[[Node], bool]) -> list[Node]:
    """Return the selected nodes, tools and hooks that the run can reach before it is interrupted."""
    parts = [part for part in graph.callable_nodes if _is_present(invocation, part) and is_selected(part)]
    if not parts or invocation.input.may_resume or invocation.may_set_interrupts:
        return []
    static_interrupts = graph.compilation.static_interrupts if graph.compilation else ()
    paused = {name.text for name in static_interrupts}
    interrupting = {part.name for part in graph.callable_nodes if part.callable.control_effects.interrupts}
    # A test scripts its model and its input, so it may never take a given route.
    edges = graph.plain_successors if invocation.is_in_test else graph.successors
    successors = {name: targets for name, targets in edges.items() if name not in paused | interrupting}
    reached = find_reachable_nodes([START], successors) - paused - find_input_dependent_nodes(invocation, graph)
    return [
        part
        for part in parts
        if part.name in reached
        and not part.callable.control_effects.interrupts
        and not (part.callable.function and invocation.is_patched(part.callable.function.name))
    ]


def find_dereferences(invocation: Invocation, service: Service) -> Iterator[tuple[Node, Read]]:
    """Yield the unguarded uses of `service` that the run can reach, whichever of its graphs it runs."""

    def find_in_graph(graph: Graph) -> dict[object, tuple[Node, Read]]:
        parts = find_reached_parts(invocation, graph, lambda part: get_dereference(part) is not None)
        return {read.location: (part, read) for part in parts if (read := get_dereference(part))}

    def get_dereference(part: Node) -> Read | None:
        return part.callable.get_service_uses(service).first_dereference

    found = [find_in_graph(graph) for graph in invocation.graphs]
    yield from found[0].values() if found and all(found) else ()


def may_address_subgraph(invocation: Invocation) -> bool:
    """Return whether the config of `get_state` or `update_state` can select a subgraph by its namespace."""
    if invocation.is_run or invocation.config.lacks_key("checkpoint_ns"):
        return False
    return any(_may_have_subgraph(graph.callable_nodes) or graph.unknown_nodes for graph in invocation.graphs)


def _may_have_subgraph(nodes: Iterable[Node]) -> bool:
    return any(
        isinstance(node, Subgraph) or node.callable.incompleteness or node.callable.control_effects.runs_graph
        for node in nodes
    )


def _is_present(invocation: Invocation, node: Node) -> bool:
    """A test scripts its model, which may never call a given tool."""
    return not isinstance(node, Part) or (node.is_certain and not (isinstance(node, Tool) and invocation.is_in_test))
