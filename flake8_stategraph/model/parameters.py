"""Whether a node, router or hook can take its arguments. Compare with `RunnableCallable.invoke`."""

import enum
from collections.abc import Sequence
from inspect import Parameter, Signature
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Class, Function, Value
from flake8_stategraph.model.annotations import INJECTED_PARAMETERS
from flake8_stategraph.model.signatures import accepts_arguments, get_signature
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import get_dotted_name

# An error handler gets `error`, and a generator gets `run_manager` from its `RunnableLambda`.
_SUPPLIED_PARAMETERS = (*INJECTED_PARAMETERS, "error", "run_manager")
_DESCRIPTORS = {"staticmethod", "classmethod"}
_KEYWORD_KINDS = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_STATE_KINDS = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.VAR_POSITIONAL)
_VARIADIC_KINDS = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class SignatureFaultKind(enum.Enum):
    NO_STATE_PARAMETER = enum.auto()
    STATE_PARAMETER_BOUND = enum.auto()  # by a keyword of `partial`, which makes the later ones keyword-only
    UNBOUND_METHOD = enum.auto()
    UNBOUND_PARAMETER = enum.auto()
    CLASS_ACCEPTS_STATE = enum.auto()  # as the argument of its constructor
    CLASS_REJECTS_STATE = enum.auto()
    POSITIONAL_MISMATCH = enum.auto()  # of a hook, which gets all its arguments by position
    NOT_AWAITED = enum.auto()  # an `async def` has the name of a sync hook


class SignatureFault(NamedTuple):
    kind: SignatureFaultKind
    name: str  # of the parameter, class or function, or the parameters that are expected
    location: Location | None = None  # None if the fault is in the builder call


def find_signature_fault(interpreter: Interpreter, callee: Value) -> SignatureFault | None:
    if isinstance(callee, Class):
        return _find_class_fault(interpreter, callee)
    unwrapped = unwrap_callable(interpreter, callee)
    function = unwrapped.entry
    # A decorator may supply arguments, whichever signature it shows.
    if function is None or unwrapped.is_decorated or _get_decorator_names(function) - _DESCRIPTORS:
        return None
    if not isinstance(signature := get_signature(interpreter, callee), Signature):
        return None
    parameters = list(signature.parameters.values())
    if not parameters or parameters[0].kind not in _STATE_KINDS:
        bound_names = {name for arguments in unwrapped.bound_arguments if arguments for name in arguments.keywords}
        if parameters and parameters[0].name in bound_names:
            return SignatureFault(SignatureFaultKind.STATE_PARAMETER_BOUND, parameters[0].name)
        name_node: cst.CSTNode = function.node.name if isinstance(function.node, cst.FunctionDef) else function.node
        location = Location(function.location.source, name_node)
        return SignatureFault(SignatureFaultKind.NO_STATE_PARAMETER, function.name, location)
    if (unbound := next(filter(_is_unbound, parameters[1:]), None)) is None:
        return None
    if function.closure.cls and not unwrapped.bound_arguments and not _get_decorator_names(function):
        return SignatureFault(SignatureFaultKind.UNBOUND_METHOD, function.name)
    declared = function.node.params
    nodes = (*declared.posonly_params, *declared.params, *declared.kwonly_params)
    name_node = next(node.name for node in nodes if node.name.value == unbound.name)
    return SignatureFault(
        SignatureFaultKind.UNBOUND_PARAMETER, unbound.name, Location(function.location.source, name_node)
    )


def find_positional_fault(interpreter: Interpreter, callee: Value, names: Sequence[str]) -> SignatureFault | None:
    """Return a fault unless `callee` accepts one positional argument for each of `names`."""
    unwrapped, signature = unwrap_callable(interpreter, callee), get_signature(interpreter, callee)
    if unwrapped.entry is None or unwrapped.is_decorated or not isinstance(signature, Signature):
        return None
    fault = SignatureFault(SignatureFaultKind.POSITIONAL_MISMATCH, ", ".join(names), unwrapped.entry.location)
    return None if accepts_arguments(signature, len(names)) else fault


def _find_class_fault(interpreter: Interpreter, cls: Class) -> SignatureFault | None:
    """Only a class with `__call__` is evidently meant to be instantiated first."""
    if not classes.lookup_class_attribute(interpreter, classes.compute_mro(interpreter, cls), "__call__"):
        return None
    if not isinstance(signature := get_signature(interpreter, cls), Signature):
        return None
    is_accepted = accepts_arguments(signature, 1)
    kind = SignatureFaultKind.CLASS_ACCEPTS_STATE if is_accepted else SignatureFaultKind.CLASS_REJECTS_STATE
    return SignatureFault(kind, cls.name)


def _get_decorator_names(function: Function) -> set[str]:
    decorators = function.node.decorators if isinstance(function.node, cst.FunctionDef) else ()
    return {get_dotted_name(node.decorator) for node in decorators}


def _is_unbound(parameter: Parameter) -> bool:
    is_supplied = parameter.name in _SUPPLIED_PARAMETERS and parameter.kind in _KEYWORD_KINDS
    return parameter.default is Parameter.empty and parameter.kind not in _VARIADIC_KINDS and not is_supplied
