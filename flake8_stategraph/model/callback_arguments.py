"""The arguments with which LangGraph and LangChain call each kind of callable."""

import enum
from collections.abc import Sequence

from flake8_stategraph.interpreter.attributes import store_attribute
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Arguments, LocatedValue, Unknown, Value
from flake8_stategraph.model.annotations import INJECTED_PARAMETERS
from flake8_stategraph.model.tool_parameters import Injection, ToolParameter
from flake8_stategraph.plugins.langgraph import names
from flake8_stategraph.plugins.langgraph.services import Service, inject_service
from flake8_stategraph.plugins.langgraph.state import StateArgument
from flake8_stategraph.syntax.locations import Location


class CallableRole(enum.Enum):
    NODE = enum.auto()  # also a method such as `before_model`, which becomes a node
    ROUTER = enum.auto()
    TOOL = enum.auto()
    HOOK_FUNCTION = enum.auto()  # under a decorator such as `@before_model`
    MODEL_WRAPPER = enum.auto()
    TOOL_WRAPPER = enum.auto()
    PROMPT = enum.auto()  # under `@dynamic_prompt`


# The roles that get all their arguments by position, whatever the signature.
POSITIONAL_PARAMETERS = {
    CallableRole.HOOK_FUNCTION: ("state", "runtime"),
    CallableRole.MODEL_WRAPPER: ("request", "handler"),
    CallableRole.TOOL_WRAPPER: ("request", "handler"),
    CallableRole.PROMPT: ("request",),
}
_INJECTED = "it is injected by LangGraph"


def create_node_arguments(
    interpreter: Interpreter, parameter_names: Sequence[str], services: Sequence[Service], location: Location
) -> Arguments:
    """`services` are the parameters that certainly receive LangGraph's own object."""
    arguments = Arguments.from_values(location, StateArgument(interpreter.allocation))
    for name in parameter_names[1:]:
        if name in INJECTED_PARAMETERS:
            value = inject_service(interpreter, Service(name)) if name in services else Unknown(_INJECTED)
            arguments.keywords[name] = LocatedValue(value, location)
    return arguments


def create_hook_arguments(interpreter: Interpreter, role: CallableRole, location: Location) -> Arguments:
    state = StateArgument(interpreter.allocation)
    if role is CallableRole.HOOK_FUNCTION:
        return Arguments.from_values(location, state, inject_service(interpreter, Service.RUNTIME))
    if role is CallableRole.TOOL_WRAPPER:
        runtime = _create_tool_runtime(interpreter, state, location)
        request = _instantiate_stub(interpreter, names.TOOL_CALL_REQUEST, location, state=state, runtime=runtime)
    else:
        request = _instantiate_stub(interpreter, names.MODEL_REQUEST, location, state=state)
        _attach_services(interpreter, request, location, Service.RUNTIME)
    handlers = [] if role is CallableRole.PROMPT else [interpreter.get_external_value(names.HANDLER)]
    return Arguments.from_values(location, request, *handlers)


def create_tool_arguments(
    interpreter: Interpreter, parameters: Sequence[ToolParameter], location: Location
) -> Arguments:
    """The model supplies the parameters that are not injected."""
    state, arguments = StateArgument(interpreter.allocation), Arguments(location, has_unknown_unpacking=True)
    for parameter in parameters:
        value: Value
        if parameter.injection is Injection.RUNTIME:
            value = _create_tool_runtime(interpreter, state, location)
        elif parameter.state_key:
            value = state.inject_entry(
                interpreter, parameter.state_key, parameter.marker, has_default=not parameter.is_required
            )
        elif parameter.injection is Injection.STATE:
            value = state
        else:
            continue
        arguments.keywords[parameter.name] = LocatedValue(value, location)
    return arguments


def _create_tool_runtime(interpreter: Interpreter, state: Value, location: Location) -> Value:
    runtime = _instantiate_stub(interpreter, names.TOOL_RUNTIME, location, state=state)
    _attach_services(interpreter, runtime, location, Service.CONTEXT, Service.STORE)
    return runtime


def _attach_services(interpreter: Interpreter, owner: Value, location: Location, *services: Service) -> None:
    for service in services:
        store_attribute(interpreter, owner, service.value, LocatedValue(inject_service(interpreter, service), location))


def _instantiate_stub(interpreter: Interpreter, name: str, location: Location, **values: Value) -> Value:
    keywords = {keyword: LocatedValue(value, location) for keyword, value in values.items()}
    return interpreter.call_value(interpreter.get_external_value(name), Arguments(location, keywords=keywords))
