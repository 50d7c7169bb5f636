"""The `with` statement."""

from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.handlers import LibraryHandler
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import ExternalCallResult, LocatedValue, Unknown
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


class WithBlock:
    """One execution of a `with` statement. It spans the sequence numbers from `start_number` to `end_number`."""

    def __init__(self, interpreter: Interpreter, location: Location) -> None:
        self.location = location
        self.context = interpreter.context
        self.start_number = interpreter.sequence_number
        self.end_number: int | None = None


class EnteredValue(Unknown):
    """The target of `with manager as target`."""

    def __init__(self, manager: LocatedValue, block: WithBlock) -> None:
        super().__init__("it is returned by a context manager")
        self.manager = manager
        self.block = block


def execute_with(interpreter: Interpreter, scope: Scope, node: cst.With) -> None:
    block, outer_handlers, suppresses = WithBlock(interpreter, scope.locate_node(node)), interpreter.handlers, False
    for item in node.items:
        manager = LocatedValue(interpreter.evaluate_expression(scope, item.item), scope.locate_node(item.item))
        if isinstance(manager.value, ExternalCallResult) and interpreter.plugin.suppresses_exceptions(manager.value):
            suppresses = True
            interpreter.handlers += (LibraryHandler(manager.location, manager.value.arguments.values, block.location),)
        if item.asname:
            mark_escaped(interpreter, manager.value)
            interpreter.assign_target(scope, item.asname.name, manager.with_value(EnteredValue(manager, block)))
    interpreter.context.handler_depth += suppresses
    interpreter.execute_statements(scope, node.body.body)
    interpreter.context.handler_depth -= suppresses
    interpreter.handlers, block.end_number = outer_handlers, interpreter.sequence_number
