"""What the interpreter observes. Each execution context has one list of events, to which plugins add their own."""

import enum
from collections.abc import Hashable
from typing import TYPE_CHECKING

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.handlers import ExceptionHandler
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.values import Class, Function, SymbolicInput, Thunk, Value


class Event:
    """The class is the event's kind. `Interpreter.emit_event` sets these attributes."""

    location: Location
    condition: Condition
    sequence_number: int
    handlers: tuple[ExceptionHandler, ...]


class FunctionDefinition(Event):
    """A `def` of the root source. `value` is what its decorators returned."""

    def __init__(self, function: Function, value: Value) -> None:
        self.function = function
        self.value = value


class ClassDefinition(Event):
    """A class of the root source."""

    def __init__(self, cls: Class) -> None:
        self.cls = cls


class FunctionReturn(Event):
    def __init__(self, function: Function, stack_depth: int, value: Value) -> None:
        self.function = function
        self.stack_depth = stack_depth
        self.value = value


class AttributeStore(Event):
    """`value` is assigned to the attribute `name` of an unknown object."""

    def __init__(self, name: str, value: Value) -> None:
        self.name = name
        self.value = value


class PostponedCall(Event):
    def __init__(self, thunk: Thunk) -> None:
        self.thunk = thunk


class UnknownCall(Event):
    """A call of `target`, or of its `method`, whose source is not known."""

    def __init__(self, target: Value, method: str) -> None:
        self.target = target
        self.method = method


class NameLookupFailure(Event):
    """A name is unbound in the expression under evaluation, outside any call."""

    def __init__(self, name: str) -> None:
        self.name = name


class PossibleException(Event):
    """A `raise`, an `assert`, or code that was not followed."""


class SkippedBranch(Event):
    """A constant test ruled out a branch."""


class InputMutation(Event):
    """A symbolic input is modified in place."""

    def __init__(self, value: SymbolicInput) -> None:
        self.value = value


class MembershipTest(Event):
    """`constant` is searched for in an unknown container. `literal` is where the constant is written."""

    def __init__(self, constant: Hashable, literal: Location | None) -> None:
        self.constant = constant
        self.literal = literal


class IndirectKey(Event):
    """The constant that is written at `literal` becomes a dict key through the expression at `location`."""

    def __init__(self, literal: Location) -> None:
        self.literal = literal


class RegionKind(enum.Enum):
    LOOP = enum.auto()
    FALLBACK_CHAIN = enum.auto()  # `a or b`, `mapping.get(key, default)`
    AUGMENTED_ASSIGNMENT = enum.auto()
    ABANDONED_ITERABLE = enum.auto()  # the iterable of a loop that can exit early


class Region(Event):
    """The events from `start_index` up to this one belong to one construct."""

    def __init__(self, kind: RegionKind, start_index: int, end_index: int) -> None:
        self.kind = kind
        self.indexes = slice(start_index, end_index)
