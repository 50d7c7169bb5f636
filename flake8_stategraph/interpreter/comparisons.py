"""The conditions under which a value is truthy or a comparison holds."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition, join_conditions, to_condition
from flake8_stategraph.interpreter import dicts, sequences
from flake8_stategraph.interpreter.events import MembershipTest
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.values import (
    Class,
    Collection,
    Constant,
    Dict,
    ExternalName,
    Function,
    GuardedUnion,
    Instance,
    LocatedValue,
    Thunk,
    Unknown,
    Value,
    Wrapper,
    get_symbol,
    is_postponed_call,
)

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_MAX_TEST_NODES = 32
_SINGLETONS = (None, True, False, ...)

type _BinaryTest = Callable[[Interpreter, Value, Value], Condition]


def get_truth_condition(interpreter: Interpreter, value: Value) -> Condition:
    return _test_alternatives(interpreter, value, lambda alternative: _test_truth(interpreter, alternative))


def test_equality(interpreter: Interpreter, left: Value, right: Value) -> Condition:
    return _test_pairs(interpreter, left, right, _test_equality)


def test_identity(interpreter: Interpreter, left: Value, right: Value) -> Condition:
    return _test_pairs(interpreter, left, right, _test_identity)


def test_less_than(interpreter: Interpreter, left: Value, right: Value) -> Condition:
    return _test_pairs(interpreter, left, right, _test_less_than)


def test_membership(interpreter: Interpreter, container: Value, member: Value) -> Condition:
    return _test_pairs(interpreter, container, member, _test_membership)


def get_constant_condition(interpreter: Interpreter, value: Unknown, constant: Hashable) -> Condition:
    """Return what the tests on `value` yield if it equals `constant`."""
    bdd, truth = interpreter.bdd, get_truth_condition(interpreter, value)
    condition = bdd.get_equality(value.symbol, constant) & (truth if constant else ~truth)
    if isinstance(constant, int | float):
        condition &= bdd.get_upper_bound(value.symbol, constant, is_inclusive=True)
        condition &= ~bdd.get_upper_bound(value.symbol, constant, is_inclusive=False)
    return condition


def get_symbolic_length(value: Value) -> Unknown:
    return Unknown("it is the length of an unknown value", int, (get_symbol(value), "len"))


def get_minimum_length_condition(interpreter: Interpreter, value: Unknown, minimum: int) -> Condition:
    """Return what the tests on `value` yield if it has at least `minimum` elements, for a positive `minimum`."""
    bdd, length = interpreter.bdd, get_symbolic_length(value)
    is_shorter = join_conditions(bdd.get_equality(length.symbol, count) for count in range(minimum))
    is_shorter |= bdd.get_upper_bound(length.symbol, minimum, is_inclusive=False)
    return _test_truth(interpreter, value) & _test_truth(interpreter, length) & ~is_shorter


def _test_alternatives(interpreter: Interpreter, value: Value, test: Callable[[Value], Condition]) -> Condition:
    """Apply `test` to each alternative of `value`. A postponed call is not evaluated for this."""
    if isinstance(value, Thunk):
        if is_postponed_call(value):
            value.was_tested = True
        else:
            value = interpreter.force_value(value)
    if isinstance(value, GuardedUnion):
        result = join_conditions(
            condition & _test_alternatives(interpreter, alternative, test)
            for condition, alternative in value.alternatives
            if condition.intersects(interpreter.path_condition)
        )
        return _widen_test(interpreter, value, result)
    return test(value)


def _widen_test(interpreter: Interpreter, union: GuardedUnion, result: Condition) -> Condition:
    """Replace a large `result` with one variable, so that path conditions do not grow exponentially."""
    path = interpreter.path_condition
    if not result.is_larger_than(_MAX_TEST_NODES) or path.implies(result) or not path.intersects(result):
        return result
    # A test of a string can decide which name or key is used later.
    if any(
        isinstance(value, Constant) and isinstance(value.value, str) and value.value for _, value in union.alternatives
    ):
        return result
    return interpreter.bdd.get_variable(result)


def _test_pairs(interpreter: Interpreter, left: Value, right: Value, test: _BinaryTest) -> Condition:
    return _test_alternatives(
        interpreter,
        left,
        lambda first: _test_alternatives(interpreter, right, lambda second: test(interpreter, first, second)),
    )


def _test_truth(interpreter: Interpreter, value: Value) -> Condition:
    bdd = interpreter.bdd
    if isinstance(value, Constant):
        return to_condition(bool(value.value))
    if isinstance(value, Unknown):
        return ~bdd.get_equality(value.symbol, None) & bdd.get_variable(value.symbol, "truth")
    if isinstance(value, Instance):
        return bdd.create_variable()
    if not isinstance(value, Collection | Dict):
        return ALWAYS
    if isinstance(value, Collection) and value.is_exact and value.elements:
        return ALWAYS
    if not interpreter.charge_elements(len(value.elements if isinstance(value, Collection) else value.entries)):
        return bdd.create_variable()
    if isinstance(value, Collection):
        is_filled = join_conditions(
            element.condition & (get_truth_condition(interpreter, element.value) if element.is_unpacked else ALWAYS)
            for element in value.elements
        )
    else:
        is_filled = join_conditions(dicts.get_presence_condition(value, key) for key in value.entries)
    # An earlier iteration or an earlier call may have filled the container.
    is_current = value.allocation.context is interpreter.context and value.allocation.loops == interpreter.loops
    has_other_keys = isinstance(value, Dict) and (value.incompleteness or value.base_condition is not NEVER)
    return is_filled if is_current and not has_other_keys else is_filled | bdd.create_variable()


def _test_equality(interpreter: Interpreter, left: Value, right: Value) -> Condition:
    if isinstance(left, Constant):
        if isinstance(right, Constant):
            return to_condition(left.value == right.value)
        left, right = right, left
    if isinstance(right, Constant):
        _observe_test(interpreter, left, UseKind.EQUALITY, right)
        if isinstance(left, Unknown) and not (right.value is None and isinstance(left, ExternalName)):
            return interpreter.bdd.get_equality(left.symbol, right.value)
        may_define_equality = isinstance(left, Instance | Unknown) and right.value is not None
        return interpreter.bdd.create_variable() if may_define_equality else NEVER
    if left is right:
        return ALWAYS
    if isinstance(left, Collection | Dict) or isinstance(right, Collection | Dict):
        return interpreter.bdd.create_variable()  # the contents may differ at the next comparison
    condition = interpreter.bdd.get_symbol_equality(get_symbol(left), get_symbol(right))
    if interpreter.loops and interpreter.policy.traces_calls:
        interpreter.loops[-1].equality_tests.append(condition)
    return condition


def _test_identity(interpreter: Interpreter, left: Value, right: Value) -> Condition:
    if isinstance(left, Constant) and isinstance(right, Constant):
        if type(left.value) is not type(right.value) or left.value != right.value or left.member != right.member:
            return NEVER
        is_unique = left is right or left.member or any(left.value is singleton for singleton in _SINGLETONS)
        return ALWAYS if is_unique else interpreter.bdd.create_variable()  # interning is an implementation detail
    has_identity = [isinstance(value, Instance | Function | Wrapper | Class | Constant) for value in (left, right)]
    if left is not right and all(has_identity):
        return NEVER
    return _test_equality(interpreter, left, right)


def _test_less_than(interpreter: Interpreter, left: Value, right: Value) -> Condition:
    bdd = interpreter.bdd
    if collections := [value for value in (left, right) if isinstance(value, Collection)]:
        for collection in collections:  # between sets this is a subset test
            for element in collection.elements if interpreter.charge_elements(len(collection.elements)) else ():
                if isinstance(element.value, Constant):
                    interpreter.emit_event(MembershipTest(element.value.value, None))
        return bdd.create_variable()
    low, high = (value.value if isinstance(value, Constant) else None for value in (left, right))
    if isinstance(low, int | float):
        if isinstance(high, int | float):
            return to_condition(low < high)
        return ~bdd.get_upper_bound(get_symbol(right), low, is_inclusive=True)
    if isinstance(high, int | float):
        return bdd.get_upper_bound(get_symbol(left), high, is_inclusive=False)
    return bdd.get_variable(get_symbol(left), "<", get_symbol(right))


def _test_membership(interpreter: Interpreter, container: Value, member: Value) -> Condition:
    if isinstance(container, Dict) and container.base and container.base_condition is not NEVER:
        is_explicit = dicts.get_presence_condition(container, member.value) if isinstance(member, Constant) else NEVER
        return is_explicit | container.base.test_key(interpreter, container, member)
    if isinstance(container, Collection | Dict) and (found := _find_member(interpreter, container, member)):
        allocation = container.allocation
        is_current = allocation.loops == interpreter.loops or allocation.context is not interpreter.context
        return found if is_current else found | interpreter.bdd.create_variable()
    if isinstance(container, Constant) and isinstance(member, Constant):
        return to_condition(str(member.value) in str(container.value))
    if isinstance(member, Constant):
        _observe_test(interpreter, container, UseKind.MEMBERSHIP, member)
        interpreter.emit_event(MembershipTest(member.value, member.location))
    if isinstance(container, Collection | Dict):
        return interpreter.bdd.create_variable()
    return interpreter.bdd.get_variable(get_symbol(member), "in", get_symbol(container))


def _observe_test(interpreter: Interpreter, subject: Value, kind: UseKind, constant: Constant) -> None:
    if isinstance(subject, ObservedValue):
        location = constant.location or interpreter.location
        subject.record_use(interpreter, ValueUse(kind, operand=LocatedValue(constant, location)))


def _find_member(interpreter: Interpreter, container: Collection | Dict, member: Value) -> Condition | None:
    """Return when `container` holds `member`, or None if its contents are not known."""
    if isinstance(container, Dict) and isinstance(member, Constant) and not container.incompleteness:
        return dicts.get_presence_condition(container, member.value)
    if (elements := sequences.get_elements(interpreter, container)) is None:
        return None
    return join_conditions(
        element.condition & test_equality(interpreter, element.value, member) for element in elements
    )
