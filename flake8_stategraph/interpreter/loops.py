"""Loops and comprehensions: unrolled over known elements, and evaluated once over unknown ones."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.conditions import NEVER, Condition, join_conditions
from flake8_stategraph.interpreter import dicts, sequences
from flake8_stategraph.interpreter.comparisons import get_minimum_length_condition
from flake8_stategraph.interpreter.contexts import Loop
from flake8_stategraph.interpreter.escapes import mark_indirectly_read
from flake8_stategraph.interpreter.events import RegionKind
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.plugin_values import TrackedValue
from flake8_stategraph.interpreter.scopes import Scope, bind_name
from flake8_stategraph.interpreter.values import (
    Collection,
    Constant,
    Dict,
    Element,
    LocatedValue,
    Operation,
    SymbolicExpression,
    Unknown,
    Value,
    is_postponed_call,
    join_values,
)
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import get_assigned_names, get_dotted_name, walk_tree

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

SHORT_LOOP_LENGTH = 8  # a loop of at most this many iterations is always worth unrolling

type _Callback = Callable[[], None]


def execute_for(interpreter: Interpreter, scope: Scope, node: cst.For) -> None:
    start_index = len(interpreter.context.events)
    iterable = interpreter.evaluate_expression(scope, node.iter)
    has_events = len(interpreter.context.events) > start_index
    if has_events and any(type(part) in (cst.Break, cst.Return) for part in walk_tree(node.body)):
        interpreter.emit_region(RegionKind.ABANDONED_ITERABLE, start_index)
    _execute_loop(interpreter, scope, node, partial(_iterate_value, interpreter, scope, node, iterable, node.body))


def execute_while(interpreter: Interpreter, scope: Scope, node: cst.While) -> None:
    def repeat_body(execute_body: _Callback) -> None:
        _widen_assigned_names(interpreter, scope, node.body)
        _execute_one_iteration(interpreter, interpreter.evaluate_test(scope, node.test), execute_body)
        if get_dotted_name(node.test) == "True":
            interpreter.path_condition = NEVER

    _execute_loop(interpreter, scope, node, repeat_body)


def execute_break(interpreter: Interpreter, scope: Scope, node: cst.Break) -> None:
    scope.break_condition |= interpreter.path_condition
    interpreter.path_condition = NEVER


def execute_continue(interpreter: Interpreter, scope: Scope, node: cst.Continue) -> None:
    scope.continue_condition |= interpreter.path_condition
    interpreter.path_condition = NEVER


def evaluate_comprehension(
    interpreter: Interpreter, scope: Scope, node: cst.BaseSimpleComp | cst.DictComp | cst.StarredDictComp
) -> Value:
    inner_scope = scope.create_child(interpreter.context)
    inner_scope.is_comprehension = True
    builtin_type = list if type(node) is cst.ListComp else set if type(node) is cst.SetComp else object
    mapping = Dict(interpreter.allocation)
    collection = Collection(builtin_type, scope.locate_node(node), interpreter.allocation)
    evaluate, locate = partial(interpreter.evaluate_expression, inner_scope), inner_scope.locate_node

    def add_element() -> None:
        if isinstance(node, cst.DictComp):
            key, value = evaluate(node.key), evaluate(node.value)
            dicts.store_item(interpreter, mapping, key, LocatedValue(value, locate(node.value), locate(node.key)))
        elif isinstance(node, cst.StarredDictComp):
            dicts.merge_dict(interpreter, mapping, evaluate(node.value))
        elif isinstance(node.elt, cst.StarredElement):
            sequences.extend_collection(interpreter, collection, evaluate(node.elt.value), locate(node.elt.value))
        else:
            sequences.append_element(interpreter, collection, evaluate(node.elt), locate(node.elt))

    def execute_clause(clause: cst.CompFor) -> None:
        iterable = interpreter.evaluate_expression(scope if clause is node.for_in else inner_scope, clause.iter)
        _iterate_value(interpreter, inner_scope, clause, iterable, None, lambda: apply_filter(clause, 0))

    def apply_filter(clause: cst.CompFor, index: int) -> None:
        if index < len(clause.ifs):
            test = interpreter.evaluate_test(inner_scope, clause.ifs[index].test)
            interpreter.execute_branches(test, lambda: apply_filter(clause, index + 1), reports_skip=True)
        elif clause.inner_for_in:
            execute_clause(clause.inner_for_in)
        else:
            add_element()

    execute_clause(node.for_in)
    return mapping if isinstance(node, cst.BaseDict) else collection


def _execute_loop(
    interpreter: Interpreter, scope: Scope, node: cst.For | cst.While, repeat_body: Callable[[_Callback], None]
) -> None:
    """Handle `break`, `continue` and `else` around `repeat_body`, which receives the function to run per iteration."""

    def execute_body() -> None:
        scope.continue_condition = NEVER
        interpreter.execute_statements(scope, node.body.body)
        interpreter.path_condition |= scope.continue_condition

    outer_conditions = scope.break_condition, scope.continue_condition
    scope.break_condition, start_index = NEVER, len(interpreter.context.events)
    repeat_body(execute_body)
    interpreter.emit_region(RegionKind.LOOP, start_index)
    break_condition = scope.break_condition
    scope.break_condition, scope.continue_condition = outer_conditions
    if node.orelse:
        interpreter.execute_statements(scope, node.orelse.body.body)
    interpreter.path_condition |= break_condition


def _iterate_value(
    interpreter: Interpreter,
    scope: Scope,
    node: cst.For | cst.CompFor,
    iterable: Value,
    block: cst.CSTNode | None,
    execute_body: _Callback,
) -> None:
    def execute_iteration(value: Value, location: Location) -> None:
        interpreter.assign_target(scope, node.target, LocatedValue(value, location))
        execute_body()

    if (elements := _get_unrolled_elements(interpreter, scope, iterable, block)) is not None:
        for element in elements:
            interpreter.context.statement_budget -= 1
            interpreter.execute_branches(element.condition, partial(execute_iteration, element.value, element.location))
        return
    if block:
        _widen_assigned_names(interpreter, scope, block)
    item = Unknown("it is an element of run-time data")
    element_value: Value = item
    if isinstance(iterable, ObservedValue):
        use = ValueUse(UseKind.ASYNC_ITERATION if node.asynchronous else UseKind.ITERATION)
        element_value = iterable.derive_value(interpreter, use, scope.locate_node(node.iter), item)
    else:
        mark_indirectly_read(interpreter, iterable)
    iteration = partial(execute_iteration, element_value, scope.locate_node(node.iter))
    loop = _execute_one_iteration(interpreter, interpreter.bdd.create_variable(), iteration)
    # A list of names rarely holds one twice, and a search, such as by id, may have only one match.
    loop.repeat_condition &= ~interpreter.bdd.get_any_equality(item.symbol) & ~join_conditions(loop.equality_tests)
    if _has_at_most_one_element(interpreter, iterable):
        loop.repeat_condition = NEVER


def _get_unrolled_elements(
    interpreter: Interpreter, scope: Scope, iterable: Value, block: cst.CSTNode | None
) -> list[Element] | None:
    """Return the elements of `iterable` if they are known and unrolling the loop is worthwhile."""
    # Outside setup code, a loop over what another file computes is nearly always a loop over run-time data.
    if is_postponed_call(iterable) and not (interpreter.policy.is_eager and interpreter.has_setup_code(scope.source)):
        return None
    elements = sequences.get_elements(interpreter, iterable)
    if elements is None or len(elements) > interpreter.context.statement_budget // 4:
        return None
    if block and len(elements) > SHORT_LOOP_LENGTH and all(isinstance(element.value, Constant) for element in elements):
        # If the body only uses tracked values, later iterations show nothing new.
        names, keywords = scope.source.get_names(block), interpreter.keywords
        if not names.isdisjoint(keywords.observed_methods) and names.isdisjoint(keywords.tracked_methods):
            return None
    return elements


def _has_at_most_one_element(interpreter: Interpreter, iterable: Value) -> bool:
    if isinstance(iterable, SymbolicExpression) and iterable.operation is Operation.SINGLETON_SLICE:
        return True
    if not interpreter.policy.is_isolated:
        return False  # `mark_indirectly_read` has allowed for more elements
    if isinstance(iterable, Collection):
        return len(iterable.elements) == 1 and not (iterable.elements[0].is_unpacked or iterable.elements[0].may_repeat)
    return isinstance(iterable, Unknown) and not interpreter.path_condition.intersects(
        get_minimum_length_condition(interpreter, iterable, 2)
    )


def _execute_one_iteration(interpreter: Interpreter, entry_condition: Condition, execute_body: _Callback) -> Loop:
    loop, outer_loops = Loop(), interpreter.loops

    def execute_in_loop() -> None:
        interpreter.loops = (*outer_loops, loop)
        execute_body()
        interpreter.loops, loop.repeat_condition = outer_loops, interpreter.path_condition

    interpreter.execute_branches(entry_condition, execute_in_loop)
    return loop


def _widen_assigned_names(interpreter: Interpreter, scope: Scope, block: cst.CSTNode) -> None:
    """Earlier iterations may have rebound the names that `block` assigns."""
    is_first = interpreter.bdd.create_variable()
    for name, is_only_augmented in get_assigned_names(block).items():
        initial = scope.outer_names.get(name, scope).get_latest_value(name)
        if initial is None or (is_only_augmented and isinstance(initial, Collection | Dict)):
            continue
        if isinstance(initial, TrackedValue):
            initial.escape = interpreter.create_incompleteness(f"{name} is rebound in a loop over run-time data")
        later = Unknown("it is assigned in an earlier iteration")
        bind_name(interpreter, scope, name, join_values([(is_first, initial), (~is_first, later)]))
