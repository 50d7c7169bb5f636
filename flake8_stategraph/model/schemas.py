"""What LangGraph makes of a value that is passed as a schema."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.schema_classes import ClassSummary
from flake8_stategraph.plugins.class_styles import ClassStyle
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location


class NonSchemaKind(enum.Enum):
    """What was passed instead of a schema."""

    DICT = enum.auto()
    COLLECTION = enum.auto()
    HASHABLE_COLLECTION = enum.auto()
    STRING = enum.auto()
    CONSTANT = enum.auto()
    INSTANCE = enum.auto()
    UNHASHABLE_INSTANCE = enum.auto()
    MODULE = enum.auto()
    FUNCTION = enum.auto()
    METHOD = enum.auto()
    PARTIAL = enum.auto()
    ANY = enum.auto()


class FieldOverride(NamedTuple):
    """`replacement` takes precedence over `inherited` in the class `subclass_name`, their nearest common subclass."""

    inherited: Field
    replacement: Field
    subclass_name: str
    subclass_location: Location


@define_frozen_record
class Schema:
    name: str
    style: ClassStyle = ClassStyle.UNKNOWN
    fields: Mapping[str, Field] = field(default_factory=dict)
    cls: ClassSummary | None = None
    incompleteness: Incompleteness | None = None  # it may have more fields
    non_schema_kind: NonSchemaKind | None = None
    wrapped_class: Location | None = None  # a schema class inside a type that hides its keys
    overrides: Sequence[FieldOverride] = ()
    is_dict: bool = False  # nodes certainly receive a dict

    @property
    def is_typed_dict(self) -> bool:
        return self.style is ClassStyle.TYPED_DICT

    @property
    def is_pydantic_model(self) -> bool:
        return self.style is ClassStyle.PYDANTIC

    @property
    def is_pydantic(self) -> bool:
        return self.style is ClassStyle.PYDANTIC

    @property
    def is_object(self) -> bool:
        """Whether nodes receive an instance rather than a dict."""
        return self.style in (ClassStyle.PYDANTIC, ClassStyle.DATACLASS)
