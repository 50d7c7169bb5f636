"""The interpreter's state, and the operations through which its mutually recursive parts call each other."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, NEVER, BddManager, Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter import attributes, calls, comparisons, expressions, modules, registries, statements
from flake8_stategraph.interpreter.contexts import (
    CALL_STEPS,
    AllocationContext,
    EvaluationPolicy,
    ExecutionContext,
    Loop,
    ProgramPoint,
)
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.events import Event, PossibleException, Region, RegionKind, SkippedBranch
from flake8_stategraph.interpreter.handlers import ExceptionHandler
from flake8_stategraph.interpreter.plugin import Plugin
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    Arguments,
    Collection,
    Constant,
    Dict,
    ExternalCallResult,
    ExternalName,
    Function,
    GuardedUnion,
    Instance,
    LocatedValue,
    Module,
    Thunk,
    Unknown,
    Value,
    join_values,
)
from flake8_stategraph.project.modules import ModuleResolver
from flake8_stategraph.syntax.cancellation import raise_if_cancelled
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.source import Source

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.plugin_values import TrackedValue

_FREE_ELEMENT_COUNT = 64  # an operation on at most this many elements counts as constant time
TOO_COMPLEX = "its conditions are too complex to analyse"


class Interpreter:
    """Evaluates `root_source`, and as much of its imports as is needed.

    Both branches of an unknown `if` run on one heap. Every store is guarded by `path_condition`, under which the
    current statement runs, and every load keeps only the alternatives that are compatible with it.
    """

    def __init__(self, root_source: Source, resolver: ModuleResolver, plugin: Plugin) -> None:
        self.root_source = root_source
        self.resolver = resolver
        self.plugin = plugin
        self.keywords = plugin.keywords
        self.bdd = BddManager()
        self.sequence_number = 0  # the logical clock of bindings and events
        self.modules: dict[str, Module] = {}
        self.stub_scopes: dict[Source, Scope] = {}
        self.external_values: dict[str, Value] = {}
        self.tracked_values: list[TrackedValue] = []
        self.root_instances: list[Instance] = []  # of the classes that `root_source` defines
        self.explored_functions: set[Function] = set()  # a call with unknown arguments would show nothing new
        self.registries: dict[Collection | Dict, bool] = {}  # whether all the writes to each are executed
        self._contexts: set[ExecutionContext] = set()
        self._thunks: list[Thunk] = []
        # The current point of evaluation, which `run_in_context` saves and restores.
        self.context = ExecutionContext()
        self.path_condition = ALWAYS
        self.loops: tuple[Loop, ...] = ()
        self.handlers: tuple[ExceptionHandler, ...] = ()
        self.call_stack: list[Function] = []
        self.location = root_source.module_location  # the current statement or call
        self.root_call: Location | None = None  # the innermost active call in `root_source`
        self.program_point: ProgramPoint | None = None

    @property
    def policy(self) -> EvaluationPolicy:
        return self.context.policy

    @property
    def allocation(self) -> AllocationContext:
        return AllocationContext(self.context, self.path_condition, self.loops, self.handlers)

    def release_heap(self) -> None:
        """Break the reference cycles, which is much cheaper than collecting them. No value is usable afterwards."""
        self.bdd.release_nodes()
        scopes = [scope for context in self._contexts for scope in context.scopes]
        for owner in (*scopes, *self._thunks, *self._contexts, self):
            vars(owner).clear()

    def evaluate_expression(self, scope: Scope, node: cst.BaseExpression) -> Value:
        return expressions.evaluate_expression(self, scope, node)

    def evaluate_test(self, scope: Scope, node: cst.BaseExpression) -> Condition:
        return expressions.evaluate_test(self, scope, node)

    def assign_target(self, scope: Scope, target: cst.BaseExpression, value: LocatedValue) -> None:
        statements.assign_target(self, scope, target, value)

    def execute_statements(self, scope: Scope, body: Sequence[cst.CSTNode]) -> None:
        statements.execute_statements(self, scope, body)

    def call_value(self, callee: Value, arguments: Arguments) -> Value:
        return calls.call_value(self, callee, arguments)

    def load_attribute(self, owner: Value, name: str, location: Location) -> Value:
        return attributes.load_attribute(self, owner, name, location)

    def get_truth_condition(self, value: Value) -> Condition:
        return comparisons.get_truth_condition(self, value)

    def get_external_value(self, name: str) -> Value:
        """Return the value of a qualified name outside the project."""
        if name not in self.external_values:
            value = self.plugin.resolve_name(self, name) or ExternalName(name)
            if isinstance(value, ExternalName):  # all aliases share the value of the canonical name
                value = self.external_values.setdefault(value.name, value)
            self.external_values[name] = value
        return self.external_values[name]

    def lookup_star_import(self, module: Value, name: str, *, has_other_binding: bool) -> Value | None:
        return modules.lookup_star_import(self, module, name, has_other_binding=has_other_binding)

    def fill_registry(self, container: Collection | Dict, name: str, source: Source) -> bool:
        return registries.fill_registry(self, container, name, source)

    def has_setup_code(self, source: Source) -> bool:
        """Return whether `source` can create or modify a tracked value by name."""
        return source.index.has_name(*self.keywords.setup_names)

    def advance_clock(self) -> int:
        self.sequence_number += 1
        return self.sequence_number

    def emit_event(self, event: Event, location: Location | None = None, condition: Condition | None = None) -> None:
        """Append `event` to the current context. `location` and `condition` default to the current ones."""
        event.location = location or self.location
        event.condition = condition or self.path_condition
        event.handlers = self.handlers
        event.sequence_number = self.advance_clock()
        self.context.events.append(event)

    def emit_region(self, kind: RegionKind, start_index: int) -> None:
        """Group the events that were emitted since the current context had `start_index` of them."""
        if (end_index := len(self.context.events)) > start_index:
            self.emit_event(Region(kind, start_index, end_index))

    def create_incompleteness(self, reason: str) -> Incompleteness:
        return Incompleteness(reason, self.location)

    def charge_elements(self, element_count: int) -> bool:
        """Charge an operation on `element_count` elements to the budget. Return whether it is affordable."""
        if element_count <= _FREE_ELEMENT_COUNT:
            return True
        self.context.element_budget -= element_count
        return self.context.element_budget >= 0

    def run_in_context[T](
        self,
        callback: Callable[[], T],
        allocation: AllocationContext,
        program_point: ProgramPoint | None = None,
        root_call: Location | None = None,
    ) -> T:
        """Call `callback` in the state that `allocation` describes, then restore the current point of evaluation."""
        outer, outer_stack, tracked_count = self.allocation, self.call_stack, len(self.tracked_values)
        outer_position = self.program_point, self.root_call, self.location
        self.context, self.path_condition, self.loops, self.handlers = allocation
        self._contexts.add(self.context)
        self.program_point, self.root_call = program_point, root_call
        self.call_stack = outer_stack if allocation.context is outer.context else []
        try:
            result = callback()
            for value in self.tracked_values[tracked_count:] if self.path_condition is not NEVER else ():
                if value.allocation.context is allocation.context and value.completion_condition is ALWAYS:
                    value.completion_condition = self.path_condition
            return result
        finally:
            self.context, self.path_condition, self.loops, self.handlers = outer
            self.program_point, self.root_call, self.location = outer_position
            self.call_stack = outer_stack

    def run_with_budget[T](self, callback: Callable[[], T], step_limit: int) -> T | None:
        """Return None if `callback` exceeds `step_limit`. The caller must then invalidate what it could reach."""
        raise_if_cancelled()
        saved = self.path_condition, self.loops, self.root_call, self.location, self.context.handler_depth
        stack_depth, tracked_count, handlers = len(self.call_stack), len(self.tracked_values), self.handlers
        result = self.bdd.run_with_budget(callback, step_limit)
        if result is None:
            self.path_condition, self.loops, self.root_call, self.location, self.context.handler_depth = saved
            del self.call_stack[stack_depth:]
            self.handlers = handlers
            self.emit_event(PossibleException())
            for value in self.tracked_values[tracked_count:]:
                value.escape = self.create_incompleteness(TOO_COMPLEX)
        return result

    def create_thunk(
        self, compute: Callable[[], Value], symbol: Hashable = None, operands: Sequence[Value] = ()
    ) -> Thunk:
        """Defer `compute`. It will run in the current context, under the current path condition."""
        allocation, program_point, root_call, location = (
            self.allocation,
            self.program_point,
            self.root_call,
            self.location,
        )

        def compute_with_budget() -> Value:
            self.location = location
            return self.run_with_budget(compute, CALL_STEPS) or Unknown(TOO_COMPLEX)

        resume = partial(self.run_in_context, compute_with_budget, allocation, program_point, root_call)
        self._thunks.append(thunk := Thunk(resume, symbol, operands))
        return thunk

    def defer_load(self, owner: Thunk, load: Callable[[Value], Value], symbol: Hashable) -> Thunk:
        """Defer `load`, which reads an attribute or item from the value of `owner`."""
        thunk = self.create_thunk(lambda: load(self.force_value(owner)), symbol, [owner])
        thunk.is_call_free, thunk.owner = owner.is_call_free, owner
        owner.pending_loads.append(thunk)
        return thunk

    def force_value(self, value: Value) -> Value:
        if not isinstance(value, Thunk):
            return value
        if value.result is None:
            if value.compute is None:
                return Unknown("it is defined in terms of itself")
            compute, value.compute = value.compute, None
            result = self.force_value(compute())
            if value.was_tested and isinstance(result, Constant | GuardedUnion | Collection | Dict):
                # The real value could contradict the branches that were taken.
                result = Unknown("it was tested before it was evaluated", symbol=value.symbol)
            if value.has_escaped:
                mark_escaped(self, result)
            value.result = result
        return value.result

    def force_for_mutation(self, value: Value) -> Value:
        """Force `value`, and the deferred loads from it, which must not see the coming mutation."""
        result = self.force_value(value)
        while isinstance(value, Thunk) and value.pending_loads:
            self.force_value(value.pending_loads.pop())
        return result

    def resolve_external_value(self, value: Value) -> Value:
        """Force `value`, reading installed source if it is external."""
        value = self.force_value(value)
        if isinstance(value, ExternalName | ExternalCallResult):
            return modules.read_installed_value(self, value)
        return value

    def resolve_single_value(self, value: Value, condition: Condition = ALWAYS) -> Value:
        """Force `value` and return its only alternative that is feasible under `condition`, or else `Unknown`."""
        alternatives = {alternative for _, alternative in self.get_alternatives(value, condition)}
        return alternatives.pop() if len(alternatives) == 1 else Unknown("it depends on a run-time condition")

    def narrow_value(self, value: Value) -> Value:
        """Drop the alternatives of `value` that are infeasible on the current path, without forcing it."""
        if not isinstance(value, GuardedUnion):
            return value
        feasible = [pair for pair in value.alternatives if pair[0].intersects(self.path_condition)]
        return value if len(feasible) == len(value.alternatives) else join_values(feasible)

    def get_alternatives(self, value: Value, condition: Condition) -> list[tuple[Condition, Value]]:
        """Force `value` and return each alternative that is feasible under `condition`, with when it applies."""
        value = self.force_value(value)
        if not isinstance(value, GuardedUnion):
            return [(condition, value)]
        return [
            pair
            for guard, alternative in value.alternatives
            if guard.intersects(condition)
            for pair in self.get_alternatives(alternative, guard & condition)
        ]

    def map_alternatives(self, value: Value, transform: Callable[[Value], Value]) -> Value:
        """Apply `transform` to each alternative of `value` under its condition, and join the results."""
        if not isinstance(value, GuardedUnion):
            return transform(value)
        entry_condition = exit_condition = self.path_condition
        results = []
        for guard, alternative in value.alternatives:
            if (condition := entry_condition & guard) is not NEVER:
                self.path_condition = condition
                result = self.map_alternatives(alternative, transform)
                results.append((self.path_condition, result))
                exit_condition &= self.path_condition | ~condition
        self.path_condition = exit_condition
        return join_values(results)

    def execute_branches(
        self,
        test: Condition,
        on_true: Callable[[], None],
        on_false: Callable[[], None] | None = None,
        *,
        reports_skip: bool = False,
    ) -> None:
        """Run each feasible branch under its condition, and continue wherever either does."""
        entry_condition = self.path_condition
        true_exit = true_entry = entry_condition & test
        false_exit = false_entry = entry_condition & ~test
        if reports_skip and (true_entry is NEVER or (false_entry is NEVER and on_false)):
            self.emit_event(SkippedBranch())
        if true_entry is not NEVER:
            self.path_condition = true_entry
            on_true()
            true_exit = self.path_condition
        if false_entry is not NEVER and on_false:
            self.path_condition = false_entry
            on_false()
            false_exit = self.path_condition
        is_unchanged = true_exit is true_entry and false_exit is false_entry
        self.path_condition = entry_condition if is_unchanged else true_exit | false_exit

    def create_boolean(self, truth: Condition, location: Location) -> Value:
        path = self.path_condition
        return join_values([(path & truth, Constant(True, location)), (path & ~truth, Constant(False, location))])
