"""Binary and augmented operators, on data and on types."""

import operator
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.interpreter import dicts, sequences, symbolic
from flake8_stategraph.interpreter.strings import MAX_STRING_LENGTH
from flake8_stategraph.interpreter.values import (
    Class,
    Collection,
    Constant,
    Dict,
    ExternalName,
    GuardedUnion,
    LocatedValue,
    Operation,
    Subscripted,
    SymbolicExpression,
    SymbolicInput,
    Thunk,
    TypeAlias,
    Unknown,
    Value,
    get_builtin_type,
    get_symbol,
    is_none,
)
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_OPERATIONS: dict[type, Operation] = {
    **dict.fromkeys((cst.Add, cst.AddAssign), Operation.ADD),
    **dict.fromkeys((cst.Subtract, cst.SubtractAssign), Operation.SUBTRACT),
    **dict.fromkeys((cst.Multiply, cst.MultiplyAssign), Operation.MULTIPLY),
    **dict.fromkeys((cst.FloorDivide, cst.FloorDivideAssign), Operation.FLOOR_DIVIDE),
    **dict.fromkeys((cst.Modulo, cst.ModuloAssign), Operation.MODULO),
    **dict.fromkeys((cst.BitAnd, cst.BitAndAssign), Operation.BITWISE_AND),
    **dict.fromkeys((cst.BitOr, cst.BitOrAssign), Operation.BITWISE_OR),
}
_INTEGER_OPERATORS: dict[Operation, Callable[[int, int], int]] = {
    Operation.ADD: operator.add,
    Operation.SUBTRACT: operator.sub,
    Operation.MULTIPLY: operator.mul,
    Operation.FLOOR_DIVIDE: operator.floordiv,
    Operation.MODULO: operator.mod,
}
_TYPE_VALUES = (Class, ExternalName, Subscripted, TypeAlias)
_MAX_INTEGER = 10**9
_MAX_OPERAND_ALTERNATIVES = 8


def get_operation(node: cst.BaseBinaryOp | cst.BaseAugOp) -> Operation:
    return _OPERATIONS.get(type(node), Operation.OTHER_BINARY)


def apply_binary_operation(
    interpreter: Interpreter, operation: Operation, left: LocatedValue, right: LocatedValue, location: Location
) -> Value:
    def create_union_type(first: Value, second: Value) -> Value | None:
        is_type = any(isinstance(operand, _TYPE_VALUES) or is_none(operand) for operand in (first, second))
        if operation is Operation.BITWISE_OR and is_type:
            return Subscripted(interpreter.get_external_value("types.UnionType"), [left, right])
        return None

    def compute_result() -> Value:
        first, second = interpreter.force_value(left.value), interpreter.force_value(right.value)
        unions = [operand for operand in (first, second) if isinstance(operand, GuardedUnion)]
        if sum(len(union.alternatives) for union in unions) > _MAX_OPERAND_ALTERNATIVES:
            return Unknown("it has too many alternatives")
        return create_union_type(first, second) or interpreter.map_alternatives(
            first,
            lambda left_value: interpreter.map_alternatives(
                second, lambda right_value: _apply_to_values(interpreter, operation, left_value, right_value, location)
            ),
        )

    operands = [left.value, right.value]
    if union_type := create_union_type(*operands):
        return union_type
    thunks = [operand for operand in operands if isinstance(operand, Thunk)]
    has_mutable_operand = any(isinstance(operand, SymbolicInput | Collection | Dict) for operand in operands)
    if has_mutable_operand or all(thunk.result is not None for thunk in thunks):
        return compute_result()
    result = interpreter.create_thunk(compute_result, operands=operands)
    result.is_call_free = all(thunk.is_call_free for thunk in thunks)
    return result


def apply_in_place_operation(
    interpreter: Interpreter, operation: Operation, left: LocatedValue, right: LocatedValue, location: Location
) -> Value:
    """Return the value that `left += right`, or another augmented assignment, stores."""

    def apply_to_alternative(target: Value) -> Value:
        if isinstance(target, Collection) and target.builtin_type in (list, set):
            if not sequences.is_owned(interpreter, target):
                return target
            if operation in (Operation.ADD, Operation.BITWISE_OR):
                sequences.extend_collection(interpreter, target, right.value, right.location)
            else:
                sequences.invalidate_elements(target)
            return target
        if isinstance(target, Dict) and operation is Operation.BITWISE_OR:
            if sequences.is_owned(interpreter, target):
                dicts.merge_dict(interpreter, target, right.value)
            return target
        if isinstance(target, SymbolicInput) and target.builtin_type in (list, dict, set):
            symbolic.record_mutation(interpreter, target, location, may_shrink=False)
        return apply_binary_operation(interpreter, operation, left.with_value(target), right, location)

    return interpreter.map_alternatives(interpreter.force_value(left.value), apply_to_alternative)


def _apply_to_values(
    interpreter: Interpreter, operation: Operation, left: Value, right: Value, location: Location
) -> Value:
    if isinstance(left, Constant) and isinstance(right, Constant):
        return _fold_constants(operation, left.value, right.value, location)
    collection = next((operand for operand in (left, right) if isinstance(operand, Collection)), None)
    if operation is Operation.ADD and collection:
        concatenation = sequences.copy_collection(interpreter, collection.builtin_type, left, location)
        sequences.extend_collection(interpreter, concatenation, right, location)
        return concatenation
    if operation is Operation.BITWISE_OR and (isinstance(left, Dict) or isinstance(right, Dict)):
        merged = dicts.copy_dict(interpreter, left)
        dicts.merge_dict(interpreter, merged, right)
        return merged
    has_zero = any(isinstance(operand, Constant) and operand.value == 0 for operand in (left, right))
    if has_zero and operation in (Operation.MULTIPLY, Operation.BITWISE_AND):
        return SymbolicExpression(Operation.ZERO_PRODUCT, ())
    # Only a left operand decides: an object of another class may define what adding a string to it gives.
    is_string = operation in (Operation.ADD, Operation.MODULO) and get_builtin_type(left) is str
    builtin_type = str if is_string else None
    if any(isinstance(operand, SymbolicInput | SymbolicExpression) for operand in (left, right)):
        return SymbolicExpression(operation, (left, right), builtin_type)
    is_repeatable = operation is not Operation.OTHER_BINARY
    symbol = (get_symbol(left), operation, get_symbol(right)) if is_repeatable else None
    return Unknown("it is computed at run time", builtin_type, symbol)


def _fold_constants(operation: Operation, left: Hashable, right: Hashable, location: Location) -> Value:
    if isinstance(left, str) and isinstance(right, str) and operation is Operation.ADD:
        if len(left) + len(right) < MAX_STRING_LENGTH:
            return Constant(left + right, location)
    elif isinstance(left, int) and isinstance(right, int) and abs(left) + abs(right) < _MAX_INTEGER:
        is_zero_division = not right and operation in (Operation.FLOOR_DIVIDE, Operation.MODULO)
        if operation in _INTEGER_OPERATORS and not is_zero_division:
            return Constant(_INTEGER_OPERATORS[operation](left, right), location)
    return Unknown("it is computed at run time", str if isinstance(left, str) else None)
