"""Escape analysis: invalidating what unanalysed code can reach."""

from typing import TYPE_CHECKING

from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.plugin_values import SymbolicDict, TrackedValue
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Collection,
    Dict,
    Element,
    Function,
    GuardedUnion,
    Instance,
    Partial,
    Thunk,
    Unknown,
    Value,
    Wrapper,
)

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_MAX_DEPTH = 3
_ESCAPE_REASON = "it is passed to code that is not analysed"


def mark_escaped(interpreter: Interpreter, value: Value, *, may_mutate: bool = True) -> None:
    """Record that unanalysed code receives `value`. If `may_mutate` is false, that code only reads it."""
    if isinstance(value, GuardedUnion):
        for condition, alternative in value.alternatives:
            if condition.intersects(interpreter.path_condition):
                mark_escaped(interpreter, alternative, may_mutate=may_mutate)
    elif isinstance(value, Thunk):
        if value.result is not None:
            mark_escaped(interpreter, value.result, may_mutate=may_mutate)
        elif may_mutate:
            value.has_escaped = True
            if value.owner is not None:
                mark_escaped(interpreter, value.owner)
    elif may_mutate and isinstance(value, Dict):
        value.incompleteness = value.incompleteness or interpreter.create_incompleteness(_ESCAPE_REASON)
    elif may_mutate and isinstance(value, Collection) and value.builtin_type is not tuple:
        value.add_elements([Element(Unknown(_ESCAPE_REASON), value.location, is_unpacked=True)])
    elif may_mutate and isinstance(value, Instance):
        value.has_escaped = True
    elif may_mutate and isinstance(value, ObservedValue):
        value.record_use(interpreter, ValueUse(UseKind.MUTATION))
    for tracked in find_tracked_values(interpreter, value):
        if isinstance(tracked, SymbolicDict):
            tracked.record_full_read(interpreter)
            if may_mutate and isinstance(value, Function):
                tracked.incompleteness = interpreter.create_incompleteness(_ESCAPE_REASON)
        elif may_mutate and not interpreter.policy.is_isolated:
            tracked.escape = tracked.escape or interpreter.create_incompleteness(_ESCAPE_REASON)


def mark_indirectly_read(interpreter: Interpreter, value: Value) -> None:
    """Record that an unknown part of `value` is extracted, and may then be modified without being traced back."""
    mark_escaped(interpreter, value, may_mutate=not interpreter.policy.is_isolated)


def mark_arguments_escaped(interpreter: Interpreter, arguments: Arguments, *, may_mutate: bool) -> None:
    for value in arguments.values:
        is_literal = (
            isinstance(value, Collection | Dict)
            and value not in arguments.aliased
            and not find_tracked_values(interpreter, value)
        )
        mark_escaped(interpreter, value, may_mutate=may_mutate and not is_literal)


def find_tracked_values(
    interpreter: Interpreter, value: Value, depth: int = _MAX_DEPTH
) -> list[TrackedValue | SymbolicDict]:
    """Return the tracked values and symbolic dicts that are reachable from `value` in at most `depth` steps."""
    if isinstance(value, TrackedValue | SymbolicDict):
        return [value]
    if not depth or (isinstance(value, Collection) and value.has_only_constants):
        return []
    if isinstance(value, Collection | Dict):
        size = len(value.elements if isinstance(value, Collection) else value.entries)
        if not interpreter.charge_elements(size):
            return list(interpreter.tracked_values)
    if isinstance(value, Wrapper):
        return find_tracked_values(interpreter, value.implementation, depth)
    parts = _get_captured_values(interpreter, value) if isinstance(value, Function) else get_referenced_values(value)
    return [tracked for part in parts for tracked in find_tracked_values(interpreter, part, depth - 1)]


def get_referenced_values(value: Value) -> list[Value]:
    """Return the values that `value` holds directly."""
    match value:
        case Thunk():
            return [value.result] if value.result else []
        case GuardedUnion():
            return [alternative for _, alternative in value.alternatives]
        case Collection():
            return [element.value for element in value.elements]
        case Dict():
            return [entry.value for guarded in value.entries.values() for _, entry in guarded if entry]
        case Instance():
            return [history[-1].value for history in value.scope.bindings.values()]
        case BoundMethod():
            return [value.receiver]
        case Partial():
            return [value.function, *value.arguments.values]
    return []


def get_closure_values(function: Function) -> list[Value]:
    """Return the latest values of the enclosing variables that `function` names."""
    scope: Scope | None = function.closure
    names, values = function.names, []
    while scope is not None:
        values += [scope.bindings[name][-1].value for name in sorted(scope.bindings.keys() & names)]
        scope = scope.parent
    return values


def _get_captured_values(interpreter: Interpreter, function: Function) -> list[Value]:
    if function.closure.parent is None and not interpreter.has_setup_code(function.closure.source):
        return []
    return [value for value in get_closure_values(function) if not isinstance(value, Function | Wrapper)]
