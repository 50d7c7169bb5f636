"""`def`, `lambda` and `class`, with their decorators."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.events import ClassDefinition, FunctionDefinition
from flake8_stategraph.interpreter.scopes import Scope, bind_name
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    ExternalCallResult,
    Function,
    Partial,
    Thunk,
    Unknown,
    Value,
    Wrapper,
)
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import get_dotted_name

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

ABSTRACT_METACLASS = "ABCMeta"


def create_function(interpreter: Interpreter, scope: Scope, node: cst.FunctionDef | cst.Lambda) -> Function:
    parameters = node.params
    defaults = {
        parameter.name.value: interpreter.evaluate_expression(scope, parameter.default)
        for parameter in (*parameters.posonly_params, *parameters.params, *parameters.kwonly_params)
        if parameter.default
    }
    if isinstance(node, cst.Lambda):
        return Function(node, scope.locate_node(node), "<lambda>", scope, interpreter.sequence_number, defaults)
    closure = bind_type_parameters(interpreter, scope, node.type_parameters)
    return Function(node, scope.locate_node(node.name), node.name.value, closure, interpreter.sequence_number, defaults)


def bind_type_parameters(interpreter: Interpreter, scope: Scope, parameters: cst.TypeParameters | None) -> Scope:
    """Return a child of `scope` in which `parameters` are bound, or `scope` itself if there are none."""
    if parameters is None:
        return scope
    inner_scope = scope.create_child(interpreter.context)
    for parameter in parameters.params:
        constructor = interpreter.get_external_value("typing.TypeVar")
        variable = interpreter.call_value(constructor, Arguments(scope.locate_node(parameter)))
        bind_name(interpreter, inner_scope, parameter.param.name.value, variable)
    return inner_scope


def define_function(interpreter: Interpreter, scope: Scope, node: cst.FunctionDef) -> None:
    function = create_function(interpreter, scope, node)
    value = _apply_decorators(interpreter, scope, node.decorators, function)
    if scope.source is interpreter.root_source:
        interpreter.emit_event(FunctionDefinition(function, value), function.location)
    bind_name(interpreter, scope, function.name, value)


def define_class(interpreter: Interpreter, scope: Scope, node: cst.ClassDef) -> None:
    outer_scope, location = bind_type_parameters(interpreter, scope, node.type_parameters), scope.locate_node(node.name)
    bases = [
        Unknown("the bases are unpacked") if base.star else interpreter.evaluate_expression(outer_scope, base.value)
        for base in node.bases
    ]
    body_scope = outer_scope.create_child(interpreter.context)
    cls = Class(node.name.value, location, bases, body_scope, interpreter.sequence_number, interpreter.path_condition)
    body_scope.cls, cls.statement = cls, scope.locate_node(node)
    for keyword in node.keywords:
        if get_dotted_name(keyword.keyword) == "metaclass":
            cls.metaclass_name = get_dotted_name(keyword.value).rpartition(".")[2]
            if cls.metaclass_name != ABSTRACT_METACLASS:
                cls.unknown_attributes = Incompleteness("it has a metaclass", scope.locate_node(keyword.value))
    interpreter.execute_statements(body_scope, node.body.body)
    cls.end_sequence_number = interpreter.sequence_number
    interpreter.plugin.finalize_class(interpreter, cls)
    if scope.source is interpreter.root_source:
        interpreter.emit_event(ClassDefinition(cls), location)
    value = interpreter.force_value(_apply_decorators(interpreter, scope, node.decorators, cls))
    if value is not cls:
        decorator = scope.locate_node(node.decorators[0].decorator)
        cls.unknown_attributes = Incompleteness("a decorator replaces the class", decorator)
    bind_name(interpreter, scope, cls.name, value)


def _apply_decorators(
    interpreter: Interpreter, scope: Scope, decorators: Sequence[cst.Decorator], value: Value
) -> Value:
    evaluated = [(interpreter.evaluate_expression(scope, node.decorator), node.decorator) for node in decorators]
    for decorator, node in reversed(evaluated):
        location = scope.locate_node(node)
        result = interpreter.call_value(decorator, Arguments.from_values(location, value))
        value = _create_wrapper(interpreter, result, value, location)
    return value


def _create_wrapper(interpreter: Interpreter, result: Value, wrapped: Value, decorator: Location) -> Value:
    """Link the `result` of a decorator to the function that it replaces."""
    if isinstance(result, Thunk):
        return interpreter.create_thunk(
            lambda: _create_wrapper(interpreter, interpreter.force_value(result), wrapped, decorator), operands=[result]
        )
    if isinstance(result, Unknown) and not isinstance(result, ExternalCallResult):
        result = Unknown(f"the decorator @{decorator.short_source} replaces it")
    if result is wrapped or isinstance(wrapped, Class) or not isinstance(result, Function | Partial | Unknown):
        return result
    return Wrapper(result, wrapped)
