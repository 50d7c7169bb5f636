"""Updates: the keys and values that a node returns, or that a run receives as input."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition, join_conditions
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter import classes, dicts
from flake8_stategraph.interpreter.comparisons import get_constant_condition, get_minimum_length_condition
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.symbolic import find_contained_inputs, is_input
from flake8_stategraph.interpreter.values import (
    Collection,
    Constant,
    Dict,
    GuardedUnion,
    Instance,
    LocatedValue,
    SymbolicInput,
    Thunk,
    Unknown,
    Value,
    get_builtin_type,
)
from flake8_stategraph.model.origins import describe_unknown_value
from flake8_stategraph.model.serialization import find_unserializable_type
from flake8_stategraph.plugins.langgraph.names import is_stub_instance
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

_OVERWRITE_TAG = "__overwrite__"


class WrittenValue(NamedTuple):
    """One alternative of the value in a write."""

    condition: Condition
    builtin_type: type | None
    is_constant: bool
    constant: Hashable
    is_nonempty: bool  # it is certainly truthy
    duplication_condition: Condition  # when it contains the key's non-empty current value
    is_overwrite: bool  # in object or dict form
    is_overwrite_object: bool
    is_message: bool
    is_message_list: bool
    has_remove_message: bool
    lacks_tool_message: bool  # it is a list of other messages


@define_frozen_record
class Write:
    key: str
    key_location: Location
    value_location: Location
    condition: Condition
    _interpreter: Interpreter
    _value: Value
    is_implicit: bool = False  # it is part of a whole state, and its key is written nowhere

    @cached_property
    def values(self) -> list[WrittenValue]:
        alternatives = self._interpreter.get_alternatives(self._value, self.condition)
        return [self._summarize_value(condition, value) for condition, value in alternatives]

    @property
    def is_postponed(self) -> bool:
        """Whether `values` must first evaluate a call into another file."""
        value = self._value
        alternatives = [part for _, part in value.alternatives] if isinstance(value, GuardedUnion) else [value]
        return any(isinstance(part, Thunk) and not part.is_call_free for part in alternatives)

    @property
    def is_unchanged(self) -> bool:
        """Whether it writes back the value that the key had."""
        return is_input(self._value, self.key)

    @property
    def is_empty_literal(self) -> bool:
        value = self._value
        return isinstance(value, Collection) and not value.elements and value.location == self.value_location

    @property
    def postcondition(self) -> Condition:
        """What later tests on the key yield, if this write of a constant replaces its value."""
        if not isinstance(self._value, Constant):
            return ALWAYS
        return get_constant_condition(self._interpreter, SymbolicInput(self.key), self._value.value)

    def get_values(self, condition: Condition) -> list[WrittenValue]:
        return [value for value in self.values if value.condition.intersects(condition)]

    def _is_plain_message(self, value: Value) -> bool:
        class_names = ("AIMessage", "HumanMessage", "SystemMessage")
        return get_builtin_type(value) is str or any(
            is_stub_instance(self._interpreter, value, name) for name in class_names
        )

    def find_unserializable_type(self, condition: Condition) -> str | None:
        """Return the name of a type in the value that a saver's default serializer rejects."""
        return find_unserializable_type(self._interpreter, self._value, self.condition & condition)

    def _summarize_value(self, condition: Condition, value: Value) -> WrittenValue:
        interpreter = self._interpreter
        parts = [element.value for element in value.elements] if isinstance(value, Collection) else [value]
        are_removals = [is_stub_instance(interpreter, part, "RemoveMessage") for part in parts]
        are_messages = all(is_stub_instance(interpreter, part, "BaseMessage") for part in parts)
        current_values = (part for part in find_contained_inputs(value) if part.key == self.key)
        is_filled = join_conditions(get_minimum_length_condition(interpreter, part, 1) for part in current_values)
        is_overwrite_object = is_stub_instance(interpreter, value, "Overwrite")
        return WrittenValue(
            condition,
            None if isinstance(value, SymbolicInput) else get_builtin_type(value),
            is_constant=isinstance(value, Constant),
            constant=value.value if isinstance(value, Constant) else None,
            is_nonempty=condition.implies(_get_nonempty_condition(value)),
            duplication_condition=condition & is_filled,
            is_overwrite=is_overwrite_object or _is_overwrite_dict(value),
            is_overwrite_object=is_overwrite_object,
            is_message=are_messages and not isinstance(value, Collection),
            is_message_list=are_messages and get_builtin_type(value) is list and not any(are_removals),
            has_remove_message=any(are_removals),
            lacks_tool_message=isinstance(value, Collection) and all(map(self._is_plain_message, parts)),
        )


