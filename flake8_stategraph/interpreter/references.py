"""An over-approximation of the code that a callable can reach, for questions that simulation leaves open."""

from typing import TYPE_CHECKING

from flake8_stategraph.interpreter.escapes import get_closure_values, get_referenced_values
from flake8_stategraph.interpreter.values import (
    BoundMethod,
    Class,
    Descriptor,
    ExternalCallResult,
    ExternalName,
    Function,
    Instance,
    Thunk,
    Value,
    Wrapper,
)

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_MAX_VALUES = 500


def find_reachable_names(interpreter: Interpreter, callee: Value) -> frozenset[str]:
    """Return the identifiers in the functions that `callee` refers to, transitively, and in its library objects' names.

    Imports are followed, but postponed calls are not evaluated.
    """
    names: set[str] = set()
    visited = {callee}
    pending = [callee]
    for value in pending:
        if isinstance(value, ExternalName):
            names.add(value.name.rpartition(".")[2])
        elif isinstance(value, Function | Class) and value.location.source.is_stub:
            names.add(value.name)
            continue
        elif isinstance(value, Function):
            names |= value.names
        for successor in _get_successors(interpreter, value):
            if successor not in visited and len(visited) < _MAX_VALUES:
                visited.add(successor)
                pending.append(successor)
    return frozenset(names)


def _get_successors(interpreter: Interpreter, value: Value) -> list[Value]:
    match value:
        case Thunk():
            return [interpreter.force_value(value)] if value.is_call_free else list(value.operands)
        case Function():
            return [*get_closure_values(value), *value.defaults.values()]
        case Class():
            return [*value.bases, *(history[-1].value for history in value.scope.bindings.values())]
        case Instance():
            return [value.cls, *value.arguments.values, *get_referenced_values(value)]
        case ExternalCallResult():
            return [value.callee, *value.arguments.values]
        case Wrapper():
            return [value.implementation, value.wrapped]
        case BoundMethod():
            return [value.function, value.receiver]
        case Descriptor():
            return [value.function]
    return get_referenced_values(value)
