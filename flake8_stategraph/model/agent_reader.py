"""Builds an agent from the call that creates it. Compare with `langchain.agents.factory.create_agent`."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Instance, LocatedValue, Unknown
from flake8_stategraph.model.agent_tables import AgentArguments, ListedMiddleware, merge_agent_schemas, project_schema
from flake8_stategraph.model.agents import Agent, Middleware
from flake8_stategraph.model.callable_reader import CallableReader
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.composite_nodes import CompositeNode, ToolNode
from flake8_stategraph.model.graphs import END, START, Compilation, Edge, Node, NodeName
from flake8_stategraph.model.listed_values import read_listed_values
from flake8_stategraph.model.middleware import MiddlewareKind, read_middleware
from flake8_stategraph.model.origins import describe_unknown_value
from flake8_stategraph.model.part_reader import PartReader, Parts
from flake8_stategraph.model.parts import HookKind
from flake8_stategraph.model.persistence import Persistence
from flake8_stategraph.model.run_settings import RecordedCall
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import Factory, SchemaRole
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.names import is_stub_instance


class AgentReader:
    def __init__(self, interpreter: Interpreter, schemas: SchemaReader, callables: CallableReader) -> None:
        self._interpreter = interpreter
        self._schemas = schemas
        self._callables = callables
        self._agents: dict[AgentValue, Agent] = {}

    def read_agent(self, value: AgentValue) -> Agent:
        value = value.original
        if value not in self._agents:
            arguments = AgentArguments(self._interpreter, self._schemas, value)
            self._agents[value] = _AgentBuilder(arguments, self._callables).build_agent()
        return self._agents[value]


class _AgentBuilder:
    def __init__(self, arguments: AgentArguments, callables: CallableReader) -> None:
        self._arguments = arguments
        self._interpreter = interpreter = arguments.interpreter
        self._callables = callables
        self._condition, self._site = arguments.call.condition, arguments.site
        listed = arguments.get_option(None, "middleware")
        entries = read_listed_values(interpreter, listed, self._condition) if listed else []
        self._middleware = [
            ListedMiddleware(entry, read_middleware(interpreter, entry), index) for index, entry in enumerate(entries)
        ]
        self._table = merge_agent_schemas(arguments, self._middleware)
        roles = (SchemaRole.STATE, SchemaRole.INPUT, SchemaRole.OUTPUT)
        self._schemas = {role: project_schema(self._table, role) for role in roles}
        self._unknown_hooks = self._find_unknown_hooks()

    def build_agent(self) -> Agent:
        arguments, location = self._arguments, self._arguments.call.arguments.location
        before_agent, before_model, after_model, after_agent = (
            self._create_hook_nodes(kind) for kind in HookKind if not kind.is_wrapper
        )
        loop = [*before_model, self._create_model_node(), *reversed(after_model)]
        tool_nodes = list(filter(None, [self._create_tool_node()]))
        main_path = [*before_agent, *loop, *reversed(after_agent)]
        pairs = list(pairwise([START, *(node.name for node in main_path), END]))
        for node in tool_nodes:
            pairs += [(loop[-1].name, node.name), (node.name, loop[0].name)]
        names = {name: NodeName(name, location, self._site) for pair in pairs for name in pair}
        is_unpacked = arguments.call.arguments.has_unknown_unpacking
        has_checkpointer = bool(arguments.get_option(None, "checkpointer"))
        persistence = Persistence(RecordedCall(self._interpreter, arguments.call.arguments, self._condition))
        return Agent(
            location=location,
            build_condition=self._condition,
            table=self._table,
            schemas=self._schemas,
            nodes={node.name: node for node in (*main_path, *tool_nodes)},
            edges=[Edge(names[source], names[target], self._site) for source, target in pairs],
            list_edges=(),
            branches=(),
            errors=(),
            compilation=Compilation(self._site, has_checkpointer, is_unpacked, (), persistence),
            late_calls=(),
            unknown_nodes=None,
            unknown_edges=Incompleteness("the model decides which tools run", location),
            is_exposed=False,
            may_pause=True,
            has_external_routing=False,
            skips_wiring=False,
            target=self._interpreter.resolver.target,
            bdd=self._interpreter.bdd,
            _read_context_schema=self._read_context_schema,
            middleware=[self._summarize_middleware(item) for item in self._middleware],
            unknown_hooks=self._unknown_hooks,
            has_response_format=is_unpacked or bool(arguments.get_option(None, "response_format")),
        )

    def _read_context_schema(self) -> Schema | None:
        option, call = self._arguments.get_option(None, "context_schema"), self._arguments.call
        return self._arguments.schemas.read_schema(option, call.condition, call.program_point) if option else None

    def _find_unknown_hooks(self) -> Incompleteness | None:
        for entry, definition, _ in self._middleware:
            if definition.kind not in (MiddlewareKind.KNOWN, MiddlewareKind.LIBRARY):
                return describe_unknown_value(self._interpreter, "a middleware", definition.state, entry.location)
        arguments = self._arguments
        if arguments.call.arguments.has_unknown_unpacking:
            return Incompleteness("its arguments are unpacked", arguments.site.location)
        hook = arguments.get_option(None, "pre_model_hook") or arguments.get_option(None, "post_model_hook")
        return Incompleteness("the hooks of create_react_agent are not analysed", hook.location) if hook else None

    def _create_reader(self, node_name: str) -> PartReader:
        return PartReader(self._interpreter, self._callables, node_name, self._schemas[SchemaRole.STATE], self._site)

    def _read_hooks(self, node_name: str, kind: HookKind, middleware: Iterable[ListedMiddleware]) -> Parts:
        reader = self._create_reader(node_name)
        return Parts(
            [
                reader.create_hook(hook, entry, index)
                for entry, definition, index in middleware
                for hook in definition.hooks
                if hook.kind is kind
            ]
        )

    def _create_hook_nodes(self, kind: HookKind) -> list[Node]:
        """Entries of one name, such as those of exclusive branches, share a node."""
        groups: dict[str, list[ListedMiddleware]] = {}
        for item in self._middleware:
            if any(hook.kind is kind for hook in item.definition.hooks):
                groups.setdefault(f"{item.definition.name or item.definition.label}.{kind}", []).append(item)
        return [
            self._create_node(CompositeNode, name, self._read_hooks(name, kind, group), ())
            for name, group in groups.items()
        ]

    def _create_model_node(self) -> Node:
        """It also stands for the library's own hooks and tools, and for unknown ones."""
        name = "agent" if self._table.factory is Factory.CREATE_REACT_AGENT else "model"
        parts = self._read_hooks(name, HookKind.WRAP_MODEL_CALL, self._middleware)
        # The `task` tool returns the whole state of a subagent.
        has_subagents = self._table.factory is Factory.CREATE_DEEP_AGENT or any(
            is_stub_instance(self._interpreter, entry.value, "SubAgentMiddleware") for entry, *_ in self._middleware
        )
        library_keys = {
            key for use in self._table.uses for key, field in use.schema.fields.items() if field.location.is_in_stub
        }
        keys = [
            key
            for key in self._table.fields
            if has_subagents or key in library_keys | {"messages", "structured_response"}
        ]
        return self._create_node(CompositeNode, name, parts._replace(incompleteness=self._unknown_hooks), keys)

    def _create_tool_node(self) -> ToolNode | None:
        reader, parts = self._create_reader("tools"), Parts((), self._unknown_hooks)
        if listed := self._arguments.get_option(1, "tools"):
            value = self._interpreter.resolve_single_value(listed.value, self._condition)
            if isinstance(value, Instance) and is_stub_instance(self._interpreter, value, "ToolNode"):
                parts = reader.read_tool_node(value, self._condition).merge_parts(parts)
            else:
                parts = reader.read_tools(listed, self._condition).merge_parts(parts)
        for entry, definition, _ in self._middleware:
            if definition.tools:
                tools = reader.read_tools(definition.tools, entry.condition, is_certain=entry.is_certain)
                parts = parts.merge_parts(tools)
        wrappers = self._read_hooks("tools", HookKind.WRAP_TOOL_CALL, self._middleware)
        if not (parts.known or parts.incompleteness or self._table.factory is Factory.CREATE_DEEP_AGENT):
            has_library = any(definition.kind is MiddlewareKind.LIBRARY for _, definition, _ in self._middleware)
            if not (wrappers.known or has_library):
                return None
            # The wrappers run only if the library's middleware, or another hook, offers the model a tool.
            middleware = [item._replace(entry=item.entry._replace(is_certain=False)) for item in self._middleware]
            wrappers = self._read_hooks("tools", HookKind.WRAP_TOOL_CALL, middleware)
        return self._create_node(ToolNode, "tools", parts.merge_parts(wrappers), ["messages"])

    def _create_node[T: CompositeNode](self, cls: type[T], name: str, parts: Parts, keys: Sequence[str]) -> T:
        unknown = LocatedValue(Unknown("LangChain defines it"), self._site.location)
        summary = self._callables.read_callable(unknown, CallableRole.NODE, self._condition, None).summary
        fields = (summary, self._site, self._condition, self._schemas[SchemaRole.STATE], None, name, False, ())
        return cls(*fields, self._interpreter, parts.known, parts.incompleteness, keys)

    def _summarize_middleware(self, item: ListedMiddleware) -> Middleware:
        entry, definition, _ = item
        site = self._arguments.locate_argument(entry.location)
        return Middleware(
            definition.kind, definition.label, definition.name, site, entry.condition, definition.hook_kinds
        )