@define_frozen_record
class Update:
    """A dict or state object, alone or in a `Command`."""

    location: Location
    condition: Condition
    writes: Sequence[Write] = ()
    incompleteness: Incompleteness | None = None  # it may have other keys, and other values for these
    is_object: bool = False
    includes_state_condition: Condition = NEVER  # when it also has all the keys of the node's input
    _changed_keys: Mapping[Hashable, Condition] = field(default_factory=dict)  # set or removed

    @property
    def includes_state(self) -> bool:
        return self.includes_state_condition is not NEVER

    def get_passthrough_condition(self, key: str) -> Condition:
        """Return when it has the current value of `key` because it includes the whole input."""
        return self.includes_state_condition & ~self._changed_keys.get(key, NEVER)


def summarize_update(interpreter: Interpreter, value: Value, location: Location, condition: Condition) -> Update:
    def create_write(key: str, entry: LocatedValue, guard: Condition) -> Write:
        return Write(key, entry.key_location, entry.location, condition & guard, interpreter, entry.value)

    if isinstance(value, Collection):
        pairs, allocation = value, value.allocation._replace(condition=condition)
        value = interpreter.run_in_context(lambda: dicts.copy_dict(interpreter, pairs), allocation)
    if isinstance(value, Dict):
        writes = [
            create_write(key, entry, guard)
            for key, guard, entry in dicts.get_entries(value)
            if isinstance(key, str) and guard.intersects(condition)
        ]
        state_condition = value.base_condition & condition
        entries = value.entries.items() if state_condition is not NEVER else ()
        changed_keys = {key: join_conditions(guard for guard, _ in guarded) for key, guarded in entries}
        return Update(location, condition, writes, value.incompleteness, False, state_condition, changed_keys)
    if isinstance(value, Instance):
        declarations = classes.get_declarations(classes.compute_mro(interpreter, value.cls))
        writes = [
            create_write(key, entry.with_value(value.scope.get_latest_value(key) or entry.value), ALWAYS)
            for key, entry in value.assignments.items()
            if key in declarations
        ]
        return Update(location, condition, writes, Incompleteness("it is a state object", location), is_object=True)
    return Update(
        location, condition, incompleteness=describe_unknown_value(interpreter, "the update", value, location)
    )


def create_implicit_update(
    interpreter: Interpreter, keys: Sequence[str], location: Location, condition: Condition
) -> Update:
    value = Unknown("it is computed by the node")
    writes = [Write(key, location, location, condition, interpreter, value, is_implicit=True) for key in keys]
    return Update(location, condition, writes)


def _get_nonempty_condition(value: Value) -> Condition:
    match value:
        case Constant():
            return ALWAYS if value.value else NEVER
        case Collection() if not any(element.is_unpacked or element.loops for element in value.elements):
            return join_conditions(element.condition for element in value.elements)
        case Dict() if not value.incompleteness and value.base_condition is NEVER:
            return join_conditions(condition for _, condition, _ in dicts.get_entries(value))
    return NEVER


def _is_overwrite_dict(value: Value) -> bool:
    if not isinstance(value, Dict):
        return False
    tags = [entry.value for _, entry in value.entries.get("type", ()) if entry]
    return _OVERWRITE_TAG in value.entries or any(
        isinstance(tag, Constant) and tag.value == _OVERWRITE_TAG for tag in tags
    )
