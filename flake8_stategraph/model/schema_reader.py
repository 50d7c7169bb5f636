"""Builds schemas from values. Compare with `langgraph.graph.state._get_channels`."""

from collections.abc import Iterator
from typing import Any

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.contexts import ProgramPoint
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    BoundMethod,
    Class,
    Collection,
    Constant,
    Declaration,
    Dict,
    ExternalCallResult,
    ExternalName,
    Function,
    Instance,
    LocatedValue,
    Module,
    Partial,
    Subscripted,
    TypeAlias,
    Unknown,
    Value,
    Wrapper,
)
from flake8_stategraph.model.channels import PLAIN, convert_inspected_channel, resolve_metadata
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.fields import ROOT, Field
from flake8_stategraph.model.hints import UNIONS, Hint, HintReader
from flake8_stategraph.model.origins import find_origin
from flake8_stategraph.model.schema_classes import ClassSummary
from flake8_stategraph.model.schemas import FieldOverride, NonSchemaKind, Schema
from flake8_stategraph.model.value_types import ValueType
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.stdlib.names import get_stdlib_object
from flake8_stategraph.project.targets import Change
from flake8_stategraph.syntax.locations import Location

_NON_SCHEMA_KINDS: dict[type, NonSchemaKind] = {
    Dict: NonSchemaKind.DICT,
    Collection: NonSchemaKind.COLLECTION,
    Constant: NonSchemaKind.CONSTANT,
    Instance: NonSchemaKind.INSTANCE,
    Module: NonSchemaKind.MODULE,
    Function: NonSchemaKind.FUNCTION,
    BoundMethod: NonSchemaKind.METHOD,
    Partial: NonSchemaKind.PARTIAL,
}
_CLASS_FACTORIES = ("pydantic.create_model", "dataclasses.make_dataclass")
_DICT_BASES = ("builtins.dict", "typing.Dict")

type _EvaluatedAnnotation = tuple[LocatedValue, list[str]]  # with the names that it lacks


