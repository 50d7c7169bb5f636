"""Unknown values whose uses are recorded, such as the result of a library call that is resolved only later."""

import enum
from collections.abc import Hashable
from typing import TYPE_CHECKING

from flake8_stategraph.interpreter.events import Event
from flake8_stategraph.interpreter.values import LocatedValue, Unknown, Value
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


class UseKind(enum.Enum):
    ATTRIBUTE = enum.auto()
    METHOD = enum.auto()  # `operand` is the first argument
    ITEM = enum.auto()
    MEMBERSHIP = enum.auto()  # the value is the container
    EQUALITY = enum.auto()
    ITERATION = enum.auto()
    ASYNC_ITERATION = enum.auto()
    UNPACKING = enum.auto()  # one use for each of `target_count` targets, with its index as `operand`
    AWAIT = enum.auto()
    TYPE_TEST = enum.auto()
    MUTATION = enum.auto()  # a store, or an escape to unanalysed code
    DISCARD = enum.auto()  # a call statement drops it


class ValueUse(Event):
    result: ObservedValue | None = None

    def __init__(
        self, kind: UseKind, *, name: str = "", operand: LocatedValue | None = None, target_count: int = 0
    ) -> None:
        self.kind = kind
        self.name = name  # of the attribute or method
        self.operand = operand
        self.target_count = target_count
        self.is_handled = False
        self.stack_depth = 0


class ObservedValue(Unknown):
    """What a use of it yields is observed too, `depth` times over."""

    def __init__(self, reason: str, depth: int, builtin_type: type | None = None, symbol: Hashable = None) -> None:
        super().__init__(reason, builtin_type, symbol)
        self.depth = depth
        self.uses: list[ValueUse] = []

    def record_use(self, interpreter: Interpreter, use: ValueUse, location: Location | None = None) -> None:
        use.is_handled, use.stack_depth = interpreter.context.handler_depth > 0, len(interpreter.call_stack)
        interpreter.emit_event(use, location)
        self.uses.append(use)

    def derive_value(self, interpreter: Interpreter, use: ValueUse, location: Location, result: Unknown) -> Value:
        """Record `use`, and return `result`, its outcome, in observed form."""
        self.record_use(interpreter, use, location)
        if self.depth:
            use.result = ObservedValue(result.reason, self.depth - 1, result.builtin_type, result.symbol)
        return use.result or result
