"""Replays the recorded calls of a builder into a graph. Compare with the methods of `StateGraph`."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter import classes, dicts
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Class,
    Collection,
    Constant,
    Dict,
    ExternalCallResult,
    ExternalName,
    Instance,
    LocatedValue,
    Subscripted,
    Unknown,
    Value,
    Wrapper,
    get_builtin_type,
)
from flake8_stategraph.model.agent_reader import AgentReader
from flake8_stategraph.model.builder_keywords import BUILDER_KEYWORDS, DEPRECATED_KEYWORDS
from flake8_stategraph.model.call_arguments import CallArguments
from flake8_stategraph.model.callable_reader import CallableReader, ResolvedCallable
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.channels import resolve_metadata
from flake8_stategraph.model.composite_nodes import Subgraph, ToolNode
from flake8_stategraph.model.fields import RESERVED_NAMES
from flake8_stategraph.model.graphs import (
    END,
    START,
    Branch,
    BuilderError,
    BuilderErrorKind,
    Compilation,
    Edge,
    Graph,
    ListEdge,
    Node,
    NodeName,
)
from flake8_stategraph.model.hints import TYPING_PREFIXES
from flake8_stategraph.model.parameters import find_signature_fault
from flake8_stategraph.model.part_reader import PartReader
from flake8_stategraph.model.persistence import Persistence
from flake8_stategraph.model.run_settings import RecordedCall
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import ChannelTableBuilder, Factory, SchemaRole, SchemaUse
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.builders import TABLE_ACCESS, Builder, CompiledGraph
from flake8_stategraph.project.targets import Change
from flake8_stategraph.syntax.locations import Location


class Readers(NamedTuple):
    schemas: SchemaReader
    callables: CallableReader
    agents: AgentReader
    read_graphs: Callable[[CompiledGraph], Sequence[Graph]]


class BuilderCallReplayer:
    """The mutable state of one graph variant while its calls are replayed."""

    def __init__(
        self, interpreter: Interpreter, readers: Readers, condition: Condition, unknown_wiring: Incompleteness | None
    ) -> None:
        self._interpreter = interpreter
        self._has_change = interpreter.resolver.target.has_change
        self._readers = readers
        self._condition = condition
        self._router_calls: dict[tuple[str, str], Location] = {}
        self._has_modified_tables = False
        self.table = ChannelTableBuilder(Factory.STATE_GRAPH)
        self.schemas: dict[SchemaRole, Schema] = {}
        self.nodes: dict[str, Node] = {}
        self.edges: list[Edge] = []
        self.list_edges: list[ListEdge] = []
        self.branches: list[Branch] = []
        self.errors: list[BuilderError] = []
        self.compilation: Compilation | None = None
        self.unknown_nodes = self.unknown_edges = unknown_wiring
        self.has_static_interrupts = False
        self.has_error_handler = False

    def replay_call(self, call: CallArguments) -> None:
        get = call.get_argument
        self._validate_keywords(call)
        match call.call.method:
            case "__init__":
                self._replay_construction(call)
            case "compile":
                self._replay_compile(call)
            case "add_node":
                self._add_node(call, get(0, "node"), get(1, "action"))
            case "add_sequence":
                self._add_sequence(call)
            case "add_edge":
                self._add_edge(call, get(0, "start_key"), get(1, "end_key"))
            case "set_entry_point":
                self._add_edge(call, call.create_constant(START), get(0, "key"))
            case "set_finish_point":
                self._add_edge(call, get(0, "key"), call.create_constant(END))
            case "add_conditional_edges":
                self._add_branch(call, get(0, "source"), get(1, "path"), get(2, "path_map"))
            case "set_conditional_entry_point":
                self._add_branch(call, call.create_constant(START), get(0, "path"), get(1, "path_map"))
            case "set_node_defaults":
                self.has_error_handler |= bool(get(None, "error_handler")) or call.has_unknown_unpacking
            case method if method == TABLE_ACCESS:
                self.edges, self.list_edges, self.branches, self._router_calls = [], [], [], {}
                self._has_modified_tables = True
                self._mark_wiring_unknown(call.create_incompleteness("the builder's internal tables are used"))

    def _mark_wiring_unknown(self, incompleteness: Incompleteness) -> None:
        self.unknown_nodes = self.unknown_edges = incompleteness
        self.table.mark_incomplete(incompleteness)

    def _add_error(
        self, call: CallArguments, kind: BuilderErrorKind, subject: str = "", detail: Location | None = None
    ) -> None:
        self.errors.append(BuilderError(kind, subject, call.site, detail, call.call.method))

    def _validate_keywords(self, call: CallArguments) -> None:
        method = call.call.method
        if method not in BUILDER_KEYWORDS:
            return
        is_ignored = method in DEPRECATED_KEYWORDS
        kind = BuilderErrorKind.IGNORED_KEYWORD if is_ignored else BuilderErrorKind.REJECTED_KEYWORD
        for keyword, argument in call.call.arguments.keywords.items():
            is_known = keyword in (*BUILDER_KEYWORDS[method], *DEPRECATED_KEYWORDS.get(method, ()))
            if not is_known and method != "__init__":
                # The releases that take `then` also had other names for several parameters.
                is_known = not self._has_change(Change.REJECTS_THEN_KEYWORD)
            if not is_known and (is_ignored or not call.call.is_handled):
                self._add_error(call, kind, keyword, argument.key_location)

    def _validate_interrupt_types(self, call: CallArguments) -> None:
        """`compile` concatenates the two arguments, with a list in place of an empty one or of "*"."""
        types: dict[str, type | None] = {}
        for keyword in ("interrupt_before", "interrupt_after"):
            value = call.resolve_value(call.get_argument(None, keyword)) or Constant(None)
            is_wildcard = isinstance(value, Constant) and value.value == "*"
            if is_wildcard and keyword == "interrupt_after":
                return
            if not isinstance(value, Constant | Collection) or (isinstance(value, Collection) and not value.is_exact):
                types[keyword] = None
            elif is_wildcard or not (value.elements if isinstance(value, Collection) else value.value):
                types[keyword] = list
            else:
                types[keyword] = get_builtin_type(value)
        if None in types.values() or call.has_unknown_unpacking or set(types.values()) == {tuple}:
            return
        for keyword, builtin_type in types.items():
            if builtin_type is not list and (argument := call.get_argument(None, keyword)):
                self._add_error(call, BuilderErrorKind.INTERRUPTS_NOT_A_LIST, keyword, argument.location)

    def _replay_construction(self, call: CallArguments) -> None:
        state = call.get_argument(0, "state_schema")
        has_substitute = (
            not call.get_option(0, "state_schema")
            and call.get_option(None, "input")
            and call.get_option(None, "output")
        )
        if has_substitute and not self._has_change(Change.REQUIRES_STATE_SCHEMA):
            state = call.get_argument(None, "input")
        if state is None and not call.has_unknown_unpacking:
            self._add_error(call, BuilderErrorKind.MISSING_SCHEMA)
        state_schema = self._add_schema(call, state or call.create_unknown("no schema is passed"), SchemaRole.STATE)
        self.schemas[SchemaRole.STATE] = state_schema
        for role in (SchemaRole.INPUT, SchemaRole.OUTPUT):
            option = call.get_schema_option(f"{role}_schema", role)
            self.schemas[role] = self._add_schema(call, option, role) if option else state_schema

    def _replay_compile(self, call: CallArguments) -> None:
        self._validate_interrupt_types(call)
        interrupts: list[NodeName] = []
        self.has_static_interrupts = call.has_unknown_unpacking
        for keyword in ("interrupt_before", "interrupt_after"):
            if option := call.get_option(None, keyword):
                names = call.resolve_names(option)
                self.has_static_interrupts |= names != []
                interrupts += filter(None, names or ())
        has_checkpointer = call.get_argument(0, "checkpointer") is not None
        persistence = Persistence(RecordedCall(self._interpreter, call.call.arguments, self._condition), 0)
        self.compilation = Compilation(call.site, has_checkpointer, call.has_unknown_unpacking, interrupts, persistence)

    def _add_schema(self, call: CallArguments, argument: LocatedValue, role: SchemaRole) -> Schema:
        schema = self._readers.schemas.read_schema(argument, self._condition, call.program_point)
        is_local = argument.location.source is call.site.location.source is self._interpreter.root_source
        local_location = argument.location if is_local else call.site.local_location
        self.table.add_schema(
            SchemaUse(schema, role, call.site._replace(location=argument.location, local_location=local_location))
        )
        return schema

    def _add_annotated_schema(self, call: CallArguments, action: ResolvedCallable, role: SchemaRole) -> Schema | None:
        """Add the class that annotates the first parameter. One that cannot be known is an incomplete schema."""
        interpreter = self._interpreter
        if action.annotations.function is None:
            # The objects of LangChain are runnables, which have no such annotation.
            value = action.value.implementation if isinstance(action.value, Wrapper) else action.value
            is_runnable = isinstance(value, ExternalCallResult) and value.callee_name.startswith(
                ("langchain", "langgraph")
            )
            return (
                None if is_runnable else self._add_schema(call, call.create_unknown("the callable is not known"), role)
            )
        if (hint := action.annotations.read_state_hint()) is None:
            return None
        value = resolve_metadata(interpreter, hint.value, self._condition)
        if isinstance(value, Class):
            mro = classes.compute_mro(interpreter, value, reads_installed=True)
            is_alias = (
                hint.arguments and get_class_style(interpreter, value, reads_installed=True) is not ClassStyle.PYDANTIC
            )
            is_incomplete = value.unknown_declarations or classes.find_unknown_attributes(interpreter, mro)
            if is_alias or not (classes.get_declarations(mro) or is_incomplete):
                return None
        elif not isinstance(value, Unknown) or (
            isinstance(value, ExternalName) and value.name.startswith(TYPING_PREFIXES)
        ):
            return None
        schema = self._readers.schemas.read_schema(
            LocatedValue(value, hint.location), self._condition, call.program_point
        )
        if role is SchemaRole.NODE and any(field.unresolved_name for field in schema.fields.values()):
            return None  # LangGraph swallows the NameError
        if action.summary.incompleteness and not self.table.has_schema(schema):
            return self._add_possible_schema(call, schema, "an unknown decorator may hide the annotation")
        if role is SchemaRole.ROUTER and not (self.table.has_schema(schema) or self._reads_router_annotations):
            return self._add_possible_schema(call, schema, Change.READS_ROUTER_ANNOTATIONS.unknown_reason)
        self.table.add_schema(SchemaUse(schema, role, call.site))
        return schema

    def _add_possible_schema(self, call: CallArguments, schema: Schema, reason: str) -> Schema:
        self.table.add_possible_schema(schema, reason)
        return Schema(schema.name, incompleteness=call.create_incompleteness(reason))

    @property
    def _reads_router_annotations(self) -> bool | None:
        return self._has_change(Change.READS_ROUTER_ANNOTATIONS)

    def _add_router_schema(
        self, call: CallArguments, action: ResolvedCallable, source: NodeName | None
    ) -> Schema | None:
        """Return the router's own input schema, or None if it gets the input and the update of `source`."""
        if self._reads_router_annotations is False:
            return None
        schema = self._add_annotated_schema(call, action, SchemaRole.ROUTER)
        if schema is None or source is None or self._reads_router_annotations:
            return schema
        node = self.nodes.get(source.text)
        if schema is (self.schemas[SchemaRole.STATE] if source.text == START else node and node.schema):
            return None
        reason = Change.READS_ROUTER_ANNOTATIONS.unknown_reason
        return Schema(schema.name, incompleteness=call.create_incompleteness(reason))

    def _resolve_action(
        self, call: CallArguments, argument: LocatedValue | None, role: CallableRole
    ) -> ResolvedCallable:
        argument = argument or call.create_unknown("it is not passed")
        resolved = argument.with_value(self._interpreter.resolve_single_value(argument.value, self._condition))
        return self._readers.callables.read_callable(resolved, role, call.call.condition, call.program_point)

    def _add_node(
        self, call: CallArguments, first: LocatedValue | None, second: LocatedValue | None
    ) -> NodeName | None:
        name = call.resolve_name(first)
        has_action = second is not None and not isinstance(call.resolve_value(second), Constant)
        if name and not has_action and (second or not call.has_unknown_unpacking):
            self._add_error(call, BuilderErrorKind.MISSING_ACTION, name.text)
        action = self._resolve_action(call, second or (None if name else first), CallableRole.NODE)
        if first and not name and not second and action.summary.name:
            name = NodeName(action.summary.name, first.location, call.site)
        if name is None or call.is_in_loop:
            reason = "nodes are added in a loop over run-time data" if name else "a node's name is not known"
            self.unknown_nodes = call.create_incompleteness(reason)
            self._add_input_schema(call, action)
            return None
        self._validate_node(call, name.text, action)
        self.nodes.setdefault(name.text, self._create_node(call, name.text, action))
        return name

    def _validate_node(self, call: CallArguments, name: str, action: ResolvedCallable) -> None:
        if (earlier := self.nodes.get(name)) and not self._has_modified_tables:
            if not call.call.is_handled:
                self._add_error(call, BuilderErrorKind.DUPLICATE_NAME, name, earlier.site.location)
        elif name in (START, END) or name in RESERVED_NAMES:
            self._add_error(call, BuilderErrorKind.RESERVED_NAME, name)
        elif "|" in name or ":" in name:
            self._add_error(call, BuilderErrorKind.ILLEGAL_NAME, name)
        if isinstance(action.value, Builder):
            self._add_error(call, BuilderErrorKind.UNCOMPILED_SUBGRAPH, name, action.summary.location)
        timeout, summary = call.get_option(None, "timeout"), action.summary
        is_sync = timeout and summary.function and not summary.is_async and not summary.is_runnable
        if (
            timeout
            and is_sync
            and _is_duration(call.resolve_value(timeout))
            and self._has_change(Change.SUPPORTS_NODE_TIMEOUT)
        ):
            self._add_error(call, BuilderErrorKind.TIMEOUT_ON_SYNC_NODE, name, timeout.key_location)

    def _add_input_schema(self, call: CallArguments, action: ResolvedCallable | None) -> Schema:
        if option := call.get_schema_option("input_schema", "input"):
            return self._add_schema(call, option, SchemaRole.NODE)
        return (action and self._add_annotated_schema(call, action, SchemaRole.NODE)) or self.schemas[SchemaRole.STATE]

    def _create_node(self, call: CallArguments, name: str, action: ResolvedCallable) -> Node:
        interpreter, readers, value = self._interpreter, self._readers, action.value
        is_tool_node = (
            isinstance(value, Instance) and value.cls.location.source.is_stub and value.cls.name == "ToolNode"
        )
        is_function = not (is_tool_node or isinstance(value, CompiledGraph | AgentValue))
        schema = self._add_input_schema(call, action if is_function else None)
        defer = call.resolve_value(call.get_argument(None, "defer"))
        may_defer = defer is not None and interpreter.get_truth_condition(defer).intersects(self._condition)
        self.has_error_handler |= call.has_unknown_unpacking or call.get_option(None, "error_handler") is not None
        destinations = self._read_destinations(call, action)
        fields = (
            action.summary,
            call.site,
            self._condition,
            schema,
            find_signature_fault(interpreter, value),
            name,
            may_defer or call.has_unknown_unpacking,
            destinations,
        )
        if isinstance(value, CompiledGraph):
            return Subgraph(*fields, interpreter, partial(readers.read_graphs, value))
        if isinstance(value, AgentValue):
            return Subgraph(*fields, interpreter, lambda: [readers.agents.read_agent(value)])
        if isinstance(value, Instance) and is_tool_node:
            key = call.resolve_name(
                value.arguments.get_argument(None, "messages_key") or call.create_constant("messages")
            )
            reader = PartReader(interpreter, readers.callables, name, schema, call.site)
            parts = reader.read_tool_node(value, call.call.condition).select_parts(self._condition)
            return ToolNode(*fields, interpreter, parts.known, parts.incompleteness, [key.text] if key else [])
        return Node(*fields)

    def _read_destinations(self, call: CallArguments, action: ResolvedCallable) -> list[NodeName]:
        if option := call.get_option(None, "destinations"):
            return list(filter(None, call.resolve_names(option) or ()))
        is_readable = not action.summary.incompleteness and not call.has_unknown_unpacking
        hint = action.annotations.read_return_hint() if is_readable else None
        for member in hint.get_members() if hint else ():
            if isinstance(member.value, Class) and member.value.name == "Command":
                return (
                    list(filter(None, call.resolve_literal(member.arguments[0]).values())) if member.arguments else []
                )
        return []

    def _add_sequence(self, call: CallArguments) -> None:
        elements = call.resolve_elements(call.get_argument(0, "nodes"))
        if elements is None:
            self._mark_wiring_unknown(call.create_incompleteness("the nodes of the sequence are not known"))
            return
        names = []
        for element in elements:
            pair = call.resolve_elements(element) if isinstance(call.resolve_value(element), Collection) else None
            names.append(
                self._add_node(call, *pair) if pair and len(pair) == 2 else self._add_node(call, element, None)
            )
        for source, target in pairwise(names):
            self._connect_nodes(call, source, target)

    def _add_edge(self, call: CallArguments, first: LocatedValue | None, second: LocatedValue | None) -> None:
        if isinstance(call.resolve_value(second), Collection):
            self._add_error(call, BuilderErrorKind.LIST_AS_TARGET)
        elif isinstance(call.resolve_value(first), Collection):
            self._add_list_edge(call, call.resolve_names(first) or [None], call.resolve_name(second))
        else:
            self._connect_nodes(call, call.resolve_name(first), call.resolve_name(second))

    def _connect_nodes(self, call: CallArguments, source: NodeName | None, target: NodeName | None) -> None:
        if self._validate_endpoints(call, [source], [target]) and source and target:
            self.edges.append(Edge(source, target, call.site))

    def _add_list_edge(self, call: CallArguments, sources: list[NodeName | None], target: NodeName | None) -> None:
        if self._validate_endpoints(call, sources, [target]) and target:
            edge = ListEdge(list(filter(None, sources)), target, call.site)
            self.list_edges.append(edge)
            for name in () if self.unknown_nodes else (*edge.sources, target):
                if name.text not in self.nodes and name.text != END:
                    self._add_error(call, BuilderErrorKind.NODE_NOT_YET_ADDED, name.text, name.location)

    def _validate_endpoints(
        self, call: CallArguments, sources: list[NodeName | None], targets: list[NodeName | None]
    ) -> bool:
        """Return whether the edge is legal and known. Otherwise the graph's edges become incomplete."""
        if any(source and source.text == END for source in sources):
            self._add_error(call, BuilderErrorKind.EDGE_FROM_END, END)
        elif any(target and target.text == START for target in targets):
            self._add_error(call, BuilderErrorKind.EDGE_TO_START, START)
        elif all(sources) and all(targets) and not call.is_in_loop:
            return True
        reason = "edges are added in a loop over run-time data" if call.is_in_loop else "an end of an edge is not known"
        self.unknown_edges = call.create_incompleteness(reason)
        return False

    def _add_branch(
        self,
        call: CallArguments,
        first: LocatedValue | None,
        router: LocatedValue | None,
        path_map: LocatedValue | None,
    ) -> None:
        source, action = call.resolve_name(first), self._resolve_action(call, router, CallableRole.ROUTER)
        schema = self._add_router_schema(call, action, source)
        if call.get_option(3, "then"):
            self.unknown_edges = call.create_incompleteness("the edges that `then` adds are not modelled")
        if isinstance(listed := call.resolve_value(first), Collection) and listed.builtin_type is list:
            self._add_error(call, BuilderErrorKind.LIST_AS_SOURCE)
        if not self._validate_endpoints(call, [source], []) or source is None:
            return
        if action.branch_name:
            if earlier := self._router_calls.get((source.text, action.branch_name)):
                self._add_error(call, BuilderErrorKind.DUPLICATE_ROUTER, source.text, earlier)
            self._router_calls[source.text, action.branch_name] = call.site.location
        path_map_fields = self._read_path_map(call, action, path_map)
        fault = find_signature_fault(self._interpreter, action.value)
        self.branches.append(
            Branch(action.summary, call.site, self._condition, schema, fault, source, *path_map_fields)
        )

    def _read_path_map(
        self, call: CallArguments, action: ResolvedCallable, argument: LocatedValue | None
    ) -> tuple[dict[Hashable, NodeName], Incompleteness | None, bool]:
        """Return the path map, why it may have more labels, and whether it comes from the return annotation."""
        value, is_annotation = call.resolve_value(argument), False
        names: dict[Hashable, NodeName | None] = {}
        if isinstance(value, Dict):
            for label, condition, entry in dicts.get_entries(value):
                if condition.intersects(self._condition):
                    names[label] = call.resolve_name(entry) if self._condition.implies(condition) else None
            is_complete = not value.incompleteness
        elif isinstance(value, Collection) and value.builtin_type is list:
            listed = call.resolve_names(argument)
            names, is_complete = {name and name.text: name for name in listed or ()}, listed is not None
        elif isinstance(value, Unknown | Subscripted) or call.has_unknown_unpacking or action.summary.incompleteness:
            is_complete = False
        else:
            hint = (
                None
                if isinstance(action.value, Instance) and not action.summary.is_runnable
                else action.annotations.read_return_hint()
            )
            names = call.resolve_literal(hint) if hint else {}
            is_complete, is_annotation = not (hint and hint.is_unknown), bool(names)
        is_complete &= None not in names.values()
        incompleteness = None if is_complete else call.create_incompleteness("the path map is not fully known")
        return {label: name for label, name in names.items() if name}, incompleteness, is_annotation


def _is_duration(value: Value | None) -> bool:
    """Any other value of `timeout` may be None."""
    if isinstance(value, ExternalCallResult):
        return value.callee_name.endswith((".timedelta", ".TimeoutPolicy"))
    return isinstance(value, Constant)
