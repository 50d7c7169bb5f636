"""Which builders and agents a root file judges. The file of a factory already judges it for unknown arguments."""

from collections import Counter
from collections.abc import Hashable
from itertools import islice

from flake8_stategraph.interpreter.entry_points import FileEvaluation
from flake8_stategraph.interpreter.escapes import get_closure_values, get_referenced_values
from flake8_stategraph.interpreter.events import PostponedCall
from flake8_stategraph.interpreter.values import (
    BoundMethod,
    Class,
    Collection,
    Constant,
    Function,
    Instance,
    Thunk,
    Value,
    Wrapper,
)
from flake8_stategraph.model.savers import read_non_saver
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.builders import Builder
from flake8_stategraph.plugins.langgraph.events import AgentCreation
from flake8_stategraph.syntax.source import Source

_MAX_GRAPHS_PER_FACTORY = 32  # tests call one large factory many times
_MAX_DEPTH = 3  # of the references from an argument to what the root supplies


def select_builders(evaluation: FileEvaluation, *, calls_factory: bool) -> list[Builder]:
    """Return the builders that the root wires, compiles, or supplies with nodes, names, schemas or an invalid saver."""
    interpreter = evaluation.interpreter
    root, builders, counts = interpreter.root_source, [], Counter[Hashable]()
    for event in evaluation.select_events(PostponedCall):
        if any(_is_unentered_saver(value, root) for value in event.thunk.operands[1:]):
            interpreter.force_value(event.thunk)
    for builder in (value for value in interpreter.tracked_values if isinstance(value, Builder)):
        wiring = [call for call in builder.calls if call.method != "compile"]
        sources = {call.location.source for call in wiring}
        passed = (value for call in wiring if call.root_call for value in call.arguments.values)
        has_unentered_saver = any(
            _is_unentered_saver(value, root) for call in builder.calls for value in call.arguments.values
        )
        key: Hashable
        if root in sources:
            key, limit = builder, 1
        elif has_unentered_saver or (calls_factory and any(_is_supplied(value, root, sources) for value in passed)):
            key, limit = wiring[0].location, _MAX_GRAPHS_PER_FACTORY
        else:
            compile_calls = [call for call in builder.calls if call.location.source is root]
            options = frozenset(keyword for call in compile_calls for keyword in call.arguments.keywords)
            # The names in `interrupt_before` and `interrupt_after` are checked at each call.
            has_names = any(option.startswith("interrupt_") for option in options)
            key = (builder if has_names else options, tuple(call.location for call in wiring))
            limit = min(len(compile_calls), 1)
        counts[key] += 1
        if counts[key] <= limit:
            builders.append(builder)
    return builders


def select_agents(evaluation: FileEvaluation, factory_names: frozenset[str]) -> list[AgentValue]:
    """Return the agents that the root creates, or supplies with tools, middleware or a schema."""
    root, agents, counts = evaluation.interpreter.root_source, [], Counter[Hashable]()
    calls = (event.thunk for event in evaluation.select_events(PostponedCall) if event.location.source is root)
    for thunk in islice(
        (call for call in calls if _supplies_factory(call, root, factory_names)), _MAX_GRAPHS_PER_FACTORY
    ):
        evaluation.interpreter.force_value(thunk)
    for event in evaluation.select_events(AgentCreation):
        source, arguments = event.location.source, event.agent.arguments
        supplied = [arguments.get_argument(1, "tools"), *map(arguments.keywords.get, ("middleware", "state_schema"))]
        if source is root or any(other and _is_supplied(other.value, root, {source}) for other in supplied):
            counts[event.location] += 1
            if counts[event.location] <= _MAX_GRAPHS_PER_FACTORY:
                agents.append(event.agent)
    return agents


def _is_unentered_saver(value: Value, root: Source) -> bool:
    """Return whether `value` is the context manager that a call of `from_conn_string` in `root` returned."""
    non_saver = read_non_saver(value)
    return bool(non_saver and non_saver.is_from_library and non_saver.origin and non_saver.origin.source is root)


def _supplies_factory(call: Thunk, root: Source, factory_names: frozenset[str]) -> bool:
    """Return whether the postponed `call` passes a list or a class of `root` to an imported factory."""
    callee, *arguments = call.operands
    return (
        isinstance(callee, Function)
        and callee.name in factory_names
        and any(isinstance(value, Collection | Class) and _is_supplied(value, root, set()) for value in arguments)
    )


def _is_supplied(value: Value, root: Source, factories: set[Source], depth: int = _MAX_DEPTH) -> bool:
    """Return whether `value`, an argument of a call in `factories`, may be code or a name that `root` chose."""
    parts: list[Value] = []
    match value:
        case Thunk(import_statement=(importer, *_)):
            return importer == root.path
        case Thunk():
            parts = list(value.operands)
        case Constant(value=str(), location=location) if location and depth == _MAX_DEPTH:
            return location.source not in factories and not location.is_in_stub
        case Function() | Class() if value.location.source is root:
            return True
        case Function() if value.closure is not value.closure.module:
            parts = get_closure_values(value)
        case Wrapper():
            parts = [value.implementation, value.wrapped]
        case BoundMethod():
            parts = [value.function]
        case Instance():
            parts = [value.cls, *value.arguments.values]
        case _:
            parts = get_referenced_values(value)
    return depth > 0 and any(_is_supplied(part, root, factories, depth - 1) for part in parts)
