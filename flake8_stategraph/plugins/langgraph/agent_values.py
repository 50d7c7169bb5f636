"""The result of `create_agent`, `create_react_agent` or `create_deep_agent`."""

from copy import copy

from flake8_stategraph.interpreter.arguments import snapshot_arguments
from flake8_stategraph.interpreter.contexts import ProgramPoint
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Arguments, ExternalCallResult


class AgentValue(ExternalCallResult):
    """It keeps its arguments as they were at the call."""

    def __init__(self, interpreter: Interpreter, call: ExternalCallResult) -> None:
        super().__init__(call.callee, snapshot_arguments(interpreter, call.arguments), call.symbol)
        self.condition = interpreter.path_condition
        self.program_point = ProgramPoint(call.arguments.location.source, interpreter.advance_clock())
        self.root_call = interpreter.root_call
        self.original = self  # without `with_config`
        self.bound_configs: tuple[Arguments, ...] = ()

    def bind_config(self, interpreter: Interpreter, arguments: Arguments) -> AgentValue:
        result = copy(self)
        result.bound_configs += (snapshot_arguments(interpreter, arguments),)
        return result
