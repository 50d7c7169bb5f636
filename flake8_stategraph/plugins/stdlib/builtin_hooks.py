"""Models of built-in functions."""

from itertools import pairwise
from operator import itemgetter

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition, join_conditions, to_condition
from flake8_stategraph.interpreter import attributes, classes, dicts, sequences
from flake8_stategraph.interpreter.comparisons import get_symbolic_length, test_identity
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.escapes import mark_escaped, mark_indirectly_read
from flake8_stategraph.interpreter.events import PossibleException
from flake8_stategraph.interpreter.loops import SHORT_LOOP_LENGTH
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.plugin_values import SymbolicDict
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Collection,
    Constant,
    Descriptor,
    DescriptorKind,
    Dict,
    Element,
    ExternalName,
    Instance,
    LocatedValue,
    Operation,
    Subscripted,
    SymbolicExpression,
    Unknown,
    Value,
    get_builtin_type,
    get_symbol,
    is_none,
    is_postponed_call,
    join_values,
)
from flake8_stategraph.plugins.hook_table import Callee, HookTable, get_short_name
from flake8_stategraph.plugins.stdlib.names import get_stdlib_object

HOOKS = HookTable()

_MAX_RANGE_LENGTH = 10_000
_MAX_RANGE_BOUND = 10**6
_MAX_OPTIONAL_ELEMENTS = 8
_DESCRIPTOR_KINDS = {
    "staticmethod": DescriptorKind.STATIC_METHOD,
    "classmethod": DescriptorKind.CLASS_METHOD,
    "property": DescriptorKind.PROPERTY,
    "cached_property": DescriptorKind.CACHED_PROPERTY,
}
# An object can be an instance of their subclasses without inheriting from them.
_VIRTUAL_BASES = ("abc.ABC", "typing.Protocol")


