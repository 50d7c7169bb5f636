"""What `callable` and `inspect.signature` would return for a value."""

import collections
import enum
import functools
import inspect
import itertools
import types
from inspect import Parameter, Signature

import libcst as cst

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Class,
    Collection,
    Constant,
    Dict,
    ExternalCallResult,
    ExternalName,
    Function,
    Instance,
    Module,
    Subscripted,
    Unknown,
    Value,
)
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.langgraph.names import get_stub_bases
from flake8_stategraph.plugins.stdlib.names import NOT_IN_STDLIB, resolve_stdlib_object
from flake8_stategraph.project.targets import Change

_POSITIONAL_KINDS = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC_SIGNATURE = inspect.signature(lambda *args, **kwargs: None)
_MARKER_PREFIXES = ("pydantic.", "annotated_types.", "typing_extensions.Doc", "dataclasses.field")
_POSITION_OPTIONS = frozenset({"kw_only", "init"})


class SignatureFailure(enum.Enum):
    NOT_CALLABLE = enum.auto()
    UNREADABLE = enum.auto()  # `inspect.signature` raises
    UNKNOWN = enum.auto()


type SignatureResult = Signature | SignatureFailure


def count_positional_parameters(signature: SignatureResult) -> int | None:
    if not isinstance(signature, Signature):
        return None
    return sum(parameter.kind in _POSITIONAL_KINDS for parameter in signature.parameters.values())


def accepts_arguments(signature: Signature, positional_count: int) -> bool:
    try:
        signature.bind(*range(positional_count))
    except TypeError:
        return False
    return True


def get_signature(interpreter: Interpreter, value: Value) -> SignatureResult:
    unwrapped = unwrap_callable(
        interpreter, interpreter.resolve_external_value(interpreter.resolve_single_value(value))
    )
    described = interpreter.resolve_external_value(unwrapped.described)
    if described is not unwrapped.described:
        signature = get_signature(interpreter, described)
    elif isinstance(described, ExternalCallResult) and described.callee_name == "functools.singledispatch":
        signature = get_signature(interpreter, unwrapped.original) if unwrapped.original else SignatureFailure.UNKNOWN
    else:
        signature = _get_own_signature(interpreter, described)
    for arguments in unwrapped.bound_arguments:
        signature = _bind_arguments(signature, arguments)
    return signature


def _get_own_signature(interpreter: Interpreter, value: Value) -> SignatureResult:
    if (real := resolve_stdlib_object(value)) is not NOT_IN_STDLIB:
        target = interpreter.resolver.target
        if _has_recent_signature(real) and target.has_change(Change.GIVES_MORE_BUILTINS_SIGNATURES) is False:
            return SignatureFailure.UNREADABLE
        return _inspect_signature(real)
    match value:
        case Constant() | Collection() | Dict() | Module():
            return SignatureFailure.NOT_CALLABLE
        case Function():
            return _convert_parameters(value.node.params)
        case Class():
            return _get_class_signature(interpreter, value)
        case Instance():
            mro = classes.compute_mro(interpreter, value.cls, reads_installed=True)
            if method := classes.lookup_class_attribute(interpreter, mro, "__call__"):
                return get_signature(interpreter, BoundMethod(method, value))
            if not classes.find_unknown_attributes(interpreter, mro):
                return SignatureFailure.NOT_CALLABLE
        case Subscripted(origin=Class() as origin) if get_class_style(interpreter, origin) is not ClassStyle.PYDANTIC:
            return _VARIADIC_SIGNATURE
        case Unknown() if value.builtin_type or _is_metadata_marker(value):
            return SignatureFailure.NOT_CALLABLE
    return SignatureFailure.UNKNOWN


def _has_recent_signature(real: object) -> bool:
    """Return whether `real` got its signature with `Change.GIVES_MORE_BUILTINS_SIGNATURES`."""
    if isinstance(real, types.MethodDescriptorType):
        return real.__objclass__ in (set, frozenset, collections.deque)
    recent_types = (bool, set, frozenset, filter, map, zip, itertools.chain, itertools.product, itertools.zip_longest)
    return type(real) is types.GenericAlias or any(real is cls for cls in recent_types)


