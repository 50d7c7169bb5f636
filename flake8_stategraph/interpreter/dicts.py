"""Dicts: loads, stores, merges and methods."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition, join_conditions
from flake8_stategraph.interpreter import sequences
from flake8_stategraph.interpreter.escapes import mark_escaped, mark_indirectly_read
from flake8_stategraph.interpreter.events import IndirectKey
from flake8_stategraph.interpreter.plugin_values import SymbolicDict
from flake8_stategraph.interpreter.values import (
    Arguments,
    Collection,
    Constant,
    Dict,
    Element,
    LocatedValue,
    Unknown,
    Value,
    join_values,
)
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.text_index import SHRINKING_METHODS

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_MAX_DISPATCH_KEYS = 64  # of a dict whose values are all considered for an unknown key
_MISSING_KEY = "the dict has no such key in source"


def get_entries(mapping: Dict) -> list[tuple[Hashable, Condition, LocatedValue]]:
    return [
        (key, condition, entry) for key, guarded in mapping.entries.items() for condition, entry in guarded if entry
    ]


def get_presence_condition(mapping: Dict, key: Hashable) -> Condition:
    """Return when `key` is among the explicit entries of `mapping`."""
    return join_conditions(condition for condition, entry in mapping.entries.get(key, ()) if entry)


def set_entry(
    interpreter: Interpreter, target: Dict, key: Hashable, entry: LocatedValue | None, condition: Condition = ALWAYS
) -> None:
    """Set `key` to `entry` under `condition` and the path condition. An `entry` of None removes the key."""
    condition &= sequences.get_store_condition(interpreter, target)
    remaining = [(guard & ~condition, earlier) for guard, earlier in target.entries.get(key, ())]
    target.entries[key] = [pair for pair in remaining if pair[0] is not NEVER] + [(condition, entry)]


def store_item(interpreter: Interpreter, target: Dict, key: Value, entry: LocatedValue) -> None:
    for condition, alternative in interpreter.get_alternatives(key, interpreter.path_condition):
        if not isinstance(alternative, Constant):
            target.incompleteness = interpreter.create_incompleteness("a key is computed at run time")
            mark_escaped(interpreter, entry.value, may_mutate=False)
            continue
        if interpreter.policy.traces_calls and alternative.location and alternative.location != entry.key_location:
            interpreter.emit_event(IndirectKey(alternative.location), entry.key_location)
        guard = ALWAYS if condition is interpreter.path_condition else condition
        set_entry(interpreter, target, alternative.value, entry, guard)
        if isinstance(target, SymbolicDict) and isinstance(alternative.value, str):
            target.record_write(interpreter, alternative.value, entry, condition)


def merge_dict(interpreter: Interpreter, target: Dict, source: Value) -> None:
    """Execute `target.update(source)`."""
    for condition, alternative in interpreter.get_alternatives(source, interpreter.path_condition):
        guard = ALWAYS if condition is interpreter.path_condition else condition
        if isinstance(alternative, Dict) and interpreter.charge_elements(len(alternative.entries)):
            _merge_entries(interpreter, target, alternative, condition, guard)
        elif not _merge_pairs(interpreter, target, alternative, guard):
            target.incompleteness = interpreter.create_incompleteness("an unknown mapping is merged into it")


def _merge_entries(
    interpreter: Interpreter, target: Dict, source: Dict, condition: Condition, guard: Condition
) -> None:
    if isinstance(source, SymbolicDict):
        source.record_full_read(interpreter)
    target.incompleteness = target.incompleteness or source.incompleteness
    target.base = target.base or source.base
    target.base_condition |= source.base_condition & guard & sequences.get_store_condition(interpreter, target)
    for key, guarded in list(source.entries.items()):
        is_new = key not in target.entries
        for entry_condition, entry in guarded:
            if (entry or is_new) and entry_condition.intersects(condition):
                set_entry(interpreter, target, key, entry, entry_condition & guard)


def _merge_pairs(interpreter: Interpreter, target: Dict, iterable: Value, guard: Condition) -> bool:
    """Merge an iterable of key-value pairs into `target`. Return whether all of them were known."""
    pairs = sequences.get_elements(interpreter, iterable)
    is_complete = pairs is not None
    for pair in pairs or ():
        parts = sequences.get_exact_elements(interpreter, pair.value)
        is_pair = parts is not None and len(parts) == 2
        key = (
            interpreter.resolve_single_value(parts[0].value, interpreter.path_condition) if parts and is_pair else None
        )
        if parts and isinstance(key, Constant):
            entry = LocatedValue(parts[1].value, parts[1].location, parts[0].location)
            set_entry(interpreter, target, key.value, entry, pair.condition & guard)
        else:
            is_complete = False
    return is_complete


def copy_dict(interpreter: Interpreter, source: Value) -> Dict:
    copy = Dict(interpreter.allocation)
    merge_dict(interpreter, copy, source)
    return copy


def update_dict(interpreter: Interpreter, target: Dict, arguments: Arguments) -> None:
    for argument in arguments.positional:
        merge_dict(interpreter, target, argument.value)
    for keyword, argument in arguments.keywords.items():
        set_entry(interpreter, target, keyword, argument)
    if arguments.has_unknown_unpacking:
        target.incompleteness = interpreter.create_incompleteness("unknown keyword arguments are merged into it")


def load_item(
    interpreter: Interpreter, source: Dict, key: Value, location: Location, default: Value | None = None
) -> Value:
    """Return `source[key]`, or `source.get(key, default)` if `default` is given."""

    def load_alternative(alternative: Value) -> Value:
        alternative = interpreter.force_value(alternative)
        if not isinstance(alternative, Constant):
            return _load_unknown_key(interpreter, source, alternative, default)
        if isinstance(source, SymbolicDict) and isinstance(alternative.value, str):
            source.record_read(interpreter, alternative.value, location, has_default=default is not None)
        return load_entry(interpreter, source, alternative.value, default)

    return interpreter.map_alternatives(interpreter.force_value(key), load_alternative)


def load_entry(interpreter: Interpreter, source: Dict, key: Hashable, default: Value | None = None) -> Value:
    path = interpreter.path_condition
    alternatives = [
        (condition, entry.value)
        for condition, entry in source.entries.get(key, ())
        if entry and condition.intersects(path)
    ]
    if type(source) is Dict and source.incompleteness and (alternatives or source.base_condition is NEVER):
        return Unknown("unknown code may modify the dict")
    if (absent := path & ~join_conditions(condition for condition, _ in alternatives)) is not NEVER:
        if source.base and source.base_condition.intersects(absent) and isinstance(key, str):
            value = source.base.load_entry(key, default)
        elif source.allocation.loops != interpreter.loops and source.allocation.context is interpreter.context:
            value = Unknown("it may be set in an earlier iteration")
        else:
            value = default or Unknown(_MISSING_KEY)
        alternatives.append((absent, value))
    return join_values(alternatives)


def _load_unknown_key(interpreter: Interpreter, source: Dict, key: Value, default: Value | None) -> Value:
    is_dispatch_table = len(source.entries) <= _MAX_DISPATCH_KEYS and sequences.has_known_keys(interpreter, source)
    if not is_dispatch_table or not isinstance(key, Unknown):
        mark_indirectly_read(interpreter, source)
        return Unknown("its key is computed at run time")
    alternatives = [
        (condition & interpreter.bdd.get_equality(key.symbol, name), entry.value)
        for name, condition, entry in get_entries(source)
    ]
    missing = ~join_conditions(condition for condition, _ in alternatives)
    if default is None and alternatives:
        interpreter.path_condition &= ~missing  # KeyError
    return join_values([*alternatives, (missing & interpreter.path_condition, default or Unknown(_MISSING_KEY))])


def call_dict_method(interpreter: Interpreter, source: Dict, name: str, arguments: Arguments) -> Value:
    if source.base and (result := source.base.call_method(interpreter, source, name, arguments)):
        return result
    key, default = arguments.get_argument(0), arguments.get_argument(1, "default")
    if name == "get" and key:
        return load_item(
            interpreter, source, key.value, arguments.location, default.value if default else Constant(None)
        )
    if name == "copy":
        return copy_dict(interpreter, source)
    if name in ("items", "keys", "values"):
        return _create_view(interpreter, source, name, arguments.location)
    if not sequences.is_owned(interpreter, source):
        return Unknown("it is returned by a method of a shared dict")
    if name == "update":
        update_dict(interpreter, source, arguments)
        return Constant(None)
    constant = interpreter.resolve_single_value(key.value, interpreter.path_condition) if key else None
    if key and isinstance(constant, Constant) and name in ("pop", "setdefault"):
        value = load_item(
            interpreter, source, constant, arguments.location, default.value if default else Constant(None)
        )
        if name == "pop":
            set_entry(interpreter, source, constant.value, None)
        else:
            entry = LocatedValue(value, default.location if default else arguments.location, key.location)
            set_entry(interpreter, source, constant.value, entry, ~get_presence_condition(source, constant.value))
        return value
    source.incompleteness = interpreter.create_incompleteness(f"the effect of {name}() on it is not known")
    if name in SHRINKING_METHODS:
        source.entries, source.base_condition = {}, NEVER
    return Unknown("it is returned by a dict method")


def _create_view(interpreter: Interpreter, source: Dict, method: str, location: Location) -> Value:
    if not sequences.has_known_keys(interpreter, source):
        mark_escaped(interpreter, source, may_mutate=False)
        return Unknown("the keys of the dict are not known")
    view = Collection(object, location, interpreter.allocation)
    for key, condition, entry in get_entries(source):
        pair = [Element(Constant(key, entry.key_location), entry.key_location), Element(entry.value, entry.location)]
        if method == "items":
            element = Element(Collection(tuple, location, interpreter.allocation, pair), location)
        else:
            element = pair[method == "values"]
        view.add_elements([element._replace(condition=condition)])
    return view
