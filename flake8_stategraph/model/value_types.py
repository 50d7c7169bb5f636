"""What a field's declared type says about its values, and about the initial value of a key with a reducer."""

import collections
import typing
from collections import abc
from typing import NamedTuple

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Class, TypeAlias
from flake8_stategraph.model.hints import REQUIREDNESS, TYPING_PREFIXES, UNIONS, Hint
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.stdlib.names import get_stdlib_object
from flake8_stategraph.project.targets import Change

NUMBER_TYPES = (int, float, bool)
MUTABLE_TYPES = (list, dict, set)
_CONCRETE_TYPES: dict[object, type] = {
    **{cls: cls for cls in (*NUMBER_TYPES, *MUTABLE_TYPES, str, bytes, tuple, frozenset, collections.deque)},
    **dict.fromkeys((abc.Sequence, abc.MutableSequence), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping, collections.OrderedDict, collections.defaultdict), dict),
}
_ABSTRACT_TYPES = ("typing.Any", "typing.Literal", "typing.Iterable", "collections.abc.Iterable", "typing.Collection")


class ValueType(NamedTuple):
    builtin_type: type | None  # of the values other than None
    is_instantiable: bool | None  # whether the key starts at `builtin_type()`; None if that is not known


def get_value_type(interpreter: Interpreter, hint: Hint) -> ValueType:
    if hint.metadata or (hint.name in REQUIREDNESS and hint.arguments):
        inner = hint.arguments[0]
        value_type = get_value_type(interpreter, inner)
        if hint.metadata and inner.name in REQUIREDNESS and value_type.is_instantiable:
            is_instantiable = interpreter.resolver.target.has_change(Change.INSTANTIATES_REQUIREDNESS)
            return value_type._replace(is_instantiable=is_instantiable)
        return value_type
    if hint.name in UNIONS:
        types = {
            get_value_type(interpreter, member).builtin_type for member in hint.get_members() if member is not hint
        }
        return ValueType(types.pop() if len(types) == 1 else None, False)
    if hint.arguments and (hint.name == "typing.ReadOnly" or isinstance(hint.value, TypeAlias)):
        return ValueType(get_value_type(interpreter, hint.arguments[0]).builtin_type, False)
    if hint.name in _ABSTRACT_TYPES:
        return ValueType(None, False)
    if hint.name.startswith(TYPING_PREFIXES):
        real = get_stdlib_object(hint.name)
        real = typing.get_origin(real) or real
        builtin_type = _CONCRETE_TYPES.get(real) if isinstance(real, type) else None
    else:
        cls = interpreter.resolve_single_value(hint.value)
        is_typed_dict = isinstance(cls, Class) and get_class_style(interpreter, cls) is ClassStyle.TYPED_DICT
        builtin_type = dict if is_typed_dict else None
    return ValueType(builtin_type, True if builtin_type else None)
