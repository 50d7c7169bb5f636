"""The keys of an agent. Compare with `langchain.agents.factory._resolve_schemas`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Class, LocatedValue, Subscripted, Unknown, Value, is_none
from flake8_stategraph.model.listed_values import ListedValue
from flake8_stategraph.model.middleware import MiddlewareDefinition
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import ChannelTable, ChannelTableBuilder, Factory, SchemaRole, SchemaUse, UseSite
from flake8_stategraph.plugins.class_styles import ClassStyle
from flake8_stategraph.plugins.langgraph import names
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.keywords import SCHEMA_ARGUMENT
from flake8_stategraph.project.targets import Change
from flake8_stategraph.syntax.locations import Location

# The states of the middleware that `create_deep_agent` adds, each with the argument that enables it.
_DEEP_AGENT_STATES = {
    "FilesystemState": None,
    "SummarizationState": None,
    "SkillsState": "skills",
    "MemoryState": "memory",
}


class ListedMiddleware(NamedTuple):
    entry: ListedValue
    definition: MiddlewareDefinition
    position: int


class AgentArguments(NamedTuple):
    interpreter: Interpreter
    schemas: SchemaReader
    call: AgentValue

    @property
    def factory(self) -> Factory:
        return Factory(self.call.callee_name.rpartition(".")[2])

    @property
    def site(self) -> UseSite:
        return self.locate_argument(self.call.arguments.location)

    def locate_argument(self, location: Location) -> UseSite:
        root_call = self.call.root_call and self.call.root_call.method_location
        return UseSite(location, location if location.source is self.interpreter.root_source else root_call)

    def resolve_value(self, argument: LocatedValue) -> Value:
        return self.interpreter.resolve_single_value(argument.value, self.call.condition)

    def get_option(self, index: int | None, name: str) -> LocatedValue | None:
        """Return an argument unless it is missing or None."""
        argument = self.call.arguments.get_argument(index, name)
        return None if argument is None or is_none(self.resolve_value(argument)) else argument

    def create_use(self, argument: LocatedValue, role: SchemaRole) -> SchemaUse:
        resolved = argument.with_value(strip_type_arguments(self.resolve_value(argument)))
        schema = self.schemas.read_schema(resolved, self.call.condition, self.call.program_point)
        return SchemaUse(schema, role, self.locate_argument(argument.location))


def strip_type_arguments(value: Value) -> Value:
    """An agent reads the annotations of a generic state, unlike `StateGraph`."""
    return value.origin if isinstance(value, Subscripted) and isinstance(value.origin, Class) else value


def merge_agent_schemas(arguments: AgentArguments, middleware: Sequence[ListedMiddleware]) -> ChannelTable:
    factory, location = arguments.factory, arguments.call.arguments.location
    builder = ChannelTableBuilder(factory)
    for use in _find_schema_uses(arguments, middleware):
        builder.override_schema(use)
    if arguments.call.arguments.has_unknown_unpacking:
        builder.mark_incomplete(Incompleteness("its arguments are unpacked", location))
    possible_keys: frozenset[str] = frozenset()
    if factory is Factory.CREATE_DEEP_AGENT:
        possible_keys = names.get_library_keys()  # its own middleware depends on the release and on the model
    elif factory is Factory.CREATE_REACT_AGENT:
        options = {"structured_response": "response_format", "llm_input_messages": "pre_model_hook"}
        possible_keys = frozenset(key for key, name in options.items() if arguments.get_option(None, name))
    return builder.build_table(_get_required_keys(arguments), possible_keys)


def project_schema(table: ChannelTable, role: SchemaRole) -> Schema:
    """Return the state, input or output schema that the factory generates. One declaration can expose a key."""
    fields = {
        key: table.fields[key]
        for use in table.uses
        for key, field in use.schema.fields.items()
        if role is SchemaRole.STATE or not field.is_omitted(role)
    }
    base = table.uses[-1].schema
    # Whether the tools of `create_react_agent` get a model or its fields depends on the release.
    is_dict = table.factory is not Factory.CREATE_REACT_AGENT or base.is_typed_dict
    if is_dict:
        return Schema(base.name, ClassStyle.TYPED_DICT, fields, incompleteness=table.incompleteness, is_dict=True)
    return Schema(base.name, ClassStyle.UNKNOWN, fields, base.cls, table.incompleteness)


def _find_schema_uses(arguments: AgentArguments, middleware: Sequence[ListedMiddleware]) -> Iterator[SchemaUse]:
    interpreter, location = arguments.interpreter, arguments.call.arguments.location
    is_deep = arguments.factory is Factory.CREATE_DEEP_AGENT
    for name, option in _DEEP_AGENT_STATES.items() if is_deep else ():
        if option is None or arguments.get_option(None, option):
            state = LocatedValue(names.get_deepagents_stub(interpreter, name), location)
            yield arguments.create_use(state, SchemaRole.MIDDLEWARE)
    for entry, definition, _ in middleware:
        yield arguments.create_use(LocatedValue(definition.state, entry.location), SchemaRole.MIDDLEWARE)
    if explicit := arguments.get_option(None, SCHEMA_ARGUMENT):
        yield arguments.create_use(explicit, SchemaRole.STATE)
        return
    if is_deep:
        default = names.get_deepagents_stub(interpreter, "DeepAgentState")
    else:
        is_react = arguments.factory is Factory.CREATE_REACT_AGENT
        default = interpreter.get_external_value(names.REACT_AGENT_STATE if is_react else names.AGENT_STATE)
    yield arguments.create_use(LocatedValue(default, location), SchemaRole.DEFAULT)


def _get_required_keys(arguments: AgentArguments) -> list[str]:
    response_format = arguments.get_option(None, "response_format")
    is_structured = response_format and not isinstance(arguments.resolve_value(response_format), Unknown)
    response_keys = ["structured_response"] if is_structured else []
    if arguments.factory is not Factory.CREATE_REACT_AGENT:
        return ["messages", *response_keys]
    match arguments.interpreter.resolver.target.has_change(Change.AGENT_REQUIRES_REMAINING_STEPS):
        case True:
            return ["messages", "remaining_steps", *response_keys]
        case False:
            return ["messages", "is_last_step"]
    return ["messages"]