@HOOKS.register_hook("sys.exit", "builtins.exit", "builtins.quit", "os._exit", min_positional=0)
def _call_exit(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    interpreter.emit_event(PossibleException())
    interpreter.path_condition = NEVER
    return None


@HOOKS.register_hook("builtins.next")
def _call_next(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    if len(arguments.positional) == 1:
        interpreter.emit_event(PossibleException())
    return None


@HOOKS.register_hook("builtins.dict", min_positional=0)
def call_dict(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    result = Dict(interpreter.allocation)
    dicts.update_dict(interpreter, result, arguments)
    return result


@HOOKS.register_hook("builtins.list", "builtins.tuple", "builtins.set", "builtins.frozenset", min_positional=0)
def _call_collection_type(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    if arguments.has_unknown_unpacking:
        return None
    builtin_type = {"list": list, "tuple": tuple}.get(get_short_name(callee), set)
    result = Collection(builtin_type, arguments.location, interpreter.allocation)
    for argument in arguments.positional:
        sequences.extend_collection(interpreter, result, argument.value, argument.location)
    return result


@HOOKS.register_hook("builtins.dict.fromkeys")
def _call_fromkeys(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    if (keys := sequences.get_exact_elements(interpreter, arguments.values[0])) is None:
        return None
    result, value = Dict(interpreter.allocation), [*arguments.values, Constant(None)][1]
    for key in keys:
        dicts.store_item(interpreter, result, key.value, LocatedValue(value, arguments.location, key.location))
    return result


@HOOKS.register_hook("builtins.sorted")
def _call_sorted(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    iterable = arguments.values[0]
    is_cheap = interpreter.policy.is_eager or not is_postponed_call(iterable)
    elements = sequences.get_elements(interpreter, iterable) if is_cheap and not arguments.keywords else None
    names = [_get_string(interpreter, element.value) for element in elements or ()]
    if elements is None or not all(names):
        return None
    ordered = (element for _, element in sorted(zip(names, elements, strict=True), key=itemgetter(0)))
    return Collection(list, arguments.location, interpreter.allocation, ordered)


def _get_string(interpreter: Interpreter, value: Value) -> str:
    value = _resolve_if_eager(interpreter, value)
    return value.value if isinstance(value, Constant) and isinstance(value.value, str) else ""


@HOOKS.register_hook("builtins.range")
def _call_range(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    bounds, location = [_resolve_if_eager(interpreter, value) for value in arguments.values], arguments.location
    numbers = [bound.value for bound in bounds if isinstance(bound, Constant) and isinstance(bound.value, int)]
    if (
        len(numbers) != len(bounds)
        or len(numbers) > 3
        or numbers[2:] == [0]
        or max(map(abs, numbers)) > _MAX_RANGE_BOUND
    ):
        return None
    # A long counted loop is worth unrolling only in setup code.
    is_setup = interpreter.policy.is_eager and interpreter.has_setup_code(location.source)
    length = len(range(*numbers))
    if length > (_MAX_RANGE_LENGTH if is_setup else SHORT_LOOP_LENGTH) or not interpreter.charge_elements(length):
        return None
    values = (Constant(number, location) for number in range(*numbers))
    return sequences.create_collection(interpreter, object, values, location)


@HOOKS.register_hook("builtins.zip", "builtins.enumerate", "builtins.reversed", "itertools.pairwise")
def _call_iterator_adapter(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    name, location = get_short_name(callee), arguments.location
    columns: list[list[Element]] = []
    for argument in arguments.positional[: None if name == "zip" else 1]:
        if (
            arguments.has_unknown_unpacking
            or (column := sequences.get_exact_elements(interpreter, argument.value)) is None
        ):
            return None
        columns.append(column)
    if name == "reversed":
        return Collection(object, location, interpreter.allocation, reversed(columns[0]))
    if name == "enumerate":
        start = offset.value if (offset := arguments.get_argument(1, "start")) else Constant(0)
        if not isinstance(start, Constant) or not isinstance(start.value, int):
            return None
        columns.insert(0, [Element(Constant(start.value + index), location) for index in range(len(columns[0]))])
    rows = pairwise(columns[0]) if name == "pairwise" else zip(*columns, strict=False)
    tuples = (Collection(tuple, location, interpreter.allocation, row) for row in rows)
    return sequences.create_collection(interpreter, object, tuples, location)


@HOOKS.register_hook("builtins.len")
def _call_len(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    value, location = _resolve_if_eager(interpreter, arguments.positional[0].value), arguments.location
    if not isinstance(value, Collection | Dict):
        _record_type_test(interpreter, value)  # the length tells tuples of different formats apart
        return get_symbolic_length(value)
    if value.allocation.loops != interpreter.loops and value.allocation.context is interpreter.context:
        return Unknown("an earlier iteration may have changed the length", int)
    if isinstance(value, Collection) and value.is_exact:
        return Constant(len(value.elements), location)
    elements = sequences.get_elements(interpreter, value)
    guards = [element.condition for element in elements or () if element.condition is not ALWAYS]
    if elements is None or len(guards) > _MAX_OPTIONAL_ELEMENTS:
        return Unknown("the elements are not known", int)
    conditions = [interpreter.path_condition]  # at each index, when that many of the optional elements are present
    for guard in guards:
        conditions = [(fewer & guard) | (same & ~guard) for fewer, same in pairwise([NEVER, *conditions, NEVER])]
    lengths = enumerate(conditions, len(elements) - len(guards))
    return join_values((condition, Constant(length, location)) for length, condition in lengths)


@HOOKS.register_hook("builtins.str", "builtins.int", "builtins.float", "builtins.repr", "json.dumps")
def _call_conversion(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    value, name = arguments.positional[0].value, get_short_name(callee)
    if name == "str" and isinstance(value, Constant) and not value.member:
        return Constant(str(value.value), arguments.location)
    mark_escaped(interpreter, value, may_mutate=False)
    return SymbolicExpression(Operation.CONVERT, (value,), {"int": int, "float": float}.get(name, str))


@HOOKS.register_hook("builtins.bool")
def _call_bool(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    return interpreter.create_boolean(interpreter.get_truth_condition(arguments.values[0]), arguments.location)


@HOOKS.register_hook("builtins.min", min_positional=2)
def _call_min(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    return None if arguments.keywords else SymbolicExpression(Operation.MINIMUM, tuple(arguments.values))


@HOOKS.register_hook("builtins.isinstance", min_positional=2)
def _call_isinstance(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    subject, class_info = arguments.values[:2]
    candidates = (
        [element.value for element in class_info.elements] if isinstance(class_info, Collection) else [class_info]
    )

    def test_alternative(value: Value) -> Value:
        _record_type_test(interpreter, value)
        condition = join_conditions([_test_instance(interpreter, value, cls) for cls in candidates])
        return interpreter.create_boolean(condition, arguments.location)

    return interpreter.map_alternatives(subject, test_alternative)


def _test_instance(interpreter: Interpreter, value: Value, cls: Value) -> Condition:
    if isinstance(value, Instance) and not is_postponed_call(cls):
        cls = interpreter.force_value(cls)
    is_builtin = isinstance(cls, ExternalName) and cls.name.startswith("builtins.")
    real_class = get_stdlib_object(cls.name) if isinstance(cls, ExternalName) and is_builtin else None
    builtin_type = get_builtin_type(value)
    if builtin_type and isinstance(real_class, type):
        return to_condition(issubclass(builtin_type, real_class))
    if real_class is object:
        return ALWAYS
    if isinstance(cls, Subscripted):  # a union
        return join_conditions([_test_instance(interpreter, value, member.value) for member in cls.arguments])
    if is_none(cls) or (isinstance(cls, ExternalName) and cls.name == "types.NoneType"):
        return test_identity(interpreter, value, Constant(None))
    if is_none(value):
        return NEVER
    is_nominal = isinstance(cls, Class) and not _has_virtual_subclasses(interpreter, cls)
    if isinstance(value, Instance):
        mro = classes.compute_mro(interpreter, value.cls)
        if cls in mro:
            return ALWAYS
        is_closed = all(isinstance(base, Class) for base in mro) and not value.is_synthetic_self
        if is_closed and (is_nominal or real_class):
            return NEVER
    elif is_nominal and builtin_type and isinstance(value, Constant | Collection):
        return NEVER
    return interpreter.bdd.get_variable(get_symbol(value), "isinstance", get_symbol(cls))


def _has_virtual_subclasses(interpreter: Interpreter, cls: Class) -> bool:
    return any(
        bool(base.metaclass_name) if isinstance(base, Class) else not classes.is_inert_base(interpreter, base)
        for base in classes.compute_mro(interpreter, cls)
    ) or any(
        isinstance(base, ExternalName) and base.name in _VIRTUAL_BASES for base in classes.compute_mro(interpreter, cls)
    )


@HOOKS.register_hook("builtins.type", "dataclasses.is_dataclass")
def _call_type(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    _record_type_test(interpreter, arguments.values[0])
    is_none_type = get_short_name(callee) == "type" and is_none(arguments.values[0])
    return interpreter.get_external_value("types.NoneType") if is_none_type else None


@HOOKS.register_hook("builtins.getattr", "builtins.hasattr", min_positional=2)
def _call_getattr(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    owner, is_test = arguments.values[0], get_short_name(callee) == "hasattr"
    name = interpreter.resolve_single_value(arguments.values[1], interpreter.path_condition)
    if is_test or len(arguments.positional) > 2:
        _record_type_test(interpreter, owner)
    if not isinstance(name, Constant):
        mark_indirectly_read(interpreter, owner)
        return Unknown("the attribute is selected at run time")
    if is_test:
        condition = interpreter.bdd.get_variable(get_symbol(owner), "hasattr", name.value)
        return interpreter.create_boolean(condition, arguments.location)
    return interpreter.load_attribute(owner, str(name.value), arguments.location)


@HOOKS.register_hook("builtins.setattr", min_positional=3)
def _call_setattr(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    owner, name, value = arguments.positional[:3]
    if isinstance(constant := interpreter.resolve_single_value(name.value, interpreter.path_condition), Constant):
        stored = LocatedValue(value.value, value.location, name.location)
        attributes.store_attribute(interpreter, owner.value, str(constant.value), stored)
    else:
        mark_escaped(interpreter, owner.value)
        if isinstance(owner.value, Instance):
            owner.value.unknown_attributes = interpreter.create_incompleteness("an attribute name is computed")
    return Constant(None)


@HOOKS.register_hook("builtins.staticmethod", "builtins.classmethod", "builtins.property", "functools.cached_property")
def _create_descriptor(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    setter = arguments.get_argument(1, "fset")
    return Descriptor(_DESCRIPTOR_KINDS[get_short_name(callee)], arguments.values[0], setter.value if setter else None)


@HOOKS.register_hook(
    "builtins.property.getter", "builtins.property.setter", "builtins.property.deleter", min_positional=2
)
def _replace_accessor(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    descriptor, accessor = arguments.values[:2]
    if not isinstance(descriptor, Descriptor):
        return None
    accessors = {"getter": descriptor.function, "setter": descriptor.setter, get_short_name(callee): accessor}
    return Descriptor(descriptor.kind, accessors["getter"] or accessor, accessors["setter"])


def _record_type_test(interpreter: Interpreter, value: Value) -> None:
    if isinstance(value, SymbolicDict):
        value.record_type_test(interpreter)
    elif isinstance(value, ObservedValue):
        value.record_use(interpreter, ValueUse(UseKind.TYPE_TEST))


def _resolve_if_eager(interpreter: Interpreter, value: Value) -> Value:
    return interpreter.resolve_single_value(value, interpreter.path_condition) if interpreter.policy.is_eager else value
