"""Name binding and lookup. A scope keeps each name's history, so a name can be resolved at an earlier point."""

import builtins
from bisect import bisect_right
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from flake8_stategraph.conditions import NEVER, Condition
from flake8_stategraph.interpreter.contexts import ExecutionContext
from flake8_stategraph.interpreter.plugin_values import SymbolicDict
from flake8_stategraph.interpreter.values import (
    Class,
    Collection,
    Constant,
    Dict,
    Function,
    GuardedUnion,
    Thunk,
    UnboundName,
    Unknown,
    Value,
    Wrapper,
    join_values,
)
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.source import Source

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


class Binding(NamedTuple):
    value: Value
    condition: Condition  # when the name is bound at all
    sequence_number: int
    context: ExecutionContext


class Scope:
    """The namespace of a module, function call, class or instance."""

    function: Function | None = None
    cls: Class | None = None
    receiver: Value | None = None  # the first argument of a method
    quoted_location: Location | None = None  # the string that the expression under evaluation was parsed from
    has_postponed_annotations = False
    is_comprehension = False
    break_condition = continue_condition = NEVER

    def __init__(self, source: Source, parent: Scope | None, context: ExecutionContext) -> None:
        self.source = source
        self.parent = parent
        self.module: Scope = parent.module if parent else self
        self.context = context
        self.bindings: dict[str, list[Binding]] = {}
        self.outer_names: dict[str, Scope] = {}  # declared `global` or `nonlocal`
        self.star_imports: list[tuple[int, Value]] = []  # with their sequence numbers
        self.returns: list[tuple[Condition, Value]] = []
        context.scopes.append(self)

    def create_child(self, context: ExecutionContext) -> Scope:
        scope = Scope(self.source, self, context)
        scope.quoted_location = self.quoted_location
        return scope

    @cached_property
    def annotation_namespace(self) -> Scope:
        """What a string annotation sees: its module, its class and type parameters, but no function's names."""
        namespace = self.module.create_child(self.context)
        scope: Scope | None = self
        while scope is not None and scope is not self.module and scope.function is None:
            namespace.bindings |= {
                name: history for name, history in scope.bindings.items() if name not in self.module.bindings
            }
            scope = scope.parent
        return namespace

    def locate_node(self, node: cst.CSTNode) -> Location:
        return self.quoted_location or Location(self.source, node)

    def get_latest_value(self, name: str) -> Value | None:
        history = self.bindings.get(name)
        return history[-1].value if history else None


def bind_name(interpreter: Interpreter, scope: Scope, name: str, value: Value) -> None:
    scope, context = scope.outer_names.get(name, scope), interpreter.context
    if context.policy.is_isolated and scope.context is not context:
        # The store is dropped; `may_be_mutated` makes later loads of the name unknown.
        if isinstance(value, SymbolicDict):
            value.incompleteness = interpreter.create_incompleteness(f"it is stored in {name}")
        return
    history, condition = scope.bindings.setdefault(name, []), interpreter.path_condition
    if history and not history[-1].condition.implies(condition):
        previous = history[-1]
        value = join_values([(condition, value), (previous.condition & ~condition, previous.value)])
        condition |= previous.condition
    history.append(Binding(value, condition, interpreter.advance_clock(), context))


def lookup_name(interpreter: Interpreter, scope: Scope, name: str) -> Value:
    current: Scope | None = scope.outer_names.get(name, scope)
    while current is not None:
        may_be_bound = name in current.bindings or current.star_imports
        if may_be_bound and (value := lookup_local_name(interpreter, current, name)) is not None:
            return value
        current = current.parent
        while current is not None and current.cls is not None and (scope.function or scope.is_comprehension):
            current = current.parent  # methods and comprehensions do not see the names of their class
    if hasattr(builtins, name):
        return interpreter.get_external_value(f"builtins.{name}")
    index = scope.source.index
    if name in index.mutated_names.variables or index.has_name("globals"):
        return Unknown(f"{name} is bound at run time")
    return UnboundName(f"{name} is not defined")


def lookup_local_name(interpreter: Interpreter, scope: Scope, name: str) -> Value | None:
    """Return the value of `name` in `scope` itself, star imports included, as of the current program point."""
    history = scope.bindings.get(name)
    binding, point = history[-1] if history else None, interpreter.program_point
    if (
        history
        and point
        and history[-1].sequence_number > point.sequence_number
        and point.source is scope.source
        and scope.context is not interpreter.context
    ):
        count = bisect_right(history, point.sequence_number, key=attrgetter("sequence_number"))
        earlier, is_deferred = history[count - 1] if count else None, interpreter.policy.is_deferred
        if earlier and is_deferred and not isinstance(earlier.value, Function | Wrapper | Class | Thunk):
            return Unknown(f"{name} is rebound later")
        binding = earlier or (binding if is_deferred else None)
    if scope.star_imports and (value := _lookup_in_star_imports(interpreter, scope, name, binding)):
        return value
    if binding is None:
        return None
    value = interpreter.narrow_value(binding.value)
    if binding.context is not interpreter.context and may_be_mutated(interpreter, value, name, scope.source):
        return Unknown(f"{name} is modified at run time", symbol=(scope, name))
    return value


def _lookup_in_star_imports(interpreter: Interpreter, scope: Scope, name: str, binding: Binding | None) -> Value | None:
    """Search the star imports that follow `binding`. An unreadable module supplies only what nothing else does."""
    start = binding.sequence_number if binding else 0
    modules = [module for sequence_number, module in reversed(scope.star_imports) if sequence_number > start]
    for module in modules:
        if value := interpreter.lookup_star_import(module, name, has_other_binding=True):
            return value
    if binding or isinstance(getattr(builtins, name, None), type):
        return None
    values = (interpreter.lookup_star_import(module, name, has_other_binding=False) for module in modules)
    return next(filter(None, values), None)


def may_be_mutated(
    interpreter: Interpreter, value: Value, name: str, source: Source, *, is_attribute: bool = False
) -> bool:
    """Return whether other code may have rebound `name` in `source`, or mutated its constant or container `value`."""
    if isinstance(value, GuardedUnion):
        return any(
            may_be_mutated(interpreter, alternative, name, source, is_attribute=is_attribute)
            for _, alternative in value.alternatives
        )
    if not isinstance(value, Constant | Collection | Dict):
        return False
    mutations = (source.index.mutated_names, interpreter.root_source.index.mutated_names)
    if any(name in (mutated.attributes if is_attribute else mutated.variables) for mutated in mutations):
        return True
    if isinstance(value, Constant):
        return False
    is_empty = not (value.elements if isinstance(value, Collection) else value.entries)  # so it exists to be filled
    if value in interpreter.registries or is_empty or any(name in mutated.containers for mutated in mutations):
        return not (value.allocation.context.is_module_body and interpreter.fill_registry(value, name, source))
    return False
