"""`StateGraph` and its compiled form, as records of the calls that are made on them."""

from flake8_stategraph.interpreter.arguments import snapshot_arguments
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.plugin_values import PluginValue, TrackedValue
from flake8_stategraph.interpreter.values import Arguments, Unknown, Value
from flake8_stategraph.plugins.langgraph.events import BuilderCall
from flake8_stategraph.plugins.langgraph.keywords import BUILDER_METHODS
from flake8_stategraph.syntax.locations import Location

# Through these attributes, wiring can be added or removed without a method call.
_INTERNAL_TABLES = ("nodes", "edges", "branches", "waiting_edges", "channels", "managed", "schemas")
TABLE_ACCESS = "<table access>"  # the `method` of the record of such an attribute load


class Builder(TrackedValue):
    def __init__(self, interpreter: Interpreter, arguments: Arguments) -> None:
        super().__init__(interpreter)
        self.calls: list[BuilderCall] = []  # the first is the construction
        self._first_calls: dict[Location, BuilderCall] = {}
        self._record_call(interpreter, "__init__", arguments)

    def is_in_loop(self, call: BuilderCall) -> bool:
        """Return whether `call` is in a loop over run-time data that does not also create this builder."""
        return call.method != TABLE_ACCESS and call.loop_depth > len(self.allocation.loops)

    def load_attribute(self, interpreter: Interpreter, name: str, location: Location) -> Value | None:
        if name not in _INTERNAL_TABLES:
            mark_escaped(interpreter, self)  # it may be a bound method
        elif not interpreter.policy.is_isolated:
            self._record_call(interpreter, TABLE_ACCESS, Arguments(location))
        return None

    def ignores_attribute(self, name: str) -> bool:
        return name not in (*_INTERNAL_TABLES, *BUILDER_METHODS) and not name.endswith("schema")

    def call_method(self, interpreter: Interpreter, name: str, arguments: Arguments) -> Value:
        context = interpreter.context
        if name not in BUILDER_METHODS or (context.policy.is_isolated and self.allocation.context is not context):
            mark_escaped(interpreter, self)
            return Unknown(f"StateGraph.{name} is not analysed")
        # Skip a call site that another execution context already recorded on an overlapping path.
        call = self._first_calls.get(arguments.location)
        if not call or call.context is context or not call.condition.intersects(interpreter.path_condition):
            call = self._record_call(interpreter, name, arguments)
            self._first_calls.setdefault(arguments.location, call)
        return CompiledGraph(self, call) if name == "compile" else self

    def _record_call(self, interpreter: Interpreter, method: str, arguments: Arguments) -> BuilderCall:
        call = BuilderCall(interpreter, self, method, arguments)
        interpreter.emit_event(call, arguments.location)
        self.calls.append(call)
        return call


class CompiledGraph(PluginValue):
    def __init__(self, builder: Builder, compile_call: BuilderCall, bound_configs: tuple[Arguments, ...] = ()) -> None:
        self.builder = builder
        self.compile_call = compile_call
        self.bound_configs = bound_configs  # the arguments of each `with_config`

    def call_method(self, interpreter: Interpreter, name: str, arguments: Arguments) -> Value | None:
        if name != "with_config":
            return None
        bound_configs = (*self.bound_configs, snapshot_arguments(interpreter, arguments))
        return CompiledGraph(self.builder, self.compile_call, bound_configs)
