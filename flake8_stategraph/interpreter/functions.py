"""Calls of functions whose source is known."""

from typing import TYPE_CHECKING, cast

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, NEVER, join_conditions
from flake8_stategraph.interpreter.contexts import CALL_STEPS, TRACKED_CALL_STEPS
from flake8_stategraph.interpreter.escapes import find_tracked_values, mark_escaped
from flake8_stategraph.interpreter.events import FunctionReturn, PossibleException
from flake8_stategraph.interpreter.scopes import Scope, bind_name
from flake8_stategraph.interpreter.values import (
    Arguments,
    Collection,
    Constant,
    Coroutine,
    Dict,
    Element,
    Function,
    Instance,
    Unknown,
    Value,
    join_values,
)
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import is_empty_body

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_MAX_STACK_DEPTH = 16
_LAST_ITEM = "<last item>"  # the local variable that holds what a consumed generator has yielded


class UnfollowedCall(Unknown):
    """The result of a function whose source is known, but which was not executed."""


def call_function(interpreter: Interpreter, function: Function, arguments: Arguments) -> Value:
    """Execute `function` if the budgets allow it. Otherwise treat it as unknown code."""
    if function.closure.source.is_stub:
        return execute_function(interpreter, function, arguments)
    stack = interpreter.call_stack
    is_affordable = interpreter.context.statement_budget > 0 and len(stack) < _MAX_STACK_DEPTH
    is_suspended = function.is_generator and (function is not interpreter.context.consumed_generator or bool(stack))
    if is_affordable and stack.count(function) < 2 and not is_suspended and not _is_hook(function, arguments):
        step_limit = TRACKED_CALL_STEPS if _can_reach_tracked_value(interpreter, function, arguments) else CALL_STEPS
        if result := interpreter.run_with_budget(
            lambda: execute_function(interpreter, function, arguments), step_limit
        ):
            if not interpreter.policy.is_isolated and _is_general_call(function, arguments):
                interpreter.explored_functions.add(function)
            return result
    for value in (function, *arguments.values):
        mark_escaped(interpreter, value)
    interpreter.emit_event(PossibleException())
    cause = "is a generator" if function.is_generator else "is too complex, recursive or abstract"
    return UnfollowedCall(f"{function.name} {cause}")


def execute_function(interpreter: Interpreter, function: Function, arguments: Arguments) -> Value:
    scope, call_location = function.closure.create_child(interpreter.context), interpreter.location
    scope.function = function
    scope.receiver = arguments.positional[0].value if arguments.positional else None
    _bind_parameters(interpreter, scope, function, arguments)
    if _is_consumed_generator(interpreter, scope):
        bind_name(interpreter, scope, _LAST_ITEM, Constant(None))
    interpreter.call_stack.append(function)
    if isinstance(function.node, cst.Lambda):
        location = interpreter.location = scope.locate_node(function.node.body)
        record_return(interpreter, scope, interpreter.evaluate_expression(scope, function.node.body), location)
    else:
        interpreter.execute_statements(scope, cast(cst.BaseSuite, function.body.node).body)
        record_return(interpreter, scope, Constant(None), function.location)
    interpreter.call_stack.pop()
    interpreter.location = call_location
    interpreter.path_condition = join_conditions(condition for condition, _ in scope.returns)
    result = join_values(scope.returns)
    return Coroutine(result) if function.is_async else result


def record_return(interpreter: Interpreter, scope: Scope, value: Value, location: Location) -> None:
    """Record `value` as a result of the current call, and end the current path."""
    if interpreter.path_condition is NEVER:
        return
    if _is_consumed_generator(interpreter, scope):
        value = interpreter.narrow_value(scope.get_latest_value(_LAST_ITEM) or value)
    else:
        _emit_return(interpreter, scope, value, location)
    scope.returns.append((interpreter.path_condition, value))
    interpreter.path_condition = NEVER


def record_yield(interpreter: Interpreter, scope: Scope, value: Value, location: Location) -> None:
    if _is_consumed_generator(interpreter, scope):
        bind_name(interpreter, scope, _LAST_ITEM, value)
        _emit_return(interpreter, scope, value, location)
    else:
        mark_escaped(interpreter, value)


def _is_consumed_generator(interpreter: Interpreter, scope: Scope) -> bool:
    return scope.function is not None and scope.function is interpreter.context.consumed_generator


def _emit_return(interpreter: Interpreter, scope: Scope, value: Value, location: Location) -> None:
    if interpreter.policy.traces_calls and scope.function:
        interpreter.emit_event(FunctionReturn(scope.function, len(interpreter.call_stack), value), location)


def is_placeholder(function: Function) -> bool:
    """Return whether `function` has an empty body, for a subclass to override."""
    return (
        isinstance(function.node, cst.FunctionDef) and function.name != "__init__" and is_empty_body(function.body.node)
    )


def _can_reach_tracked_value(interpreter: Interpreter, function: Function, arguments: Arguments) -> bool:
    if interpreter.policy.is_isolated:
        return any(find_tracked_values(interpreter, value) for value in arguments.values)
    return interpreter.has_setup_code(function.closure.source)


def _is_general_call(function: Function, arguments: Arguments) -> bool:
    """Return whether this call shows everything that a call with unknown arguments would."""
    return not function.defaults and all(map(_is_synthetic_self, arguments.values))


def _is_hook(function: Function, arguments: Arguments) -> bool:
    """Return whether the real class of a synthetic `self` is expected to override `function`."""
    return bool(arguments.positional) and _is_synthetic_self(arguments.positional[0].value) and is_placeholder(function)


def _is_synthetic_self(value: Value) -> bool:
    return isinstance(value, Instance) and value.is_synthetic_self


def _bind_parameters(interpreter: Interpreter, scope: Scope, function: Function, arguments: Arguments) -> None:
    parameters, keywords = function.node.params, dict(arguments.keywords)
    positional = [*parameters.posonly_params, *parameters.params]
    for index, parameter in enumerate([*positional, *parameters.kwonly_params]):
        name = parameter.name.value
        argument = arguments.get_argument(index if index < len(positional) else None)
        if argument is None and index >= len(parameters.posonly_params):
            argument = keywords.pop(name, None)
        value = argument.value if argument else None if arguments.has_unknown_unpacking else function.defaults.get(name)
        if value is None:
            value = Unknown(f"{name} is a parameter")
            value.is_parameter = True
        bind_name(interpreter, scope, name, value)
    if isinstance(parameters.star_arg, cst.Param):
        rest = [Element(argument.value, argument.location) for argument in arguments.positional[len(positional) :]]
        if arguments.has_unknown_unpacking:
            rest.append(Element(Unknown("more arguments may be unpacked"), arguments.location, is_unpacked=True))
        variadic = Collection(tuple, arguments.location, interpreter.allocation, rest)
        bind_name(interpreter, scope, parameters.star_arg.name.value, variadic)
    if parameters.star_kwarg:
        extra = Dict(interpreter.allocation, {name: [(ALWAYS, argument)] for name, argument in keywords.items()})
        if arguments.has_unknown_unpacking:
            extra.incompleteness = interpreter.create_incompleteness("more keyword arguments may be unpacked")
        bind_name(interpreter, scope, parameters.star_kwarg.name.value, extra)
