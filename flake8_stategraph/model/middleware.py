"""The entries of an agent's middleware list. Compare with `langchain.agents.middleware.types`."""

import enum
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from flake8_stategraph.interpreter import classes, sequences
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.contexts import CALLBACK_POLICY, AllocationContext, ExecutionContext
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Class,
    Collection,
    Constant,
    Descriptor,
    ExternalCallResult,
    Function,
    Instance,
    LocatedValue,
    Unknown,
    Value,
    Wrapper,
    is_none,
)
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.listed_values import ListedValue
from flake8_stategraph.model.parts import HookKind, JumpDeclaration
from flake8_stategraph.plugins.langgraph import names
from flake8_stategraph.plugins.langgraph.keywords import SCHEMA_ARGUMENT

_WRAPPER_ROLES = {
    HookKind.WRAP_MODEL_CALL: CallableRole.MODEL_WRAPPER,
    HookKind.WRAP_TOOL_CALL: CallableRole.TOOL_WRAPPER,
}


class MiddlewareKind(enum.Enum):
    KNOWN = enum.auto()
    LIBRARY = enum.auto()  # it has hooks and tools of LangChain or deepagents, which use only its own keys
    UNKNOWN = enum.auto()  # it may have any hooks and tools
    # These make the factory raise.
    CLASS = enum.auto()
    FUNCTION = enum.auto()


class HookDefinition(NamedTuple):
    kind: HookKind
    label: str
    callee: Value
    role: CallableRole
    is_only_form: bool = False
    jumps: JumpDeclaration | None = None
    is_sync_method: bool = False  # its result is never awaited


class MiddlewareDefinition(NamedTuple):
    kind: MiddlewareKind
    label: str
    state: Value
    name: str | None = None  # which must be unique in an agent, if it is known
    hooks: Sequence[HookDefinition] = ()  # of the user's
    hook_kinds: Set[HookKind] = frozenset()  # those that it certainly has
    tools: LocatedValue | None = None


def read_middleware(interpreter: Interpreter, entry: ListedValue) -> MiddlewareDefinition:
    value = entry.value.implementation if isinstance(entry.value, Wrapper) else entry.value
    if isinstance(value, Instance):
        return _read_instance(interpreter, value, entry)
    if isinstance(value, ExternalCallResult) and is_decorated_middleware(value):
        return _read_decorated_function(interpreter, value)
    if isinstance(value, Class) and is_middleware_class(interpreter, value):
        state = classes.lookup_class_attribute(interpreter, classes.compute_mro(interpreter, value), SCHEMA_ARGUMENT)
        return MiddlewareDefinition(MiddlewareKind.CLASS, value.name, state or Unknown("a base class is unknown"))
    unknown = value if isinstance(value, Unknown) else Unknown("it is not middleware")
    kind = MiddlewareKind.FUNCTION if isinstance(entry.value, Function) else MiddlewareKind.UNKNOWN
    return MiddlewareDefinition(kind, entry.location.short_source, unknown)


def is_middleware_class(interpreter: Interpreter, cls: Class) -> bool:
    return "AgentMiddleware" in names.get_stub_bases(interpreter, cls)


def is_decorated_middleware(call: ExternalCallResult) -> bool:
    return call.callee_name in names.MIDDLEWARE_DECORATORS and bool(call.arguments.get_argument(0, "func"))


def _read_instance(interpreter: Interpreter, instance: Instance, entry: ListedValue) -> MiddlewareDefinition:
    mro = classes.compute_mro(interpreter, instance.cls)

    def lookup_attribute(name: str) -> Value | None:
        return instance.scope.get_latest_value(name) or classes.lookup_class_attribute(interpreter, mro, name)

    def load_attribute(name: str) -> Value:
        allocation = AllocationContext(ExecutionContext(CALLBACK_POLICY), entry.condition)
        value = interpreter.run_in_context(
            lambda: interpreter.load_attribute(instance, name, entry.location), allocation
        )
        return interpreter.resolve_single_value(value, entry.condition)

    kind = MiddlewareKind.KNOWN if names.get_stub_bases(interpreter, instance) == ["AgentMiddleware"] else None
    if instance.unknown_attributes or not is_middleware_class(interpreter, instance.cls):
        kind = MiddlewareKind.UNKNOWN
    kind = kind or MiddlewareKind.LIBRARY
    hooks, hook_kinds = [], set[HookKind]()
    for hook_kind in HookKind:
        forms = {name: load_attribute(name) for name in (hook_kind, f"a{hook_kind}") if lookup_attribute(name)}
        hook_kinds.update([hook_kind] if forms else ())
        is_only_form = len(forms) == 1 and kind is MiddlewareKind.KNOWN
        jumps = _read_jumps(interpreter, list(forms.values()))
        if jumps and not jumps.targets and kind is not MiddlewareKind.KNOWN and len(forms) < 2:
            jumps = None  # the inherited form may declare them
        for name, callee in forms.items():
            function = unwrap_callable(interpreter, callee).entry
            if function is None or not function.location.is_in_stub:
                role, label = _WRAPPER_ROLES.get(hook_kind, CallableRole.NODE), f"{instance.cls.name}.{name}"
                hooks.append(HookDefinition(hook_kind, label, callee, role, is_only_form, jumps, name == hook_kind))
    has_default_name = kind is not MiddlewareKind.UNKNOWN and not lookup_attribute("name")
    name_value = Constant(instance.cls.name) if has_default_name else load_attribute("name")
    tools = lookup_attribute("tools")
    tools = load_attribute("tools") if isinstance(tools, Descriptor) else tools
    return MiddlewareDefinition(
        kind,
        instance.cls.name,
        load_attribute(SCHEMA_ARGUMENT),
        str(name_value.value) if isinstance(name_value, Constant) else None,
        hooks,
        hook_kinds,
        LocatedValue(tools, entry.location) if tools else None,
    )


