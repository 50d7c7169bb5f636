"""Models of functions in the standard library's modules."""

from dataclasses import replace

from flake8_stategraph.interpreter import attributes, dicts, operators, symbolic
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.events import ClassDefinition
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Collection,
    Constant,
    Coroutine,
    Declaration,
    Dict,
    ExternalCallResult,
    ExternalName,
    Function,
    Instance,
    Operation,
    Partial,
    SymbolicInput,
    Thunk,
    TypeAlias,
    Value,
    Wrapper,
)
from flake8_stategraph.plugins.hook_table import Callee, HookTable, get_short_name
from flake8_stategraph.plugins.stdlib.builtin_hooks import call_dict

HOOKS = HookTable()


@HOOKS.register_hook("operator.add", "operator.concat", "operator.or_", min_positional=2)
def _call_operator(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    operation = Operation.BITWISE_OR if get_short_name(callee) == "or_" else Operation.ADD
    left, right = arguments.positional[:2]
    return operators.apply_binary_operation(interpreter, operation, left, right, arguments.location)


@HOOKS.register_hook("copy.copy", "copy.deepcopy")
def _call_copy(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    original = arguments.values[0]
    # The copy of any other object is unknown, and may share its parts.
    may_mutate = not interpreter.policy.is_isolated and not isinstance(original, Collection | Dict)
    mark_escaped(interpreter, original, may_mutate=may_mutate)
    return interpreter.map_alternatives(
        original, lambda value: symbolic.copy_value(interpreter, value, arguments.location)
    )


@HOOKS.register_hook("copy.replace", "dataclasses.replace", "dataclasses.asdict")
def _call_replace(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    return call_dict(interpreter, callee, arguments) if isinstance(arguments.values[0], Dict | SymbolicInput) else None


@HOOKS.register_hook("typing.cast", min_positional=2)
def _call_cast(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    return arguments.values[1]


@HOOKS.register_hook("asyncio.run", "asyncio.wait_for")
def _run_coroutine(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    coroutine = interpreter.narrow_value(arguments.values[0])
    if isinstance(coroutine, ObservedValue):
        if get_short_name(callee) == "wait_for":
            return coroutine
        return coroutine.derive_value(interpreter, ValueUse(UseKind.AWAIT), arguments.location, coroutine)
    if not isinstance(coroutine, Coroutine):
        return None
    return coroutine.result if get_short_name(callee) == "run" else coroutine


@HOOKS.register_hook("asyncio.to_thread")
def _call_in_thread(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    remaining = replace(arguments, positional=arguments.positional[1:])
    return Coroutine(interpreter.call_value(arguments.values[0], remaining))


@HOOKS.register_hook("inspect.iscoroutinefunction", "asyncio.iscoroutinefunction")
def _test_coroutine_function(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    value = interpreter.resolve_single_value(arguments.values[0], interpreter.path_condition)
    function = None if isinstance(value, Instance) else unwrap_callable(interpreter, value).entry
    return function and Constant(function.is_async and not function.is_generator)


@HOOKS.register_hook("functools.partial")
def _create_partial(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    function, *bound = arguments.positional
    values = (argument.value for argument in bound)
    imported = (
        interpreter.force_value(value) if isinstance(value, Thunk) and value.is_call_free else value for value in values
    )
    if interpreter.get_external_value("functools.Placeholder") in imported:
        return None  # it leaves a gap among the positional arguments, which `Partial` cannot represent
    return Partial(
        function.value, Arguments(arguments.location, bound, arguments.keywords, arguments.has_unknown_unpacking)
    )


@HOOKS.register_hook("functools.wraps", "functools.update_wrapper", is_decorator_factory=True)
def _update_wrapper(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    if isinstance(callee, ExternalCallResult):
        wrapped = callee.arguments.get_argument(0)
    elif get_short_name(callee) == "wraps":
        return ExternalCallResult(callee, arguments)
    else:
        wrapped = arguments.get_argument(1, "wrapped")
    wrapper = arguments.values[0]
    if wrapped is None or not isinstance(wrapper, Function | Wrapper | Partial | Instance):
        return None
    attributes.store_attribute(interpreter, wrapper, "__wrapped__", wrapped)
    return wrapper


@HOOKS.register_hook("functools.cache", "functools.lru_cache", is_decorator_factory=True)
def _create_cached_function(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    function = arguments.values[0]
    return Wrapper(function, function, is_cached=True) if isinstance(function, Function | Wrapper) else None


@HOOKS.register_hook("typing.final", "typing.override", "typing.overload", "abc.abstractmethod", "enum.unique")
def _return_argument(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    return arguments.values[0]


@HOOKS.register_hook("warnings.deprecated", is_decorator_factory=True)
def _apply_transparent_decorator(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    return arguments.values[0] if isinstance(callee, ExternalCallResult) else None


@HOOKS.register_hook("dataclasses.dataclass", is_decorator_factory=True)
def _create_dataclass(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    cls = interpreter.force_value(arguments.values[0])
    if not isinstance(cls, Class):
        return None
    cls.dataclass_options = frozenset((arguments if isinstance(callee, ExternalName) else callee.arguments).keywords)
    return cls


@HOOKS.register_hook("typing.TypeAliasType", min_positional=2)
def _create_type_alias(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    name, target = arguments.values[:2]
    return TypeAlias(str(name.value), target) if isinstance(name, Constant) else None


@HOOKS.register_hook("typing.TypedDict", "typing.NamedTuple")
def _create_record_class(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    location, path = arguments.location, interpreter.path_condition
    listed, module = arguments.get_argument(1, "fields"), interpreter.modules.get(location.source.path)
    if listed is None or module is None or module.scope is None:
        return None
    constant, fields = (
        interpreter.resolve_single_value(arguments.values[0], path),
        dicts.copy_dict(interpreter, listed.value),
    )
    name = str(constant.value) if isinstance(constant, Constant) else get_short_name(callee)
    scope = module.scope.create_child(interpreter.context)
    cls = scope.cls = Class(name, location, [callee], scope, interpreter.sequence_number, path)
    cls.unknown_declarations = fields.incompleteness
    for key, condition, entry in dicts.get_entries(fields):
        if path.implies(condition):
            cls.declarations[str(key)] = Declaration(str(key), entry.key_location, entry.location, None, entry.value)
        else:
            cls.unknown_declarations = interpreter.create_incompleteness(f"{key} is declared under a condition")
    if location.source is interpreter.root_source:
        interpreter.emit_event(ClassDefinition(cls))
    return cls
