"""Attribute loads and stores, in Python's order: data descriptor, instance attribute, class attribute."""

from typing import TYPE_CHECKING

from flake8_stategraph.conditions import NEVER
from flake8_stategraph.interpreter import classes, modules, symbolic
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.events import AttributeStore
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.plugin_values import PluginValue
from flake8_stategraph.interpreter.scopes import bind_name, may_be_mutated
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
    LocatedValue,
    Module,
    Partial,
    Super,
    SymbolicExpression,
    SymbolicInput,
    Thunk,
    Unknown,
    Value,
    Wrapper,
    get_symbol,
    join_values,
)
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


def load_attribute(interpreter: Interpreter, owner: Value, name: str, location: Location) -> Value:
    if isinstance(owner, Thunk) and owner.result is None:
        return interpreter.defer_load(
            owner, lambda value: load_attribute(interpreter, value, name, location), (owner.symbol, name)
        )
    return interpreter.map_alternatives(
        interpreter.force_value(owner),
        lambda value: _dispatch_load(interpreter, value, name, location) or _create_unknown_attribute(value, name),
    )


def store_attribute(interpreter: Interpreter, owner: Value, name: str, value: LocatedValue) -> None:
    def store_in_alternative(target: Value) -> Value:
        _dispatch_store(interpreter, target, name, value)
        return target

    interpreter.map_alternatives(interpreter.force_for_mutation(owner), store_in_alternative)


def _create_unknown_attribute(owner: Value, name: str) -> Unknown:
    return Unknown(f"the attribute {name} is not known", symbol=(get_symbol(owner), name))


def _dispatch_load(interpreter: Interpreter, owner: Value, name: str, location: Location) -> Value | None:
    match owner:
        case Thunk():
            return load_attribute(interpreter, owner, name, location)
        case ExternalName():
            return interpreter.get_external_value(f"{owner.name}.{name}")
        case Module():
            return modules.load_module_attribute(interpreter, owner, name)
        case Instance() if name == "__dict__":
            owner.unknown_attributes = interpreter.create_incompleteness("its __dict__ is used")
        case Instance():
            return _load_instance_attribute(interpreter, owner, name, location)
        case Class() if name == "__annotations__" and name in location.source.index.mutated_names.containers:
            classes.invalidate_annotations(interpreter, owner)
        case Class() | Function() | Wrapper() | BoundMethod() | Partial() if name == "__name__":
            return unwrap_callable(interpreter, owner).name
        case Class():
            return _load_class_attribute(interpreter, owner, classes.compute_mro(interpreter, owner), name, location)
        case Super():
            return _load_super_attribute(interpreter, owner, name, location)
        case Dict() if owner.base and owner.base_condition is not NEVER:
            return owner.base.load_attribute(interpreter, owner, name, location)
        case Constant(member=member) if member and name in ("value", "name"):
            return member.value if name == "value" else Constant(member.name)
        case Descriptor(kind=DescriptorKind.PROPERTY):
            return BoundMethod(interpreter.get_external_value(f"builtins.property.{name}"), owner)
        case PluginValue():
            return owner.load_attribute(interpreter, name, location)
        case ObservedValue():
            use = ValueUse(UseKind.ATTRIBUTE, name=name)
            return owner.derive_value(interpreter, use, location, _create_unknown_attribute(owner, name))
        case (ExternalCallResult() as result) | Wrapper(implementation=ExternalCallResult() as result):
            return interpreter.plugin.load_attribute(interpreter, result, name)
    return None


def _load_instance_attribute(
    interpreter: Interpreter, instance: Instance, name: str, location: Location
) -> Value | None:
    mro = classes.compute_mro(interpreter, instance.cls)
    class_value = classes.lookup_class_attribute(interpreter, mro, name)
    history, path = instance.scope.bindings.get(name), interpreter.path_condition
    if not history or not history[-1].condition.intersects(path) or _get_setter(interpreter, class_value):
        return instance.cls if name == "__class__" else _load_inherited(interpreter, instance, mro, name, location)
    binding = history[-1]
    value = interpreter.narrow_value(binding.value)
    may_be_stale = instance.has_escaped or binding.context is not interpreter.context
    if may_be_stale and may_be_mutated(interpreter, value, name, instance.cls.scope.source, is_attribute=True):
        return None
    if class_value is None or (path & instance.condition).implies(binding.condition):
        return value
    alternatives = [(binding.condition, value)]

    def add_inherited_value() -> None:
        inherited = _load_inherited(interpreter, instance, mro, name, location)
        alternatives.append((~binding.condition, inherited or _create_unknown_attribute(instance, name)))

    interpreter.execute_branches(~binding.condition, add_inherited_value)
    return join_values(alternatives)


def _load_inherited(
    interpreter: Interpreter, instance: Instance, mro: list[Value], name: str, location: Location
) -> Value | None:
    """Load a class attribute through `instance`, unless unanalysed code is likely to have set an instance attribute."""
    if instance.unknown_attributes:
        class_value = classes.lookup_class_attribute(interpreter, mro, name)
        if not isinstance(class_value, Function | Wrapper | Descriptor):
            return None
    value = _load_class_attribute(interpreter, instance, mro, name, location)
    is_placeholder = instance.is_synthetic_self and isinstance(value, Constant) and not value.value
    return None if is_placeholder or isinstance(value, ExternalCallResult) else value


