"""The `match` statement."""

from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition, join_conditions
from flake8_stategraph.interpreter import comparisons
from flake8_stategraph.interpreter.escapes import find_tracked_values, mark_escaped
from flake8_stategraph.interpreter.events import SkippedBranch
from flake8_stategraph.interpreter.plugin_values import SymbolicDict
from flake8_stategraph.interpreter.scopes import Scope, bind_name
from flake8_stategraph.interpreter.values import Unknown, Value
from flake8_stategraph.syntax.trees import walk_tree

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


def execute_match(interpreter: Interpreter, scope: Scope, node: cst.Match) -> None:
    subject = interpreter.evaluate_expression(scope, node.subject)
    unmatched_condition, exit_condition = interpreter.path_condition, NEVER
    for case in node.cases:
        interpreter.path_condition = unmatched_condition
        interpreter.path_condition &= _match_pattern(interpreter, scope, case.pattern, subject)
        if case.guard and interpreter.path_condition is not NEVER:
            interpreter.path_condition &= interpreter.evaluate_test(scope, case.guard)
        if interpreter.path_condition is NEVER:
            interpreter.emit_event(SkippedBranch())
        unmatched_condition &= ~interpreter.path_condition
        interpreter.execute_statements(scope, case.body.body)
        exit_condition |= interpreter.path_condition
    interpreter.path_condition = exit_condition | unmatched_condition


def _match_pattern(interpreter: Interpreter, scope: Scope, pattern: cst.MatchPattern, subject: Value) -> Condition:
    """Bind the names that `pattern` captures, and return when it matches `subject`."""
    if isinstance(pattern, cst.MatchValue | cst.MatchSingleton):
        test = comparisons.test_equality if isinstance(pattern, cst.MatchValue) else comparisons.test_identity
        return test(interpreter, subject, interpreter.evaluate_expression(scope, pattern.value))
    if isinstance(pattern, cst.MatchOr):
        return join_conditions([_match_pattern(interpreter, scope, part.pattern, subject) for part in pattern.patterns])
    if isinstance(pattern, cst.MatchAs):
        condition = _match_pattern(interpreter, scope, pattern.pattern, subject) if pattern.pattern else ALWAYS
        _bind_capture(interpreter, scope, pattern.name, subject, condition)
        return condition
    mark_escaped(interpreter, subject, may_mutate=False)
    for value in find_tracked_values(interpreter, subject):
        if isinstance(value, SymbolicDict):
            value.record_type_test(interpreter)
    condition = interpreter.bdd.create_variable()
    for part in walk_tree(pattern):
        if isinstance(part, cst.MatchAs | cst.MatchStar | cst.MatchMapping):
            name = part.rest if isinstance(part, cst.MatchMapping) else part.name
            _bind_capture(interpreter, scope, name, Unknown("it is captured by a pattern"), condition)
    return condition


def _bind_capture(
    interpreter: Interpreter, scope: Scope, name: cst.Name | None, value: Value, condition: Condition
) -> None:
    if name:
        interpreter.execute_branches(condition, lambda: bind_name(interpreter, scope, name.value, value))
