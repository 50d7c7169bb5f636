"""Symbolic inputs: copies, mutations, and which inputs a value contains."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from flake8_stategraph.interpreter import dicts, sequences
from flake8_stategraph.interpreter.events import InputMutation
from flake8_stategraph.interpreter.values import (
    Arguments,
    Collection,
    Constant,
    Dict,
    GuardedUnion,
    Operation,
    SymbolicExpression,
    SymbolicInput,
    Unknown,
    Value,
)
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.text_index import GROWING_METHODS, MUTATING_METHODS

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_LIST_ONLY_METHODS = frozenset({"append", "extend", "insert", "sort", "reverse"})
_NON_SHRINKING_METHODS = GROWING_METHODS | {"sort", "reverse"}

type SymbolicValue = SymbolicInput | SymbolicExpression


def find_contained_inputs(value: Value) -> set[SymbolicInput]:
    """Return the inputs whose whole contents are part of `value`."""
    parts: Iterable[Value] = ()
    match value:
        case SymbolicInput():
            return {value}
        case SymbolicExpression(operation=Operation.SUBTRACT, operands=(minuend, subtrahend)):
            subtracted_keys = find_contained_keys(subtrahend)
            return {part for part in find_contained_inputs(minuend) if part.key not in subtracted_keys}
        case SymbolicExpression(operation=Operation.ADD | Operation.COPY | Operation.FORMAT):
            parts = value.operands
        case Collection() if value.builtin_type in (list, tuple):
            parts = (element.value for element in value.elements if element.is_unpacked)
        case GuardedUnion():
            parts = (alternative for _, alternative in value.alternatives)
    return {contained for part in parts for contained in find_contained_inputs(part)}


def find_contained_keys(value: Value) -> set[str]:
    return {contained.key for contained in find_contained_inputs(value)}


def is_input(value: Value, key: str) -> bool:
    return isinstance(value, SymbolicInput) and value.key == key


def call_symbolic_method(
    interpreter: Interpreter, receiver: SymbolicValue, name: str, arguments: Arguments
) -> Value | None:
    """Return None if the call tells nothing about `receiver`."""
    if name == "copy":
        return copy_value(interpreter, receiver, arguments.location)
    if name not in MUTATING_METHODS:
        return None
    if receiver.builtin_type is object or (receiver.builtin_type is None and name not in _LIST_ONLY_METHODS):
        receiver.invalidate_tests()
        return None  # `add` or `update` of a user-defined class may return a new object
    record_mutation(interpreter, receiver, arguments.location, may_shrink=name not in _NON_SHRINKING_METHODS)
    return sequences.get_mutator_result(name)


def record_mutation(interpreter: Interpreter, value: SymbolicValue, location: Location, *, may_shrink: bool) -> None:
    value.invalidate_tests()
    if isinstance(value, SymbolicInput):
        interpreter.emit_event(InputMutation(value), location)
    elif may_shrink:
        value.operands = ()


def copy_value(interpreter: Interpreter, value: Value, location: Location) -> Value:
    """Return a shallow copy of `value`."""
    if isinstance(value, Dict):
        return dicts.copy_dict(interpreter, value)
    if isinstance(value, Collection) or (isinstance(value, SymbolicInput) and value.builtin_type is list):
        return sequences.copy_collection(interpreter, value.builtin_type or list, value, location)
    if isinstance(value, SymbolicInput | SymbolicExpression):
        return SymbolicExpression(Operation.COPY, (value,), value.builtin_type)
    return value if isinstance(value, Constant) else Unknown("it is a copy of an unknown value")
