"""The functions behind each way of defining a tool."""

from typing import NamedTuple

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Class,
    Constant,
    ExternalCallResult,
    ExternalName,
    Function,
    Instance,
    Value,
    Wrapper,
    is_none,
)
from flake8_stategraph.plugins.langgraph import names


class ToolDefinition(NamedTuple):
    name: str | None
    functions: list[Value]  # its sync form, its async form, or both
    has_args_schema: bool = False  # which overrides the signature
    is_class: bool = False  # a subclass of `BaseTool`


def read_tool_definition(interpreter: Interpreter, value: Value) -> ToolDefinition | None:
    """Return None unless `value` is known to be a `BaseTool`."""
    call = value.implementation if isinstance(value, Wrapper) else value
    if isinstance(call, Instance):
        return _read_subclass(interpreter, call)
    if not isinstance(call, ExternalCallResult) or call.arguments.has_unknown_unpacking:
        return None
    arguments = call.arguments
    if call.callee_name == names.TOOL_DECORATOR:
        options = call.callee.arguments if isinstance(call.callee, ExternalCallResult) else arguments
        values = [interpreter.resolve_single_value(argument.value) for argument in arguments.positional]
        functions = [function for function in values if not isinstance(function, Constant)][:1]
        name = _get_option(interpreter, options, 0, "name_or_callable")
    elif call.callee_name in names.TOOL_CONSTRUCTORS and isinstance(call.callee, ExternalName):
        options = arguments
        forms = (_get_option(interpreter, arguments, *parameter) for parameter in enumerate(("func", "coroutine")))
        functions, name = list(filter(None, forms)), _get_option(interpreter, arguments, 2, "name")
    else:
        return None
    if not functions:
        return None
    has_args_schema = options.has_unknown_unpacking or not {"args_schema", "infer_schema"}.isdisjoint(options.keywords)
    if name is None or name in functions:
        name = unwrap_callable(interpreter, functions[0]).name
    return ToolDefinition(_get_text(name), functions, has_args_schema)


def read_tool(interpreter: Interpreter, value: Value) -> ToolDefinition | None:
    """Like `read_tool_definition`, but `ToolNode` also converts a function."""
    definition = read_tool_definition(interpreter, value)
    if definition is None and isinstance(value, Function | Wrapper | BoundMethod):
        return ToolDefinition(_get_text(unwrap_callable(interpreter, value).name), [value])
    return definition


def load_tool_attribute(interpreter: Interpreter, owner: ExternalCallResult, name: str) -> Value | None:
    definition = read_tool_definition(interpreter, owner) if name == "name" else None
    return Constant(definition.name) if definition and definition.name else None


def is_tool_class(interpreter: Interpreter, cls: Class) -> bool:
    mro = classes.compute_mro(interpreter, cls)
    return any(isinstance(base, ExternalName) and base.name == names.BASE_TOOL for base in mro)


def _read_subclass(interpreter: Interpreter, instance: Instance) -> ToolDefinition | None:
    mro = classes.compute_mro(interpreter, instance.cls)

    def lookup_attribute(name: str) -> Value | None:
        value = classes.lookup_class_attribute(interpreter, mro, name)
        return value and interpreter.resolve_single_value(value)

    methods = list(filter(None, map(lookup_attribute, ("_run", "_arun"))))
    is_customized = any(map(lookup_attribute, ("invoke", "ainvoke", "run", "arun")))
    if not methods or is_customized or not is_tool_class(interpreter, instance.cls):
        return None
    name = _get_option(interpreter, instance.arguments, None, "name") or lookup_attribute("name")
    has_args_schema = bool(lookup_attribute("args_schema") or lookup_attribute("__init__"))
    return ToolDefinition(
        _get_text(name),
        [BoundMethod(method, instance) for method in methods],
        has_args_schema or "args_schema" in instance.arguments.keywords,
        is_class=True,
    )


def _get_option(interpreter: Interpreter, arguments: Arguments, index: int | None, name: str) -> Value | None:
    argument = arguments.get_argument(index, name)
    value = interpreter.resolve_single_value(argument.value) if argument else None
    return None if is_none(value) else value


def _get_text(value: Value | None) -> str | None:
    return value.value if isinstance(value, Constant) and isinstance(value.value, str) else None
