"""What a pydantic model or dataclass enforces on the state. A class that customises a check is not judged on it."""

import collections
import re

from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.schema_classes import ClassSummary
from flake8_stategraph.model.schemas import Schema

_SHARED_CONFIG = r"model_config\b[^=\n]*=(?!\s*(ConfigDict\(|\{))|class Config\(|\*\*"
_CUSTOM_CONSTRUCTION = re.compile(rf"alidat|alias|coerce|__init__|__new__|\binit\b|InitVar|KW_ONLY|{_SHARED_CONFIG}")
_CUSTOM_ASSIGNMENT = re.compile(rf"\bextra\b|__setattr__|{_SHARED_CONFIG}")
_FROZEN = re.compile(r"^\s*@.*\bfrozen=True|^\s*class .*\bfrozen=True|ConfigDict\([^)]*\bfrozen=True", re.MULTILINE)

_NUMBERS, _SEQUENCES = (int, float, bool), (list, tuple, set, frozenset, collections.deque)
# By the type of a field, the types that pydantic does not convert to it, apart from None.
REJECTED_TYPES: dict[type, tuple[type, ...]] = {
    **dict.fromkeys(_SEQUENCES, (str, dict, *_NUMBERS)),
    **dict.fromkeys(_NUMBERS, (dict, *_SEQUENCES)),
    str: (dict, *_SEQUENCES, *_NUMBERS),
    dict: (str, *_SEQUENCES, *_NUMBERS),
}


def find_required_fields(schema: Schema) -> list[Field]:
    """Return the fields without which the constructor of `schema` raises."""
    fields = schema.fields.values() if schema.is_object else ()
    required = [field for field in fields if _is_parameter(field) and field.default is None]
    return required if required and _has_default_construction(schema) else []


def rejects_type(schema: Schema, key: str, value_type: type | None) -> bool:
    """Return whether pydantic raises when it builds `schema` with a `value_type` for `key`."""
    field = schema.fields.get(key)
    if not schema.is_pydantic or field is None or not _is_parameter(field) or field.has_metadata:
        return False
    field_type, is_only_type = field.value_type
    if field_type not in REJECTED_TYPES or not is_only_type:
        return False
    return value_type in (type(None), *REJECTED_TYPES[field_type]) and _has_default_construction(schema)


def rejects_attribute(schema: Schema, name: str) -> bool:
    """Return whether pydantic raises on an assignment to `name`, because `schema` does not declare it."""
    if not schema.is_pydantic or name in schema.fields or name.startswith("_"):
        return False
    cls = _get_known_class(schema)
    return cls is not None and name not in cls.members and not _mentions_pattern(cls, _CUSTOM_ASSIGNMENT)


def is_frozen(schema: Schema) -> bool:
    return schema.is_object and schema.cls is not None and _mentions_pattern(schema.cls, _FROZEN)


def _is_parameter(field: Field) -> bool:
    return not field.is_class_variable and not field.name.startswith("_")


def _has_default_construction(schema: Schema) -> bool:
    cls = _get_known_class(schema) if schema.is_object else None
    return cls is not None and not _mentions_pattern(cls, _CUSTOM_CONSTRUCTION)


def _get_known_class(schema: Schema) -> ClassSummary | None:
    return None if schema.incompleteness or schema.cls is None or schema.cls.has_unknown_attributes else schema.cls


def _mentions_pattern(cls: ClassSummary, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.search, cls.definitions))
