"""The one traversal of wrappers, bound methods, partials and callable instances."""

from typing import TYPE_CHECKING, NamedTuple

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Class,
    Constant,
    Descriptor,
    DescriptorKind,
    Function,
    Instance,
    Partial,
    Unknown,
    Value,
    Wrapper,
)

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_MAX_LAYERS = 32


class UnwrappedCallable(NamedTuple):
    """What lies behind a callable."""

    entry: Function | None  # the function whose body runs first
    original: Function | None  # the function below all decorators
    # The innermost value that `inspect.signature` reaches. It supplies the signature and the annotations.
    described: Value
    name: Value | None  # `__name__`, or None if there is none
    bound_arguments: tuple[Arguments | None, ...] = ()  # applied to `described` in order; None is a receiver
    is_decorated: bool = False  # `entry` is not what the user wrote
    copies_signature: bool = False  # through `__wrapped__`, so `entry` may accept other arguments

    @property
    def annotated(self) -> Function | None:
        """The function whose annotations the callable has, or probably has if an unknown decorator replaced it."""
        if isinstance(self.described, Unknown):
            return self.original
        return self.described if isinstance(self.described, Function) else None


def unwrap_callable(interpreter: Interpreter, value: Value, depth: int = 0) -> UnwrappedCallable:
    value = interpreter.resolve_single_value(value) if depth < _MAX_LAYERS else Unknown("it wraps itself")

    def unwrap_inner(inner_value: Value) -> UnwrappedCallable:
        return unwrap_callable(interpreter, inner_value, depth + 1)

    match value:
        case Function():
            result = UnwrappedCallable(value, value, value, Constant(value.name))
        case Wrapper():
            result = unwrap_inner(value.implementation)
            if value.implementation is value.wrapped:
                return result
            return result._replace(original=unwrap_inner(value.wrapped).original or result.original, is_decorated=True)
        case BoundMethod():
            result = unwrap_inner(value.function)
            return result._replace(bound_arguments=(*result.bound_arguments, None))
        case Descriptor(kind=DescriptorKind.STATIC_METHOD):
            return unwrap_inner(value.function)
        case Partial():
            result = unwrap_inner(value.function)
            result = result._replace(name=None, bound_arguments=(*result.bound_arguments, value.arguments))
        case Instance():
            mro = classes.compute_mro(interpreter, value.cls)
            method = classes.lookup_class_attribute(interpreter, mro, "__call__")
            result = unwrap_inner(BoundMethod(method, value)) if method else UnwrappedCallable(None, None, value, None)
            is_dynamic = value.has_escaped or classes.find_unknown_attributes(interpreter, mro)
            if is_dynamic or classes.lookup_class_attribute(interpreter, mro, "__getattr__"):
                result = result._replace(name=Unknown("its name is not known"))
            else:
                result = result._replace(name=None)
        case _:
            name = Constant(value.name) if isinstance(value, Class) else Unknown("its name is not known")
            return UnwrappedCallable(None, None, value, name)
    if wrapped := _get_special_attribute(interpreter, value, "__wrapped__"):
        inner = unwrap_inner(wrapped)
        original = inner.original or result.original
        result = inner._replace(entry=result.entry, original=original, is_decorated=True, copies_signature=True)
    if _get_special_attribute(interpreter, value, "__signature__"):
        result = result._replace(described=Unknown("it has a __signature__"))
    return result._replace(name=_get_special_attribute(interpreter, value, "__name__") or result.name)


def _get_special_attribute(interpreter: Interpreter, value: Function | Partial | Instance, name: str) -> Value | None:
    if not isinstance(value, Instance):
        return value.attributes.get(name)
    mro = classes.compute_mro(interpreter, value.cls)
    return value.scope.get_latest_value(name) or classes.lookup_class_attribute(interpreter, mro, name)