def _load_super_attribute(interpreter: Interpreter, proxy: Super, name: str, location: Location) -> Value | None:
    receiver = proxy.receiver
    cls = receiver.cls if isinstance(receiver, Instance) else receiver if isinstance(receiver, Class) else proxy.owner
    mro = classes.compute_mro(interpreter, cls)
    if proxy.owner not in mro:
        return None
    return _load_class_attribute(interpreter, receiver, mro[mro.index(proxy.owner) + 1 :], name, location)


def _load_class_attribute(
    interpreter: Interpreter, receiver: Value, mro: list[Value], name: str, location: Location
) -> Value | None:
    value = classes.lookup_class_attribute(interpreter, mro, name)
    if value is None:
        return None
    source = next(base.scope.source for base in mro if isinstance(base, Class) and name in base.scope.bindings)
    is_enum_member = isinstance(value, Constant) and value.member
    if not is_enum_member and may_be_mutated(interpreter, value, name, source, is_attribute=True):
        return None
    return _apply_descriptor(interpreter, interpreter.narrow_value(value), receiver, name, location)


def _apply_descriptor(interpreter: Interpreter, value: Value, receiver: Value, name: str, location: Location) -> Value:
    """Return `value.__get__(receiver)`, where `receiver` is an instance or a class."""
    cls = receiver.cls if isinstance(receiver, Instance) else receiver

    def apply_to(inner_value: Value) -> Value:
        return _apply_descriptor(interpreter, inner_value, receiver, name, location)

    match value:
        case Thunk():
            return interpreter.create_thunk(
                lambda: apply_to(interpreter.force_value(value)), operands=[value, receiver]
            )
        case GuardedUnion():
            return interpreter.map_alternatives(value, apply_to)
        case Function() | Wrapper() if isinstance(receiver, Instance):
            return BoundMethod(value, receiver)
        case Descriptor(kind=DescriptorKind.STATIC_METHOD):
            return value.function
        case Descriptor(kind=DescriptorKind.CLASS_METHOD):
            return BoundMethod(value.function, cls)
        case Descriptor() if isinstance(receiver, Instance):
            result = interpreter.call_value(value.function, Arguments.from_values(location, receiver))
            if value.kind is DescriptorKind.CACHED_PROPERTY:
                bind_name(interpreter, receiver.scope, name, result)
            return result
        case Instance() if getter := _get_special_method(interpreter, value, "__get__"):
            instance = receiver if isinstance(receiver, Instance) else Constant(None)
            return interpreter.call_value(getter, Arguments.from_values(location, instance, cls))
    return value


def _get_special_method(interpreter: Interpreter, instance: Instance, name: str) -> BoundMethod | None:
    method = classes.lookup_class_attribute(interpreter, classes.compute_mro(interpreter, instance.cls), name)
    return BoundMethod(method, instance) if method else None


def _get_setter(interpreter: Interpreter, class_value: Value | None) -> Value | None:
    """Return the callable that takes an instance and a value, if `class_value` is a data descriptor."""
    if isinstance(class_value, Descriptor) and class_value.kind is DescriptorKind.PROPERTY:
        return class_value.setter or Unknown("the property has no setter")
    return _get_special_method(interpreter, class_value, "__set__") if isinstance(class_value, Instance) else None


def _dispatch_store(interpreter: Interpreter, target: Value, name: str, value: LocatedValue) -> None:
    match target:
        case Thunk():
            store_attribute(interpreter, target, name, value)
        case Wrapper():
            store_attribute(interpreter, target.implementation, name, value)
        case Instance():
            _store_instance_attribute(interpreter, target, name, value)
        case Class():
            bind_name(interpreter, target.scope, name, value.value)
            if name == "__annotations__":
                classes.invalidate_annotations(interpreter, target)
        case Dict() if target.base:
            target.base.store_attribute(interpreter, target, name, value)
        case Module() if not interpreter.policy.is_isolated and (scope := modules.load_module(interpreter, target)):
            bind_name(interpreter, scope, name, value.value)
        case Function() | Partial():
            target.attributes[name] = value.value
        case SymbolicInput() | SymbolicExpression():
            symbolic.record_mutation(interpreter, target, value.key_location, may_shrink=False)
        case PluginValue() if target.ignores_attribute(name):
            mark_escaped(interpreter, value.value)
        case _ if not isinstance(target, Collection):
            mark_escaped(interpreter, target)
            mark_escaped(interpreter, value.value)
            if isinstance(target, Unknown):
                target.invalidate_tests()
                interpreter.emit_event(AttributeStore(name, value.value))


def _store_instance_attribute(interpreter: Interpreter, instance: Instance, name: str, value: LocatedValue) -> None:
    mro = classes.compute_mro(interpreter, instance.cls)
    if setter := _get_setter(interpreter, classes.lookup_class_attribute(interpreter, mro, name)):
        interpreter.call_value(setter, Arguments.from_values(value.location, instance, value.value))
        return
    if classes.lookup_class_attribute(interpreter, mro, "__setattr__"):
        mark_escaped(interpreter, value.value)
        value = value.with_value(Unknown("it is stored through __setattr__"))
    bind_name(interpreter, instance.scope, name, value.value)
    instance.assignments[name] = value
