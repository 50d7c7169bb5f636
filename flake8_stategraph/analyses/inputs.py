"""What each node, router, tool and hook receives as its first argument."""

import enum
from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.model.accesses import AccessStyle, Assignment, Read
from flake8_stategraph.model.callables import CallableSummary
from flake8_stategraph.model.composite_nodes import CompositeNode
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.graphs import START, Branch, Graph, Node, RouteSource
from flake8_stategraph.model.parts import Part
from flake8_stategraph.model.returns import ReturnKind
from flake8_stategraph.model.routes import Payload, Route
from flake8_stategraph.model.schema_classes import ClassSummary
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import SchemaRole, UseSite
from flake8_stategraph.syntax.locations import Location

_MODEL_METHODS = ("copy", "dict", "json", "schema", "schema_json")
_REQUIRED_METHODS = {AccessStyle.SUBSCRIPT: "__getitem__", AccessStyle.GET: "get", AccessStyle.ATTRIBUTE: ""}


class InputStyle(enum.Enum):
    DICT = enum.auto()
    OBJECT = enum.auto()
    UNKNOWN = enum.auto()


class StateInput(NamedTuple):
    """One way in which a node or router receives its first argument."""

    title: str
    keys: Set[str] = frozenset()
    current_keys: Set[str] = frozenset()  # those that hold the graph's current value
    may_have_other_keys: bool = True
    style: InputStyle = InputStyle.UNKNOWN
    cls: ClassSummary | None = None
    is_payload: bool = False
    schema: Schema | None = None  # from which LangGraph builds it

    @property
    def members(self) -> frozenset[str]:
        return self.cls.members if self.cls else frozenset()

    def with_class(self, cls: ClassSummary) -> StateInput:
        return self._replace(cls=cls, style=InputStyle.UNKNOWN if cls.has_unknown_attributes else InputStyle.OBJECT)

    def provides_read(self, read: Read) -> bool:
        if read.key in self.keys:
            return True
        if self.style is not InputStyle.OBJECT:
            return read.style is AccessStyle.ATTRIBUTE and (self.style is InputStyle.UNKNOWN or hasattr(dict, read.key))
        is_special = read.key.startswith(("_", "model_")) or read.key in _MODEL_METHODS or "__getattr__" in self.members
        # A user-defined `__getitem__` or `get` may do anything.
        is_custom_access = read.style is not AccessStyle.ATTRIBUTE and not self.rejects_read(read)
        return read.key in self.members or is_special or is_custom_access

    def rejects_read(self, read: Read) -> bool:
        """Return whether the style of `read` cannot work on this input, whatever the key."""
        if read.is_injected:
            return False
        if self.style is InputStyle.DICT:
            return read.style in (AccessStyle.ATTRIBUTE, AccessStyle.METHOD) and not hasattr(dict, read.key)
        method = _REQUIRED_METHODS.get(read.style, read.key)
        if self.style is not InputStyle.OBJECT or not hasattr(dict, method) or method in _MODEL_METHODS:
            return False
        return not any(name in self.members or name in self.keys for name in (method, "__getattr__"))

    def rejects_assignment(self, assignment: Assignment) -> bool:
        if self.style is InputStyle.DICT:
            return assignment.style is AccessStyle.ATTRIBUTE
        is_subscript = assignment.style is AccessStyle.SUBSCRIPT
        return self.style is InputStyle.OBJECT and is_subscript and "__setitem__" not in self.members


