"""Qualified names of the standard library, resolved against the real modules."""

import builtins
import collections.abc
import importlib
import operator
import types
import typing
import warnings

from flake8_stategraph.interpreter.values import ExternalName, Subscripted, Value

# Importing these runs nothing of the user's, and their objects can be inspected.
_INSPECTED_PACKAGES = frozenset(
    {"builtins", "collections", "functools", "itertools", "math", "operator", "os", "typing", "typing_extensions"}
)
MODELLED_PACKAGES = _INSPECTED_PACKAGES | {"abc", "dataclasses", "enum", "sys", "types"}
# Apart from `typing`, the modules whose objects typing_extensions exports.
_BACKPORTED_MODULES = (builtins, collections.abc, types, warnings)
NOT_IN_STDLIB = object()


def get_stdlib_object(name: str) -> object:
    """Return the real object with the qualified `name`, or NOT_IN_STDLIB."""
    package, *attributes = name.split(".")
    if package not in _INSPECTED_PACKAGES:
        return NOT_IN_STDLIB
    result: object = importlib.import_module("collections.abc" if name.startswith("collections.abc") else package)
    for attribute in attributes[name.startswith("collections.abc") :]:
        if (result := getattr(result, attribute, NOT_IN_STDLIB)) is NOT_IN_STDLIB:
            break
    return result


def resolve_stdlib_object(value: Value) -> object:
    """Return the real object that `value` stands for, or one with the same signature, or NOT_IN_STDLIB."""
    if isinstance(value, ExternalName):
        return get_stdlib_object(value.name)
    if not isinstance(value, Subscripted) or not isinstance(value.origin, ExternalName):
        return NOT_IN_STDLIB
    if value.origin.name == "types.UnionType":
        return int | str
    placeholders = (int, str, bytes, float)[: len(value.arguments)]
    try:
        return get_stdlib_object(value.origin.name)[placeholders if len(placeholders) > 1 else int]  # type: ignore[index]
    except TypeError:
        return NOT_IN_STDLIB


def get_canonical_name(name: str) -> str:
    """Return the one name that is used for an object with several."""
    package, _, member = name.partition(".")
    if package == "typing_extensions" and member:
        if hasattr(typing, member.partition(".")[0]):
            return f"typing.{member}"  # the same object, or a backport of it
        real = get_stdlib_object(name)
        origins = (module.__name__ for module in _BACKPORTED_MODULES if getattr(module, member, None) is real)
        return f"{next(origins, package)}.{member}"
    if package in ("operator", "_operator") and callable(function := getattr(operator, member, None)):
        return f"operator.{function.__name__}"
    return name


def is_exported(module_name: str, name: str) -> bool | None:
    if (module := get_stdlib_object(module_name)) is not NOT_IN_STDLIB:
        return name in getattr(module, "__all__", vars(module))
    return False if hasattr(builtins, name) and module_name.partition(".")[0] in MODELLED_PACKAGES else None
