"""The graphs that one builder can become: one for each `compile`, in each branch of a build-time `if`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.conditions import NEVER, Condition, join_conditions, split_condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.contexts import ExecutionContext, ProgramPoint
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.events import SkippedBranch
from flake8_stategraph.interpreter.values import Collection, Dict, GuardedUnion, Thunk, Value
from flake8_stategraph.model.agent_reader import AgentReader
from flake8_stategraph.model.call_arguments import CallArguments
from flake8_stategraph.model.callable_reader import CallableReader
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.replay import BuilderCallReplayer, Readers
from flake8_stategraph.model.run_control import RunControl
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.plugins.langgraph.builders import TABLE_ACCESS, Builder, CompiledGraph
from flake8_stategraph.plugins.langgraph.events import BuilderCall
from flake8_stategraph.plugins.langgraph.keywords import WIRING_METHODS
from flake8_stategraph.syntax.locations import Location

_MAX_VARIANTS = 64
_MAX_REPLAYED_CALLS = 20_000  # over all the variants of one `compile`
_MAX_GUARD_DEPTH = 2


class GraphVariants(NamedTuple):
    """The graphs of one `compile`, with the conditions that distinguish them."""

    graphs: Sequence[Graph]
    guards: Sequence[Condition]
    is_extensible: bool = False  # an importer can wire the builder before this `compile`
    is_deferred: bool = False  # it is built in a function that an importer may call


class _Target(NamedTuple):
    """A builder as `context` leaves it at `compile_call`, or at its end."""

    builder: Builder
    context: ExecutionContext
    compile_call: BuilderCall | None


class GraphReader:
    def __init__(
        self,
        interpreter: Interpreter,
        schemas: SchemaReader,
        callables: CallableReader,
        agents: AgentReader,
        control: RunControl,
    ) -> None:
        self._interpreter = interpreter
        self._readers = Readers(schemas, callables, agents, self.read_compiled)
        self._control = control
        self._variants: dict[Builder, dict[_Target, GraphVariants]] = {}

    def read_builder(self, builder: Builder) -> list[GraphVariants]:
        return list(self._get_variants(builder).values())

    def read_compiled(self, compiled: CompiledGraph) -> Sequence[Graph]:
        call = compiled.compile_call
        variants = self._get_variants(compiled.builder).get(_Target(compiled.builder, call.context, call))
        return variants.graphs if variants else ()

    def _get_variants(self, builder: Builder) -> dict[_Target, GraphVariants]:
        if builder not in self._variants:
            self._variants[builder] = {target: self._build_variants(target) for target in _find_targets(builder)}
        return self._variants[builder]

    def _build_variants(self, target: _Target) -> GraphVariants:
        builder, context, compile_call = target
        # Other functions that wire this builder were entered without a caller: they may or may not run first.
        own_calls = [call for call in builder.calls if call.context in (context, builder.allocation.context)]
        base = (
            compile_call.condition
            if compile_call
            else join_conditions(call.condition for call in own_calls if call.context is context)
        )
        base &= builder.calls[0].condition & builder.completion_condition
        if base is NEVER:
            return GraphVariants((), ())
        calls = [
            call for call in own_calls if call.condition.intersects(base) and _precedes_compile(call, compile_call)
        ]
        while calls and calls[-1].method == TABLE_ACCESS:  # with no call after it, it is only a read
            calls.pop()
        # How often a loop over run-time data runs is not a choice between graphs.
        all_guards = (guard for call in calls if not builder.is_in_loop(call) for guard in _find_guards(call))
        guards = [guard for guard in dict.fromkeys(all_guards) if guard.intersects(base) and not base.implies(guard)]
        limit = max(1, min(_MAX_VARIANTS, _MAX_REPLAYED_CALLS // max(len(calls), 1)))
        conditions, is_complete = split_condition(base, guards, limit)
        incompleteness = _find_external_wiring(target, own_calls)
        if not is_complete:
            conditions, guards = [base], []
            incompleteness = Incompleteness("it is wired under too many conditions", builder.calls[0].location)
        return GraphVariants(
            [self._build_graph(target, calls, condition, incompleteness) for condition in conditions],
            guards,
            is_extensible=compile_call is None or context is not builder.allocation.context,
            is_deferred=all(
                module.scope is None or module.scope.context is not context
                for module in self._interpreter.modules.values()
            ),
        )

    def _build_graph(
        self, target: _Target, calls: list[BuilderCall], condition: Condition, incompleteness: Incompleteness | None
    ) -> Graph:
        builder, _, compile_call = target
        looped = next((call for call in calls if builder.is_in_loop(call) and call.method in WIRING_METHODS), None)
        loop_incompleteness = (
            Incompleteness("it is wired in a loop over run-time data", looped.location) if looped else None
        )
        replayer = BuilderCallReplayer(
            self._interpreter, self._readers, condition, incompleteness or loop_incompleteness
        )
        for call in calls:
            is_in_loop = builder.is_in_loop(call)
            if condition.intersects(call.condition) if is_in_loop else condition.implies(call.condition):
                site = self._locate_call(target, call)
                replayer.replay_call(CallArguments(self._interpreter, call, site, condition, is_in_loop=is_in_loop))
        replayer.table.mark_incomplete(incompleteness)
        has_external_routing = replayer.has_error_handler or builder in self._control.redirected_builders
        may_be_stopped = builder.is_exposed or builder in self._control.paused_builders
        is_final = not (replayer.unknown_nodes or replayer.unknown_edges or builder.is_exposed)
        late_calls = _find_late_calls(builder, compile_call) if compile_call and is_final else []
        # What an imported factory wires by itself also serves its other callers.
        root_source = self._interpreter.root_source
        own_locations = [*(call.location for call in calls), *(edge.target.location for edge in replayer.edges)]
        return Graph(
            location=builder.calls[0].location,
            build_condition=condition,
            table=replayer.table.build_table(),
            schemas=replayer.schemas,
            nodes=replayer.nodes,
            edges=replayer.edges,
            list_edges=replayer.list_edges,
            branches=replayer.branches,
            errors=replayer.errors,
            compilation=replayer.compilation,
            late_calls=[
                (call.method, self._locate_call(target, call))
                for call in late_calls
                if condition.implies(call.condition)
            ],
            unknown_nodes=replayer.unknown_nodes,
            unknown_edges=replayer.unknown_edges,
            is_exposed=builder.is_exposed,
            may_pause=not compile_call or replayer.has_static_interrupts or has_external_routing or may_be_stopped,
            has_external_routing=has_external_routing,
            skips_wiring=_skips_wiring(target) or not any(location.source is root_source for location in own_locations),
            bdd=self._interpreter.bdd,
            _read_context_schema=partial(self._read_context_schema, builder.calls[0], condition),
            target=self._interpreter.resolver.target,
        )

    def _read_context_schema(self, construction: BuilderCall, condition: Condition) -> Schema | None:
        argument = construction.arguments.get_argument(1, "context_schema")
        point = ProgramPoint(construction.location.source, construction.sequence_number)
        return self._readers.schemas.read_schema(argument, condition, point) if argument else None

    def _locate_call(self, target: _Target, call: BuilderCall) -> UseSite:
        location, root_source = call.location.method_location, self._interpreter.root_source
        if location.source is root_source:
            return UseSite(location, location)
        root_call = call.root_call or (target.compile_call.root_call if target.compile_call else None)
        return UseSite(location, root_call and root_call.method_location)


def _find_targets(builder: Builder) -> Iterator[_Target]:
    compile_calls = _get_compile_calls(builder)
    for context in dict.fromkeys(call.context for call in builder.calls):
        own_calls = [call for call in compile_calls if call.context is context]
        yield from (_Target(builder, context, call) for call in own_calls)
        if not own_calls and (context is not builder.allocation.context or not compile_calls):
            yield _Target(builder, context, None)


def _get_compile_calls(builder: Builder) -> list[BuilderCall]:
    return [call for call in builder.calls if call.method == "compile"]


def _precedes_compile(call: BuilderCall, compile_call: BuilderCall | None) -> bool:
    if call.method == "compile":
        return call is compile_call
    return compile_call is None or call.sequence_number < compile_call.sequence_number


def _find_external_wiring(target: _Target, own_calls: list[BuilderCall]) -> Incompleteness | None:
    """Return why code outside `own_calls` may also wire the builder."""
    builder, own_locations = target.builder, {call.location for call in own_calls}
    for call in builder.calls:
        if call.method in WIRING_METHODS and call.location not in own_locations:
            return Incompleteness("another function may also wire it", call.location)
    if builder.calls[0].root_call is None and target.context is not builder.allocation.context:
        source = builder.calls[0].location.source
        for node in source.walk_nodes(*WIRING_METHODS):
            is_wiring = (
                isinstance(node, cst.Call)
                and isinstance(node.func, cst.Attribute)
                and node.func.attr.value in WIRING_METHODS
            )
            if is_wiring and Location(source, node) not in own_locations:
                return Incompleteness("any module that imports the builder may also wire it", Location(source, node))
    return builder.escape


def is_extended_by_root(builder: Builder) -> bool:
    """Return whether the root file wires `builder`, which another module creates when it is imported."""
    construction, *calls = builder.calls
    return construction.root_call is None and any(call.root_call and call.method in WIRING_METHODS for call in calls)


def _find_late_calls(builder: Builder, compile_call: BuilderCall) -> list[BuilderCall]:
    """Return the wiring calls that no `compile` follows."""
    compile_calls = _get_compile_calls(builder)
    is_last = compile_calls[-1] is compile_call and all(call.context is compile_call.context for call in compile_calls)
    if not is_last or builder.is_in_loop(compile_call):
        return []
    later_calls = builder.calls[builder.calls.index(compile_call) :]
    return [call for call in later_calls if call.method in WIRING_METHODS and call.context is compile_call.context]


def _skips_wiring(target: _Target) -> bool:
    construction, compile_call = target.builder.calls[0], target.compile_call
    if compile_call is None:
        return True
    start = construction.sequence_number if construction.context is target.context else 0
    skipped = target.context.select_events(SkippedBranch)
    return any(start < event.sequence_number < compile_call.sequence_number for event in skipped)


def _find_guards(call: BuilderCall) -> Iterator[Condition]:
    yield call.condition
    for value in call.arguments.values if call.method != "compile" else ():
        yield from _find_value_guards(value, _MAX_GUARD_DEPTH)


def _find_value_guards(value: Value, depth: int) -> Iterator[Condition]:
    parts: list[tuple[Condition, Value]] = []
    if isinstance(value, Thunk) and value.result:
        yield from _find_value_guards(value.result, depth)
    elif isinstance(value, GuardedUnion):
        parts = value.alternatives
    elif isinstance(value, Collection):
        parts = [(element.condition, element.value) for element in value.elements]
    elif isinstance(value, Dict):
        parts = [
            (condition, entry.value) for guarded in value.entries.values() for condition, entry in guarded if entry
        ]
    for condition, part in parts:
        yield condition
        if depth:
            yield from _find_value_guards(part, depth - 1)
