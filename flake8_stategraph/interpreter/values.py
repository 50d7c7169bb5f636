"""The abstract values that expressions evaluate to."""

import enum
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, NamedTuple

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition, join_conditions
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.contexts import AllocationContext, Loop
from flake8_stategraph.interpreter.handlers import LibraryHandler
from flake8_stategraph.records import define_record
from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    import libcst as cst

    from flake8_stategraph.interpreter.plugin_values import SymbolicDict
    from flake8_stategraph.interpreter.scopes import Scope
    from flake8_stategraph.project.modules import ModuleSpec

_MAX_ALTERNATIVES = 128
_MAX_UNKNOWN_ALTERNATIVES = 2


class Value:
    """The base of all abstract values. They compare by identity."""


class LocatedValue:
    """A value, the location of its expression, and the location of its key or keyword."""

    __slots__ = ("key_location", "location", "value")

    def __init__(self, value: Value, location: Location, key_location: Location | None = None) -> None:
        self.value = value
        self.location = location
        self.key_location = key_location or location

    def with_value(self, value: Value) -> LocatedValue:
        return LocatedValue(value, self.location, self.key_location)


@define_record
class Arguments:
    """The arguments of the call at `location`."""

    location: Location
    positional: list[LocatedValue] = field(default_factory=list)
    keywords: dict[str, LocatedValue] = field(default_factory=dict)
    has_unknown_unpacking: bool = False  # by `*` or `**`
    aliased: list[Value] = field(default_factory=list)  # reachable by the caller after the call, unlike a literal

    @classmethod
    def from_values(cls, location: Location, *values: Value) -> Arguments:
        return cls(location, [LocatedValue(value, location) for value in values])

    @property
    def values(self) -> list[Value]:
        return [argument.value for argument in (*self.positional, *self.keywords.values())]

    def get_argument(self, index: int | None, *names: str) -> LocatedValue | None:
        """Return the positional argument at `index`, or else the keyword argument with one of `names`."""
        if index is not None and index < len(self.positional):
            return self.positional[index]
        return next((self.keywords[name] for name in names if name in self.keywords), None)

    def with_receiver(self, receiver: Value) -> Arguments:
        positional = [LocatedValue(receiver, self.location), *self.positional]
        return Arguments(self.location, positional, self.keywords, self.has_unknown_unpacking, self.aliased)


class Unknown(Value):
    """A value that source does not determine. Unknowns with equal symbols are one value, so tests on them agree."""

    is_parameter = False
    import_origin: tuple[ModuleSpec, str] | None = None  # the module and name by which it can be imported
    installed_value: Value | None = None  # its definition in installed source, once that was read

    def __init__(self, reason: str, builtin_type: type | None = None, symbol: Hashable = None) -> None:
        self.reason = reason
        self.builtin_type = builtin_type
        self.symbol: Hashable = self if symbol is None else symbol

    def invalidate_tests(self) -> None:
        """The value may have been modified, so earlier tests on it no longer apply."""
        self.symbol = object()


class UnboundName(Unknown):
    """The value of a name that does not exist at this point."""


class Thunk(Unknown):
    """An import, attribute or call that is evaluated only when its value is needed."""

    result: Value | None = None
    owner: Thunk | None = None  # of which it is an attribute or item
    import_statement: tuple[str, int, str, str] | None = None  # importer path, level, module name, member name
    callee_symbol: Hashable = None
    is_call_free = False
    was_tested = False  # a branch was taken without evaluating it
    has_escaped = False

    def __init__(self, compute: Callable[[], Value], symbol: Hashable = None, operands: Sequence[Value] = ()) -> None:
        super().__init__("it is not evaluated", symbol=symbol)
        self.operands = operands  # the values that `compute` uses
        self.compute: Callable[[], Value] | None = compute
        self.pending_loads: list[Thunk] = []  # of its attributes and items


class ExternalName(Unknown):
    """An object of the standard library or of an installed package, by its qualified name."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} could not be read")
        self.name = name


class ExternalCallResult(Unknown):
    """The result of an uninterpreted call of an external object."""

    def __init__(
        self, callee: ExternalName | ExternalCallResult, arguments: Arguments, symbol: Hashable = None
    ) -> None:
        self.callee_name: str = callee.name if isinstance(callee, ExternalName) else callee.callee_name
        super().__init__(f"it is returned by {self.callee_name}", symbol=symbol)
        self.callee = callee
        self.arguments = arguments


class SymbolicInput(Unknown):
    """The entry value of a simulated call's parameter, or of one key of it."""

    def __init__(self, key: str, builtin_type: type | None = None) -> None:
        super().__init__("it is run-time data", builtin_type, ("input", key))
        self.key = key


