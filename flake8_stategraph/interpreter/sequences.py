"""Lists, tuples and sets, and iteration over any value."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.plugin_values import SymbolicDict
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Collection,
    Constant,
    Dict,
    Element,
    Unknown,
    Value,
)
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.text_index import MUTATING_METHODS

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_VALUE_RETURNING_MUTATORS = frozenset({"pop", "popitem", "popleft", "setdefault"})


def is_owned(interpreter: Interpreter, container: Collection | Dict) -> bool:
    """Return whether the current context may modify `container`."""
    return not interpreter.policy.is_isolated or container.allocation.context is interpreter.context


def get_store_condition(interpreter: Interpreter, container: Collection | Dict) -> Condition:
    """Return the guard of a store into `container`, which is ALWAYS if it happens whenever the container exists."""
    path = interpreter.path_condition
    return ALWAYS if container.allocation.condition.implies(path) else path


def create_collection(
    interpreter: Interpreter, builtin_type: type, values: Iterable[Value], location: Location
) -> Collection:
    return Collection(builtin_type, location, interpreter.allocation, (Element(value, location) for value in values))


def copy_collection(interpreter: Interpreter, builtin_type: type, iterable: Value, location: Location) -> Collection:
    copy = Collection(builtin_type, location, interpreter.allocation)
    extend_collection(interpreter, copy, iterable, location)
    return copy


def append_element(interpreter: Interpreter, target: Collection, value: Value, location: Location) -> None:
    loops = interpreter.loops[len(target.allocation.loops) :]
    target.add_elements([Element(value, location, get_store_condition(interpreter, target), loops)])


def extend_collection(interpreter: Interpreter, target: Collection, iterable: Value, location: Location) -> None:
    store_condition, loops = get_store_condition(interpreter, target), interpreter.loops[len(target.allocation.loops) :]
    for condition, alternative in interpreter.get_alternatives(iterable, interpreter.path_condition):
        guard = store_condition if condition is interpreter.path_condition else condition
        # A set drops duplicates, so it does not hold everything that was unpacked into it.
        if isinstance(alternative, Collection) and alternative.builtin_type is not set:
            elements = list(alternative.elements) if interpreter.charge_elements(len(alternative.elements)) else None
        else:
            elements = get_elements(interpreter, alternative)
        if elements is None:
            elements = [Element(alternative, location, is_unpacked=True)]
        if guard is not ALWAYS or loops:
            elements = [
                element._replace(condition=element.condition & guard, loops=element.loops + loops)
                for element in elements
            ]
        target.add_elements(elements)


def invalidate_elements(target: Collection) -> None:
    """Record that unknown elements of `target` were removed or replaced."""
    target.elements = []
    target.add_elements([Element(Unknown("it is modified in place"), target.location, is_unpacked=True)])


def get_elements(interpreter: Interpreter, iterable: Value) -> list[Element] | None:
    """Return the guarded elements that iterating over `iterable` yields, if all are known."""
    result: list[Element] = []
    for condition, alternative in interpreter.get_alternatives(iterable, interpreter.path_condition):
        if (elements := _get_own_elements(interpreter, alternative)) is None:
            return None
        for element in elements:
            if element.condition.intersects(condition):
                guard = ALWAYS if condition.implies(element.condition) else element.condition
                guard = guard if condition is interpreter.path_condition else guard & condition
                result.append(element if guard is element.condition else element._replace(condition=guard))
    return result


def get_exact_elements(interpreter: Interpreter, iterable: Value) -> list[Element] | None:
    """Return the elements of `iterable` if their number is known too."""
    elements = get_elements(interpreter, iterable)
    return elements if elements is not None and all(element.condition is ALWAYS for element in elements) else None


def _get_own_elements(interpreter: Interpreter, iterable: Value) -> list[Element] | None:
    if isinstance(iterable, Collection) and interpreter.charge_elements(len(iterable.elements)):
        if any(element.is_unpacked or element.loops for element in iterable.elements):
            return None
        return _remove_duplicates(iterable.elements) if iterable.builtin_type is set else iterable.elements
    if isinstance(iterable, SymbolicDict):
        iterable.record_full_read(interpreter)
    if isinstance(iterable, Dict) and has_known_keys(interpreter, iterable):
        return [
            Element(Constant(key, entry.key_location), entry.key_location, condition)
            for key, guarded in iterable.entries.items()
            for condition, entry in guarded
            if entry
        ]
    if isinstance(iterable, Class):
        values = (history[-1].value for history in iterable.scope.bindings.values())
        members = [
            Element(value, iterable.location) for value in values if isinstance(value, Constant) and value.member
        ]
        return members or None
    return None


def has_known_keys(interpreter: Interpreter, mapping: Dict) -> bool:
    """Return whether the keys of `mapping` can be listed, and charge for listing them."""
    is_complete = not mapping.incompleteness and mapping.base_condition is NEVER
    return is_complete and interpreter.charge_elements(len(mapping.entries))


def _remove_duplicates(elements: list[Element]) -> list[Element]:
    distinct: dict[Hashable, Element] = {}
    for element in elements:
        key = element.value.value if isinstance(element.value, Constant) else element.value
        first = distinct.get(key, element)
        distinct[key] = first._replace(condition=first.condition | element.condition)
    return list(distinct.values())


def call_collection_method(interpreter: Interpreter, target: Collection, name: str, arguments: Arguments) -> Value:
    if name == "copy":
        return copy_collection(interpreter, target.builtin_type, target, arguments.location)
    if name not in MUTATING_METHODS:
        return Unknown("it is returned by a collection method")
    if is_owned(interpreter, target):
        if name in ("extend", "update"):
            for argument in arguments.positional:
                extend_collection(interpreter, target, argument.value, argument.location)
        elif name in ("append", "add") and arguments.positional:
            append_element(interpreter, target, arguments.positional[0].value, arguments.positional[0].location)
        elif name == "insert" and len(arguments.positional) == 2:
            _insert_element(interpreter, target, arguments)
        else:
            mark_escaped(interpreter, target)
            invalidate_elements(target)
    return get_mutator_result(name)


def _insert_element(interpreter: Interpreter, target: Collection, arguments: Arguments) -> None:
    index, inserted = arguments.positional
    was_exact = target.is_exact
    append_element(interpreter, target, inserted.value, inserted.location)
    position = index.value.value if isinstance(index.value, Constant) else None
    if isinstance(position, int) and (was_exact or position == 0) and interpreter.charge_elements(len(target.elements)):
        target.elements.insert(position, target.elements.pop())
    else:  # the contents are still known, but not their order
        target.add_elements([Element(Unknown("its order is unknown"), target.location, NEVER, is_unpacked=True)])


def get_mutator_result(method: str) -> Value:
    return Unknown("it is an element of a container") if method in _VALUE_RETURNING_MUTATORS else Constant(None)
