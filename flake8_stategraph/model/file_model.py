"""Everything that one file hands to LangGraph."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from flake8_stategraph.conditions import BddManager
from flake8_stategraph.interpreter.entry_points import evaluate_file
from flake8_stategraph.interpreter.escapes import get_referenced_values
from flake8_stategraph.interpreter.events import ClassDefinition
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import Class, Collection, Constant, Dict, Thunk
from flake8_stategraph.model.agent_reader import AgentReader
from flake8_stategraph.model.agents import Agent
from flake8_stategraph.model.builder_selection import select_agents, select_builders
from flake8_stategraph.model.callable_reader import CallableReader
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.invocations import Invocation, read_invocations
from flake8_stategraph.model.part_definitions import DefinitionReader
from flake8_stategraph.model.parts import Part
from flake8_stategraph.model.run_control import RunControl, read_run_control
from flake8_stategraph.model.run_targets import RunTargetReader, TargetLoader
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.served_graphs import ServedGraph, read_served_graphs
from flake8_stategraph.model.state_detection import StateDetector
from flake8_stategraph.model.tables import ChannelTable
from flake8_stategraph.model.tool_calls import ToolCall, read_tool_calls
from flake8_stategraph.model.variants import GraphReader, GraphVariants, is_extended_by_root
from flake8_stategraph.plugins.registry import PLUGIN
from flake8_stategraph.project.definitions import DefinitionFinder
from flake8_stategraph.project.modules import ModuleResolver
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.source import Source

if TYPE_CHECKING:
    from flake8_stategraph.introspection.inspector import RuntimeInspector


@define_frozen_record
class FileModel:
    source: Source
    bdd: BddManager
    variants: Sequence[GraphVariants]
    agents: Sequence[Agent]
    middleware_tables: Sequence[ChannelTable]
    unwired_parts: Sequence[Part]  # the tools and hooks of this file that none of its graphs and agents runs
    tool_calls: Sequence[ToolCall]
    states: Sequence[Schema]  # the classes of this file that are evidently states
    invocations: Sequence[Invocation]
    has_unresolved_runs: bool  # something unknown is invoked, which may be one of the graphs
    base_classes: frozenset[Location]  # the classes that another class of this file derives from
    control: RunControl
    extended_builders: frozenset[Location]  # the `StateGraph` calls of imported builders that this file wires
    module_tables: Sequence[tuple[str, str]]  # the path and name of each module-level container of objects in scope
    served_graphs: Sequence[ServedGraph]
    release: Callable[[], None]  # frees the values that the summaries refer to

    @cached_property
    def graphs(self) -> list[Graph]:
        return [graph for variants in self.variants for graph in variants.graphs]

    @property
    def graphs_and_agents(self) -> list[Graph]:
        return [*self.graphs, *self.agents]

    @cached_property
    def imported_graphs(self) -> list[Graph]:
        """The graphs that this file runs, but that another file builds."""
        own_graphs = set(self.graphs_and_agents)
        invoked = dict.fromkeys(graph for invocation in self.invocations for graph in invocation.graphs)
        return [graph for graph in invoked if graph not in own_graphs]

    @cached_property
    def tables(self) -> list[ChannelTable]:
        return [*(graph.table for graph in self.graphs_and_agents), *self.middleware_tables]


def build_file_model(
    source: Source,
    resolver: ModuleResolver,
    inspector: RuntimeInspector,
    factory_names: frozenset[str],
    load_target: TargetLoader,
) -> FileModel:
    """`factory_names` are the imported callables that build a graph from their arguments."""
    evaluation = evaluate_file(source, resolver, PLUGIN, factory_names)
    interpreter = evaluation.interpreter
    context = ModelContext(interpreter, DefinitionFinder(), inspector)
    schemas = SchemaReader(context, evaluation.module_scope)
    callables = CallableReader(context)
    detector, agents = StateDetector(context, schemas), AgentReader(interpreter, schemas, callables)
    builders = select_builders(evaluation, calls_factory=bool(factory_names))
    classes = [event.cls for event in evaluation.select_events(ClassDefinition)]
    own_agents = [agents.read_agent(value) for value in select_agents(evaluation, factory_names)]
    control = read_run_control(evaluation)
    graphs = GraphReader(interpreter, schemas, callables, agents, control)
    variants = [variants for builder in builders for variants in graphs.read_builder(builder)]
    definitions = DefinitionReader(evaluation, schemas, callables)
    middleware_tables = definitions.read_middleware_tables()
    states = [schemas.read_class(cls) for cls in classes if detector.is_state(cls)]
    invocations, has_unresolved_runs = read_invocations(
        context, evaluation, RunTargetReader(interpreter, graphs, agents), load_target
    )
    return FileModel(
        source,
        interpreter.bdd,
        variants,
        own_agents,
        middleware_tables,
        definitions.read_unwired_parts([*(graph for group in variants for graph in group.graphs), *own_agents]),
        read_tool_calls(evaluation, callables),
        states,
        invocations,
        has_unresolved_runs=has_unresolved_runs,
        base_classes=frozenset(base.location for cls in classes for base in cls.bases if isinstance(base, Class)),
        control=control,
        extended_builders=frozenset(builder.calls[0].location for builder in builders if is_extended_by_root(builder)),
        module_tables=list(_find_module_tables(evaluation.module_scope, resolver)),
        served_graphs=list(read_served_graphs(source, resolver)),
        release=interpreter.release_heap,
    )


def _find_module_tables(scope: Scope, resolver: ModuleResolver) -> Iterator[tuple[str, str]]:
    for name, history in scope.bindings.items():
        path, value = scope.source.path, history[-1].value
        if isinstance(value, Thunk) and value.result and value.import_statement:
            module = resolver.resolve_in_project(*value.import_statement)
            path, name = (module and module.file) or "", value.import_statement[-1]
        while isinstance(value, Thunk) and value.result:
            value = value.result
        if isinstance(value, Dict | Collection) and not all(
            isinstance(part, Constant) for part in get_referenced_values(value)
        ):
            yield path, name
