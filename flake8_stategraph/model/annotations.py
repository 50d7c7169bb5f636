"""The annotations of a node or router, as LangGraph reads them."""

import re
from functools import cached_property
from inspect import Signature
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.callables import UnwrappedCallable
from flake8_stategraph.interpreter.contexts import ProgramPoint
from flake8_stategraph.interpreter.values import Class, Function, Value, is_none
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.forwarding import forwards_arguments
from flake8_stategraph.model.hints import TYPING_PREFIXES, UNIONS, Hint, HintReader
from flake8_stategraph.model.signatures import get_signature
from flake8_stategraph.model.value_types import get_value_type
from flake8_stategraph.plugins.langgraph.names import RUNNABLE_CONFIG
from flake8_stategraph.project.targets import Change
from flake8_stategraph.syntax.locations import Location

INJECTED_PARAMETERS = ("config", "writer", "store", "runtime", "previous")
INJECTED_TYPES = {
    "config": RUNNABLE_CONFIG,
    "store": "langgraph.store.base.BaseStore",
    "writer": "langgraph.types.StreamWriter",
}
_ACCEPTED_CONFIG_STRINGS = ("RunnableConfig", "Optional[RunnableConfig]")


class UnresolvedName(NamedTuple):
    name: str
    location: Location


class UninjectedParameter(NamedTuple):
    """A `config`, `store` or `writer` parameter whose annotation stops LangGraph from passing it."""

    name: str
    location: Location
    annotation: Location
    is_required: bool
    stays_none: bool  # None is its default, and the function uses it
    expects_injection: bool  # the annotation stands for the object that LangGraph would pass


class AnnotatedParameter(NamedTuple):
    name: str
    location: Location
    hint: Hint | None  # with its metadata
    is_required: bool


