"""The first argument of a simulated node or router."""

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter import dicts
from flake8_stategraph.interpreter.contexts import AllocationContext
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.plugin_values import SymbolicDict
from flake8_stategraph.interpreter.values import (
    Arguments,
    Constant,
    Dict,
    LocatedValue,
    SymbolicInput,
    Unknown,
    Value,
    get_symbol,
    is_none,
)
from flake8_stategraph.plugins.langgraph.events import (
    AccessStyle,
    FullStateRead,
    KeyPresenceTest,
    StateAssignment,
    StateRead,
    StateTypeTest,
)
from flake8_stategraph.syntax.locations import Location

_COPYING_METHODS = frozenset({"copy", "model_copy", "model_dump", "dict"})


class StateArgument(SymbolicDict):
    """It accepts both dict and attribute access; the analyses later decide which style the real state supports."""

    def __init__(self, allocation: AllocationContext) -> None:
        super().__init__(allocation)
        self._inputs: dict[str, SymbolicInput] = {}

    def load_entry(self, key: str, default: Value | None) -> Value:
        value = self._inputs.setdefault(key, SymbolicInput(key))
        if default is None or is_none(default):
            return value
        with_default = SymbolicInput(key)
        with_default.symbol = (value.symbol, "or", get_symbol(default))
        return with_default

    def inject_entry(self, interpreter: Interpreter, key: str, location: Location, *, has_default: bool) -> Value:
        style = AccessStyle.GET if has_default else AccessStyle.SUBSCRIPT
        interpreter.emit_event(
            StateRead(key, style, is_handled=False, may_be_assigned=False, is_injected=True), location
        )
        return self.load_entry(key, None)

    def test_key(self, interpreter: Interpreter, owner: Dict, key: Value) -> Condition:
        if isinstance(key, Constant):
            interpreter.emit_event(KeyPresenceTest(str(key.value)))
            return interpreter.bdd.get_variable("state has", key.value)
        if owner is self:
            self.record_type_test(interpreter)
        return interpreter.bdd.create_variable()

    def load_attribute(self, interpreter: Interpreter, owner: Dict, name: str, location: Location) -> Value | None:
        if name == "__dict__":
            self.record_full_read(interpreter)
            owner.incompleteness = interpreter.create_incompleteness("its __dict__ is used")
            return None
        if owner is self:
            self._emit_read(interpreter, name, AccessStyle.ATTRIBUTE, location)
        return dicts.load_entry(interpreter, owner, name)

    def store_attribute(self, interpreter: Interpreter, owner: Dict, name: str, value: LocatedValue) -> None:
        dicts.set_entry(interpreter, owner, name, value)
        if owner is self:
            self._emit_assignment(interpreter, name, AccessStyle.ATTRIBUTE, value, interpreter.path_condition)

    def call_method(self, interpreter: Interpreter, owner: Dict, name: str, arguments: Arguments) -> Value | None:
        if name in _COPYING_METHODS:
            return self._copy_state(interpreter, owner, arguments)
        if owner is self and name not in ("get", "setdefault"):
            self._emit_read(interpreter, name, AccessStyle.METHOD, arguments.location)
        if name in ("pop", "setdefault") and arguments.positional:
            key = interpreter.resolve_single_value(arguments.values[0], interpreter.path_condition)
            if isinstance(key, Constant):
                interpreter.emit_event(KeyPresenceTest(str(key.value)))
        return None

    def record_read(self, interpreter: Interpreter, key: str, location: Location, *, has_default: bool) -> None:
        self._emit_read(interpreter, key, AccessStyle.GET if has_default else AccessStyle.SUBSCRIPT, location)

    def record_write(self, interpreter: Interpreter, key: str, value: LocatedValue, condition: Condition) -> None:
        self._emit_assignment(interpreter, key, AccessStyle.SUBSCRIPT, value, condition)

    def record_full_read(self, interpreter: Interpreter) -> None:
        interpreter.emit_event(FullStateRead())

    def record_type_test(self, interpreter: Interpreter) -> None:
        interpreter.emit_event(StateTypeTest())

    def _copy_state(self, interpreter: Interpreter, owner: Dict, arguments: Arguments) -> Value:
        if arguments.has_unknown_unpacking or arguments.keywords.keys() - {"update", "deep", "mode"}:
            self.record_full_read(interpreter)
            return Unknown("it is a filtered copy of the state")
        copy = dicts.copy_dict(interpreter, owner)
        if update := arguments.get_argument(None, "update"):
            dicts.merge_dict(interpreter, copy, update.value)
        return copy

    def _emit_read(self, interpreter: Interpreter, key: str, style: AccessStyle, location: Location) -> None:
        is_handled, may_be_assigned = (
            interpreter.context.handler_depth > 0,
            bool(self.incompleteness) or key in self.entries,
        )
        interpreter.emit_event(StateRead(key, style, is_handled=is_handled, may_be_assigned=may_be_assigned), location)

    def _emit_assignment(
        self, interpreter: Interpreter, key: str, style: AccessStyle, value: LocatedValue, condition: Condition
    ) -> None:
        event = StateAssignment(key, style, value.value, has_escaped=bool(self.incompleteness))
        interpreter.emit_event(event, value.key_location, condition)
