"""Subscripts and slices, on data and on types."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from flake8_stategraph.interpreter import dicts, sequences, symbolic
from flake8_stategraph.interpreter.escapes import mark_escaped, mark_indirectly_read
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Collection,
    Constant,
    Dict,
    ExternalName,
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
    is_postponed_call,
)
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


def load_subscript(interpreter: Interpreter, owner: Value, keys: list[LocatedValue], location: Location) -> Value:
    if isinstance(owner, Thunk) and owner.result is None:
        return interpreter.defer_load(
            owner, lambda value: load_subscript(interpreter, value, keys, location), _get_item_symbol(owner, keys)
        )
    return interpreter.map_alternatives(
        interpreter.force_value(owner),
        lambda value: _dispatch_load(interpreter, interpreter.force_value(value), keys, location),
    )


def load_slice(interpreter: Interpreter, owner: Value, bounds: list[Value | None], location: Location) -> Value:
    """Return `owner[lower:upper:step]` for the three `bounds`."""
    numbers = [bound.value if isinstance(bound, Constant) else bound for bound in bounds]
    if numbers == [None, None, None]:
        return interpreter.map_alternatives(
            interpreter.force_value(owner), lambda value: symbolic.copy_value(interpreter, value, location)
        )
    if all(number is None or isinstance(number, int) for number in numbers) and numbers[2] != 0:
        indexes = slice(*(number if isinstance(number, int) else None for number in numbers))
        if not is_postponed_call(owner):
            owner = interpreter.resolve_single_value(owner, interpreter.path_condition)
        if isinstance(owner, Collection) and (elements := sequences.get_exact_elements(interpreter, owner)) is not None:
            return Collection(owner.builtin_type, location, interpreter.allocation, elements[indexes])
        if len(range(1000)[indexes]) <= 1:
            return SymbolicExpression(Operation.SINGLETON_SLICE, ())
    if bounds[0] and bounds[1] and _is_successor(bounds[1], bounds[0]):
        return SymbolicExpression(Operation.SINGLETON_SLICE, ())
    return Unknown("it is a slice", get_builtin_type(owner))


def store_subscript(
    interpreter: Interpreter, owner: Value, key: Value, value: LocatedValue | None, location: Location
) -> None:
    """Execute `owner[key] = value`, or `del owner[key]` if `value` is None."""

    def store_in_alternative(target: Value) -> Value:
        target = interpreter.force_for_mutation(target)
        if isinstance(target, Dict) and sequences.is_owned(interpreter, target):
            if value:
                dicts.store_item(interpreter, target, key, value)
            else:
                dicts.call_dict_method(interpreter, target, "pop", Arguments.from_values(location, key))
        elif isinstance(target, Collection) and sequences.is_owned(interpreter, target):
            sequences.invalidate_elements(target)
        elif isinstance(target, SymbolicInput | SymbolicExpression):
            symbolic.record_mutation(interpreter, target, location, may_shrink=True)
        elif isinstance(target, Unknown):
            target.invalidate_tests()
            if isinstance(target, ObservedValue):
                target.record_use(interpreter, ValueUse(UseKind.MUTATION), location)
        if value and not isinstance(target, Dict):
            mark_escaped(interpreter, value.value)
        return target

    interpreter.map_alternatives(interpreter.force_for_mutation(owner), store_in_alternative)


def _get_item_symbol(owner: Value, keys: list[LocatedValue]) -> Hashable:
    return (get_symbol(owner), "[]", *(get_symbol(key.value) for key in keys))


def _dispatch_load(interpreter: Interpreter, owner: Value, keys: list[LocatedValue], location: Location) -> Value:
    key = keys[0].value if len(keys) == 1 else Unknown("it is a tuple")
    match owner:
        case Dict():
            return dicts.load_item(interpreter, owner, key, location)
        case Collection():
            if element := _load_element(interpreter, owner, key):
                return element
        case TypeAlias() | Subscripted():
            return owner  # type variables are not substituted
        case Class() if sequences.get_elements(interpreter, owner):
            return Unknown("it is an enum member that is selected by name")
        case Class():
            return Subscripted(owner, keys)
        case ExternalName() if not interpreter.plugin.is_data(owner.name):
            return Subscripted(owner, keys)
    item = Unknown("it is an item of an unknown value", symbol=_get_item_symbol(owner, keys))
    if isinstance(owner, ObservedValue):
        return owner.derive_value(interpreter, ValueUse(UseKind.ITEM, operand=keys[0].with_value(key)), location, item)
    return item


def _load_element(interpreter: Interpreter, collection: Collection, key: Value) -> Value | None:
    index = interpreter.resolve_single_value(key, interpreter.path_condition)
    elements = collection.elements if collection.is_exact else sequences.get_exact_elements(interpreter, collection)
    if elements and isinstance(index, Constant) and isinstance(index.value, int):
        return elements[index.value].value if -len(elements) <= index.value < len(elements) else None
    if collection.has_only_constants:
        return None
    if interpreter.charge_elements(len(collection.elements)):
        for element in list(collection.elements):
            mark_indirectly_read(interpreter, element.value)
    else:
        mark_indirectly_read(interpreter, collection)
    return None


def _is_successor(value: Value, other: Value) -> bool:
    """Return whether `value` is `other + 1`."""
    expected = (get_symbol(other), Operation.ADD, get_symbol(Constant(1)))
    if isinstance(value, SymbolicExpression) and len(value.operands) == 2:
        return (get_symbol(value.operands[0]), value.operation, get_symbol(value.operands[1])) == expected
    return get_symbol(value) == expected
