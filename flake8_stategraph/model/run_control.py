"""How the callers in the checked file interfere with the runs of a graph."""

from collections.abc import Set
from typing import NamedTuple

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.entry_points import FileEvaluation
from flake8_stategraph.interpreter.events import Region, RegionKind
from flake8_stategraph.interpreter.values import Instance
from flake8_stategraph.plugins.langgraph.builders import Builder, CompiledGraph
from flake8_stategraph.plugins.langgraph.events import GraphRun
from flake8_stategraph.plugins.langgraph.keywords import STATE_READ_METHODS, STATE_UPDATE_METHODS
from flake8_stategraph.plugins.langgraph.names import is_stub_instance
from flake8_stategraph.syntax.locations import Location


class RunControl(NamedTuple):
    redirected_builders: Set[Builder] = frozenset()  # a caller starts at, or stops before, a node of its choice
    paused_builders: Set[Builder] = frozenset()  # a caller may stop reading the stream, or compiles it with interrupts

    @property
    def redirected_locations(self) -> set[Location]:
        return {builder.calls[0].location for builder in self.redirected_builders}

    @property
    def paused_locations(self) -> set[Location]:
        return {builder.calls[0].location for builder in self.paused_builders} | self.redirected_locations


def read_run_control(evaluation: FileEvaluation) -> RunControl:
    interpreter = evaluation.interpreter
    redirecting = [run for run in evaluation.select_events(GraphRun) if _redirects_graph(interpreter, run)]
    abandoned = [
        event
        for context in evaluation.contexts
        for region in context.select_events(Region)
        if region.kind is RegionKind.ABANDONED_ITERABLE
        for event in context.events[region.indexes]
        if isinstance(event, GraphRun)
    ]
    interrupted = {
        value for value in interpreter.tracked_values if isinstance(value, Builder) and _is_interrupted(value)
    }
    return RunControl(_get_builders(interpreter, redirecting), _get_builders(interpreter, abandoned) | interrupted)


def _is_interrupted(builder: Builder) -> bool:
    """Another `compile` of the same builder may only be for drawing it."""
    compile_calls = [call for call in builder.calls if call.method == "compile"]
    keywords = (keyword for call in compile_calls for keyword in call.arguments.keywords)
    return len(compile_calls) > 1 and any(keyword.startswith("interrupt_") for keyword in keywords)


def _redirects_graph(interpreter: Interpreter, run: GraphRun) -> bool:
    if run.method in STATE_READ_METHODS:
        return False
    if run.method in STATE_UPDATE_METHODS or any(
        keyword.startswith("interrupt_") for keyword in run.arguments.keywords
    ):
        return True
    if not (interpreter.tracked_values or interpreter.root_source.index.has_name("goto")):
        return False  # evaluating the input of every model call would cost too much
    argument = run.arguments.get_argument(0, "input")
    return any(
        isinstance(value, Instance)
        and is_stub_instance(interpreter, value, "Command")
        and "goto" in value.arguments.keywords
        for _, value in (interpreter.get_alternatives(argument.value, run.condition) if argument else ())
    )


def _get_builders(interpreter: Interpreter, runs: list[GraphRun]) -> set[Builder]:
    receivers = (value for run in runs for _, value in interpreter.get_alternatives(run.receiver, run.condition))
    return {receiver.builder for receiver in receivers if isinstance(receiver, CompiledGraph)}