def _is_metadata_marker(value: Value) -> bool:
    """Return whether `value` is one of the metadata objects of pydantic, typing or dataclasses."""
    if not isinstance(value, ExternalCallResult) or not isinstance(value.callee, ExternalName):
        return False
    short_name = value.callee_name.rpartition(".")[2]
    return value.callee_name.startswith(_MARKER_PREFIXES) and (short_name[:1].isupper() or short_name == "field")


def _inspect_signature(real: object) -> SignatureResult:
    if not callable(real):
        return SignatureFailure.NOT_CALLABLE
    try:
        return inspect.signature(real)
    except ValueError, TypeError:
        return SignatureFailure.UNREADABLE


def _convert_parameters(parameters: cst.Parameters) -> SignatureResult:
    groups = (
        (Parameter.POSITIONAL_ONLY, parameters.posonly_params),
        (Parameter.POSITIONAL_OR_KEYWORD, parameters.params),
        (Parameter.VAR_POSITIONAL, [parameters.star_arg]),
        (Parameter.KEYWORD_ONLY, parameters.kwonly_params),
        (Parameter.VAR_KEYWORD, [parameters.star_kwarg]),
    )
    try:
        return Signature(
            [
                Parameter(node.name.value, kind, default=... if node.default else Parameter.empty)
                for kind, nodes in groups
                for node in nodes
                if isinstance(node, cst.Param)
            ]
        )
    except ValueError:  # Python would not compile it either
        return SignatureFailure.UNKNOWN


def _bind_arguments(signature: SignatureResult, arguments: Arguments | None) -> SignatureResult:
    """Let `inspect` compute what remains of `signature` after `arguments`, or after a receiver if that is None."""
    if signature is SignatureFailure.NOT_CALLABLE or (arguments and arguments.has_unknown_unpacking):
        return SignatureFailure.UNKNOWN
    if not isinstance(signature, Signature):
        return signature

    def placeholder(*args: object, **kwargs: object) -> None: ...

    placeholder.__signature__ = signature  # type: ignore[attr-defined]
    count, keywords = (len(arguments.positional), list(arguments.keywords)) if arguments else (1, [])
    return _inspect_signature(functools.partial(placeholder, *range(count), **dict.fromkeys(keywords)))


def _get_class_signature(interpreter: Interpreter, cls: Class) -> SignatureResult:
    mro = classes.compute_mro(interpreter, cls, reads_installed=True)
    style = get_class_style(interpreter, cls, reads_installed=True)
    stub_bases = get_stub_bases(interpreter, cls, reads_installed=True)
    if stub_bases and stub_bases[-1] not in ("BaseChannel", "SkipValidation"):
        return SignatureFailure.UNKNOWN  # the other stubs omit parameters
    special_names = ("__new__", "__signature__")
    if cls.unknown_attributes or any(classes.lookup_class_attribute(interpreter, mro, name) for name in special_names):
        return SignatureFailure.UNKNOWN
    if style is ClassStyle.TYPED_DICT:
        return SignatureFailure.UNREADABLE
    if constructor := classes.lookup_class_attribute(interpreter, mro, "__init__"):
        is_in_use = style in (ClassStyle.PLAIN, ClassStyle.UNKNOWN)
        return _bind_arguments(get_signature(interpreter, constructor), None) if is_in_use else SignatureFailure.UNKNOWN
    if classes.find_unknown_attributes(interpreter, mro):
        return SignatureFailure.UNKNOWN
    if style in (ClassStyle.PLAIN, ClassStyle.PYDANTIC):
        return Signature()
    if any(isinstance(base, Class) and _has_position_options(base) for base in mro):
        return SignatureFailure.UNKNOWN
    return create_positional_signature(len(classes.get_declarations(mro)))


def create_positional_signature(parameter_count: int) -> Signature:
    return Signature(
        [Parameter(f"p{index}", Parameter.POSITIONAL_ONLY, default=...) for index in range(parameter_count)]
    )


def _has_position_options(cls: Class) -> bool:
    """Return whether some fields of a dataclass may not be positional parameters."""
    names = set(cls.dataclass_options or ())
    for declaration in cls.declarations.values():
        names |= cls.scope.source.get_names(declaration.location.node)
    return not names.isdisjoint(_POSITION_OPTIONS | {"KW_ONLY", "ClassVar"})
