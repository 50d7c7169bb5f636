"""The wiring names a node that does not exist.

In an edge, a path map, a `Literal` annotation or an interrupt, that raises at `compile`. A list edge needs its nodes to
be added already. A goto, a `Send` or a router without a path map only logs the name, and the branch ends there.
The `interrupt_before` and `interrupt_after` of a run ignore an unknown name, and `as_node` raises.
`START` is never a destination, and a router cannot `Send` to `END`. The goto of a tool names a node of the graph
or agent that runs it, or with `Command.PARENT` a node of the parent.

```diff
 builder = StateGraph(MessagesState)
 builder.add_node("edit", lambda state: None).add_node("publish", lambda state: None)
 builder.add_edge(START, "edit")
-builder.add_edge("edit", "pubish")
+builder.add_edge("edit", "publish")
 builder.compile()
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.routing import describe_route
from flake8_stategraph.model.graphs import END, START, Branch, BuilderErrorKind, Graph, Node, format_node_name
from flake8_stategraph.project.facts import FactKind
from flake8_stategraph.rules.callers.node_names import check_node_arguments
from flake8_stategraph.rules.fix_requests import ReplaceString
from flake8_stategraph.rules.messages import Suggestion, suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.locations import Location


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for kind, name, site, location, _ in graph.errors:
        if kind is BuilderErrorKind.NODE_NOT_YET_ADDED and location:
            is_added_later = name in graph.nodes
            text, fix = (
                Suggestion("add it before this edge")
                if is_added_later
                else _suggest_node(graph, name, location, analyses)
            )
            message = (
                f"a list edge names {format_node_name(name)}, which is not a node at this point, "
                f"so add_edge raises ValueError; {text}"
            )
            yield Violation(message, location, site, fix=fix)
    for name, location, site in graph.validated_names if graph.has_known_names else ():
        if graph.lacks_node(name):
            text, fix = _suggest_node(graph, name, location, analyses)
            yield Violation(f"there is no node {name!r}, so compile raises ValueError; {text}", location, site, fix=fix)
    for source, route in analyses.routing.find_routes_to_missing_nodes(graph):
        location = source.callable.locate_route_name(route)
        text, fix = _suggest_node(graph, str(route.name), location, analyses)
        message = f"{source.title} routes to {route.name!r}, which is not a node, so that branch silently ends; {text}"
        yield Violation(
            message, location, source.site, FailureMode.SILENT, fix=fix, refuted_by=(describe_route(source, route),)
        )
    yield from _check_endpoints(graph)


def _check_endpoints(graph: Graph) -> Iterator[Violation]:
    """`START` and `END` are valid in edges, but they are not nodes."""
    targets = [name for branch in graph.branches for name in branch.path_map.values()]
    targets += [name for node in graph.nodes.values() for name in node.declared_destinations]
    for name, location, site in targets if graph.compilation else ():
        if name == START:
            message = "START is not a destination, so compile raises ValueError; name the first node instead"
            yield Violation(message, location, site)
    for name, location, site in graph.compilation.static_interrupts if graph.compilation else ():
        if name in (START, END):
            message = f"{format_node_name(name)} is not a node, so compile raises ValueError; name a node instead"
            yield Violation(message, location, site)
    for source in graph.callable_sources:
        for route in (route for route in source.routes if route.name == (END if route.payload else START)):
            location = source.callable.locate_route_name(route)
            if route.payload and isinstance(source, Branch):
                message = f"{source.title} sends to END, which raises InvalidUpdateError; return END itself"
                yield Violation(message, location, source.site, FailureMode.RUN_ERROR)
            elif not route.payload and isinstance(source, Node):
                message = f"{source.title} goes to START, so that branch silently ends; name the first node instead"
                yield Violation(message, location, source.site, FailureMode.SILENT)


def _suggest_node(graph: Graph, name: str, location: Location, analyses: Analyses) -> Suggestion:
    if (constant := name.upper().strip("_")) in ("START", "END"):
        is_safe = analyses.fix_safety.can_replace_endpoint(graph, location)
        fix = ReplaceString(f"Use {constant}", location, is_safe, f"{{langgraph.graph.{constant}}}")
        return Suggestion(f"did you mean the constant {constant}?", fix)
    if graph.table.is_agent:
        return Suggestion("to hand off to the parent graph, add graph=Command.PARENT")
    if name == "tools" and location.is_in_stub:
        return Suggestion("name the tool node 'tools', or give tools_condition a path map")
    return suggest_name(name, graph.nodes, location, "add the node, or correct the name")


RULE = Rule(
    "SG401",
    "unknown-node",
    __doc__,
    FailureMode.BUILD_ERROR,
    check_graph=check_graph,
    check_agent=check_graph,
    check_invocation=check_node_arguments,
    refuted_by=(
        FactKind.EXTENDED,
        FactKind.MUTATED,
    ),
)
