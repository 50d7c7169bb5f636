"""Interrupts that a handler catches before they reach LangGraph."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from flake8_stategraph.model.caught_interrupts import Catcher
from flake8_stategraph.model.composite_nodes import CompositeNode
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph, RouteSource
from flake8_stategraph.model.interrupts import InterruptSource
from flake8_stategraph.syntax.locations import Location


class CaughtInterrupt(NamedTuple):
    interrupt: Location
    catcher: Catcher
    owner: RouteSource  # the callable in which `catcher` runs


class InterruptAnalysis:
    def __init__(self, model: FileModel) -> None:
        self._model = model

    def find_caught_interrupts(self, graph: Graph) -> Iterator[CaughtInterrupt]:
        for owner in graph.callable_sources:
            yield from find_own_caught_interrupts(owner)
            yield from self._find_caught_runs(owner)
        for node in graph.nodes.values():
            if isinstance(node, CompositeNode):
                yield from _find_caught_by_wrappers(node)

    def _find_caught_runs(self, owner: RouteSource) -> Iterator[CaughtInterrupt]:
        """A graph that runs inside a node raises its interrupts to that node."""
        for run in _select_feasible(owner, owner.callable.interrupt_sources.guarded_runs):
            graphs = self._graphs_by_run.get(run.location, ())
            interrupts = [next(_find_graph_interrupts(graph), None) for graph in graphs]
            if interrupts and all(interrupts) and interrupts[0] and (catcher := run.find_catcher()):
                yield CaughtInterrupt(interrupts[0], catcher, owner)

    @cached_property
    def _graphs_by_run(self) -> dict[Location, Sequence[Graph]]:
        return {invocation.location: invocation.graphs for invocation in self._model.invocations}


def find_own_caught_interrupts(owner: RouteSource) -> Iterator[CaughtInterrupt]:
    for source in _select_feasible(owner, owner.callable.interrupt_sources.interrupts):
        if catcher := source.find_catcher():
            yield CaughtInterrupt(source.location, catcher, owner)


def _find_caught_by_wrappers(node: CompositeNode) -> Iterator[CaughtInterrupt]:
    """The first wrapper is the outermost. One that guards only some of its calls may select them by tool."""
    wrappers = node.wrappers
    tools = [part for part in node.parts if part not in wrappers]
    for index, wrapper in enumerate(wrappers):
        inner_parts = [part for part in (*tools, *wrappers[index + 1 :]) if not _is_other_form(part, wrapper)]
        interrupts = (
            interrupt
            for part in inner_parts
            if part.build_condition.intersects(wrapper.build_condition)
            for interrupt in _find_raised_interrupts(part)
        )
        if interrupt := next(interrupts, None):
            calls = _select_feasible(wrapper, wrapper.callable.interrupt_sources.handler_calls)
            catchers = [call.find_catcher() for call in calls]
            if all(catchers):
                yield from (CaughtInterrupt(interrupt, catcher, wrapper) for catcher in filter(None, catchers))


def _is_other_form(part: RouteSource, wrapper: RouteSource) -> bool:
    """Return whether both come from one middleware, as its sync and its async method do."""
    return part.site.location == wrapper.site.location


def _find_graph_interrupts(graph: Graph) -> Iterator[Location]:
    for owner in graph.callable_sources:
        yield from _find_raised_interrupts(owner)


def _find_raised_interrupts(owner: RouteSource) -> Iterator[Location]:
    """Yield the calls of `interrupt` that no handler of `owner` encloses."""
    sources = _select_feasible(owner, owner.callable.interrupt_sources.interrupts)
    yield from (source.location for source in sources if not source.find_catcher())


def _select_feasible(owner: RouteSource, sources: Sequence[InterruptSource]) -> list[InterruptSource]:
    return [source for source in sources if source.condition.intersects(owner.build_condition)]
