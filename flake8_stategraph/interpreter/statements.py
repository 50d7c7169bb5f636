"""Execution of statements."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import libcst as cst

from flake8_stategraph.conditions import NEVER
from flake8_stategraph.interpreter import (
    attributes,
    definitions,
    exceptions,
    expressions,
    imports,
    loops,
    operators,
    patterns,
    sequences,
    subscripts,
    with_blocks,
)
from flake8_stategraph.interpreter.escapes import mark_indirectly_read
from flake8_stategraph.interpreter.events import PossibleException, RegionKind
from flake8_stategraph.interpreter.functions import record_return
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.scopes import Scope, bind_name
from flake8_stategraph.interpreter.values import Constant, Declaration, LocatedValue, Thunk, TypeAlias, Unknown, Value

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


def execute_statements(interpreter: Interpreter, scope: Scope, body: Sequence[cst.CSTNode]) -> None:
    for statement in body:
        if interpreter.path_condition is NEVER:
            return
        if type(statement) is cst.SimpleStatementLine:
            execute_statements(interpreter, scope, statement.body)
        elif handler := _HANDLERS.get(type(statement)):
            interpreter.location = scope.locate_node(statement)
            handler(interpreter, scope, statement)
        else:
            expressions.reject_unhandled_syntax(statement)
    interpreter.context.statement_budget -= len(body)


def assign_target(interpreter: Interpreter, scope: Scope, target: cst.BaseExpression, value: LocatedValue) -> None:
    if type(target) is cst.Name:
        bind_name(interpreter, scope, target.value, value.value)
    elif type(target) is cst.Attribute:
        owner = interpreter.evaluate_expression(scope, target.value)
        stored = LocatedValue(value.value, value.location, scope.locate_node(target))
        attributes.store_attribute(interpreter, owner, target.attr.value, stored)
    elif type(target) is cst.Subscript:
        _store_subscript(interpreter, scope, target, value)
    elif isinstance(target, cst.Tuple | cst.List):
        _unpack_value(interpreter, scope, target.elements, value)


def _store_subscript(interpreter: Interpreter, scope: Scope, target: cst.Subscript, value: LocatedValue | None) -> None:
    """Execute `target = value`, or `del target` if `value` is None."""
    owner = interpreter.evaluate_expression(scope, target.value)
    key, *other_keys = expressions.evaluate_keys(interpreter, scope, target.slice)
    stored = value and LocatedValue(value.value, value.location, key.location)
    key_value = Unknown("it is a tuple") if other_keys else key.value
    subscripts.store_subscript(interpreter, owner, key_value, stored, scope.locate_node(target))


def _unpack_value(
    interpreter: Interpreter, scope: Scope, targets: Sequence[cst.BaseElement], value: LocatedValue
) -> None:
    has_star = any(type(target) is cst.StarredElement for target in targets)

    def get_element(iterable: Value, index: int) -> Value:
        iterable = interpreter.force_value(iterable)
        elements = None if has_star else sequences.get_exact_elements(interpreter, iterable)
        if elements is not None and len(elements) == len(targets):
            return elements[index].value
        element = Unknown("it is unpacked from an unknown value")
        if isinstance(iterable, ObservedValue) and not has_star:
            operand = LocatedValue(Constant(index), scope.locate_node(targets[index].value))
            use = ValueUse(UseKind.UNPACKING, operand=operand, target_count=len(targets))
            return iterable.derive_value(interpreter, use, operand.location, element)
        mark_indirectly_read(interpreter, iterable)
        return element

    def unpack_element(index: int) -> Value:
        compute = partial(interpreter.map_alternatives, value.value, partial(get_element, index=index))
        return (
            interpreter.create_thunk(compute, operands=[value.value]) if isinstance(value.value, Thunk) else compute()
        )

    for target, element in [(target, unpack_element(index)) for index, target in enumerate(targets)]:
        assign_target(interpreter, scope, target.value, LocatedValue(element, value.location))


def _execute_assignment(interpreter: Interpreter, scope: Scope, node: cst.Assign) -> None:
    value = expressions.evaluate_located(interpreter, scope, node.value)
    for target in (assignment.target for assignment in node.targets):
        assign_target(interpreter, scope, target, value)
        if scope.cls and type(target) is cst.Name:
            scope.cls.assignments[target.value] = LocatedValue(value.value, value.location, scope.locate_node(node))


def _execute_annotated_assignment(interpreter: Interpreter, scope: Scope, node: cst.AnnAssign) -> None:
    value = expressions.evaluate_located(interpreter, scope, node.value) if node.value else None
    if value:
        assign_target(interpreter, scope, node.target, value)
    if scope.cls and type(node.target) is cst.Name:
        name, annotation = node.target.value, scope.locate_node(node.annotation.annotation)
        declaration = scope.cls.declarations[name] = Declaration(name, scope.locate_node(node), annotation, value)
        if not scope.cls.condition.implies(interpreter.path_condition):
            declaration.unknown_reason = "it is declared under a condition"
            scope.cls.unknown_declarations = interpreter.create_incompleteness(f"{name} is declared under a condition")


def _execute_augmented_assignment(interpreter: Interpreter, scope: Scope, node: cst.AugAssign) -> None:
    left = expressions.evaluate_located(interpreter, scope, node.target)
    right = expressions.evaluate_located(interpreter, scope, node.value)
    start_index, operation = len(interpreter.context.events), operators.get_operation(node.operator)
    result = operators.apply_in_place_operation(interpreter, operation, left, right, scope.locate_node(node))
    assign_target(interpreter, scope, node.target, LocatedValue(result, right.location))
    interpreter.emit_region(RegionKind.AUGMENTED_ASSIGNMENT, start_index)


def _execute_delete(interpreter: Interpreter, scope: Scope, node: cst.Del) -> None:
    listed = node.target
    for target in [part.value for part in listed.elements] if isinstance(listed, cst.Tuple | cst.List) else [listed]:
        if type(target) is cst.Subscript:
            _store_subscript(interpreter, scope, target, None)
        else:
            assign_target(interpreter, scope, target, LocatedValue(Unknown("it is deleted"), scope.locate_node(target)))


def _execute_return(interpreter: Interpreter, scope: Scope, node: cst.Return) -> None:
    location = scope.locate_node(node.value or node)
    value = interpreter.evaluate_expression(scope, node.value) if node.value else Constant(None, location)
    record_return(interpreter, scope, value, location)


def _execute_assert(interpreter: Interpreter, scope: Scope, node: cst.Assert) -> None:
    interpreter.evaluate_test(scope, node.test)
    interpreter.emit_event(PossibleException())


def _declare_outer_names(interpreter: Interpreter, scope: Scope, node: cst.Global | cst.Nonlocal) -> None:
    for name in (item.name.value for item in node.names):
        owner = scope.module if type(node) is cst.Global else scope.parent
        while owner and owner.parent and name not in owner.bindings:
            owner = owner.parent
        scope.outer_names[name] = owner or scope


def _execute_if(interpreter: Interpreter, scope: Scope, node: cst.If) -> None:
    def execute_else() -> None:
        if isinstance(node.orelse, cst.If):
            _execute_if(interpreter, scope, node.orelse)
        elif node.orelse:
            execute_statements(interpreter, scope, node.orelse.body.body)

    interpreter.execute_branches(
        interpreter.evaluate_test(scope, node.test),
        lambda: execute_statements(interpreter, scope, node.body.body),
        execute_else if node.orelse else None,
        reports_skip=True,
    )


def _execute_type_statement(interpreter: Interpreter, scope: Scope, node: cst.TypeAlias) -> None:
    inner_scope = definitions.bind_type_parameters(interpreter, scope, node.type_parameters)
    target = interpreter.create_thunk(lambda: interpreter.evaluate_expression(inner_scope, node.value))
    bind_name(interpreter, scope, node.name.value, TypeAlias(node.name.value, target))


def _execute_expression(interpreter: Interpreter, scope: Scope, node: cst.Expr) -> None:
    if type(node.value) is not cst.SimpleString:
        value = interpreter.evaluate_expression(scope, node.value)
        if isinstance(value, ObservedValue) and type(node.value) is cst.Call:
            value.record_use(interpreter, ValueUse(UseKind.DISCARD), scope.locate_node(node.value))


_HANDLERS: dict[type, Callable[[Interpreter, Scope, Any], None]] = {
    cst.Pass: lambda interpreter, scope, node: None,
    cst.Expr: _execute_expression,
    cst.Assign: _execute_assignment,
    cst.AnnAssign: _execute_annotated_assignment,
    cst.AugAssign: _execute_augmented_assignment,
    cst.Del: _execute_delete,
    cst.Return: _execute_return,
    cst.Assert: _execute_assert,
    cst.Global: _declare_outer_names,
    cst.Nonlocal: _declare_outer_names,
    cst.If: _execute_if,
    cst.With: with_blocks.execute_with,
    cst.TypeAlias: _execute_type_statement,
    cst.Raise: exceptions.execute_raise,
    cst.Try: exceptions.execute_try,
    cst.TryStar: exceptions.execute_try,
    cst.Match: patterns.execute_match,
    cst.For: loops.execute_for,
    cst.While: loops.execute_while,
    cst.Break: loops.execute_break,
    cst.Continue: loops.execute_continue,
    cst.FunctionDef: definitions.define_function,
    cst.ClassDef: definitions.define_class,
    cst.Import: imports.execute_import,
    cst.LazyImport: imports.execute_import,
    cst.ImportFrom: imports.execute_import_from,
    cst.LazyImportFrom: imports.execute_import_from,
}
