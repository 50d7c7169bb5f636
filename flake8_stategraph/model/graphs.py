"""A graph as one execution of the program builds it."""

import enum
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any, NamedTuple, cast

from flake8_stategraph.conditions import BddManager, Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.model.callables import CallableSummary
from flake8_stategraph.model.parameters import SignatureFault
from flake8_stategraph.model.persistence import Persistence
from flake8_stategraph.model.returns import ReturnSummary
from flake8_stategraph.model.routes import Route
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import ChannelTable, SchemaRole, UseSite
from flake8_stategraph.model.updates import Update, Write
from flake8_stategraph.project.targets import Target
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

START, END = "__start__", "__end__"


class NodeName(NamedTuple):
    """A node's name, where the wiring mentions it."""

    text: str
    location: Location
    site: UseSite


class Edge(NamedTuple):
    source: NodeName
    target: NodeName
    site: UseSite


class ListEdge(NamedTuple):
    """An edge that waits for all of its sources."""

    sources: Sequence[NodeName]
    target: NodeName
    site: UseSite


class BuilderErrorKind(enum.Enum):
    MISSING_SCHEMA = enum.auto()
    IGNORED_KEYWORD = enum.auto()
    REJECTED_KEYWORD = enum.auto()
    INTERRUPTS_NOT_A_LIST = enum.auto()
    TIMEOUT_ON_SYNC_NODE = enum.auto()
    MISSING_ACTION = enum.auto()
    UNCOMPILED_SUBGRAPH = enum.auto()
    DUPLICATE_NAME = enum.auto()
    RESERVED_NAME = enum.auto()
    ILLEGAL_NAME = enum.auto()
    EDGE_FROM_END = enum.auto()
    EDGE_TO_START = enum.auto()
    LIST_AS_TARGET = enum.auto()
    LIST_AS_SOURCE = enum.auto()
    NODE_NOT_YET_ADDED = enum.auto()
    DUPLICATE_ROUTER = enum.auto()


class BuilderError(NamedTuple):
    """An invalid builder call. `detail` is the offending argument, or the earlier call that it collides with."""

    kind: BuilderErrorKind
    subject: str
    site: UseSite
    detail: Location | None = None
    method: str = ""


@define_frozen_record
class RouteSource:
    """A node or a router in one graph variant."""

    callable: CallableSummary
    site: UseSite
    build_condition: Condition
    schema: Schema | None  # of its input; for a router, only from its own annotation
    signature_fault: SignatureFault | None

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def label(self) -> str:
        """The name by which `explain` lists it."""
        return self.callable.name or "router"

    @cached_property
    def returns(self) -> list[ReturnSummary]:
        return [result for result in self._get_all_returns() if result.condition.intersects(self.build_condition)]

    @cached_property
    def routes(self) -> list[Route]:
        routes = (route for result in self.returns for route in result.routes)
        return [route for route in routes if route.condition.intersects(self.build_condition)]

    @property
    def may_return_unknown_send(self) -> bool:
        """Whether one of its unknown routes can be a `Send`."""
        return bool(self.callable.incompleteness) or self.callable.may_reference("Send")

    def get_destinations(self, route: Route) -> list[str] | None:
        """Return the nodes of which `route` starts one, or None if it may be any."""
        if not route.is_known:
            return None
        return [route.name] if isinstance(route.name, str) else []

    def _get_all_returns(self) -> Sequence[ReturnSummary]:
        return self.callable.returns


