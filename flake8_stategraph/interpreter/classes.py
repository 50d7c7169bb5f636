"""Classes: method resolution order, class attribute lookup and instantiation."""

from typing import TYPE_CHECKING

from flake8_stategraph.conditions import NEVER, Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Declaration,
    ExternalName,
    Instance,
    Subscripted,
    Unknown,
    Value,
    join_values,
)

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


def get_bases(interpreter: Interpreter, cls: Class, *, reads_installed: bool = False) -> list[Value]:
    """Return the direct bases of `cls`. With `reads_installed`, external bases are resolved from installed source."""
    bases = [interpreter.resolve_single_value(base) for base in cls.bases]
    bases = [base.origin if isinstance(base, Subscripted) else base for base in bases]
    return [interpreter.resolve_external_value(base) for base in bases] if reads_installed else bases


def compute_mro(interpreter: Interpreter, cls: Class, *, reads_installed: bool = False) -> list[Value]:
    """Return the C3 linearization of `cls`, in which a base whose source is unknown is a leaf."""
    if reads_installed not in cls.mro_cache:
        cls.mro_cache[reads_installed] = [cls, Unknown("it inherits from itself")]
        base_mros = [
            compute_mro(interpreter, base, reads_installed=reads_installed) if isinstance(base, Class) else [base]
            for base in get_bases(interpreter, cls, reads_installed=reads_installed)
        ]
        cls.mro_cache[reads_installed] = [cls, *_merge_linearizations(base_mros)]
    return cls.mro_cache[reads_installed]


def _merge_linearizations(base_mros: list[list[Value]]) -> list[Value]:
    """The merge step of C3 (Barrett et al., "A Monotonic Superclass Linearization for Dylan", 1996).

    If no head is eligible, the first one is taken: such bases are legal under a metaclass that ignores their order.
    """
    if len(base_mros) < 2:
        return base_mros[0] if base_mros else []
    sequences, merged = [*base_mros, [mro[0] for mro in base_mros]], []
    while sequences:
        tails = {value for sequence in sequences for value in sequence[1:]}
        head = next((sequence[0] for sequence in sequences if sequence[0] not in tails), sequences[0][0])
        merged.append(head)
        sequences = [rest for sequence in sequences if (rest := [value for value in sequence if value is not head])]
    return merged


def is_inert_base(interpreter: Interpreter, base: Value) -> bool:
    return isinstance(base, ExternalName) and base.name in interpreter.keywords.inert_bases


def find_unknown_attributes(interpreter: Interpreter, mro: list[Value]) -> Incompleteness | None:
    """Return why the class with this `mro` may have attributes that its source does not show."""
    subclass = None
    for base in mro:
        if isinstance(base, Class):
            if base.unknown_attributes:
                return base.unknown_attributes
            if subclass and "__init_subclass__" in base.scope.bindings:
                return Incompleteness(f"{base.name} defines __init_subclass__", base.location)
            subclass = base
        elif not is_inert_base(interpreter, base):
            return Incompleteness("a base class is unknown", subclass.location if subclass else interpreter.location)
    return None


def lookup_class_attribute(interpreter: Interpreter, mro: list[Value], name: str) -> Value | None:
    """Return the first definition of `name` in `mro`. One that is conditional is joined with those after it."""
    alternatives: list[tuple[Condition, Value]] = []
    defined_condition = NEVER
    for base in mro:
        if not isinstance(base, Class):
            if is_inert_base(interpreter, base):
                continue
            if alternatives:
                alternatives.append((~defined_condition, Unknown("an unknown base class may define it")))
            break
        if history := base.scope.bindings.get(name):
            binding = history[-1]
            if base.condition.implies(binding.condition):
                alternatives.append((~defined_condition, binding.value))
                break
            alternatives.append((binding.condition & ~defined_condition, binding.value))
            defined_condition |= binding.condition
    if len(alternatives) > 1:
        return join_values(alternatives)
    return alternatives[0][1] if alternatives else None


def get_declarations(mro: list[Value]) -> dict[str, Declaration]:
    """Return the annotated attributes of all classes in `mro`, those of base classes first."""
    known_classes = [base for base in reversed(mro) if isinstance(base, Class)]
    return {name: declaration for base in known_classes for name, declaration in base.declarations.items()}


def invalidate_annotations(interpreter: Interpreter, cls: Class) -> None:
    """Record that code modifies `cls.__annotations__`."""
    cls.unknown_declarations = interpreter.create_incompleteness("its annotations are modified at run time")
    for declaration in cls.declarations.values():
        declaration.unknown_reason = "the annotations are modified at run time"


def instantiate_class(interpreter: Interpreter, cls: Class, arguments: Arguments) -> Value:
    if result := interpreter.plugin.instantiate_class(interpreter, cls, arguments):
        return result
    if cls.unknown_attributes or lookup_class_attribute(interpreter, compute_mro(interpreter, cls), "__new__"):
        return create_unknown_instance(interpreter, cls, arguments)
    return create_instance(interpreter, cls, arguments)


def create_unknown_instance(interpreter: Interpreter, cls: Class, arguments: Arguments) -> Unknown:
    for value in arguments.values:
        mark_escaped(interpreter, value)
    return Unknown(f"{cls.name} customizes how its instances are created")


def create_instance(
    interpreter: Interpreter, cls: Class, arguments: Arguments, *, is_synthetic_self: bool = False
) -> Instance:
    """Allocate an instance of `cls` and run its `__init__`."""
    mro, scope = compute_mro(interpreter, cls), Scope(cls.scope.source, None, interpreter.context)
    unknown_attributes = find_unknown_attributes(interpreter, mro)
    instance = Instance(cls, arguments, scope, interpreter.path_condition, unknown_attributes, is_synthetic_self)
    if cls.scope.source is interpreter.root_source:
        interpreter.root_instances.append(instance)
    if interpreter.plugin.initialize_instance(interpreter, instance, arguments):
        return instance
    if constructor := lookup_class_attribute(interpreter, mro, "__init__"):
        interpreter.call_value(constructor, arguments.with_receiver(instance))
    else:
        for value in arguments.aliased:
            mark_escaped(interpreter, value)
    return instance