def _read_decorated_function(interpreter: Interpreter, call: ExternalCallResult) -> MiddlewareDefinition:
    options = call.callee.arguments if isinstance(call.callee, ExternalCallResult) else call.arguments
    argument = call.arguments.get_argument(0, "func")
    assert argument
    callee, decorator = interpreter.resolve_single_value(argument.value), call.callee_name.rpartition(".")[2]
    unwrapped = unwrap_callable(interpreter, callee)
    label = unwrapped.original.name if unwrapped.original else argument.location.short_source
    if options.has_unknown_unpacking:
        return MiddlewareDefinition(MiddlewareKind.UNKNOWN, label, Unknown("its options are unpacked"))
    if decorator == "dynamic_prompt":  # a sync function serves both modes
        is_async = unwrapped.entry is not None and unwrapped.entry.is_async
        hook = HookDefinition(HookKind.WRAP_MODEL_CALL, label, callee, CallableRole.PROMPT, is_async)
    else:
        declared = _get_option(interpreter, options, "can_jump_to")
        jumps = _read_targets(interpreter, declared.value) if declared else _read_jumps(interpreter, [callee])
        role = _WRAPPER_ROLES.get(kind := HookKind(decorator), CallableRole.HOOK_FUNCTION)
        hook = HookDefinition(kind, label, callee, role, True, jumps)
    state, name = (_get_option(interpreter, options, keyword) for keyword in (SCHEMA_ARGUMENT, "name"))
    name_value = interpreter.resolve_single_value(name.value) if name else unwrapped.name
    return MiddlewareDefinition(
        MiddlewareKind.KNOWN,
        label,
        state.value if state else interpreter.get_external_value(names.AGENT_STATE),
        str(name_value.value) if isinstance(name_value, Constant) else None,
        [hook],
        {hook.kind},
        _get_option(interpreter, options, "tools"),
    )


def _get_option(interpreter: Interpreter, arguments: Arguments, name: str) -> LocatedValue | None:
    argument = arguments.get_argument(None, name)
    return None if argument is None or is_none(interpreter.resolve_single_value(argument.value)) else argument


def _read_jumps(interpreter: Interpreter, forms: list[Value]) -> JumpDeclaration | None:
    """The first of `forms` that `hook_config` has marked decides for both."""
    for layer in (layer for form in forms for layer in _walk_layers(interpreter, form)):
        if not isinstance(layer, Function) or layer.location.is_in_stub:
            return None
        if declared := layer.attributes.get("__can_jump_to__"):
            return _read_targets(interpreter, declared)
    return JumpDeclaration(frozenset())


def _walk_layers(interpreter: Interpreter, value: Value) -> Iterator[Value]:
    """Yield a callable's decorators, outermost first, and then its function."""
    pending = [value]
    for layer in pending:
        match interpreter.resolve_single_value(layer):
            case BoundMethod(function=function):
                inner = [function]
            case Wrapper(implementation=implementation, wrapped=wrapped):
                inner = [implementation, wrapped]
            case resolved:
                yield resolved
                wrapped_function = resolved.attributes.get("__wrapped__") if isinstance(resolved, Function) else None
                inner = list(filter(None, [wrapped_function]))
        pending += (other for other in inner if other not in pending)


def _read_targets(interpreter: Interpreter, value: Value) -> JumpDeclaration | None:
    listed = interpreter.resolve_single_value(value)
    elements = sequences.get_elements(interpreter, listed)
    if elements is None or not isinstance(listed, Collection):
        return None
    values = [interpreter.resolve_single_value(element.value) for element in elements]
    targets = [str(target.value) for target in values if isinstance(target, Constant)]
    return JumpDeclaration(frozenset(targets), listed.location) if len(targets) == len(values) else None