class AnnotationReader:
    def __init__(
        self,
        context: ModelContext,
        callee: Value,
        unwrapped: UnwrappedCallable,
        condition: Condition,
        point: ProgramPoint | None,
        *,
        are_visible: bool,
    ) -> None:
        """`are_visible` is whether `typing.get_type_hints` would find the annotations of `callee`."""
        self._context = context
        self._callee = callee
        self._unwrapped = unwrapped
        self._condition = condition
        self._point = point
        self._are_visible = are_visible
        self.function = unwrapped.annotated

    @cached_property
    def parameter_names(self) -> list[str] | None:
        """The parameters that a caller sees, if the signature is known."""
        signature = get_signature(self._context.interpreter, self._callee) if self._unwrapped.entry else None
        return list(signature.parameters) if isinstance(signature, Signature) else None

    @property
    def unresolved_name(self) -> UnresolvedName | None:
        """A name that makes LangGraph raise, if this is a router."""
        unresolved, target = self._unresolved_name, self._context.interpreter.resolver.target
        return unresolved if unresolved and target.has_change(Change.READS_ROUTER_ANNOTATIONS) else None

    @cached_property
    def _unresolved_name(self) -> UnresolvedName | None:
        """A name that makes `get_type_hints` fail."""
        if self.function is None or not self._are_visible:
            return None
        annotations = [parameter.annotation for parameter in _get_parameters(self.function)]
        for annotation in filter(None, (*annotations, _get_return_annotation(self.function))):
            hint, unresolved_names = self._read_annotation(self.function, annotation, follows_imports=False)
            if unresolved_names:
                return UnresolvedName(unresolved_names[0], hint.location)
        return None

    def read_state_hint(self) -> Hint | None:
        if self.function is None:
            return None
        parameters = _get_parameters(self.function)
        if self.parameter_names is None:
            parameters = parameters[None in self._unwrapped.bound_arguments :]
        else:
            parameters = [parameter for parameter in parameters if parameter.name.value in self.parameter_names[:1]]
        return self._read_visible_hint(parameters[0].annotation) if parameters else None

    def read_parameters(self) -> list[AnnotatedParameter]:
        """Return the named parameters that a caller sees."""
        if (function := self.function) is None:
            return []
        return [
            AnnotatedParameter(
                node.name.value,
                Location(function.location.source, node.name),
                self._evaluate_hint(function, node.annotation)[0] if node.annotation else None,
                node.default is None,
            )
            for node in _get_parameters(function)
            if node.name.value in (self.parameter_names or ()) and not node.star
        ]

    def read_return_hint(self) -> Hint | None:
        return self._read_visible_hint(_get_return_annotation(self.function)) if self.function else None

    def is_injected(self, name: str) -> bool:
        """Return whether the `runtime` or `store` parameter certainly receives LangGraph's object."""
        if (function := self.function) is None or (parameter := self._find_parameter(name)) is None:
            return False
        if name == "runtime":
            has_own_value = parameter.default is not None or self._is_bound(name)
            return not has_own_value or bool(
                self._context.interpreter.resolver.target.has_change(Change.INJECTS_RUNTIME)
            )
        if name != "store" or parameter.annotation is None:
            return name == "store"
        return self._is_type_accepted(function, name, self._read_annotation(function, parameter.annotation)[0]) is True

    def find_uninjected_parameters(self) -> list[UninjectedParameter]:
        function = self.function
        # A generator is wrapped in a `RunnableLambda`, which passes `config` by its name alone.
        if function is None or function.is_generator:
            return []
        if not forwards_arguments(self._context.interpreter, self._unwrapped.entry, function):
            return []  # a decorator may supply the parameter
        return list(filter(None, (self._find_uninjected_parameter(function, name) for name in INJECTED_TYPES)))

    def _find_parameter(self, name: str) -> cst.Param | None:
        parameters = (
            _get_parameters(self.function) if self.function and name in (self.parameter_names or [])[1:] else ()
        )
        return next((node for node in parameters if node.name.value == name and not node.star), None)

    def _is_bound(self, name: str) -> bool:
        return any(arguments and name in arguments.keywords for arguments in self._unwrapped.bound_arguments)

    def _find_uninjected_parameter(self, function: Function, name: str) -> UninjectedParameter | None:
        parameter = self._find_parameter(name)
        if parameter is None or parameter.annotation is None or self._is_bound(name):
            return None
        hint, _ = self._read_annotation(function, parameter.annotation)
        if name == "config":
            target = self._context.interpreter.resolver.target
            if not self._is_config_rejected(function, hint) or not target.has_change(Change.CHECKS_CONFIG_ANNOTATION):
                return None
            expects_injection = all(map(self._admits_mapping, hint.get_members()))
        elif self._is_type_accepted(function, name, hint) is False:
            expects_injection = INJECTED_TYPES[name].rpartition(".")[2] in hint.location.code
        else:
            return None
        default = function.defaults.get(name)
        return UninjectedParameter(
            name,
            Location(function.location.source, parameter.name),
            hint.location,
            is_required=default is None,
            # An optional `store` or `writer` of another type is a parameter of the user's own.
            stays_none=is_none(default) and name in function.names and (name == "config" or expects_injection),
            expects_injection=expects_injection,
        )

    def _is_type_accepted(self, function: Function, name: str, hint: Hint) -> bool | None:
        """Return whether `hint` makes LangGraph pass `store` or `writer`, or None if that is not known."""
        type_name = INJECTED_TYPES[name].rpartition(".")[2]
        if isinstance(hint.location.node, cst.BaseString) or function.closure.module.has_postponed_annotations:
            return re.sub(r"""[\s'"]""", "", hint.location.code) in (type_name, "Optional[BaseStore]")
        members = hint.get_members()
        if name == "writer" and hint.name in UNIONS:
            return False
        if len(members) != 1 or (members[0].name.endswith(".Callable") and members[0].is_class):
            return None  # `StreamWriter` is an alias of a `Callable`
        qualified_name = members[0].name
        if qualified_name.endswith(f".{type_name}"):
            return {"langgraph": True, "langchain_core": False}.get(qualified_name.partition(".")[0])
        cls = self._resolve_class(members[0])
        return False if qualified_name or (cls and cls.name != type_name) else None

    def _is_config_rejected(self, function: Function, hint: Hint) -> bool:
        if isinstance(hint.location.node, cst.BaseString) or function.closure.module.has_postponed_annotations:
            # LangGraph compares such an annotation as a string.
            return re.sub(r"""[\s'"]""", "", hint.location.code) not in _ACCEPTED_CONFIG_STRINGS
        return any(
            not self._is_runnable_config(member)
            if self._resolve_class(member)
            else member.name.startswith(TYPING_PREFIXES)
            for member in hint.get_members()
        )

    def _admits_mapping(self, hint: Hint) -> bool:
        if self._resolve_class(hint):
            return self._is_runnable_config(hint)
        return hint.name == "typing.Any" or get_value_type(self._context.interpreter, hint).builtin_type is dict

    def _resolve_class(self, hint: Hint) -> Class | None:
        value = self._context.interpreter.resolve_single_value(hint.value)
        return value if isinstance(value, Class) else None

    def _is_runnable_config(self, hint: Hint) -> bool:
        return self._resolve_class(hint) is self._context.interpreter.get_external_value(RUNNABLE_CONFIG)

    def _read_visible_hint(self, annotation: cst.Annotation | None) -> Hint | None:
        if self.function is None or annotation is None or not self._are_visible or self._unresolved_name:
            return None
        return self._read_annotation(self.function, annotation)[0]

    def _read_annotation(
        self, function: Function, annotation: cst.Annotation, *, follows_imports: bool = True
    ) -> tuple[Hint, list[str]]:
        """Return the type in `annotation`, without `Annotated` metadata, and the names that it lacks."""
        hint, unresolved_names = self._evaluate_hint(function, annotation, follows_imports=follows_imports)
        return hint.arguments[0] if hint.metadata else hint, unresolved_names

    def _evaluate_hint(
        self, function: Function, annotation: cst.Annotation, *, follows_imports: bool = True
    ) -> tuple[Hint, list[str]]:
        namespace, location = (
            function.closure.annotation_namespace,
            Location(function.location.source, annotation.annotation),
        )
        reader = HintReader(self._context, namespace, self._condition, self._point, follows_imports=follows_imports)
        hint = reader.resolve_hint(reader.evaluate_annotation(location, function.closure, function.sequence_number))
        return hint, reader.unresolved_names


def _get_parameters(function: Function) -> list[cst.Param]:
    parameters = function.node.params
    nodes = (
        *parameters.posonly_params,
        *parameters.params,
        parameters.star_arg,
        *parameters.kwonly_params,
        parameters.star_kwarg,
    )
    return [node for node in nodes if isinstance(node, cst.Param)]


def _get_return_annotation(function: Function) -> cst.Annotation | None:
    return function.node.returns if isinstance(function.node, cst.FunctionDef) else None
