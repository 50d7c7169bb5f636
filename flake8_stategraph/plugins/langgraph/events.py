"""The events that the LangGraph plugin emits."""

import enum

from flake8_stategraph.interpreter.arguments import snapshot_arguments
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.events import Event
from flake8_stategraph.interpreter.observations import ObservedValue
from flake8_stategraph.interpreter.values import Arguments, ExternalCallResult, Value
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue


class AccessStyle(enum.Enum):
    SUBSCRIPT = enum.auto()
    GET = enum.auto()
    ATTRIBUTE = enum.auto()
    METHOD = enum.auto()


class StateRead(Event):
    def __init__(
        self, key: str, style: AccessStyle, *, is_handled: bool, may_be_assigned: bool, is_injected: bool = False
    ) -> None:
        self.key = key
        self.style = style
        self.is_handled = is_handled
        self.may_be_assigned = may_be_assigned  # by the callable itself, before this read
        self.is_injected = is_injected  # by `InjectedState(key)`, which supports dicts and objects


class StateAssignment(Event):
    def __init__(self, key: str, style: AccessStyle, value: Value, *, has_escaped: bool) -> None:
        self.key = key
        self.style = style
        self.value = value
        self.has_escaped = has_escaped  # unanalysed code holds the state


class FullStateRead(Event):
    """The state is used as a whole."""


class KeyPresenceTest(Event):
    def __init__(self, key: str) -> None:
        self.key = key


class StateTypeTest(Event):
    """The code adapts to the type of the state, or to keys that it computes."""


class Interrupt(Event):
    """A call of `interrupt()`."""


class MethodCallRecord(Event):
    """A call of `method` on `receiver`, with its arguments as they were at that moment."""

    def __init__(self, interpreter: Interpreter, receiver: Value, method: str, arguments: Arguments) -> None:
        self.receiver = receiver
        self.method = method
        self.arguments = snapshot_arguments(interpreter, arguments)
        self.context = interpreter.context
        self.root_call = interpreter.root_call
        self.loop_depth = len(interpreter.loops)
        self.is_handled = interpreter.context.handler_depth > 0  # the caller expects that it may raise


class BuilderCall(MethodCallRecord):
    """The construction of a `StateGraph`, or a call of one of its methods."""


class GraphRun(MethodCallRecord):
    """`invoke`, `get_state`, `update_state` or one of their variants, on anything that may be a graph."""

    def __init__(
        self,
        interpreter: Interpreter,
        receiver: Value,
        method: str,
        arguments: Arguments,
        result: ObservedValue | None = None,
    ) -> None:
        super().__init__(interpreter, receiver, method, arguments)
        self.result = result
        self.call_stack = tuple(interpreter.call_stack)


class AgentCreation(Event):
    def __init__(self, agent: AgentValue) -> None:
        self.agent = agent


class PartCreation(Event):
    """A call in the root source of a decorator or constructor that makes a tool or a middleware."""

    def __init__(self, call: ExternalCallResult) -> None:
        self.call = call


class HandlerCall(Event):
    """A `wrap_*` hook passes a request on."""

    def __init__(self, *, replaces_state: bool) -> None:
        self.replaces_state = replaces_state