@define_frozen_record
class Node(RouteSource):
    """A node that calls a function, or something unknown."""

    name: str
    is_deferred: bool
    declared_destinations: Sequence[NodeName]  # by `Command[Literal[...]]` or `destinations=`

    @property
    def title(self) -> str:
        return f"node {self.name!r}"

    @property
    def label(self) -> str:
        return self.name

    @cached_property
    def updates(self) -> list[Update]:
        updates = (update for result in self.returns for update in result.updates)
        return [update for update in updates if update.condition.intersects(self.build_condition)]

    @cached_property
    def writes(self) -> list[Write]:
        writes = (write for update in self.updates for write in update.writes)
        return [write for write in writes if write.condition.intersects(self.build_condition)]

    @property
    def incompleteness(self) -> Incompleteness | None:
        """Why it may return updates or routes beyond the known ones."""
        return next((result.incompleteness for result in self.returns if result.incompleteness), None)

    @property
    def may_write_any_key(self) -> bool:
        return bool(self.incompleteness) or any(update.incompleteness for update in self.updates)

    @property
    def may_route_anywhere(self) -> bool:
        has_unknown_route = bool(self.incompleteness) or not all(route.is_known for route in self.routes)
        return has_unknown_route or self.callable.control_effects.runs_graph

    @property
    def unknown_parent_command(self) -> Incompleteness | None:
        """Why it may return a `Command.PARENT` beyond the known ones."""
        return self.incompleteness

    @property
    def may_exit(self) -> bool:
        return self.callable.may_exit or any(result.parent_returns for result in self.returns)

    @property
    def async_callable(self) -> CallableSummary | None:
        """An async callable that running this node certainly involves."""
        return self.callable if self.callable.is_async else None

    @property
    def sync_callable(self) -> CallableSummary | None:
        """A callable that running this node certainly involves, and that an async run cannot use."""
        return None

    @property
    def parts(self) -> Sequence[Node]:
        """The tools and hooks that run in its place, or else itself."""
        return [self]

    def may_write(self, key: str) -> bool:
        return self.may_write_any_key or any(write.key == key for write in self.writes)

    def get_destinations(self, route: Route) -> list[str] | None:
        if route.is_known:
            return super().get_destinations(route)
        return [name.text for name in self.declared_destinations] or None


@define_frozen_record
class Branch(RouteSource):
    """A conditional edge."""

    source: NodeName
    path_map: Mapping[Hashable, NodeName]  # empty if it has none
    path_map_incompleteness: Incompleteness | None  # there may be other labels
    is_path_map_annotation: bool

    @property
    def title(self) -> str:
        name = self.callable.name
        is_descriptive = name not in (None, "<lambda>", "partial")
        return f"router {name!r}" if is_descriptive else f"the router after {format_node_name(self.source.text)}"

    @property
    def may_have_path_map(self) -> bool:
        return bool(self.path_map or self.path_map_incompleteness)

    def may_read(self, key: str) -> bool:
        if self.callable.incompleteness or self.callable.accesses.may_read(key):
            return True
        return any(route.payload.references_state for route in self.routes if route.payload)

    def get_destinations(self, route: Route) -> list[str] | None:
        if route.payload or not self.may_have_path_map:
            return super().get_destinations(route)
        if route.is_known and route.name in self.path_map:
            return [self.path_map[route.name].text]
        if self.path_map_incompleteness:
            return None
        return [] if route.is_known else list(dict.fromkeys(name.text for name in self.path_map.values()))


class Compilation(NamedTuple):
    site: UseSite
    has_checkpointer: bool
    has_unknown_arguments: bool
    static_interrupts: Sequence[NodeName]
    persistence: Persistence


