"""Routes that lead nowhere. All the graphs of a file are judged together, since one router may serve several."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from flake8_stategraph.model.graphs import END, Branch, Graph, RouteSource
from flake8_stategraph.model.routes import Route
from flake8_stategraph.project.facts import Fact, FactKind, create_fact
from flake8_stategraph.syntax.locations import Location


class RoutingAnalysis:
    def __init__(self, graphs: Sequence[Graph]) -> None:
        self._graphs = graphs

    def find_routes_to_missing_nodes(self, graph: Graph) -> Iterator[tuple[RouteSource, Route]]:
        for source, route in _get_checked_routes(graph) if graph.has_known_names else ():
            if _names_node(source, route) and graph.lacks_node(route.name):
                exists_elsewhere = any(route.name in sibling.nodes for sibling in self.get_siblings(graph))
                if not exists_elsewhere and (route.location, route.name) not in self._valid_routes:
                    yield source, route

    def find_unmapped_labels(self, graph: Graph) -> Iterator[tuple[Branch, Route]]:
        for branch, route in _get_checked_routes(graph):
            if not isinstance(branch, Branch) or route.payload or branch.path_map_incompleteness:
                continue
            if not route.name and route.name is not False and not route.location.contains(route.literal):
                continue  # an implicit return, or a variable's placeholder, may well be unreachable
            is_unmapped = route.name not in branch.path_map if branch.path_map else route.name is None
            if is_unmapped and (_get_origin(branch, route), route.name) not in self._valid_routes:
                yield branch, route

    def get_siblings(self, graph: Graph) -> list[Graph]:
        """Return the graphs that come from the same `StateGraph` call as `graph`."""
        return self._graphs_by_location.get(graph.location, [graph])

    @cached_property
    def _graphs_by_location(self) -> dict[Location, list[Graph]]:
        graphs: dict[Location, list[Graph]] = {}
        for graph in self._graphs:
            graphs.setdefault(graph.location, []).append(graph)
        return graphs

    @cached_property
    def _valid_routes(self) -> set[tuple[Location, Hashable]]:
        """Each returned name that leads somewhere in at least one graph."""
        return {
            (_get_origin(source, route), route.name)
            for graph in self._graphs
            for source, route in _get_checked_routes(graph)
            if _has_destination(graph, source, route)
        }


def describe_route(source: RouteSource, route: Route) -> Fact:
    """Return the fact that `route` leads somewhere."""
    return create_fact(FactKind.VALID_ROUTE, _get_origin(source, route), route.name)


def find_valid_routes(graph: Graph) -> Iterator[Fact]:
    """Yield the routes that may lead somewhere in `graph`."""
    for source, route in _get_checked_routes(graph):
        if _has_destination(graph, source, route):
            yield describe_route(source, route)


def _get_checked_routes(graph: Graph) -> Iterator[tuple[RouteSource, Route]]:
    """Yield the known routes, except those whose name the code first tests with `in`."""
    for source in graph.callable_sources:
        for route in source.routes:
            if route.is_known and route.literal not in source.callable.accesses.membership_tested_literals:
                yield source, route


def _get_origin(source: RouteSource, route: Route) -> Location:
    """LangGraph's own routers do not count as shared: each of their labels can occur at every use."""
    return source.site.location if route.location.is_in_stub else route.location


def _names_node(source: RouteSource, route: Route) -> bool:
    return bool(route.payload) or not (isinstance(source, Branch) and source.may_have_path_map)


def _has_destination(graph: Graph, source: RouteSource, route: Route) -> bool:
    if isinstance(source, Branch) and not _names_node(source, route):
        return bool(source.path_map_incompleteness) or route.name in source.path_map
    return route.name in graph.nodes or route.name == END or (bool(graph.unknown_nodes) and route.name is not None)
