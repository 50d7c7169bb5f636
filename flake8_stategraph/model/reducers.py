"""Reducers, and what they do with their arguments, found by simulating them on symbolic inputs."""

import io
import operator
import tokenize
from collections.abc import Callable
from functools import cached_property
from inspect import Signature
from typing import Any, NamedTuple

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.interpreter.callables import UnwrappedCallable, unwrap_callable
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.dicts import get_entries
from flake8_stategraph.interpreter.entry_points import simulate_callback
from flake8_stategraph.interpreter.events import InputMutation
from flake8_stategraph.interpreter.symbolic import find_contained_keys, is_input
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Collection,
    Constant,
    Dict,
    ExternalName,
    Function,
    Instance,
    Operation,
    Partial,
    Subscripted,
    SymbolicExpression,
    SymbolicInput,
    Unknown,
    Value,
    Wrapper,
    is_none,
)
from flake8_stategraph.model.signatures import (
    SignatureFailure,
    SignatureResult,
    accepts_arguments,
    count_positional_parameters,
    get_signature,
)
from flake8_stategraph.model.value_types import MUTABLE_TYPES, NUMBER_TYPES, ValueType
from flake8_stategraph.plugins.stdlib.names import NOT_IN_STDLIB, resolve_stdlib_object
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import walk_tree

_CURRENT, _UPDATE = "<current>", "<update>"
_ADDING = (operator.add, operator.iadd, operator.concat, operator.iconcat)
_OPERATORS = (*_ADDING, operator.or_, operator.ior, operator.and_, operator.iand, operator.sub, operator.xor)
_IN_PLACE = (operator.iadd, operator.iconcat, operator.ior, operator.iand, operator.isub, list.__iadd__)
_PROCEDURES = (list.append, list.extend, list.remove)
_ZERO_PRESERVING = (operator.mul, operator.imul, operator.and_, operator.iand)
_OPERATORS_BY_OPERATION = {Operation.ADD: operator.add, Operation.BITWISE_OR: operator.or_}
_CODE_TOKENS = (tokenize.NAME, tokenize.OP, tokenize.NUMBER, tokenize.STRING)


class InspectedName(NamedTuple):
    """The `__name__` of a reducer that only run-time inspection could determine."""

    text: str  # the name of its type if it has no `__name__`
    exists: bool


class _Simulation(NamedTuple):
    results: list[Value]
    mutations: list[InputMutation]