@define_frozen_record
class Graph:
    """A builder at one `compile`, or at its end, in one branch of each build-time `if`."""

    location: Location  # of the `StateGraph` call
    build_condition: Condition
    table: ChannelTable
    schemas: Mapping[SchemaRole, Schema]  # state, input and output
    nodes: Mapping[str, Node]
    edges: Sequence[Edge]
    list_edges: Sequence[ListEdge]
    branches: Sequence[Branch]
    errors: Sequence[BuilderError]
    compilation: Compilation | None
    late_calls: Sequence[tuple[str, UseSite]]  # the wiring methods that follow the last `compile`
    unknown_nodes: Incompleteness | None
    unknown_edges: Incompleteness | None
    is_exposed: bool  # an unknown caller or subclass may extend it
    may_pause: bool  # by a static interrupt, or because a caller stops it
    has_external_routing: bool  # a caller or an error handler may start any node
    skips_wiring: bool  # a constant test ruled out code that may hold more edges
    bdd: BddManager  # of its conditions
    target: Target  # the versions that it runs on
    _read_context_schema: Callable[[], Schema | None]
    _analyses: dict[type, Any] = field(default_factory=dict, init=False)

    def get_analysis[T](self, kind: type[T], create: Callable[[], T]) -> T:
        """Memoise an analysis of this graph alone, so that all the files that run the graph share it."""
        if kind not in self._analyses:
            self._analyses[kind] = create()
        return cast(T, self._analyses[kind])

    @cached_property
    def context_schema(self) -> Schema | None:
        return self._read_context_schema()

    @property
    def has_known_names(self) -> bool:
        return self.compilation is not None and not self.unknown_nodes

    @property
    def is_complete(self) -> bool:
        """Whether all of its wiring is known and final."""
        return self.has_known_names and not self.unknown_edges and not self.is_exposed

    @property
    def has_entry_point(self) -> bool:
        return START in self.plain_successors or START in self.branches_by_source

    @property
    def route_sources(self) -> list[RouteSource]:
        return [*self.nodes.values(), *self.branches]

    @cached_property
    def callable_nodes(self) -> list[Node]:
        """Its nodes, with tools and hooks in place of the nodes that run them."""
        return [part for node in self.nodes.values() for part in node.parts]

    @property
    def callable_sources(self) -> list[RouteSource]:
        return [*self.callable_nodes, *self.branches]

    @property
    def validated_names(self) -> list[NodeName]:
        """The names that `compile` checks."""
        names = [name for edge in self.edges for name in (edge.source, edge.target)]
        for branch in self.branches:
            names += [branch.source, *branch.path_map.values()]
        names += [name for node in self.nodes.values() for name in node.declared_destinations]
        return [*names, *(self.compilation.static_interrupts if self.compilation else ())]

    @cached_property
    def plain_successors(self) -> Mapping[str, list[str]]:
        successors: dict[str, list[str]] = {}
        for edge in self.edges:
            successors.setdefault(edge.source.text, []).append(edge.target.text)
        return successors

    @cached_property
    def branches_by_source(self) -> Mapping[str, list[Branch]]:
        branches: dict[str, list[Branch]] = {}
        for branch in self.branches:
            branches.setdefault(branch.source.text, []).append(branch)
        return branches

    @cached_property
    def successors(self) -> Mapping[str, list[str]]:
        """The nodes that each node is known to be able to start. A list edge counts from each of its sources."""
        successors = {name: list(targets) for name, targets in self.plain_successors.items()}
        for edge in self.list_edges:
            for source in edge.sources:
                successors.setdefault(source.text, []).append(edge.target.text)
        for name, route_source in (*((branch.source.text, branch) for branch in self.branches), *self.nodes.items()):
            for route in route_source.routes:
                successors.setdefault(name, []).extend(route_source.get_destinations(route) or ())
        return successors

    @cached_property
    def reachable_nodes(self) -> set[str]:
        return find_reachable_nodes([START], self.successors)

    def lacks_node(self, name: Hashable) -> bool:
        exists = name in self.nodes or name in (START, END)
        return isinstance(name, str) and not exists and not name.startswith("__error_handler__")

    def find_async_callable(self, node_names: set[str]) -> CallableSummary | None:
        """Return an async callable among the nodes in `node_names` and their routers."""
        callables = [node.async_callable for name, node in self.nodes.items() if name in node_names]
        callables += [
            branch.callable for branch in self.branches if branch.callable.is_async and branch.source.text in node_names
        ]
        return next(filter(None, callables), None)

    def find_sync_callable(self, node_names: set[str]) -> CallableSummary | None:
        """Return a hook without an async form among the nodes in `node_names`."""
        return next(filter(None, (node.sync_callable for name, node in self.nodes.items() if name in node_names)), None)


def format_node_name(name: Hashable) -> str:
    """Return a node's name or a router's label as users write it."""
    return "START" if name == START else "END" if name == END else repr(name)


def find_reachable_nodes(starts: Iterable[str], successors: Mapping[str, Iterable[str]]) -> set[str]:
    reached = set(starts)
    pending = list(reached)
    while pending:
        new_nodes = set(successors.get(pending.pop(), ())) - reached
        reached |= new_nodes
        pending += new_nodes
    return reached
