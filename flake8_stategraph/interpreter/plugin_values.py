"""Base classes of the values that plugins define."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.contexts import AllocationContext
from flake8_stategraph.interpreter.values import Arguments, Dict, LocatedValue, Value
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


class PluginValue(Value):
    """A library object with its own attributes and methods. A result of None selects the default for unknown code."""

    def load_attribute(self, interpreter: Interpreter, name: str, location: Location) -> Value | None:
        return None

    def ignores_attribute(self, name: str) -> bool:
        """Return whether an assignment to the attribute `name` leaves the object's behaviour unchanged."""
        return False

    def call_method(self, interpreter: Interpreter, name: str, arguments: Arguments) -> Value | None:
        return None


class TrackedValue(PluginValue):
    """A mutable library object whose every use matters: a call that can reach it is never postponed."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.allocation = interpreter.allocation
        self.escape: Incompleteness | None = None  # unanalysed code may have modified it
        self.is_exposed = False  # an unknown caller receives it, or an unknown subclass takes part in its setup
        self.completion_condition = ALWAYS  # when the code that created it finishes without an exception
        interpreter.tracked_values.append(self)


class SymbolicDict(Dict, ABC):
    """A record with unknown contents, whose accesses a plugin observes.

    A copy has it as its `base`. The methods that take `owner` apply to this record and to such copies.
    """

    def __init__(self, allocation: AllocationContext) -> None:
        super().__init__(allocation, base=self, base_condition=ALWAYS)

    @abstractmethod
    def load_entry(self, key: str, default: Value | None) -> Value:
        """Return the initial value of `key`."""

    @abstractmethod
    def test_key(self, interpreter: Interpreter, owner: Dict, key: Value) -> Condition:
        """Return when `key` is among the initial keys."""

    @abstractmethod
    def load_attribute(self, interpreter: Interpreter, owner: Dict, name: str, location: Location) -> Value | None: ...

    @abstractmethod
    def store_attribute(self, interpreter: Interpreter, owner: Dict, name: str, value: LocatedValue) -> None: ...

    @abstractmethod
    def call_method(self, interpreter: Interpreter, owner: Dict, name: str, arguments: Arguments) -> Value | None:
        """Return None to let the method of `dict` apply."""

    @abstractmethod
    def record_read(self, interpreter: Interpreter, key: str, location: Location, *, has_default: bool) -> None: ...

    @abstractmethod
    def record_write(self, interpreter: Interpreter, key: str, value: LocatedValue, condition: Condition) -> None: ...

    @abstractmethod
    def record_full_read(self, interpreter: Interpreter) -> None: ...

    @abstractmethod
    def record_type_test(self, interpreter: Interpreter) -> None: ...
