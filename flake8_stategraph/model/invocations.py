"""Calls on a graph or an agent."""

import enum
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial

import libcst as cst

from flake8_stategraph.interpreter.entry_points import FileEvaluation
from flake8_stategraph.interpreter.observations import UseKind
from flake8_stategraph.interpreter.values import Thunk
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.entry_functions import is_test_file
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.root_runs import RootRunFinder
from flake8_stategraph.model.run_inputs import RunInput
from flake8_stategraph.model.run_results import ResultUsage
from flake8_stategraph.model.run_settings import (
    GraphSetup,
    Presence,
    RecordedCall,
    RunConfig,
    merge_configs,
    merge_presences,
)
from flake8_stategraph.model.run_targets import RunTarget, RunTargetReader, TargetLoader, find_export
from flake8_stategraph.model.saver_use import SaverUse
from flake8_stategraph.model.tables import SchemaRole, UseSite
from flake8_stategraph.model.updates import Update
from flake8_stategraph.plugins.langgraph.events import GraphRun
from flake8_stategraph.plugins.langgraph.keywords import RUN_METHODS, STATE_READ_METHODS
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.spellings import assigns_attribute
from flake8_stategraph.syntax.trees import get_dotted_name

_PATCH_FUNCTIONS = ("patch", "object", "setattr")  # of unittest.mock, and of pytest's monkeypatch


class CallKind(enum.Enum):
    RUN = enum.auto()
    STATE_READ = enum.auto()
    STATE_UPDATE = enum.auto()


