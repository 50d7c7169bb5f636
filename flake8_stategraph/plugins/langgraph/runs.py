"""Records the calls that may run a graph, or read or update its state."""

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.observations import ObservedValue
from flake8_stategraph.interpreter.values import Arguments, ExternalCallResult, GuardedUnion, Unknown, Value, is_none
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.builders import CompiledGraph
from flake8_stategraph.plugins.langgraph.events import GraphRun
from flake8_stategraph.plugins.langgraph.keywords import STATE_READ_METHODS

_RESULT_DEPTH = 5  # reaches `name` in `for mode, item in stream: for name, update in item.items()`


def record_run(interpreter: Interpreter, receiver: Value, method: str, arguments: Arguments) -> Value | None:
    """Return the observed result of the call, unless the interpreter should follow the call itself."""
    if interpreter.policy.traces_calls:
        if method not in STATE_READ_METHODS:
            interpreter.emit_event(GraphRun(interpreter, receiver, method, arguments), arguments.location)
        return None
    if arguments.location.source is not interpreter.root_source:
        return None
    result = ObservedValue(f"it is returned by {method}()", _RESULT_DEPTH) if _may_be_graph(receiver) else None
    interpreter.emit_event(GraphRun(interpreter, receiver, method, arguments, result), arguments.location)
    return result


def _may_be_graph(value: Value) -> bool:
    if isinstance(value, GuardedUnion):
        return all(is_none(alternative) or _may_be_graph(alternative) for _, alternative in value.alternatives)
    if isinstance(value, ExternalCallResult):
        return isinstance(value, AgentValue)
    return isinstance(value, CompiledGraph | Unknown)
