"""Calls: which are followed at once, which are postponed, and what the others may do to their arguments."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.conditions import NEVER
from flake8_stategraph.interpreter import classes, dicts, functions, sequences, strings, symbolic
from flake8_stategraph.interpreter.arguments import evaluate_arguments, snapshot_arguments
from flake8_stategraph.interpreter.escapes import find_tracked_values, mark_arguments_escaped, mark_escaped
from flake8_stategraph.interpreter.events import PostponedCall, RegionKind, UnknownCall
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.plugin_values import PluginValue
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Class,
    Collection,
    Constant,
    Descriptor,
    DescriptorKind,
    Dict,
    ExternalCallResult,
    ExternalName,
    Function,
    GuardedUnion,
    Instance,
    Partial,
    Subscripted,
    Super,
    SymbolicExpression,
    SymbolicInput,
    Thunk,
    Unknown,
    Value,
    Wrapper,
    get_symbol,
)
from flake8_stategraph.syntax.text_index import MUTATING_METHODS
from flake8_stategraph.syntax.trees import get_dotted_name

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_PURE_METHODS = ("get", "startswith", "endswith")
_VIEW_METHODS = ("items", "keys", "values", "copy")


def evaluate_call(interpreter: Interpreter, scope: Scope, node: cst.Call) -> Value:
    start_index, outer_root_call = len(interpreter.context.events), interpreter.root_call
    is_method = type(node.func) is cst.Attribute
    target = interpreter.evaluate_expression(scope, node.func.value if type(node.func) is cst.Attribute else node.func)
    arguments = evaluate_arguments(interpreter, scope, node)
    if interpreter.path_condition is NEVER:
        return Unknown("it is unreachable")
    interpreter.location = arguments.location
    if scope.source is interpreter.root_source:
        interpreter.root_call = arguments.location
    name = get_dotted_name(node.func).rpartition(".")[2]
    if is_method:
        result = call_method(interpreter, target, name, arguments)
        if name == "get":
            interpreter.emit_region(RegionKind.FALLBACK_CHAIN, start_index)
    elif isinstance(target, ExternalName) and target.name == "builtins.super":
        result = _call_super(interpreter, scope, arguments)
    else:
        is_factory = name in interpreter.keywords.factories
        result = call_value(interpreter, interpreter.force_value(target) if is_factory else target, arguments)
    interpreter.root_call = outer_root_call
    return result


def call_value(interpreter: Interpreter, callee: Value, arguments: Arguments) -> Value:
    if not (isinstance(callee, Thunk) and callee.result is None):
        callee = interpreter.force_value(callee)
    if (isinstance(callee, Thunk) or _is_self_contained(interpreter, callee)) and _can_postpone(interpreter, arguments):
        return _postpone_call(interpreter, callee, "", arguments, lambda given: _call_now(interpreter, callee, given))
    return _call_now(interpreter, callee, arguments)


def call_method(interpreter: Interpreter, receiver: Value, name: str, arguments: Arguments) -> Value:
    keywords = interpreter.keywords
    if name in keywords.observed_methods:
        if result := interpreter.plugin.observe_method_call(interpreter, receiver, name, arguments):
            return result
        if (
            isinstance(receiver, Thunk)
            and not interpreter.policy.traces_calls
            and _can_postpone(interpreter, arguments)
        ):
            return Unknown(f"it is returned by {name}()")  # the plugin forces the receiver if it needs it
    if name in MUTATING_METHODS:
        receiver = interpreter.force_for_mutation(receiver)
    elif name in keywords.tracked_methods or name in keywords.factories:
        receiver = interpreter.force_value(receiver)
    if isinstance(receiver, Thunk) and receiver.result is None:
        is_read_only = name in keywords.read_only_methods or name in _VIEW_METHODS
        if is_read_only or _can_postpone(interpreter, arguments):
            # A method that is never evaluated may modify its object. A module or a class is rarely modified.
            if not is_read_only and not receiver.is_call_free:
                mark_escaped(interpreter, receiver)
            return _postpone_call(
                interpreter,
                receiver,
                name,
                arguments,
                lambda given: _call_method_now(interpreter, receiver, name, given),
            )
    return _call_method_now(interpreter, receiver, name, arguments)


def call_unmodelled_function(
    interpreter: Interpreter, callee: ExternalName | ExternalCallResult, arguments: Arguments
) -> ExternalCallResult:
    name = callee.name if isinstance(callee, ExternalName) else callee.callee_name
    is_read_only = name.rpartition(".")[2] in interpreter.keywords.read_only_methods
    mark_arguments_escaped(
        interpreter, arguments, may_mutate=not (is_read_only or interpreter.plugin.is_read_only(name))
    )
    _record_unknown_call(interpreter, callee)
    return ExternalCallResult(callee, arguments, _get_result_symbol(interpreter, callee, "", arguments))


def _record_unknown_call(interpreter: Interpreter, target: Value, method: str = "") -> None:
    if interpreter.policy.traces_calls:
        interpreter.emit_event(UnknownCall(target, method))


def _call_super(interpreter: Interpreter, scope: Scope, arguments: Arguments) -> Value:
    if len(arguments.positional) == 2:
        owner, receiver = (interpreter.resolve_single_value(value) for value in arguments.values[:2])
        return Super(owner, receiver) if isinstance(owner, Class) else Unknown("the class of super() is unknown")
    cls = scope.function and scope.function.closure.cls
    return Super(cls, scope.receiver) if cls and scope.receiver else Unknown("super() is called outside a method")


def _is_self_contained(interpreter: Interpreter, callee: Value) -> bool:
    """Return whether `callee` is imported code that can reach a tracked value only through its arguments."""
    if isinstance(callee, Wrapper):
        return _is_self_contained(interpreter, callee.implementation)
    if not isinstance(callee, Function | Class):
        return False
    scope = callee.closure if isinstance(callee, Function) else callee.scope
    source = scope.source
    if source is interpreter.root_source or source.is_stub:
        return False
    if not interpreter.policy.is_isolated and interpreter.has_setup_code(source):
        return False
    return isinstance(callee, Class) or scope is scope.module


def _can_postpone(interpreter: Interpreter, arguments: Arguments) -> bool:
    """Return whether a call with `arguments` matters only if its result is needed."""
    for value in arguments.values:
        is_owned_alias = interpreter.policy.is_isolated and value in arguments.aliased
        for _, alternative in value.alternatives if isinstance(value, GuardedUnion) else [(None, value)]:
            if is_owned_alias and isinstance(alternative, Dict):
                return False  # the callee may fill in an update
            if find_tracked_values(interpreter, alternative):
                return False
    return True


def _postpone_call(
    interpreter: Interpreter, callee: Value, method: str, arguments: Arguments, call: Callable[[Arguments], Value]
) -> Thunk:
    snapshot = snapshot_arguments(interpreter, arguments)
    for value in arguments.aliased:
        if method in interpreter.keywords.read_only_methods:
            mark_escaped(interpreter, value, may_mutate=False)
        elif isinstance(value, Collection | Dict | GuardedUnion | ObservedValue) or (
            isinstance(value, Thunk) and not value.is_call_free
        ):
            mark_escaped(interpreter, value)
    symbol = _get_result_symbol(interpreter, callee, method, arguments)
    thunk = interpreter.create_thunk(lambda: call(snapshot), symbol, operands=[callee, *snapshot.values])
    thunk.callee_symbol = (get_symbol(callee), method)
    interpreter.emit_event(PostponedCall(thunk))
    return thunk


def _get_result_symbol(interpreter: Interpreter, callee: Value, method: str, arguments: Arguments) -> Hashable:
    """Return a symbol that equal calls share, or None if their results may differ."""
    if arguments.has_unknown_unpacking or not (interpreter.policy.has_repeatable_calls or method in _PURE_METHODS):
        return None
    return (get_symbol(callee), method, *arguments.keywords, *map(get_symbol, arguments.values))


def _call_now(interpreter: Interpreter, callee: Value, arguments: Arguments) -> Value:
    return interpreter.map_alternatives(
        interpreter.force_value(callee), lambda alternative: _dispatch_call(interpreter, alternative, arguments)
    )


def _dispatch_call(interpreter: Interpreter, callee: Value, arguments: Arguments) -> Value:
    match callee:
        case Function() | Class() if result := interpreter.plugin.call_definition(interpreter, callee, arguments):
            return result
        case Function():
            return functions.call_function(interpreter, callee, arguments)
        case ExternalName() | ExternalCallResult():
            result = interpreter.plugin.call_function(interpreter, callee, arguments)
            return result or call_unmodelled_function(interpreter, callee, arguments)
        case Class():
            return classes.instantiate_class(interpreter, callee, arguments)
        case BoundMethod():
            return _call_now(interpreter, callee.function, arguments.with_receiver(callee.receiver))
        case Wrapper():
            return _call_wrapper(interpreter, callee, arguments)
        case Partial():
            bound = callee.arguments
            combined = Arguments(
                arguments.location,
                bound.positional + arguments.positional,
                bound.keywords | arguments.keywords,
                bound.has_unknown_unpacking or arguments.has_unknown_unpacking,
                arguments.aliased,
            )
            return call_value(interpreter, callee.function, combined)
        case Descriptor(kind=DescriptorKind.STATIC_METHOD):
            return _call_now(interpreter, callee.function, arguments)
        case Subscripted():
            return call_value(interpreter, callee.origin, arguments)
        case Instance():
            return _dispatch_method_call(interpreter, callee, "__call__", arguments)
        case Thunk():
            return _call_now(interpreter, callee, arguments)
    mark_arguments_escaped(interpreter, arguments, may_mutate=True)
    _record_unknown_call(interpreter, callee)
    return Unknown("it is returned by unknown code", symbol=_get_result_symbol(interpreter, callee, "", arguments))


def _call_wrapper(interpreter: Interpreter, wrapper: Wrapper, arguments: Arguments) -> Value:
    if wrapper.handler:
        outer_handlers = interpreter.handlers
        interpreter.handlers += (wrapper.handler,)
        result = _call_now(interpreter, wrapper.implementation, arguments)
        interpreter.handlers = outer_handlers
        return result
    results = wrapper.cached_results
    constants = [value.value for value in arguments.values if isinstance(value, Constant)]
    if results is not None and len(constants) == len(arguments.values):
        key = (*arguments.keywords, *constants)
        if key not in results:
            results[key] = _call_now(interpreter, wrapper.implementation, arguments)
        return results[key]
    if results is not None and not interpreter.policy.is_isolated:
        return Unknown("it may come from a cache")  # its identity is unknown
    return _call_now(interpreter, wrapper.implementation, arguments)


def _call_method_now(interpreter: Interpreter, receiver: Value, name: str, arguments: Arguments) -> Value:
    return interpreter.map_alternatives(
        interpreter.force_value(receiver),
        lambda alternative: _dispatch_method_call(interpreter, alternative, name, arguments),
    )


def _dispatch_method_call(interpreter: Interpreter, receiver: Value, name: str, arguments: Arguments) -> Value:
    result: Value | None = None
    match receiver:
        case Thunk():
            return _call_method_now(interpreter, receiver, name, arguments)
        case Dict():
            return dicts.call_dict_method(interpreter, receiver, name, arguments)
        case Collection():
            return sequences.call_collection_method(interpreter, receiver, name, arguments)
        case Constant(value=str(text), member=None):
            return strings.call_string_method(interpreter, text, name, arguments)
        case PluginValue():
            result = receiver.call_method(interpreter, name, arguments)
        case ExternalCallResult():
            result = interpreter.plugin.call_method(interpreter, receiver, name, arguments)
        case ObservedValue():
            use = ValueUse(UseKind.METHOD, name=name, operand=arguments.get_argument(0))
            unknown = _call_unknown_method(interpreter, receiver, name, arguments)
            return receiver.derive_value(interpreter, use, arguments.location, unknown)
        case SymbolicInput() | SymbolicExpression():
            result = symbolic.call_symbolic_method(interpreter, receiver, name, arguments)
    if result:
        return result
    method = interpreter.load_attribute(receiver, name, arguments.location)
    if type(method) is not Unknown:
        return call_value(interpreter, method, arguments)
    return _call_unknown_method(interpreter, receiver, name, arguments)


def _call_unknown_method(interpreter: Interpreter, receiver: Value, name: str, arguments: Arguments) -> Unknown:
    may_mutate = name not in interpreter.keywords.read_only_methods
    if may_mutate and not isinstance(receiver, ObservedValue):  # which records the call itself
        mark_escaped(interpreter, receiver.receiver if isinstance(receiver, Super) else receiver)
    mark_arguments_escaped(interpreter, arguments, may_mutate=may_mutate)
    _record_unknown_call(interpreter, receiver, name)
    if name in strings.STRING_ONLY_METHODS:
        symbol = (get_symbol(receiver), name, *map(get_symbol, arguments.values))
        return Unknown("it is returned by a string method", str, symbol)
    result = Unknown(
        "it is returned by unknown code", symbol=_get_result_symbol(interpreter, receiver, name, arguments)
    )
    if isinstance(receiver, Unknown) and not interpreter.policy.has_repeatable_calls and name not in _PURE_METHODS:
        receiver.invalidate_tests()
    return result