class Operation(enum.Enum):
    ADD = enum.auto()
    SUBTRACT = enum.auto()
    MULTIPLY = enum.auto()
    FLOOR_DIVIDE = enum.auto()
    MODULO = enum.auto()
    BITWISE_AND = enum.auto()
    BITWISE_OR = enum.auto()
    OTHER_BINARY = enum.auto()
    COPY = enum.auto()
    FORMAT = enum.auto()
    CONVERT = enum.auto()
    MINIMUM = enum.auto()
    ZERO_PRODUCT = enum.auto()
    SINGLETON_SLICE = enum.auto()  # has at most one element


class SymbolicExpression(Unknown):
    """An operation on symbolic inputs."""

    def __init__(self, operation: Operation, operands: tuple[Value, ...], builtin_type: type | None = None) -> None:
        super().__init__("it is run-time data", builtin_type)
        self.operation = operation
        self.operands = operands


class EnumMember(NamedTuple):
    """It is its own constant, unless the enum derives from str or int."""

    owner: Class
    name: str
    value: Value

    def __repr__(self) -> str:
        return f"{self.owner.name}.{self.name}"


class Constant(Value):
    """`location` is None for an implicit value, such as the result of a function without `return`."""

    def __init__(self, value: Hashable, location: Location | None = None, member: EnumMember | None = None) -> None:
        self.value = value
        self.location = location
        self.member = member


class GuardedUnion(Value):
    """One of several values, under mutually exclusive conditions."""

    def __init__(self, alternatives: list[tuple[Condition, Value]]) -> None:
        self.alternatives = alternatives


class Element(NamedTuple):
    value: Value
    location: Location
    condition: Condition = ALWAYS
    loops: tuple[Loop, ...] = ()  # over unknown data, in which it was added
    is_unpacked: bool = False  # it stands for all the elements of `value`

    @property
    def may_repeat(self) -> bool:
        return any(loop.repeat_condition.intersects(self.condition) for loop in self.loops)


class Collection(Value):
    """A list, tuple or set. `builtin_type` is `object` for any other iterable."""

    def __init__(
        self, builtin_type: type, location: Location, allocation: AllocationContext, elements: Iterable[Element] = ()
    ) -> None:
        self.builtin_type = builtin_type
        self.location = location
        self.allocation = allocation
        self.elements: list[Element] = []
        self.is_exact = builtin_type is not set  # each element is at its index, unconditionally
        self.has_only_constants = True
        self.add_elements(elements)

    def add_elements(self, elements: Iterable[Element]) -> None:
        for element in elements:
            self.elements.append(element)
            if element.condition is not ALWAYS or element.loops or element.is_unpacked:
                self.is_exact = False
            if type(element.value) is not Constant and type(element.value) is not Unknown:
                self.has_only_constants = False


@define_record
class Dict(Value):
    """A dict. Each key has guarded values, of which None marks a removal."""

    allocation: AllocationContext
    entries: dict[Hashable, list[tuple[Condition, LocatedValue | None]]] = field(default_factory=dict)
    base: SymbolicDict | None = None  # supplies the keys that `entries` lacks
    base_condition: Condition = NEVER  # when it includes `base`
    incompleteness: Incompleteness | None = None  # it may have other keys, and other values for these


@define_record
class Module(Value):
    """A module that is executed when one of its names is first needed."""

    spec: ModuleSpec
    scope: Scope | None = None
    is_loaded: bool = False
    is_being_searched: bool = False  # star imports can form cycles


@define_record
class Function(Value):
    """A `def` or `lambda`."""

    node: cst.FunctionDef | cst.Lambda
    location: Location
    name: str
    closure: Scope
    sequence_number: int
    defaults: dict[str, Value]
    attributes: dict[str, Value] = field(default_factory=dict)

    @property
    def body(self) -> Location:
        return Location(self.closure.source, self.closure.source.get_body(self.node))

    @property
    def names(self) -> frozenset[str]:
        """The identifiers in its body."""
        return self.closure.source.get_names(self.node)

    @property
    def is_async(self) -> bool:
        return getattr(self.node, "asynchronous", None) is not None

    @property
    def is_generator(self) -> bool:
        return self.closure.source.is_generator(self.node)


class Wrapper(Value):
    """What a decorator returned for `wrapped`. It behaves as `implementation`; `unwrap_callable` sees through it."""

    handler: LibraryHandler | None = None  # encloses each call

    def __init__(self, implementation: Value, wrapped: Value, *, is_cached: bool = False) -> None:
        self.implementation = implementation
        self.wrapped = wrapped
        self.cached_results: dict[Hashable, Value] | None = {} if is_cached else None


class DescriptorKind(enum.Enum):
    STATIC_METHOD = enum.auto()
    CLASS_METHOD = enum.auto()
    PROPERTY = enum.auto()
    CACHED_PROPERTY = enum.auto()