class StateConsumer(NamedTuple):
    """A node or router, with all the inputs that it can receive."""

    name: str
    source: RouteSource
    inputs: Sequence[StateInput]
    reads: Sequence[Read]

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def callable(self) -> CallableSummary:
        return self.source.callable

    @property
    def site(self) -> UseSite:
        return self.source.site

    def is_read_guarded(self, read: Read) -> bool:
        return read.is_handled or read.may_be_assigned or read.key in self.callable.accesses.presence_tested_keys

    def is_key_optional(self, key: str) -> bool:
        """Return whether it reads `key` with a default somewhere, which may guard its other reads."""
        return any(read.key == key and read.style is AccessStyle.GET for read in self.reads)

    def rejects_read(self, read: Read) -> bool:
        return all(state.rejects_read(read) for state in self.inputs)

    def rejects_assignment(self, assignment: Assignment) -> bool:
        return all(state.rejects_assignment(assignment) for state in self.inputs)


class _Send(NamedTuple):
    route: Route
    payload: Payload
    sender: RouteSource


class InputAnalysis:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._node_inputs: dict[str, list[StateInput]] = {}
        self._schema_inputs: dict[Schema | None, StateInput] = {}
        self._sends: dict[str, list[_Send]] = {}
        self._possible_send_targets: set[str] = set()
        # The nodes that can start with the graph's state rather than with a payload.
        self._triggered_nodes = {name for targets in graph.plain_successors.values() for name in targets}
        self._triggered_nodes |= {edge.target.text for edge in graph.list_edges}
        for source in graph.route_sources:
            for route in source.routes:
                self._record_route(source, route)

    @cached_property
    def consumers(self) -> list[StateConsumer]:
        """The nodes and routers whose code is the user's and is known."""
        return [
            self.get_consumer(source)
            for source in self._graph.callable_sources
            if source.callable.function and not source.callable.function.location.is_in_stub
        ]

    def get_consumer(self, source: RouteSource) -> StateConsumer:
        returns = source.callable.returns
        is_never_awaited = returns and all(result.kind is ReturnKind.COROUTINE for result in returns)
        all_reads = () if is_never_awaited else source.callable.accesses.reads
        reads = [read for read in all_reads if read.condition.intersects(self._graph.build_condition)]
        return StateConsumer(source.label, source, self.get_source_inputs(source), reads)

    def get_node_inputs(self, name: str) -> list[StateInput]:
        if name not in self._node_inputs:
            self._node_inputs[name] = [StateInput("a payload")]  # nodes may forward their input in a cycle
            inputs = [self._describe_payload(send) for send in self._sends.get(name, ())]
            if name in self._triggered_nodes or not inputs:
                inputs.append(self._describe_schema(self._graph.nodes[name].schema))
            # A node that no known route reaches may be the target of an unknown Send.
            if name in self._possible_send_targets or (name not in self._triggered_nodes and name not in self._sends):
                inputs.append(StateInput("a payload", is_payload=True))
            self._node_inputs[name] = inputs
        return self._node_inputs[name]

    def is_limited_to_one_task(self, name: str, condition: Condition) -> bool:
        """Return whether, of several Sends to the node, the payloads let only one meet `condition`."""
        sends = self._sends.get(name, [])
        task_counts = [
            1 + (send.route.may_repeat and not condition.implies(send.payload.get_selection_condition()))
            for send in sends
            if condition.intersects(send.payload.postcondition)
        ]
        return sum(task_counts) < 2 <= sum(1 + send.route.may_repeat for send in sends)

    def locate_sender(self, name: str) -> Location | None:
        return next((send.route.location for send in self._sends.get(name, ())), None)

    def _record_route(self, source: RouteSource, route: Route) -> None:
        destinations = source.get_destinations(route)
        names = self._graph.nodes if destinations is None else destinations
        if route.payload and route.is_known:
            self._sends.setdefault(str(route.name), []).append(_Send(route, route.payload, source))
        elif route.payload:
            self._possible_send_targets.update(names)
        elif route.is_known or not source.may_return_unknown_send:
            self._triggered_nodes.update(names)

    def get_source_inputs(self, source: RouteSource) -> list[StateInput]:
        if isinstance(source, Branch):
            return [self._describe_router_input(source)]
        if isinstance(source, Part):
            return [self._describe_part_input(source, state) for state in self.get_node_inputs(source.name)]
        return self.get_node_inputs(source.name) if isinstance(source, Node) else []

    def _describe_part_input(self, part: Part, state: StateInput) -> StateInput:
        node, parameters = self._graph.nodes[part.name], part.callable.tool_parameters
        # A tool's state is not the payload of its node, and some releases convert it to the annotated class.
        if state.is_payload or any(parameter.converts_state for parameter in parameters):
            return StateInput("the injected state")
        if not isinstance(node, CompositeNode) or not node.wrappers:
            return state
        if any(hook.callable.incompleteness or hook.callable.accesses.replaces_state for hook in node.wrappers):
            return StateInput("the state that a hook passes on")
        assignments = (assignment for other in node.parts for assignment in other.callable.accesses.assignments)
        return state._replace(keys=state.keys | {assignment.key for assignment in assignments})

    def _describe_router_input(self, branch: Branch) -> StateInput:
        if branch.schema:
            return self._describe_schema(branch.schema)
        node = self._graph.nodes.get(branch.source.text)
        entry_schema = self._graph.schemas[SchemaRole.STATE] if branch.source.text == START else None
        inherited = self._describe_schema(node.schema if node else entry_schema)
        if inherited.style is InputStyle.OBJECT:
            return inherited
        # It also sees whatever the node returned, or the caller passed.
        if node is None:
            return inherited._replace(may_have_other_keys=True, cls=None)
        forwards_payload = any(update.includes_state for update in node.updates) and any(
            state.is_payload for state in self.get_node_inputs(node.name)
        )
        return inherited._replace(
            keys=inherited.keys | {write.key for write in node.writes},
            may_have_other_keys=inherited.may_have_other_keys or node.may_write_any_key or forwards_payload,
            cls=None,
        )

    def _describe_schema(self, schema: Schema | None) -> StateInput:
        if schema is None or ROOT in schema.fields or not self._graph.table.is_keyed:
            return StateInput("an unknown schema")
        if schema not in self._schema_inputs:
            keys, style = frozenset(schema.fields), InputStyle.DICT if schema.is_dict else InputStyle.UNKNOWN
            # Older LangGraph instantiates a plain class, whose other attributes then exist.
            has_attributes = not (schema.is_dict or schema.is_object) and schema.cls and schema.cls.has_attributes
            state = StateInput(repr(schema.name), keys, keys, bool(schema.incompleteness or has_attributes), style)
            state = state._replace(schema=schema)
            if (table := self._graph.table).is_agent:
                state = state._replace(title="the agent's state", keys=keys | table.possible_keys)
            self._schema_inputs[schema] = state.with_class(schema.cls) if schema.is_object and schema.cls else state
        return self._schema_inputs[schema]

    def _describe_payload(self, send: _Send) -> StateInput:
        payload = send.payload
        state = StateInput(
            "the Send payload",
            payload.keys,
            payload.forwarded_keys,
            may_have_other_keys=payload.incompleteness is not None,
            style=InputStyle.DICT if payload.is_dict else InputStyle.UNKNOWN,
            is_payload=True,
        )
        if payload.cls:
            return state.with_class(payload.cls)
        if not payload.includes_state:
            return state
        sources = self.get_source_inputs(send.sender)
        current_keys = {key for source in sources for key in source.current_keys} - state.keys
        state = state._replace(
            keys=state.keys | {key for source in sources for key in source.keys},
            current_keys=state.current_keys | current_keys,
            may_have_other_keys=state.may_have_other_keys or any(source.may_have_other_keys for source in sources),
        )
        if all(source.style is InputStyle.DICT for source in sources):
            return state
        # A copy of a model is a model, but its dump is a dict.
        state = state._replace(style=InputStyle.UNKNOWN, may_have_other_keys=True)
        return state.with_class(cls) if payload.is_state and len(sources) == 1 and (cls := sources[0].cls) else state
