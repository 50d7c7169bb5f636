"""Classes that the standard library changes: enums, typed dicts, named tuples and dataclasses."""

from flake8_stategraph.interpreter import classes, dicts
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.scopes import bind_name
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Constant,
    Dict,
    EnumMember,
    ExternalCallResult,
    ExternalName,
    Instance,
    Value,
)
from flake8_stategraph.plugins.class_styles import (
    ClassStyle,
    find_written_constructor,
    get_class_style,
    run_generated_constructor,
)

_MIXIN_BASES = frozenset({"builtins.str", "builtins.int", "enum.StrEnum", "enum.IntEnum"})


def create_enum_members(interpreter: Interpreter, cls: Class) -> None:
    # A base from another project file is not loaded just for this, so its subclass keeps plain constants.
    ancestors = [*cls.bases, *(ancestor for base in cls.bases if isinstance(base, Class) for ancestor in base.bases)]
    base_names = {base.name for base in ancestors if isinstance(base, ExternalName)}
    if not any(name.startswith("enum.") for name in base_names):
        return
    has_mixin = not base_names.isdisjoint(_MIXIN_BASES)
    for name, assignment in cls.assignments.items():
        value = interpreter.resolve_single_value(assignment.value)
        if isinstance(value, ExternalCallResult) and value.callee_name == "enum.auto" and "enum.StrEnum" in base_names:
            value = Constant(name.lower())
        if name.startswith("_") or (has_mixin and not isinstance(value, Constant)):
            continue
        member = EnumMember(cls, name, value)
        constant = value.value if has_mixin and isinstance(value, Constant) else member
        bind_name(interpreter, cls.scope, name, Constant(constant, None, member))


def instantiate_special_class(interpreter: Interpreter, cls: Class, arguments: Arguments) -> Value | None:
    if get_class_style(interpreter, cls) is ClassStyle.TYPED_DICT:
        result = Dict(interpreter.allocation)
        dicts.update_dict(interpreter, result, arguments)
        return result
    mro = classes.compute_mro(interpreter, cls)
    if any(isinstance(base, ExternalName) and base.name.startswith("enum.") for base in mro):
        return classes.create_unknown_instance(interpreter, cls, arguments)
    return None


def initialize_record(interpreter: Interpreter, instance: Instance, arguments: Arguments) -> bool:
    is_record = get_class_style(interpreter, instance.cls) in (ClassStyle.DATACLASS, ClassStyle.NAMED_TUPLE)
    if not is_record or find_written_constructor(interpreter, instance.cls):
        return False
    run_generated_constructor(interpreter, instance, arguments)
    return True