@define_frozen_record
class Reducer:
    location: Location
    value_type: ValueType  # of its key
    signature: SignatureResult
    _interpreter: Interpreter
    _value: Value
    _condition: Condition = ALWAYS
    _inspected_name: InspectedName | None = None

    @property
    def label(self) -> str:
        if self._inspected_name:
            return self._inspected_name.text
        return "lambda" if self.dunder_name == "<lambda>" else self.location.short_source

    @property
    def definition(self) -> Location | None:
        """The `def` of its function."""
        function = self._unwrapped.entry
        return function.location if function and function.name != "<lambda>" else None

    @property
    def positional_count(self) -> int | None:
        return count_positional_parameters(self.signature)

    @property
    def is_valid(self) -> bool:
        return self.positional_count == 2

    @property
    def has_unreadable_signature(self) -> bool:
        return self.signature is SignatureFailure.UNREADABLE

    @property
    def rejects_two_arguments(self) -> bool:
        if isinstance(self.signature, Signature):
            # A wrapper may supply what the signature that it copies still requires.
            return not accepts_arguments(self.signature, 2) and not self._unwrapped.copies_signature
        return self.signature is SignatureFailure.NOT_CALLABLE

    @property
    def required_keywords(self) -> list[str]:
        """The keyword-only parameters of its function that have no default."""
        if not (self._unwrapped.entry and isinstance(self.signature, Signature) and self.rejects_two_arguments):
            return []
        parameters = self.signature.parameters.values()
        return [
            parameter.name
            for parameter in parameters
            if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty
        ]

    @property
    def is_async(self) -> bool:
        return self._unwrapped.entry is not None and self._unwrapped.entry.is_async

    @property
    def is_generator(self) -> bool:
        return self._unwrapped.entry is not None and self._unwrapped.entry.is_generator

    @property
    def is_type(self) -> bool:
        return isinstance(self._value, Class | Subscripted) or (
            isinstance(self._stdlib_object, type) and self._stdlib_object.__module__ == "typing_extensions"
        )

    @property
    def qualified_name(self) -> str | None:
        """Its name, if it is a library object."""
        return self._value.name if isinstance(self._value, ExternalName) else None

    @property
    def dunder_name(self) -> str | None:
        """Its `__name__`, "" if that is not known, or None if it has none."""
        name = self._unwrapped.name
        if name is None or (self._inspected_name and not self._inspected_name.exists):
            return None
        return str(name.value) if isinstance(name, Constant) else ""

    @property
    def is_add_messages(self) -> bool:
        return _is_add_messages(self._unwrapped)

    @cached_property
    def operator(self) -> Callable[[Any, Any], Any] | None:
        """The function of the `operator` module that it is, or does no more than apply."""
        if known := next((function for function in _OPERATORS if function is self._stdlib_object), None):
            return known
        match self._general_call:
            case ([SymbolicExpression(operands=(left, right)) as result], []):
                if is_input(left, _CURRENT) and is_input(right, _UPDATE):
                    return _OPERATORS_BY_OPERATION.get(result.operation)
        return None

    @cached_property
    def is_appending(self) -> bool:
        """Whether its result contains all of both arguments, so that writing the current value duplicates it."""
        builtin_type = self.value_type.builtin_type
        if self.operator:
            return self.operator in _ADDING and builtin_type not in (dict, set, frozenset)
        current, update = SymbolicInput(_CURRENT, builtin_type), SymbolicInput(_UPDATE, builtin_type)
        are_filled = self._interpreter.get_truth_condition(current) & self._interpreter.get_truth_condition(update)
        results = self._simulate_call(current, update, are_filled).results
        return bool(results) and all(find_contained_keys(result) == {_CURRENT, _UPDATE} for result in results)

    @property
    def returns_none(self) -> bool:
        results = self._general_call.results
        return self._is_one_of(_PROCEDURES) or (bool(results) and all(map(is_none, results)))

    @property
    def mutation(self) -> Location | None:
        """Where it modifies the current value in place."""
        if self._is_one_of(_IN_PLACE):
            return self.location if self.value_type.builtin_type in MUTABLE_TYPES else None
        return next((event.location for event in self._general_call.mutations if event.value.key == _CURRENT), None)

    @property
    def keeps_initial_value(self) -> bool:
        """Whether no update can change the value that the key starts with."""
        builtin_type = self.value_type.builtin_type
        if builtin_type is None or not self.value_type.is_instantiable:
            return False
        if self._is_one_of(_ZERO_PRESERVING):
            return builtin_type in NUMBER_TYPES or (builtin_type is set and self.operator is not None)
        results, mutations = self._general_call
        if results and not mutations and all(is_input(result, _CURRENT) for result in results):
            return builtin_type not in MUTABLE_TYPES or not self._may_mutate_indirectly()
        if builtin_type not in (*NUMBER_TYPES, str):
            return False
        initial = Constant(builtin_type())
        results = self._simulate_call(initial, SymbolicInput(_UPDATE, builtin_type)).results
        return bool(results) and all(_equals_initial_value(result, initial) for result in results)

    @property
    def transforms_update(self) -> bool:
        """Whether it always puts the update into a container or converts it."""
        results = [result for result in self._general_call.results if not is_input(result, _CURRENT)]
        return bool(results) and all(
            _transforms_update(result) and _UPDATE not in find_contained_keys(result) for result in results
        )

    def rejects_type(self, update_type: type) -> bool:
        """Return whether its operator raises for an update of the built-in `update_type`."""
        if self.operator is None or self.value_type.builtin_type is None:
            return False
        try:
            self.operator(self.value_type.builtin_type(), update_type())
        except TypeError:
            return True
        return False

    def is_identical_to(self, other: Reducer) -> bool | None:
        """Return whether both are one object at run time, or None if that is not known."""
        if self._value is other._value:
            return True
        if NOT_IN_STDLIB not in (self._stdlib_object, other._stdlib_object):
            return self._stdlib_object is other._stdlib_object
        return False if self._has_known_identity and other._has_known_identity else None

    def differs_from(self, other: Reducer) -> bool:
        """Return whether the two are known to be written differently, apart from the names of their parameters."""
        if self.operator and other.operator:
            return self.operator is not other.operator
        if self.is_appending and other.is_appending:
            return False
        own_tokens, other_tokens = self._normalize_body(), other._normalize_body()
        return None not in (own_tokens, other_tokens) and own_tokens != other_tokens

    @cached_property
    def _unwrapped(self) -> UnwrappedCallable:
        return unwrap_callable(self._interpreter, self._value)

    @cached_property
    def _stdlib_object(self) -> object:
        return resolve_stdlib_object(self._value)

    @property
    def _has_known_identity(self) -> bool:
        value = self._value.implementation if isinstance(self._value, Wrapper) else self._value
        return isinstance(value, Function | Class | Partial | Instance) or self._stdlib_object is not NOT_IN_STDLIB

    @cached_property
    def _general_call(self) -> _Simulation:
        return self._simulate_call(
            SymbolicInput(_CURRENT, self.value_type.builtin_type or object), SymbolicInput(_UPDATE)
        )

    def _is_one_of(self, functions: tuple[object, ...]) -> bool:
        return any(self._stdlib_object is function for function in functions)

    def _simulate_call(self, current: Value, update: Value, condition: Condition = ALWAYS) -> _Simulation:
        if self._unwrapped.entry is None or self._unwrapped.is_decorated or self.is_add_messages:
            return _Simulation([], [])
        interpreter, condition = self._interpreter, condition & self._condition
        arguments = Arguments.from_values(self.location, current, update)
        result, context = simulate_callback(interpreter, self._value, lambda: arguments, condition)
        results = [value for _, value in interpreter.get_alternatives(result, condition)]
        return _Simulation(results, context.select_events(InputMutation))

    def _may_mutate_indirectly(self) -> bool:
        """A call or a subscript may fill the first argument in a way that is not followed."""
        function = self._unwrapped.entry
        return function is None or any(
            type(node) in (cst.Call, cst.Subscript) for node in walk_tree(function.body.node)
        )

    def _normalize_body(self) -> list[str] | None:
        """Return the tokens of its body, without docstrings and `return`, and with numbers for parameter names."""
        function = self._unwrapped.entry
        if function is None or not isinstance(self.signature, Signature):
            return None if self._stdlib_object is NOT_IN_STDLIB else [repr(self._stdlib_object)]
        numbers = {name: f"#{index}" for index, name in enumerate(self.signature.parameters)}
        tokens = tokenize.generate_tokens(io.StringIO(f"({function.body.code}\n)").readline)
        texts = (token.string for token in tokens if token.type in _CODE_TOKENS)
        return [numbers.get(text, text) for text in texts if text != "return" and not text.startswith('"""')]


