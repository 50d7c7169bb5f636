"""Annotations, evaluated as `typing.get_type_hints` evaluates them."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.contexts import AllocationContext, ExecutionContext, ProgramPoint
from flake8_stategraph.interpreter.events import NameLookupFailure
from flake8_stategraph.interpreter.modules import split_installed_name
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    Constant,
    ExternalName,
    LocatedValue,
    Subscripted,
    Thunk,
    TypeAlias,
    Unknown,
    Value,
    is_none,
)
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.project.targets import Change
from flake8_stategraph.records import define_record
from flake8_stategraph.syntax.locations import Location, QuotedLocation
from flake8_stategraph.syntax.source import parse_expression
from flake8_stategraph.syntax.text_index import DefinitionKind

if TYPE_CHECKING:
    import libcst as cst

UNIONS = ("typing.Optional", "typing.Union", "types.UnionType")
REQUIREDNESS = ("typing.Required", "typing.NotRequired")
TYPING_PREFIXES = ("typing.", "types.", "builtins.", "collections.")
# No alias in these packages carries a reducer.
_ALIAS_FREE_PACKAGES = sys.stdlib_module_names | {"langchain_core", "pydantic", "typing_extensions"}
_MAX_PARTS = 500


@define_record
class Hint:
    """A type. `Annotated` is flattened as Python does it: its one argument is never `Annotated` itself."""

    value: Value  # the type, or the origin of a subscript
    location: Location
    arguments: Sequence[Hint] = ()
    metadata: Sequence[LocatedValue] = ()
    is_class: bool = False  # known to be a class, although its file was not parsed

    @property
    def name(self) -> str:
        return self.value.name if isinstance(self.value, ExternalName) else ""

    @property
    def is_unknown(self) -> bool:
        return isinstance(self.value, Unknown) and not self.is_class and not self.arguments

    def strip_requiredness(self) -> Hint:
        return self.arguments[0] if self.name in REQUIREDNESS and self.arguments else self

    def get_members(self) -> list[Hint]:
        """Return the alternatives of a union, apart from None."""
        if self.name not in UNIONS or not self.arguments:
            return [] if is_none(self.value) else [self]
        return [member for argument in self.arguments for member in argument.get_members()]

    def walk_parts(self) -> Iterator[Hint]:
        yield self
        for argument in self.arguments:
            yield from argument.walk_parts()


class HintReader:
    """Reads one annotation as of `program_point`, when LangGraph asks for it. Strings resolve in `namespace`."""

    def __init__(
        self,
        context: ModelContext,
        namespace: Scope,
        condition: Condition,
        program_point: ProgramPoint | None,
        *,
        follows_imports: bool = True,
        follows_strings: bool = True,
    ) -> None:
        self._interpreter = context.interpreter
        self._definitions = context.definitions
        self._namespace = namespace
        self._condition = condition
        self._program_point = program_point
        self._follows_imports = follows_imports
        self._follows_strings = follows_strings
        self._active_aliases: set[object] = set()  # they may refer to themselves
        self._part_count = 0
        self.unresolved_names: list[str] = []

    def evaluate_annotation(self, location: Location, scope: Scope, definition_number: int) -> LocatedValue:
        """Evaluate the annotation at `location`, in a statement of `scope` that ran at `definition_number`."""
        node, point = cast("cst.BaseExpression", location.node), self._program_point
        if scope.module.has_postponed_annotations:
            scope = scope.annotation_namespace
        elif any(self._is_rebound(name, scope, definition_number) for name in scope.source.get_names(node)):
            is_lazy = self._interpreter.resolver.target.has_change(Change.EVALUATES_ANNOTATIONS_LAZILY)
            if is_lazy is None:
                return LocatedValue(Unknown(Change.EVALUATES_ANNOTATIONS_LAZILY.unknown_reason), location)
            point = point if is_lazy else ProgramPoint(scope.source, definition_number)
        return LocatedValue(self._evaluate_node(node, scope, point), location)

    def _is_rebound(self, name: str, scope: Scope, definition_number: int) -> bool:
        """Return whether `name` gets another value between `definition_number` and the program point."""
        while name not in scope.bindings and scope.parent:
            scope = scope.parent
        point, history = self._program_point, scope.bindings.get(name, [])
        if point and point.source is scope.source:
            history = [binding for binding in history if binding.sequence_number <= point.sequence_number]
        earlier = [binding for binding in history if binding.sequence_number <= definition_number]
        if not 0 < len(earlier) < len(history):
            return False
        resolve_value = self._interpreter.resolve_single_value
        return resolve_value(earlier[-1].value) is not resolve_value(history[-1].value)

    def resolve_hint(self, annotation: LocatedValue, *, is_outermost: bool = True) -> Hint:
        value, location = annotation.value, annotation.location
        self._part_count += 1
        if self._part_count > _MAX_PARTS:
            return Hint(Unknown("the annotation is too large"), location)
        if isinstance(value, Thunk) and (
            not self._follows_imports or self._get_definition_kind(value) is DefinitionKind.CLASS
        ):
            return Hint(value, location, is_class=self._follows_imports)
        value = self._interpreter.resolve_single_value(value, self._condition)
        match value:
            case Constant(value=str(text), member=None) if self._follows_strings:
                return self._resolve_string(text, location, is_outermost)
            case Subscripted(origin=ExternalName(name="typing.Annotated"), arguments=[first, *metadata]) if metadata:
                base = self.resolve_hint(first, is_outermost=False)
                return Hint(value, location, base.arguments if base.metadata else [base], [*base.metadata, *metadata])
            case Subscripted():
                arguments = [self._resolve_argument(value.origin, argument) for argument in value.arguments]
                hint = Hint(value.origin, location, arguments)
                # The types in a signature say nothing about the key's own value.
                return Hint(value.origin, location, is_class=True) if hint.name.endswith(".Callable") else hint
            case TypeAlias() if value not in self._active_aliases:
                self._active_aliases.add(value)
                unresolved_names = list(self.unresolved_names)  # the alias is never evaluated, so it cannot fail
                target = self.resolve_hint(LocatedValue(value.target, location), is_outermost=False)
                self.unresolved_names = unresolved_names
                return Hint(value, location, [target])
            case ExternalName():
                return self._resolve_external(value, location, is_outermost)
        return Hint(value, location)

    def _resolve_argument(self, origin: Value, argument: LocatedValue) -> Hint:
        name = origin.name if isinstance(origin, ExternalName) else ""
        if name == "typing.Literal":
            value = self._interpreter.resolve_single_value(argument.value, self._condition)
            if not isinstance(value, Subscripted):
                return Hint(value, argument.location)
        elif isinstance(argument.value, Constant) and not name.startswith(TYPING_PREFIXES):
            return Hint(argument.value, argument.location)
        return self.resolve_hint(argument, is_outermost=name in REQUIREDNESS)

    def _resolve_string(self, text: str, location: Location, is_outermost: bool) -> Hint:
        node = None if text in self._active_aliases else parse_expression(text)
        if node is None:
            return Hint(Unknown("the string is not a type"), location)
        scope = self._namespace.create_child(self._namespace.context)
        scope.quoted_location = QuotedLocation(*location)
        self._active_aliases.add(text)
        annotation = LocatedValue(self._evaluate_node(node, scope, self._program_point), scope.quoted_location)
        hint = self.resolve_hint(annotation, is_outermost=is_outermost)
        self._active_aliases.discard(text)
        return hint

    def _resolve_external(self, value: ExternalName, location: Location, is_outermost: bool) -> Hint:
        if value.name.partition(".")[0] in _ALIAS_FREE_PACKAGES:
            return Hint(value, location, is_class=True)
        kind = self._get_definition_kind(value) if is_outermost and self._follows_imports else None
        if kind is DefinitionKind.ASSIGNMENT:
            definition = self._interpreter.resolve_external_value(value)
            if not isinstance(definition, Unknown):
                return self.resolve_hint(LocatedValue(definition, location))
        return Hint(value, location, is_class=kind is DefinitionKind.CLASS)

    def _get_definition_kind(self, value: Thunk | ExternalName) -> DefinitionKind | None:
        """Return how an imported name is defined, without parsing its file, which most types do not justify."""
        if isinstance(value, ExternalName):
            module, attributes = split_installed_name(self._interpreter, value.name) or (None, [])
            name = ".".join(attributes)
        elif value.import_statement:
            module = self._interpreter.resolver.resolve_in_project(*value.import_statement)
            name = value.import_statement[-1]
        else:
            return None
        definitions = (
            self._definitions.find_definitions(self._interpreter.resolver, module, name) if module and name else ()
        )
        kinds = {definition.kind for definition in definitions}
        return kinds.pop() if len(kinds) == 1 else None

    def _evaluate_node(self, node: cst.BaseExpression, scope: Scope, point: ProgramPoint | None) -> Value:
        interpreter, context = self._interpreter, ExecutionContext()
        value = interpreter.run_in_context(
            lambda: interpreter.evaluate_expression(scope, node),
            AllocationContext(context, self._condition),
            point,
        )
        self.unresolved_names += [failure.name for failure in context.select_events(NameLookupFailure)]
        return value
