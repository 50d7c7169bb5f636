"""Where a callable can raise `GraphInterrupt`, and which of its own handlers catch that."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.contexts import ExecutionContext
from flake8_stategraph.interpreter.events import Event, PostponedCall
from flake8_stategraph.interpreter.values import Unknown
from flake8_stategraph.model.caught_interrupts import Catcher, find_catcher
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.plugins.langgraph.events import GraphRun, HandlerCall, Interrupt
from flake8_stategraph.plugins.langgraph.keywords import RUN_METHODS
from flake8_stategraph.project.modules import ModuleResolver
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

_MAX_IMPORT_DEPTH = 2  # at which a helper that calls `interrupt` is searched for
_INTERRUPT_USE = re.compile(r"interrupt(?<!\winterrupt)(?:\(| as )")
_mentions_by_resolver: WeakKeyDictionary[ModuleResolver, dict[tuple[str, int], bool]] = WeakKeyDictionary()


@define_frozen_record
class InterruptSource:
    """A call through which a `GraphInterrupt` can enter a callable."""

    _context: ModelContext
    _event: Event

    @property
    def location(self) -> Location:
        return self._event.location.method_location

    @property
    def condition(self) -> Condition:
        return self._event.condition

    def find_catcher(self) -> Catcher | None:
        return find_catcher(self._context.interpreter, self._event.handlers)


class InterruptSources(NamedTuple):
    interrupts: Sequence[InterruptSource]  # calls of `interrupt`
    handler_calls: Sequence[InterruptSource]  # by which a `wrap_*` hook runs the inner hooks and the tool
    guarded_runs: Sequence[InterruptSource]  # inside a handler, of what may be a graph that inherits the config


def summarize_interrupt_sources(context: ModelContext, execution: ExecutionContext) -> InterruptSources:
    """`execution` is the simulation of the callable."""
    paths = {event.location.path for event in execution.events if isinstance(event, PostponedCall)}
    if any(_mentions_interrupt(context, path, _MAX_IMPORT_DEPTH) for path in sorted(filter(None, paths))):
        for event in execution.events:  # grows as postponed calls are evaluated
            if isinstance(event, PostponedCall):
                context.interpreter.force_value(event.thunk)
    runs = [run for run in execution.select_events(GraphRun) if run.handlers and _inherits_config(run)]
    groups = (execution.select_events(Interrupt), execution.select_events(HandlerCall), runs)
    return InterruptSources(*([InterruptSource(context, event) for event in events] for events in groups))


def _inherits_config(run: GraphRun) -> bool:
    """A config of its own may make the run independent of the enclosing one."""
    config = run.arguments.get_argument(1, "config")
    is_passed_on = config is not None and isinstance(config.value, Unknown) and config.location.code == "config"
    return run.method in RUN_METHODS and (config is None or is_passed_on)


def _mentions_interrupt(context: ModelContext, path: str, depth: int) -> bool:
    """Return whether a project file within `depth` imports of `path` may call `interrupt`, without parsing any."""
    resolver = context.interpreter.resolver
    mentions = _mentions_by_resolver.setdefault(resolver, {})
    if (path, depth) not in mentions:
        text = resolver.file_system.read_text(path) or ""
        imported_paths = context.definitions.find_imported_files(resolver, path, text) if depth else ()
        mentions[path, depth] = bool("langgraph" in text and _INTERRUPT_USE.search(text)) or any(
            _mentions_interrupt(context, imported_path, depth - 1) for imported_path in imported_paths
        )
    return mentions[path, depth]