@define_frozen_record
class Invocation:
    """A call that runs a graph, or reads or updates its state, with everything that its receiver can be."""

    target: RunTarget
    call: RecordedCall
    _run: GraphRun
    _root_runs: RootRunFinder
    _read_own_setups: Callable[[], Sequence[GraphSetup]]

    @property
    def graphs(self) -> Sequence[Graph]:
        return self.target.graphs

    @property
    def method(self) -> str:
        return self._run.method

    @property
    def kind(self) -> CallKind:
        if self.method in RUN_METHODS:
            return CallKind.RUN
        return CallKind.STATE_READ if self.method in STATE_READ_METHODS else CallKind.STATE_UPDATE

    @property
    def is_run(self) -> bool:
        return self.kind is CallKind.RUN

    @property
    def is_async(self) -> bool:
        return self.method.startswith("a")

    @property
    def is_uncompiled(self) -> bool:
        """Whether the receiver is a `StateGraph`."""
        return not self.target.setups

    @property
    def is_awaited(self) -> bool:
        """Whether the caller awaits its result, iterates it with `async for`, or passes it to `asyncio.run`."""
        uses = self._run.result.uses if self._run.result else ()
        return any(use.kind in (UseKind.AWAIT, UseKind.ASYNC_ITERATION) for use in uses)

    @property
    def is_in_coroutine(self) -> bool:
        """Whether the function that contains the call is async."""
        return bool(self._run.call_stack) and self._run.call_stack[-1].is_async

    @cached_property
    def is_root(self) -> bool:
        """Whether it is provably outside every node and tool, so that it inherits nothing from a parent run."""
        return self._root_runs.is_root_run(self._run)

    @property
    def location(self) -> Location:
        return self._run.location.method_location

    @property
    def call_location(self) -> Location:
        """The whole call expression."""
        return self._run.location

    @property
    def site(self) -> UseSite:
        return UseSite(self.location, self.location)

    @property
    def creation_location(self) -> Location:
        """The call of `compile` or of the agent factory."""
        return self.target.setups[0].creation.arguments.location.method_location

    @property
    def is_in_test(self) -> bool:
        return is_test_file(self.location.path)

    @property
    def is_handled(self) -> bool:
        """Whether the caller catches a TypeError or ValueError."""
        return self._run.is_handled

    @cached_property
    def config(self) -> RunConfig:
        """Its own config, merged with those of `with_config`."""
        bound = (call.read_bound_config() for setup in self.target.setups for call in setup.bindings)
        return merge_configs([*bound, self.own_config])

    @cached_property
    def own_config(self) -> RunConfig:
        index = 1 if self.is_run else 0
        config, argument = self.call.read_config(index), self.call.arguments.get_argument(index, "config")
        name = get_dotted_name(argument.location.node) if argument and self._run.loop_depth else ""
        # An earlier iteration may have added a key.
        is_modified = name and name.rpartition(".")[2] in self.location.source.index.mutated_names.containers
        return config._replace(is_complete=False) if is_modified else config

    @property
    def context(self) -> Presence:
        return self.call.get_presence(None, "context")

    @property
    def checkpointer(self) -> Presence:
        """Whether the graph has one of its own."""
        return self._get_attachment("checkpointer", lambda setup: setup.checkpointer_index)

    @property
    def store(self) -> Presence:
        return self._get_attachment("store", lambda setup: None)

    @cached_property
    def saver_use(self) -> SaverUse:
        return SaverUse(self.target.setups, self._run)

    @property
    def accepted_keys(self) -> list[str] | None:
        """Every key that the input may have, if they are known."""
        schemas = [graph.schemas[SchemaRole.INPUT] for graph in self.graphs]
        if not schemas or any(schema.incompleteness or ROOT in schema.fields for schema in schemas):
            return None
        possible_keys = sorted(
            key for graph in self.graphs for key in (*graph.table.possible_keys, *graph.table.required_keys)
        )
        return [*(key for schema in schemas for key in schema.fields), *possible_keys]

    @cached_property
    def input(self) -> RunInput:
        return RunInput(self.call, self._run)

    @property
    def inputs(self) -> Sequence[Update]:
        return self.input.updates

    @cached_property
    def result(self) -> ResultUsage:
        return ResultUsage(self.call, self._run, self._get_default_stream_mode)

    @property
    def may_set_interrupts(self) -> bool:
        return any(self.call.get_alternatives(None, name) != [] for name in ("interrupt_before", "interrupt_after"))

    def _get_default_stream_mode(self) -> Hashable:
        """It is "values" for a run that gets the config of a node."""
        is_default = (self.is_root or self.own_config.is_complete) and not self._is_attribute_assigned("stream_mode")
        return "updates" if is_default else Presence.UNKNOWN

    def _is_attribute_assigned(self, name: str) -> bool:
        """Return whether the caller's file or the graph's has a statement such as `graph.checkpointer = saver`."""
        creations = (setup.creation.arguments.location for setup in self.target.setups)
        sources = {location.source for location in (self.location, *creations)}
        return any(assigns_attribute(source.text, name) for source in sources)

    def _get_attachment(self, name: str, get_index: Callable[[GraphSetup], int | None]) -> Presence:
        def get_presence(setups: Sequence[GraphSetup]) -> Presence:
            return merge_presences(setup.creation.get_presence(get_index(setup), name) for setup in setups)

        if self._is_attribute_assigned(name):
            return Presence.UNKNOWN
        presence = get_presence(self.target.setups)
        # A target that all the callers of a factory share does not know this caller's arguments.
        return get_presence(self._read_own_setups()) if presence is Presence.UNKNOWN else presence

    def is_patched(self, function_name: str) -> bool:
        """Return whether its file replaces an attribute named `function_name`, as a test does with a mock."""
        calls = (node for node in self.location.source.walk_nodes("patch", "setattr") if isinstance(node, cst.Call))
        return any(
            isinstance(argument.value, cst.SimpleString)
            and argument.value.raw_value.rpartition(".")[2] == function_name
            for call in calls
            if get_dotted_name(call.func).rpartition(".")[2] in _PATCH_FUNCTIONS
            for argument in call.args
        )


def read_invocations(
    context: ModelContext, evaluation: FileEvaluation, reader: RunTargetReader, load_target: TargetLoader
) -> tuple[list[Invocation], bool]:
    """Return the calls whose receiver is known, and whether any other call may write to a graph's state."""
    root_runs = RootRunFinder(evaluation, reader.stored_values.is_routed_method)
    runs = evaluation.select_events(GraphRun)

    def resolve_run(run: GraphRun) -> Invocation | None:
        export = find_export(context, run.receiver)
        target = load_target(export) if export else reader.read_target(run.receiver, run.condition)
        return target and Invocation(
            target,
            RecordedCall(context.interpreter, run.arguments, run.condition),
            run,
            root_runs,
            partial(reader.read_setups, run.receiver, run.condition),
        )

    invocations = []
    # Tests call one large factory many times. Once it has returned no known graph, it is not evaluated again.
    failed_factories: set[Hashable] = set()
    for run in runs:
        factory = run.receiver.callee_symbol if isinstance(run.receiver, Thunk) else None
        if factory in failed_factories:
            continue
        if invocation := resolve_run(run):
            invocations.append(invocation)
        elif factory:
            failed_factories.add(factory)
    writer_count = sum(run.method not in STATE_READ_METHODS for run in runs)
    return invocations, sum(invocation.is_run for invocation in invocations) < writer_count
