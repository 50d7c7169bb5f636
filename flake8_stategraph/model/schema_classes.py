"""Facts about the class of a schema, beyond its keys."""

from functools import cached_property
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.values import Class, Descriptor, ExternalName, Function, LocatedValue
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.hints import Hint, HintReader
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.stdlib.names import resolve_stdlib_object
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree


class ClassIdentity(NamedTuple):
    """A `class` statement that runs twice gives two identities with one location."""

    location: Location
    sequence_number: int
    definition: Location  # the whole statement or call


@define_frozen_record
class ClassSummary:
    _context: ModelContext
    _cls: Class

    @property
    def location(self) -> Location:
        return self._cls.location

    @property
    def has_attributes(self) -> bool:
        return bool(self._cls.scope.bindings)

    @property
    def has_unknown_attributes(self) -> bool:
        interpreter = self._context.interpreter
        mro = classes.compute_mro(interpreter, self._cls, reads_installed=True)
        return classes.find_unknown_attributes(interpreter, mro) is not None

    @property
    def may_allow_extra_attributes(self) -> bool:
        """Whether it can be a pydantic model with `extra="allow"`."""
        return any(
            "extra" in cls.scope.source.get_names(cls.statement.node) for cls in self._known_classes if cls.statement
        )

    @property
    def is_unhashable(self) -> bool:
        """Whether it is a dataclass or pydantic model, and nothing beside its definition can give it a hash."""
        style = get_class_style(self._context.interpreter, self._cls, reads_installed=True)
        return style in (ClassStyle.DATACLASS, ClassStyle.PYDANTIC) and not any(
            cls.scope.source.index.has_name("frozen", "eq", "unsafe_hash", "__hash__") for cls in self._known_classes
        )

    @property
    def ancestors(self) -> list[ClassIdentity]:
        """The class itself, and each base whose source is known."""
        return [
            ClassIdentity(cls.location, cls.sequence_number, cls.statement or cls.location)
            for cls in self._known_classes
        ]

    @cached_property
    def definitions(self) -> list[str]:
        """The code of the `class` statements of the class and of its known bases."""
        return [cls.statement.code for cls in self._known_classes if cls.statement]

    @cached_property
    def members(self) -> frozenset[str]:
        """The methods, properties and other attributes of an instance that are not fields."""
        names: set[str] = set()
        for cls in self._known_classes:
            names |= cls.scope.bindings.keys() - cls.declarations.keys()
            for history in cls.scope.bindings.values():
                value = history[-1].value
                accessors = [value.function, value.setter] if isinstance(value, Descriptor) else [value]
                for accessor in filter(None, accessors):
                    if method := unwrap_callable(self._context.interpreter, accessor).original:
                        names |= _find_assigned_attributes(method)
        return frozenset(names)

    @cached_property
    def assigned_fields(self) -> list[Field]:
        """The attributes that look like fields, but are written with `=` instead of `:`."""
        is_typed_dict = (
            get_class_style(self._context.interpreter, self._cls, reads_installed=True) is ClassStyle.TYPED_DICT
        )
        return [
            Field(name, cls.assignments[name].key_location, self._context, hint, cls, cls.condition)
            for cls in self._known_classes
            for name, hint in read_assigned_hints(self._context, cls).items()
            if hint.strip_requiredness().metadata or (is_typed_dict and _is_type(hint))
            if not name.isupper() and not _is_used_as_alias(cls, name)
        ]

    @cached_property
    def is_instantiated(self) -> bool:
        """Whether the checked file calls the class anywhere, including in code that is not interpreted."""
        name = self._cls.name
        nodes = self._context.interpreter.root_source.walk_nodes(name)
        return any(type(node) is cst.Call and get_dotted_name(node.func).rpartition(".")[2] == name for node in nodes)

    @property
    def _known_classes(self) -> list[Class]:
        mro = classes.compute_mro(self._context.interpreter, self._cls, reads_installed=True)
        return [cls for cls in mro if isinstance(cls, Class)]


def read_assigned_hints(context: ModelContext, cls: Class) -> dict[str, Hint]:
    """Return the public attributes of `cls` that have no annotation, each with its value read as a type."""
    return {
        name: HintReader(context, cls.scope, cls.condition, None, follows_strings=False).resolve_hint(
            LocatedValue(assignment.value, assignment.location)
        )
        for name, assignment in cls.assignments.items()
        if not name.startswith("_") and name not in cls.declarations and name != "model_config"
    }


def _find_assigned_attributes(method: Function) -> set[str]:
    assignment_types = (cst.AssignTarget, cst.AnnAssign, cst.AugAssign)
    targets = [node.target for node in walk_tree(method.body.node) if isinstance(node, assignment_types)]
    return {node.attr.value for target in targets for node in walk_tree(target) if isinstance(node, cst.Attribute)}


def _is_type(hint: Hint) -> bool:
    if isinstance(hint.value, ExternalName):
        return hint.name.startswith(("typing.", "types.")) or isinstance(resolve_stdlib_object(hint.value), type)
    return hint.is_class or isinstance(hint.value, Class)


def _is_used_as_alias(cls: Class, name: str) -> bool:
    annotations = (declaration.annotation for declaration in cls.declarations.values())
    return any(name in annotation.source.get_names(annotation.node) for annotation in annotations)