def create_reducer(
    interpreter: Interpreter, value: Value, location: Location, value_type: ValueType, condition: Condition
) -> Reducer:
    return Reducer(location, value_type, get_signature(interpreter, value), interpreter, value, condition)


def create_inspected_reducer(
    interpreter: Interpreter,
    location: Location,
    value_type: ValueType,
    signature: SignatureResult,
    name: InspectedName,
    value: Value,
) -> Reducer:
    # Another name may stand for the same object, so it gets no known identity.
    unknown = value if isinstance(value, Unknown) else Unknown("it is known only by run-time inspection")
    return Reducer(location, value_type, signature, interpreter, unknown, ALWAYS, name)


def is_add_messages(interpreter: Interpreter, value: Value) -> bool:
    return _is_add_messages(unwrap_callable(interpreter, value))


def _is_add_messages(unwrapped: UnwrappedCallable) -> bool:
    function = unwrapped.entry
    return function is not None and function.location.source.is_stub and function.name.endswith("add_messages")


def _equals_initial_value(result: Value, initial: Constant) -> bool:
    if not isinstance(result, SymbolicExpression):
        return result is initial
    is_minimum = result.operation is Operation.MINIMUM and initial in result.operands
    return type(initial.value) in NUMBER_TYPES and (is_minimum or result.operation is Operation.ZERO_PRODUCT)


def _transforms_update(result: Value) -> bool:
    match result:
        case Collection():
            return any(is_input(element.value, _UPDATE) and not element.is_unpacked for element in result.elements)
        case Dict():
            return any(is_input(entry.value, _UPDATE) for _, _, entry in get_entries(result))
        case SymbolicExpression(operation=Operation.CONVERT, operands=(operand,)):
            return is_input(operand, _UPDATE)
        case SymbolicExpression(operation=Operation.ADD):
            return any(map(_transforms_update, result.operands))
    return False
