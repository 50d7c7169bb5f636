"""What the receiver of a run can be: compiled graphs and agents."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.interpreter.contexts import TRACKED_CALL_STEPS, AllocationContext, ExecutionContext
from flake8_stategraph.interpreter.core import TOO_COMPLEX, Interpreter
from flake8_stategraph.interpreter.modules import get_module, load_module_attribute
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import Arguments, Thunk, Unknown, Value
from flake8_stategraph.model.agent_reader import AgentReader
from flake8_stategraph.model.callable_reader import CallableReader
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.run_control import RunControl
from flake8_stategraph.model.run_settings import GraphSetup, RecordedCall
from flake8_stategraph.model.savers import may_be_database_saver
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.stored_values import StoredValueFinder
from flake8_stategraph.model.variants import GraphReader, is_extended_by_root
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.builders import Builder, CompiledGraph
from flake8_stategraph.plugins.registry import PLUGIN
from flake8_stategraph.project.definitions import DefinitionFinder
from flake8_stategraph.project.modules import ModuleResolver, ModuleSpec
from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.text_index import DefinitionKind

if TYPE_CHECKING:
    from flake8_stategraph.introspection.inspector import RuntimeInspector


class RunTarget(NamedTuple):
    graphs: Sequence[Graph]
    setups: Sequence[GraphSetup]  # one for each object that the receiver can be; none for an uncompiled builder


class Export(NamedTuple):
    """A module-level variable of a project file, or a call of one of its functions."""

    path: str
    name: str
    is_call: bool
    has_arguments: bool  # their values are treated as unknown


type TargetLoader = Callable[[Export], RunTarget | None]


class RunTargetReader:
    def __init__(self, interpreter: Interpreter, graphs: GraphReader, agents: AgentReader) -> None:
        self._interpreter = interpreter
        self._graphs = graphs
        self._agents = agents
        self.stored_values = StoredValueFinder(interpreter)

    def read_target(self, value: Value, condition: Condition) -> RunTarget | None:
        """Return None unless every alternative of `value` under `condition` is known."""
        receivers = self.stored_values.find_objects(value, condition)
        if receivers and all(isinstance(receiver, Builder) for _, receiver in receivers):
            return RunTarget([], [])
        known = [(guard, receiver) for guard, receiver in receivers if isinstance(receiver, CompiledGraph | AgentValue)]
        if not known or len(known) < len(receivers):
            return None
        graphs = dict.fromkeys(
            graph
            for guard, receiver in known
            for graph in self._read_graphs(receiver)
            if graph.build_condition.intersects(guard)
        )
        return RunTarget(list(graphs), [self._read_setup(receiver, guard) for guard, receiver in known])

    def read_setups(self, value: Value, condition: Condition) -> list[GraphSetup]:
        """Return none unless every alternative of `value` is a graph or an agent."""
        receivers = self.stored_values.find_objects(value, condition)
        setups = [
            self._read_setup(other, guard)
            for guard, other in receivers
            if isinstance(other, CompiledGraph | AgentValue)
        ]
        return setups if len(setups) == len(receivers) else []

    def _read_graphs(self, value: CompiledGraph | AgentValue) -> Sequence[Graph]:
        return [self._agents.read_agent(value)] if isinstance(value, AgentValue) else self._graphs.read_compiled(value)

    def _read_setup(self, value: CompiledGraph | AgentValue, condition: Condition) -> GraphSetup:
        call = value if isinstance(value, AgentValue) else value.compile_call
        creation, *bindings = (
            RecordedCall(self._interpreter, arguments, condition & call.condition)
            for arguments in (call.arguments, *value.bound_configs)
        )
        return GraphSetup(creation, bindings, checkpointer_index=None if call is value else 0)


class ExportedTarget:
    """The graph that an export evaluates to. All its callers share this one summary."""

    def __init__(self, resolver: ModuleResolver, inspector: RuntimeInspector, export: Export) -> None:
        """`export` is defined in the root file of `resolver`."""
        self.file_system = resolver.file_system
        self.inspector = inspector
        directory, file_name = os.path.split(path := resolver.root_path)
        importer = Source(os.path.join(directory, "<importer>"), "")
        interpreter = Interpreter(importer, resolver, PLUGIN)
        context = ModelContext(interpreter, DefinitionFinder(), inspector)
        schemas = SchemaReader(context, Scope(importer, None, ExecutionContext()))
        callables = CallableReader(context)
        agents = AgentReader(interpreter, schemas, callables)
        graphs = GraphReader(interpreter, schemas, callables, agents, RunControl())
        module = get_module(interpreter, ModuleSpec(file_name.removesuffix(".py"), directory, path, None))
        value = load_module_attribute(interpreter, module, export.name)
        value = _call_factory(interpreter, value, export.has_arguments) if export.is_call else value
        self.target = RunTargetReader(interpreter, graphs, agents).read_target(value, ALWAYS)


def _call_factory(interpreter: Interpreter, factory: Value, has_arguments: bool) -> Value:
    arguments = Arguments(interpreter.location, has_unknown_unpacking=has_arguments)

    def call_with_budget() -> Value | None:
        return interpreter.run_with_budget(
            lambda: interpreter.force_value(interpreter.call_value(interpreter.force_value(factory), arguments)),
            TRACKED_CALL_STEPS,
        )

    return interpreter.run_in_context(call_with_budget, AllocationContext(ExecutionContext())) or Unknown(TOO_COMPLEX)


def find_export(context: ModelContext, value: Value) -> Export | None:
    """Return what `value` takes from another project file, if its graph does not depend on the root file."""
    builders = (tracked for tracked in context.interpreter.tracked_values if isinstance(tracked, Builder))
    if (
        not isinstance(value, Thunk)
        or (value.callee_symbol and value.result)
        or any(map(is_extended_by_root, builders))
    ):
        return None  # the root may have changed how that graph is built
    resolver, is_call, has_arguments = context.interpreter.resolver, False, False
    match value:
        case Thunk(callee_symbol=(_, str(attribute)), operands=[Thunk() as imported, *arguments]):
            if any(map(may_be_database_saver, arguments)):
                return None  # the graph's persistence depends on this call
            is_call, has_arguments = True, bool(arguments)
        case Thunk(owner=Thunk() as imported, symbol=(_, str(attribute)), is_call_free=True):
            pass
        case _:
            imported, attribute = value, ""
    if imported.import_statement is None or not (module := resolver.resolve_in_project(*imported.import_statement)):
        return None
    name = f"{imported.import_statement[-1]}.{attribute}".strip(".")
    expected_kind = DefinitionKind.FUNCTION if is_call else DefinitionKind.ASSIGNMENT
    match list(context.definitions.find_definitions(resolver, module, name)):
        case [(path, defined_name, kind)] if kind is expected_kind and defined_name == name.rpartition(".")[2]:
            is_attribute_of_object = "." in name and path == module.file
            if not is_attribute_of_object and path != resolver.root_path:
                return Export(path, defined_name, is_call, has_arguments)
    return None
