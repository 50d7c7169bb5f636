"""The parameters of a tool that the model does not supply. Compare with `tool_node._get_all_injected_args`."""

import enum
from typing import NamedTuple

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Class, Constant, Instance, Value, is_none
from flake8_stategraph.model.annotations import AnnotatedParameter
from flake8_stategraph.model.hints import TYPING_PREFIXES, Hint
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.langgraph.names import get_stub_bases
from flake8_stategraph.syntax.locations import Location


class Injection(enum.StrEnum):
    """The name of the class that marks a parameter as injected."""

    STATE = "InjectedState"
    STORE = "InjectedStore"
    RUNTIME = "ToolRuntime"
    CALL_ID = "InjectedToolCallId"
    CALLER = "InjectedToolArg"  # only the caller of `invoke` can supply it


class ToolParameter(NamedTuple):
    name: str
    location: Location
    injection: Injection
    marker: Location
    is_required: bool
    state_key: str | None = None  # of `InjectedState(key)`
    converts_state: bool = False  # some releases build the annotated class from the state, or the key is not known


def read_tool_parameter(interpreter: Interpreter, parameter: AnnotatedParameter) -> ToolParameter | None:
    name, location, hint, is_required = parameter
    for member in hint.get_members() if hint else ():
        base = member.arguments[0] if member.metadata else member
        classes = [stub for part in base.get_members() for stub in _get_stub_names(interpreter, part)]
        if Injection.RUNTIME in classes:
            return ToolParameter(name, location, Injection.RUNTIME, member.location, is_required)
        if "RunnableConfig" in classes:
            return None  # the tool passes its own config, whatever the metadata
        for item in member.metadata:
            marker = interpreter.resolve_single_value(item.value)
            if stub := next((stub for stub in get_stub_bases(interpreter, marker) if stub in Injection), None):
                # Other metadata, such as `Field(default=)`, may make it optional.
                is_required &= len(member.metadata) == 1
                result = ToolParameter(name, location, Injection(stub), item.location, is_required)
                return _add_state_key(interpreter, result, marker, base) if stub == Injection.STATE else result
    is_runtime = name == "runtime" and (hint is None or hint.name == "typing.Any")
    return ToolParameter(name, location, Injection.RUNTIME, location, is_required) if is_runtime else None


def _get_stub_names(interpreter: Interpreter, hint: Hint) -> list[str]:
    return [] if hint.is_class else get_stub_bases(interpreter, interpreter.resolve_single_value(hint.value))


def _add_state_key(interpreter: Interpreter, parameter: ToolParameter, marker: Value, hint: Hint) -> ToolParameter:
    argument = marker.arguments.get_argument(0, "field") if isinstance(marker, Instance) else None
    if argument is None or is_none(key := interpreter.resolve_single_value(argument.value)):
        return parameter._replace(converts_state=not all(_keeps_dict(interpreter, part) for part in hint.get_members()))
    if isinstance(key, Constant) and isinstance(key.value, str):
        return parameter._replace(state_key=key.value, marker=argument.location)
    return parameter._replace(converts_state=True)


def _keeps_dict(interpreter: Interpreter, hint: Hint) -> bool:
    cls = interpreter.resolve_single_value(hint.value)
    if isinstance(cls, Class):
        return get_class_style(interpreter, cls, reads_installed=True) is ClassStyle.TYPED_DICT
    return hint.name.startswith(TYPING_PREFIXES)
