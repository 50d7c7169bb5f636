"""`raise` and `try`."""

from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.conditions import NEVER
from flake8_stategraph.interpreter.escapes import find_tracked_values, mark_escaped
from flake8_stategraph.interpreter.events import PossibleException
from flake8_stategraph.interpreter.handlers import TryHandler
from flake8_stategraph.interpreter.scopes import Scope, bind_name, lookup_name
from flake8_stategraph.interpreter.values import LocatedValue, Unknown
from flake8_stategraph.syntax.trees import get_assigned_names, get_dotted_name, walk_tree

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_LOOKUP_ERRORS = frozenset({"KeyError", "AttributeError", "LookupError", "TypeError"})
_ARGUMENT_ERRORS = frozenset({"ValueError", "TypeError"})

type _TryStatement = cst.Try | cst.TryStar


def execute_raise(interpreter: Interpreter, scope: Scope, node: cst.Raise) -> None:
    interpreter.emit_event(PossibleException())
    interpreter.path_condition = NEVER


def execute_try(interpreter: Interpreter, scope: Scope, node: _TryStatement) -> None:
    entry_condition = interpreter.path_condition
    if interpreter.policy.explores_exceptions and node.handlers:
        _execute_with_handlers(interpreter, scope, node)
    else:
        _execute_without_handlers(interpreter, scope, node)
    if node.finalbody:
        exit_condition, interpreter.path_condition = interpreter.path_condition, entry_condition
        interpreter.execute_statements(scope, node.finalbody.body.body)
        interpreter.path_condition &= exit_condition


def _execute_without_handlers(interpreter: Interpreter, scope: Scope, node: _TryStatement) -> None:
    is_handled = not _ARGUMENT_ERRORS.isdisjoint(_get_caught_names(node)) and not any(
        _contains_node(handler, cst.Raise) for handler in node.handlers
    )
    interpreter.context.handler_depth += is_handled
    outer_handlers = interpreter.handlers
    interpreter.handlers += (TryHandler(node, scope),)
    interpreter.execute_statements(scope, node.body.body)
    interpreter.context.handler_depth -= is_handled
    interpreter.handlers = outer_handlers
    if node.orelse:
        interpreter.execute_statements(scope, node.orelse.body.body)
    for handler in node.handlers:
        _approximate_handler(interpreter, scope, handler.body)


def _approximate_handler(interpreter: Interpreter, scope: Scope, body: cst.BaseSuite) -> None:
    """A handler that is not executed may still bind names, and modify tracked values."""
    for name in get_assigned_names(body):
        if name not in scope.bindings:
            bind_name(interpreter, scope, name, Unknown("it is assigned in an exception handler"))
    names = scope.source.get_names(body)
    if not names.isdisjoint(interpreter.keywords.setup_names & interpreter.keywords.tracked_methods):
        for name in sorted(names):
            for value in find_tracked_values(interpreter, lookup_name(interpreter, scope, name)):
                mark_escaped(interpreter, value)


def _execute_with_handlers(interpreter: Interpreter, scope: Scope, node: _TryStatement) -> None:
    # If the block makes no call, even a catch-all handler is there for a failed lookup.
    is_handled = not _LOOKUP_ERRORS.isdisjoint(_get_caught_names(node)) or not _contains_node(node.body, cst.Call)
    statements, failure_condition = node.body.body, NEVER
    interpreter.context.handler_depth += is_handled
    outer_handlers = interpreter.handlers
    interpreter.handlers += (TryHandler(node, scope),)
    for statement in statements:
        # A failure before the first statement and one before the last bound what may have happened.
        if statement is statements[0] or statement is statements[-1]:
            fails = interpreter.bdd.create_variable()
            failure_condition |= interpreter.path_condition & fails
            interpreter.path_condition &= ~fails
        interpreter.execute_statements(scope, [statement])
    interpreter.context.handler_depth -= is_handled
    interpreter.handlers = outer_handlers
    if node.orelse:
        interpreter.execute_statements(scope, node.orelse.body.body)
    exit_condition = interpreter.path_condition
    for handler in node.handlers:
        is_last = handler is node.handlers[-1]
        interpreter.path_condition = (
            failure_condition if is_last else failure_condition & interpreter.bdd.create_variable()
        )
        failure_condition &= ~interpreter.path_condition
        if handler.name:
            exception = LocatedValue(Unknown("it is an exception"), scope.locate_node(handler))
            interpreter.assign_target(scope, handler.name.name, exception)
        interpreter.execute_statements(scope, handler.body.body)
        exit_condition |= interpreter.path_condition
    interpreter.path_condition = exit_condition


def _get_caught_names(node: _TryStatement) -> set[str]:
    return {get_dotted_name(part) for handler in node.handlers if handler.type for part in walk_tree(handler.type)}


def _contains_node(block: cst.CSTNode, node_type: type[cst.CSTNode]) -> bool:
    return any(type(node) is node_type for node in walk_tree(block))