class Descriptor(Value):
    def __init__(self, kind: DescriptorKind, function: Value, setter: Value | None = None) -> None:
        self.kind = kind
        self.function = function
        self.setter = setter


class BoundMethod(Value):
    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver


class Partial(Value):
    """A callable with some of its arguments bound."""

    def __init__(self, function: Value, arguments: Arguments) -> None:
        self.function = function
        self.arguments = arguments
        self.attributes: dict[str, Value] = {}


class Coroutine(Value):
    """An async call that has not been awaited."""

    def __init__(self, result: Value) -> None:
        self.result = result


@define_record
class Declaration:
    """An annotated class attribute: `name: annotation = default`."""

    name: str
    location: Location
    annotation: Location
    default: LocatedValue | None = None
    evaluated_annotation: Value | None = None  # if the class was created by a call
    unknown_reason: str = ""  # why another annotation may replace this one


@define_record
class Class(Value):
    """A class whose source is known."""

    name: str
    location: Location
    bases: list[Value]
    scope: Scope
    sequence_number: int
    condition: Condition
    declarations: dict[str, Declaration] = field(default_factory=dict)
    assignments: dict[str, LocatedValue] = field(default_factory=dict)
    statement: Location | None = None  # None if a call created it
    end_sequence_number: int = 0  # after its body
    metaclass_name: str = ""
    dataclass_options: frozenset[str] | None = None  # the keywords of the decorator that generates its `__init__`
    unknown_attributes: Incompleteness | None = None  # a decorator or metaclass may have modified it
    unknown_declarations: Incompleteness | None = None
    mro_cache: dict[bool, list[Value]] = field(default_factory=dict)


@define_record
class Instance(Value):
    """An instance of a class whose source is known."""

    cls: Class
    arguments: Arguments
    scope: Scope
    condition: Condition  # when it exists
    unknown_attributes: Incompleteness | None = None  # the class attributes may not apply
    is_synthetic_self: bool = False  # created to analyse a method without a caller, so perhaps of a subclass
    has_escaped: bool = False
    assignments: dict[str, LocatedValue] = field(default_factory=dict)  # the latest one of each attribute


class Super(Value):
    """The result of `super()` in a method of `owner`."""

    def __init__(self, owner: Class, receiver: Value) -> None:
        self.owner = owner
        self.receiver = receiver


class Subscripted(Value):
    """`origin[arguments]` as a type. `a | b` is a subscripted `types.UnionType`."""

    def __init__(self, origin: Value, arguments: list[LocatedValue]) -> None:
        self.origin = origin
        self.arguments = arguments


class TypeAlias(Value):
    """The value of a `type` statement."""

    def __init__(self, name: str, target: Value) -> None:
        self.name = name
        self.target = target


def join_values(alternatives: Iterable[tuple[Condition, Value]]) -> Value:
    """Return the union of guarded values, flattened and without infeasible alternatives."""
    conditions: dict[Value, Condition] = {}
    for outer_condition, value in alternatives:
        for inner_condition, alternative in value.alternatives if type(value) is GuardedUnion else [(ALWAYS, value)]:
            if (condition := outer_condition & inner_condition) is not NEVER:
                conditions[alternative] = conditions.get(alternative, NEVER) | condition
    if len(conditions) > _MAX_UNKNOWN_ALTERNATIVES:
        _merge_unknowns(conditions)
    if len(conditions) == 1:
        return next(iter(conditions))
    if not 0 < len(conditions) <= _MAX_ALTERNATIVES:
        return Unknown("it has too many alternatives")
    return GuardedUnion([(condition, value) for value, condition in conditions.items()])


def _merge_unknowns(conditions: dict[Value, Condition]) -> None:
    """Widen many unknown alternatives to one: telling them apart only makes later conditions grow."""
    unknowns = [value for value in conditions if type(value) is Unknown and not value.is_parameter]
    if len(unknowns) > _MAX_UNKNOWN_ALTERNATIVES:
        types = {value.builtin_type for value in unknowns}
        merged = Unknown(unknowns[0].reason, types.pop() if len(types) == 1 else None)
        conditions[merged] = join_conditions([conditions.pop(value) for value in unknowns])


def get_symbol(value: Value) -> Hashable:
    """Return the key under which tests of `value` are recorded."""
    if isinstance(value, Constant):
        return ("constant", value.value)
    return value.symbol if isinstance(value, Unknown) else value


def get_builtin_type(value: Value) -> type | None:
    if isinstance(value, Constant):
        return None if value.member else type(value.value)
    if isinstance(value, Collection | Unknown):
        return None if value.builtin_type is object else value.builtin_type
    return dict if type(value) is Dict else None


def is_none(value: Value | None) -> bool:
    return isinstance(value, Constant) and value.value is None


def is_postponed_call(value: Value) -> bool:
    return isinstance(value, Thunk) and value.result is None and not value.is_call_free
