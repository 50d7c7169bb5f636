"""Routes: the names that a router returns or a node goes to, and the payloads of `Send`."""

from collections.abc import Hashable
from functools import cached_property

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter import classes, dicts
from flake8_stategraph.interpreter.comparisons import get_constant_condition
from flake8_stategraph.interpreter.escapes import find_tracked_values
from flake8_stategraph.interpreter.symbolic import find_contained_keys
from flake8_stategraph.interpreter.values import (
    Constant,
    Dict,
    Instance,
    LocatedValue,
    SymbolicInput,
    Value,
    get_builtin_type,
)
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.origins import describe_unknown_value
from flake8_stategraph.model.schema_classes import ClassSummary
from flake8_stategraph.plugins.langgraph.state import StateArgument
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location


@define_frozen_record
class Payload:
    """The argument of a `Send`."""

    _context: ModelContext
    _argument: LocatedValue
    _condition: Condition

    @property
    def is_dict(self) -> bool:
        return isinstance(self._value, Dict)

    @property
    def is_state(self) -> bool:
        """Whether it is the sender's input itself, rather than a copy."""
        return isinstance(self._value, StateArgument)

    @property
    def includes_state(self) -> bool:
        return isinstance(self._value, Dict) and self._value.base_condition.intersects(self._condition)

    @property
    def references_state(self) -> bool:
        return bool(find_tracked_values(self._context.interpreter, self._argument.value))

    @cached_property
    def cls(self) -> ClassSummary | None:
        """Its class, if it is an instance whose attributes are all known."""
        interpreter, value = self._context.interpreter, self._value
        if not isinstance(value, Instance):
            return None
        is_known = not classes.find_unknown_attributes(interpreter, classes.compute_mro(interpreter, value.cls))
        return ClassSummary(self._context, value.cls) if is_known else None

    @property
    def incompleteness(self) -> Incompleteness | None:
        if isinstance(self._value, Dict):
            return self._value.incompleteness
        interpreter = self._context.interpreter
        return (
            None
            if self.cls
            else describe_unknown_value(interpreter, "the payload", self._value, self._argument.location)
        )

    @property
    def keys(self) -> set[str]:
        """Its keys or attributes, apart from those of an included state."""
        if isinstance(self._value, Instance):
            mro = classes.compute_mro(self._context.interpreter, self._value.cls)
            return {*classes.get_declarations(mro), *self._value.scope.bindings}
        return {key for key, _, _ in self._entries}

    @property
    def forwarded_keys(self) -> set[str]:
        """The keys whose value contains the sender's value of the same key."""
        return {key for key, _, value in self._entries if key in find_contained_keys(value)}

    @cached_property
    def postcondition(self) -> Condition:
        """What the receiver's tests on its input yield, given the constants in this payload."""
        interpreter, result = self._context.interpreter, ALWAYS
        for key, guard, entry in () if self.incompleteness else self._entries:
            value = interpreter.resolve_single_value(entry, self._condition)
            if self._condition.implies(guard) and isinstance(value, Constant):
                result &= get_constant_condition(interpreter, SymbolicInput(key), value.value)
        return result

    def get_selection_condition(self) -> Condition:
        """Return when the receiver's tests single out one of a loop's payloads, as `payload["index"] == 0` does."""
        interpreter, result = self._context.interpreter, NEVER
        bdd = interpreter.bdd
        for key, _, entry in self._entries:
            values = [value for _, value in interpreter.get_alternatives(entry, self._condition)]
            received = SymbolicInput(key)
            if len(values) > 1 and all(get_builtin_type(value) is bool for value in values):
                result |= interpreter.get_truth_condition(received)  # a flag such as `index == 0`
            elif not all(isinstance(value, Constant | SymbolicInput) for value in values):
                is_constant = bdd.get_any_equality(received.symbol) & ~bdd.get_equality(received.symbol, None)
                result |= is_constant | bdd.get_any_symbol_equality(received.symbol)
        return result

    @cached_property
    def _value(self) -> Value:
        return self._context.interpreter.resolve_single_value(self._argument.value, self._condition)

    @property
    def _entries(self) -> list[tuple[str, Condition, Value]]:
        entries = dicts.get_entries(self._value) if isinstance(self._value, Dict) else []
        return [(str(key), guard, entry.value) for key, guard, entry in entries if guard.intersects(self._condition)]


@define_frozen_record
class Route:
    """A node name or a label that is routed to. With a payload it is a `Send`."""

    name: Hashable  # None if it is unknown
    location: Location  # of the return
    condition: Condition
    incompleteness: Incompleteness | None = None  # why the name is unknown
    literal: Location | None = None  # where the name is written
    payload: Payload | None = None
    may_repeat: bool = False

    @property
    def is_known(self) -> bool:
        return self.incompleteness is None
