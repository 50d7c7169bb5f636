"""The styles of record classes, and the constructors that their libraries generate."""

import enum

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.scopes import bind_name
from flake8_stategraph.interpreter.values import Arguments, Class, ExternalName, Instance, Value


class ClassStyle(enum.StrEnum):
    TYPED_DICT = "TypedDict"
    PYDANTIC = "pydantic"
    NAMED_TUPLE = "NamedTuple"
    DATACLASS = "dataclass"
    PLAIN = "plain"
    UNKNOWN = "unknown"


_STYLES_BY_BASE = {
    "typing.TypedDict": ClassStyle.TYPED_DICT,
    "typing.NamedTuple": ClassStyle.NAMED_TUPLE,
    "pydantic.BaseModel": ClassStyle.PYDANTIC,
}


def get_class_style(interpreter: Interpreter, cls: Class, *, reads_installed: bool = False) -> ClassStyle:
    mro = classes.compute_mro(interpreter, cls, reads_installed=reads_installed)
    for base in mro:
        if isinstance(base, ExternalName) and base.name in _STYLES_BY_BASE:
            return _STYLES_BY_BASE[base.name]
    if any(isinstance(base, Class) and base.dataclass_options is not None for base in mro):
        return ClassStyle.DATACLASS
    return ClassStyle.UNKNOWN if classes.find_unknown_attributes(interpreter, mro) else ClassStyle.PLAIN


def find_written_constructor(interpreter: Interpreter, cls: Class) -> Value | None:
    """Return the `__init__` in source that takes precedence over a generated one."""
    if cls.dataclass_options is not None:
        return cls.scope.get_latest_value("__init__")
    return classes.lookup_class_attribute(interpreter, classes.compute_mro(interpreter, cls), "__init__")


def run_generated_constructor(interpreter: Interpreter, instance: Instance, arguments: Arguments) -> None:
    mro = classes.compute_mro(interpreter, instance.cls)
    if arguments.has_unknown_unpacking:
        instance.unknown_attributes = interpreter.create_incompleteness("its arguments are unpacked")
    fields = dict(zip(classes.get_declarations(mro), arguments.positional, strict=False)) | arguments.keywords
    for name, argument in fields.items():
        bind_name(interpreter, instance.scope, name, argument.value)
        instance.assignments[name] = argument
    if post_init := classes.lookup_class_attribute(interpreter, mro, "__post_init__"):
        interpreter.call_value(post_init, Arguments.from_values(arguments.location, instance))
