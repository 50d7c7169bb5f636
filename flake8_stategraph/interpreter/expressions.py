"""Evaluation of expressions."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition
from flake8_stategraph.interpreter import (
    calls,
    comparisons,
    definitions,
    dicts,
    functions,
    loops,
    operators,
    sequences,
    strings,
    subscripts,
)
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.events import NameLookupFailure, RegionKind
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.scopes import Scope, lookup_name
from flake8_stategraph.interpreter.values import (
    Collection,
    Constant,
    Coroutine,
    Dict,
    ExternalName,
    LocatedValue,
    Thunk,
    UnboundName,
    Unknown,
    Value,
    join_values,
)

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_KEYWORD_CONSTANTS = {"None": None, "True": True, "False": False}
_NEGATED_COMPARISONS = (cst.NotIn, cst.GreaterThanEqual, cst.LessThanEqual, cst.NotEqual, cst.IsNot)
_MAX_NUMBER_LENGTH = 40


def evaluate_expression(interpreter: Interpreter, scope: Scope, node: cst.BaseExpression) -> Value:
    if handler := _HANDLERS.get(type(node)):
        return handler(interpreter, scope, node)
    reject_unhandled_syntax(node)
    return Unknown("its syntax is not supported")


def reject_unhandled_syntax(node: cst.CSTNode) -> None:
    """Syntax that a later libcst adds is unknown code for users, and an error in tests."""
    if os.environ.get("STATEGRAPH_DEBUG"):
        raise NotImplementedError(f"the interpreter has no handler for {type(node).__name__}")


def evaluate_located(interpreter: Interpreter, scope: Scope, node: cst.BaseExpression) -> LocatedValue:
    return LocatedValue(evaluate_expression(interpreter, scope, node), scope.locate_node(node))


def evaluate_test(interpreter: Interpreter, scope: Scope, node: cst.BaseExpression) -> Condition:
    """Evaluate `node`, and return when it is truthy."""
    if type(node) is cst.Comparison:
        result, left = ALWAYS, evaluate_expression(interpreter, scope, node.left)
        for comparison in node.comparisons:
            right = evaluate_expression(interpreter, scope, comparison.comparator)
            result &= _compare_values(interpreter, type(comparison.operator), left, right)
            left = right
        return result
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        return ~evaluate_test(interpreter, scope, node.expression)
    if type(node) is cst.BooleanOperation:
        first, is_and = evaluate_test(interpreter, scope, node.left), type(node.operator) is cst.And
        second = [NEVER]
        interpreter.execute_branches(
            first if is_and else ~first, lambda: second.append(evaluate_test(interpreter, scope, node.right))
        )
        return first & second[-1] if is_and else first | second[-1]
    return interpreter.get_truth_condition(evaluate_expression(interpreter, scope, node))


def evaluate_keys(
    interpreter: Interpreter, scope: Scope, elements: Sequence[cst.SubscriptElement]
) -> list[LocatedValue]:
    """Evaluate the comma-separated parts of a subscript. The result is never empty."""
    keys: list[LocatedValue] = []
    for index in (element.slice for element in elements):
        if type(index) is not cst.Index:
            keys.append(LocatedValue(Unknown("it is a slice"), scope.locate_node(index)))
            continue
        key = evaluate_located(interpreter, scope, index.value)
        if not index.star:
            keys.append(key)
        elif (unpacked := sequences.get_exact_elements(interpreter, key.value)) is not None:
            keys += [key.with_value(element.value) for element in unpacked]
        else:
            keys.append(key.with_value(Unknown("it is unpacked")))
    return keys or [LocatedValue(Unknown("the subscript is empty"), scope.locate_node(elements[0].slice))]


def _compare_values(interpreter: Interpreter, operator: type[cst.BaseCompOp], left: Value, right: Value) -> Condition:
    if operator in (cst.In, cst.NotIn):
        result = comparisons.test_membership(interpreter, right, left)
    elif operator in (cst.LessThan, cst.GreaterThanEqual):
        result = comparisons.test_less_than(interpreter, left, right)
    elif operator in (cst.GreaterThan, cst.LessThanEqual):
        result = comparisons.test_less_than(interpreter, right, left)
    elif operator in (cst.Is, cst.IsNot):
        result = comparisons.test_identity(interpreter, left, right)
    else:
        result = comparisons.test_equality(interpreter, left, right)
    return ~result if operator in _NEGATED_COMPARISONS else result


def _evaluate_name(interpreter: Interpreter, scope: Scope, node: cst.Name) -> Value:
    if node.value in _KEYWORD_CONSTANTS:
        return Constant(_KEYWORD_CONSTANTS[node.value], scope.locate_node(node))
    value = lookup_name(interpreter, scope, node.value)
    if type(value) is UnboundName and not interpreter.call_stack:
        interpreter.emit_event(NameLookupFailure(node.value), scope.locate_node(node))
    return value


def _evaluate_number(interpreter: Interpreter, scope: Scope, node: cst.Integer | cst.Float) -> Value:
    if len(node.value) >= _MAX_NUMBER_LENGTH:
        return Unknown("it is a long number")
    return Constant(int(node.value, 0) if type(node) is cst.Integer else float(node.value), scope.locate_node(node))


def _evaluate_collection(interpreter: Interpreter, scope: Scope, node: cst.List | cst.Tuple | cst.Set) -> Value:
    builtin_type = list if type(node) is cst.List else tuple if type(node) is cst.Tuple else set
    values = [evaluate_expression(interpreter, scope, element.value) for element in node.elements]
    collection = Collection(builtin_type, scope.locate_node(node), interpreter.allocation)
    for element, value in zip(node.elements, values, strict=True):
        add = sequences.extend_collection if type(element) is cst.StarredElement else sequences.append_element
        add(interpreter, collection, value, scope.locate_node(element.value))
    return collection


def _evaluate_dict(interpreter: Interpreter, scope: Scope, node: cst.Dict) -> Value:
    pairs = [
        (
            evaluate_located(interpreter, scope, element.key) if type(element) is cst.DictElement else None,
            evaluate_located(interpreter, scope, element.value),
        )
        for element in node.elements
    ]
    result = Dict(interpreter.allocation)
    for key, value in pairs:
        if key is None:
            dicts.merge_dict(interpreter, result, value.value)
        else:
            dicts.store_item(interpreter, result, key.value, LocatedValue(value.value, value.location, key.location))
    return result


def _evaluate_attribute(interpreter: Interpreter, scope: Scope, node: cst.Attribute) -> Value:
    owner = evaluate_expression(interpreter, scope, node.value)
    return interpreter.load_attribute(owner, node.attr.value, scope.locate_node(node))


def _evaluate_subscript(interpreter: Interpreter, scope: Scope, node: cst.Subscript) -> Value:
    owner, first = evaluate_expression(interpreter, scope, node.value), node.slice[0].slice
    if type(first) is cst.Slice:
        bounds = [
            evaluate_expression(interpreter, scope, bound) if bound else None
            for bound in (first.lower, first.upper, first.step)
        ]
        return subscripts.load_slice(interpreter, owner, bounds, scope.locate_node(node))
    keys = evaluate_keys(interpreter, scope, node.slice)
    return subscripts.load_subscript(interpreter, owner, keys, scope.locate_node(node))


def _evaluate_binary_operation(interpreter: Interpreter, scope: Scope, node: cst.BinaryOperation) -> Value:
    left, right = evaluate_located(interpreter, scope, node.left), evaluate_located(interpreter, scope, node.right)
    operation = operators.get_operation(node.operator)
    return operators.apply_binary_operation(interpreter, operation, left, right, scope.locate_node(node))


def _evaluate_boolean_operation(interpreter: Interpreter, scope: Scope, node: cst.BooleanOperation) -> Value:
    start_index, is_or = len(interpreter.context.events), type(node.operator) is cst.Or
    left = evaluate_expression(interpreter, scope, node.left)
    truth = interpreter.get_truth_condition(left)
    short_circuit = truth if is_or else ~truth
    alternatives = [(interpreter.path_condition & short_circuit, left)]
    interpreter.execute_branches(~short_circuit, lambda: _add_alternative(interpreter, scope, node.right, alternatives))
    if is_or:
        interpreter.emit_region(RegionKind.FALLBACK_CHAIN, start_index)
    return join_values(alternatives)


def _evaluate_conditional(interpreter: Interpreter, scope: Scope, node: cst.IfExp) -> Value:
    alternatives: list[tuple[Condition, Value]] = []
    interpreter.execute_branches(
        evaluate_test(interpreter, scope, node.test),
        lambda: _add_alternative(interpreter, scope, node.body, alternatives),
        lambda: _add_alternative(interpreter, scope, node.orelse, alternatives),
        reports_skip=True,
    )
    return join_values(alternatives)


def _add_alternative(
    interpreter: Interpreter, scope: Scope, node: cst.BaseExpression, alternatives: list[tuple[Condition, Value]]
) -> None:
    alternatives.append((interpreter.path_condition, evaluate_expression(interpreter, scope, node)))


def _evaluate_truth_value(interpreter: Interpreter, scope: Scope, node: cst.BaseExpression) -> Value:
    return interpreter.create_boolean(evaluate_test(interpreter, scope, node), scope.locate_node(node))


def _evaluate_unary_operation(interpreter: Interpreter, scope: Scope, node: cst.UnaryOperation) -> Value:
    if type(node.operator) is cst.Not:
        return _evaluate_truth_value(interpreter, scope, node)
    operand = evaluate_expression(interpreter, scope, node.expression)
    if type(node.operator) is cst.Minus and isinstance(operand, Constant) and isinstance(operand.value, int | float):
        return Constant(-operand.value, scope.locate_node(node))
    return Unknown("it is computed at run time")


def _evaluate_await(interpreter: Interpreter, scope: Scope, node: cst.Await) -> Value:
    def await_value(value: Value) -> Value:
        if isinstance(value, Thunk):

            def await_result() -> Value:
                return interpreter.map_alternatives(interpreter.force_value(value), await_value)

            return interpreter.create_thunk(await_result, operands=[value]) if value.result is None else await_result()
        if isinstance(value, Coroutine):
            return value.result
        if isinstance(value, ObservedValue):
            return value.derive_value(interpreter, ValueUse(UseKind.AWAIT), scope.locate_node(node), value)
        return value if isinstance(value, Unknown) and not isinstance(value, ExternalName) else Unknown("it is awaited")

    return interpreter.map_alternatives(evaluate_expression(interpreter, scope, node.expression), await_value)


def _evaluate_named_expression(interpreter: Interpreter, scope: Scope, node: cst.NamedExpr) -> Value:
    value = evaluate_expression(interpreter, scope, node.value)
    while scope.is_comprehension and scope.parent:
        scope = scope.parent
    interpreter.assign_target(scope, node.target, LocatedValue(value, scope.locate_node(node.value)))
    return value


def _evaluate_yield(interpreter: Interpreter, scope: Scope, node: cst.Yield) -> Value:
    if isinstance(node.value, cst.From):
        mark_escaped(interpreter, evaluate_expression(interpreter, scope, node.value.item))
        item: Value = Unknown("it is yielded by another generator")
    else:
        item = evaluate_expression(interpreter, scope, node.value) if node.value else Constant(None)
    functions.record_yield(interpreter, scope, item, scope.locate_node(node.value or node))
    return Unknown("it is sent to a generator")


_HANDLERS: dict[type, Callable[[Interpreter, Scope, Any], Value]] = {
    cst.Name: _evaluate_name,
    cst.Integer: _evaluate_number,
    cst.Float: _evaluate_number,
    cst.Imaginary: lambda interpreter, scope, node: Unknown("it is a complex number", complex),
    cst.Ellipsis: lambda interpreter, scope, node: Constant(..., scope.locate_node(node)),
    cst.SimpleString: strings.evaluate_simple_string,
    cst.ConcatenatedString: strings.evaluate_composite_string,
    cst.FormattedString: strings.evaluate_composite_string,
    cst.TemplatedString: strings.evaluate_template_string,
    cst.List: _evaluate_collection,
    cst.Tuple: _evaluate_collection,
    cst.Set: _evaluate_collection,
    cst.StarredElement: lambda interpreter, scope, node: Unknown("it is unpacked"),  # as in `*args: *Ts`
    cst.Dict: _evaluate_dict,
    cst.Attribute: _evaluate_attribute,
    cst.Subscript: _evaluate_subscript,
    cst.BinaryOperation: _evaluate_binary_operation,
    cst.BooleanOperation: _evaluate_boolean_operation,
    cst.IfExp: _evaluate_conditional,
    cst.Comparison: _evaluate_truth_value,
    cst.UnaryOperation: _evaluate_unary_operation,
    cst.Await: _evaluate_await,
    cst.NamedExpr: _evaluate_named_expression,
    cst.Yield: _evaluate_yield,
    cst.Call: calls.evaluate_call,
    cst.Lambda: definitions.create_function,
    cst.ListComp: loops.evaluate_comprehension,
    cst.SetComp: loops.evaluate_comprehension,
    cst.DictComp: loops.evaluate_comprehension,
    cst.StarredDictComp: loops.evaluate_comprehension,
    cst.GeneratorExp: loops.evaluate_comprehension,
}