class SchemaReader:
    """Reads each schema once, as of its first use."""

    def __init__(self, context: ModelContext, root_scope: Scope) -> None:
        self._context = context
        self._interpreter = context.interpreter
        self._root_scope = root_scope
        self._schemas: dict[Value, Schema] = {}
        self._annotations: dict[Declaration, _EvaluatedAnnotation] = {}

    def read_schema(
        self, argument: LocatedValue, condition: Condition = ALWAYS, point: ProgramPoint | None = None
    ) -> Schema:
        interpreter = self._interpreter
        value = resolve_metadata(interpreter, argument.value, condition)
        if isinstance(value, Subscripted) and isinstance(
            origin := interpreter.resolve_external_value(value.origin), Class
        ):
            value = (
                origin if get_class_style(interpreter, origin, reads_installed=True) is ClassStyle.PYDANTIC else value
            )
        if isinstance(value, Class):
            return self.read_class(value, point)
        if value not in self._schemas or isinstance(value, ExternalName):  # which is shared by all its locations
            self._schemas[value] = self._read_non_class(LocatedValue(value, argument.location), condition, point)
        return self._schemas[value]

    def read_class(self, cls: Class, point: ProgramPoint | None = None) -> Schema:
        if cls not in self._schemas:
            self._schemas[cls] = self._merge_bases(cls, point)
        return self._schemas[cls]

    def get_class(self, schema: Schema) -> Class | None:
        return next((cls for cls, known in self._schemas.items() if known is schema and isinstance(cls, Class)), None)

    def read_own_hints(self, cls: Class) -> list[Hint]:
        """Return the annotations in the body of `cls`, without reading its bases."""
        return [self._read_hint(cls, declaration, cls, None)[0] for declaration in cls.declarations.values()]

    def _has_change(self, change: Change) -> bool | None:
        return self._interpreter.resolver.target.has_change(change)

    def _merge_bases(self, cls: Class, point: ProgramPoint | None) -> Schema:
        interpreter = self._interpreter
        style = get_class_style(interpreter, cls, reads_installed=True)
        mro = classes.compute_mro(interpreter, cls, reads_installed=True)
        fields: dict[str, Field] = {}
        owners: dict[str, Value] = {}
        overrides: list[FieldOverride] = []
        incompleteness = None
        for base in self._order_typed_dict_bases(cls, set()) if style is ClassStyle.TYPED_DICT else reversed(mro):
            if isinstance(base, Class):
                incompleteness = incompleteness or base.unknown_declarations or base.unknown_attributes
                declared = list(self._read_fields(base, cls if style is ClassStyle.TYPED_DICT else base, cls, point))
            elif classes.is_inert_base(interpreter, base) or (
                isinstance(base, ExternalName) and base.name in _DICT_BASES
            ):
                continue
            elif answer := self._context.inspect_value(base, "schema"):
                declared = list(self._convert_inspected_fields(answer, cls.location).values())
            else:
                reason = base.reason if isinstance(base, Unknown) else "it is not a class"
                incompleteness = Incompleteness(
                    f"a base class is unknown: {reason}", cls.location, find_origin(interpreter, base)
                )
                declared = [
                    known.with_unknown_channel("an unknown base class may redeclare it") for known in fields.values()
                ]
            for new in declared:
                if new.name in fields and (subclass := self._find_common_subclass(mro, owners[new.name], base)):
                    overrides.append(FieldOverride(fields[new.name], new, subclass.name, subclass.location))
                fields[new.name], owners[new.name] = new, base
        is_dict = style is ClassStyle.TYPED_DICT or (
            style is ClassStyle.PLAIN and self._has_change(Change.PASSES_PLAIN_CLASS_AS_DICT) is True
        )
        summary = ClassSummary(self._context, cls)
        return Schema(cls.name, style, fields, summary, incompleteness, overrides=overrides, is_dict=is_dict)

    def _order_typed_dict_bases(self, cls: Class, subclasses: set[Class]) -> list[Value]:
        """A TypedDict copies the keys of each base in turn, so the last occurrence of a base wins."""
        order: list[Value] = []
        for base in classes.get_bases(self._interpreter, cls, reads_installed=True):
            if isinstance(base, Class) and base not in subclasses:
                order += self._order_typed_dict_bases(base, subclasses | {cls})
            else:
                order.append(base)
        return [*reversed(dict.fromkeys(reversed(order))), cls]

    def _find_common_subclass(self, mro: list[Value], first: Value, second: Value) -> Class | None:
        for cls in reversed(mro):
            if isinstance(cls, Class):
                ancestors = classes.compute_mro(self._interpreter, cls, reads_installed=True)
                if first in ancestors and second in ancestors:
                    return cls
        return None

    def _read_fields(self, owner: Class, evaluator: Class, user: Class, point: ProgramPoint | None) -> Iterator[Field]:
        for name, declaration in owner.declarations.items():
            if name != "__slots__":
                hint, unresolved_names = self._read_hint(owner, declaration, evaluator, point, user.condition)
                unresolved_name = next(iter(unresolved_names), None)
                result = Field(
                    name,
                    declaration.location,
                    self._context,
                    hint,
                    owner,
                    owner.condition,
                    declaration.default,
                    unresolved_name=unresolved_name,
                )
                yield result.with_unknown_channel(declaration.unknown_reason) if declaration.unknown_reason else result

    def _read_hint(
        self,
        owner: Class,
        declaration: Declaration,
        evaluator: Class,
        point: ProgramPoint | None,
        condition: Condition | None = None,
    ) -> tuple[Hint, list[str]]:
        """`evaluator` is the TypedDict that evaluates an inherited annotation again, or else `owner`."""
        is_postponed = owner.scope.module.has_postponed_annotations
        if is_postponed or (evaluator is not owner and self._has_change(Change.EVALUATES_ANNOTATIONS_LAZILY)):
            annotation, unresolved_names = self._evaluate_annotation(owner, declaration, point)
        else:
            if declaration not in self._annotations:
                self._annotations[declaration] = self._evaluate_annotation(owner, declaration, point)
            annotation, unresolved_names = self._annotations[declaration]
        # A TypedDict forgets in which module the quoted parts of an inherited annotation were written.
        value = annotation.value
        is_one_string = is_postponed or (isinstance(value, Constant) and annotation.location.contains(value.location))
        namespace = (owner if is_one_string else evaluator).scope.annotation_namespace
        reader = HintReader(self._context, namespace, condition or owner.condition, point)
        return reader.resolve_hint(annotation), unresolved_names + reader.unresolved_names

    def _evaluate_annotation(
        self, owner: Class, declaration: Declaration, point: ProgramPoint | None
    ) -> _EvaluatedAnnotation:
        if declaration.evaluated_annotation:
            return LocatedValue(declaration.evaluated_annotation, declaration.annotation), []

        def evaluate_at(evaluation_point: ProgramPoint | None) -> _EvaluatedAnnotation:
            reader = HintReader(self._context, owner.scope, owner.condition, evaluation_point)
            annotation = reader.evaluate_annotation(declaration.annotation, owner.scope, owner.end_sequence_number)
            return annotation, reader.unresolved_names

        # These read the annotations when the class is created, and Python caches them unless a name was missing.
        is_eager = (
            owner.dataclass_options is not None or get_class_style(self._interpreter, owner) is ClassStyle.PYDANTIC
        )
        if is_eager and not owner.scope.module.has_postponed_annotations:
            annotation, unresolved_names = evaluate_at(ProgramPoint(owner.scope.source, owner.end_sequence_number))
            if not unresolved_names:
                return annotation, []
        return evaluate_at(point)

    def _convert_inspected_fields(self, answer: dict[str, Any], location: Location) -> dict[str, Field]:
        fields = {}
        for name, description in answer["fields"].items():
            unknown = Unknown("it is known only by run-time inspection")
            metadata, value_type = LocatedValue(unknown, location), ValueType(None, None)
            channel = convert_inspected_channel(self._interpreter, description, metadata, value_type)
            fields[name] = Field(name, location, self._context, Hint(unknown, location), _known_channel=channel)
        return fields

    def _read_non_class(self, argument: LocatedValue, condition: Condition, point: ProgramPoint | None) -> Schema:
        location, name = argument.location, argument.location.short_source
        value = argument.value.implementation if isinstance(argument.value, Wrapper) else argument.value
        reason = value.reason if isinstance(value, Unknown) else "it is not a class"
        incompleteness = Incompleteness(reason, location, find_origin(self._interpreter, value))
        if isinstance(value, Subscripted | TypeAlias) or _is_builtin_type(value):
            return self._read_root(argument, condition, point, incompleteness)
        is_generated_class = isinstance(value, ExternalCallResult) and value.callee_name in _CLASS_FACTORIES
        if not is_generated_class and (answer := self._context.inspect_value(value, "schema")):
            style, fields = ClassStyle(answer["style"]), self._convert_inspected_fields(answer, location)
            return Schema(name, style, fields, is_dict=style is ClassStyle.TYPED_DICT)
        return Schema(name, incompleteness=incompleteness, non_schema_kind=self._classify_non_schema(value))

    def _classify_non_schema(self, value: Value) -> NonSchemaKind | None:
        match value:
            case Constant(value=str()):
                return NonSchemaKind.STRING
            case Collection() if value.builtin_type in (tuple, frozenset):
                return NonSchemaKind.HASHABLE_COLLECTION
            case Instance() if ClassSummary(self._context, value.cls).has_unknown_attributes:
                return None
            case Instance() if ClassSummary(self._context, value.cls).is_unhashable:
                return NonSchemaKind.UNHASHABLE_INSTANCE
        return _NON_SCHEMA_KINDS.get(type(value))

    def _read_root(
        self, argument: LocatedValue, condition: Condition, point: ProgramPoint | None, incompleteness: Incompleteness
    ) -> Schema:
        name = argument.location.short_source
        hint = HintReader(self._context, self._root_scope, condition, point).resolve_hint(argument)
        root = Field(ROOT, argument.location, self._context, hint, None, condition)
        if hint.name == "typing.Any":
            return Schema(name, incompleteness=incompleteness, non_schema_kind=NonSchemaKind.ANY)
        if (wrapped_class := self._find_wrapped_class(hint)) and root.channel.kind == PLAIN:
            return Schema(name, incompleteness=incompleteness, wrapped_class=wrapped_class)
        is_known = hint.metadata or not isinstance(hint.value, Unknown) or _is_builtin_type(hint.value)
        return (
            Schema(name, fields={ROOT: root})
            if is_known and not hint.is_unknown
            else Schema(name, incompleteness=incompleteness)
        )

    def _find_wrapped_class(self, hint: Hint) -> Location | None:
        if hint.metadata or isinstance(hint.value, TypeAlias) or hint.name in UNIONS:
            members = [member for argument in hint.arguments for member in argument.get_members()]
            return next(filter(None, map(self._find_wrapped_class, members)), None)
        cls = self._interpreter.resolve_single_value(hint.value)
        has_keys = isinstance(cls, Class) and classes.get_declarations(classes.compute_mro(self._interpreter, cls))
        return hint.location if has_keys else None


def _is_builtin_type(value: Value) -> bool:
    """A class that is written in Python has annotations, even if they are empty, and so never becomes a root."""
    if not isinstance(value, ExternalName):
        return False
    real = get_stdlib_object(value.name)
    module_name = getattr(real, "__module__", "")
    return (
        value.name == "types.UnionType"
        or module_name == "typing"
        or (isinstance(real, type) and module_name == "builtins")
    )
