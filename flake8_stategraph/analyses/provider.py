"""The analyses of one file's graphs. Each is computed on first use."""

from functools import cached_property

from flake8_stategraph.analyses.dataflow import KeyAvailability
from flake8_stategraph.analyses.expected_faults import ExpectedFaults
from flake8_stategraph.analyses.fix_safety import FixSafety
from flake8_stategraph.analyses.inputs import InputAnalysis
from flake8_stategraph.analyses.interrupts import InterruptAnalysis
from flake8_stategraph.analyses.missing_values import MissingValueAnalysis
from flake8_stategraph.analyses.project_facts import ProjectFacts
from flake8_stategraph.analyses.reachability import ReachabilityAnalysis
from flake8_stategraph.analyses.routing import RoutingAnalysis
from flake8_stategraph.analyses.runs import RunIndex
from flake8_stategraph.analyses.shared_code import SharedCode
from flake8_stategraph.analyses.supersteps import SuperstepAnalysis
from flake8_stategraph.analyses.write_conflicts import ChannelWrite, WriteConflict, find_channel_writes, find_conflicts
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import ChannelTable


class Analyses:
    def __init__(self, model: FileModel) -> None:
        self._model = model
        self.routing = RoutingAnalysis(model.graphs_and_agents)
        self.reachability = ReachabilityAnalysis(self.routing, model.bdd)
        self.project_facts = ProjectFacts(model, self.get_inputs)
        self.fix_safety = FixSafety(model)
        self.interrupts = InterruptAnalysis(model)
        self.runs = RunIndex(model)
        self.expected_faults = ExpectedFaults(model, self.runs)
        self.shared_code = SharedCode(model.graphs_and_agents, self.get_inputs)

    def get_inputs(self, graph: Graph) -> InputAnalysis:
        return graph.get_analysis(InputAnalysis, lambda: InputAnalysis(graph))

    def get_availability(self, graph: Graph) -> KeyAvailability:
        return graph.get_analysis(
            KeyAvailability, lambda: KeyAvailability(graph, self.get_inputs(graph), self.get_supersteps(graph))
        )

    def get_missing_values(self, graph: Graph) -> MissingValueAnalysis:
        return graph.get_analysis(
            MissingValueAnalysis,
            lambda: MissingValueAnalysis(graph, self.get_inputs(graph), self.get_availability(graph)),
        )

    def get_supersteps(self, graph: Graph) -> SuperstepAnalysis:
        return graph.get_analysis(SuperstepAnalysis, lambda: SuperstepAnalysis(graph, graph.bdd, is_correlated=True))

    def find_channel_writes(self, graph: Graph, node: Node) -> list[ChannelWrite]:
        inputs, availability = self.get_inputs(graph), self.get_availability(graph)
        return list(find_channel_writes(graph, node, inputs, availability, self.runs.get_input_keys(graph)))

    def find_conflicts(self, graph: Graph) -> list[WriteConflict]:
        return find_conflicts(graph, self.get_supersteps(graph), lambda node: self.find_channel_writes(graph, node))

    def get_tables(self, schema: Schema) -> list[ChannelTable]:
        """Return the graphs and agents that use `schema`."""
        return self._tables_by_schema.get(schema, [])

    def get_graphs(self, schema: Schema) -> list[Graph]:
        """Return the graphs that use `schema`."""
        return [self._graphs_by_table[table] for table in self.get_tables(schema) if table in self._graphs_by_table]

    def is_base_class(self, schema: Schema) -> bool:
        return schema.cls is not None and schema.cls.location in self._model.base_classes

    @cached_property
    def _graphs_by_table(self) -> dict[ChannelTable, Graph]:
        return {graph.table: graph for graph in self._model.graphs}

    @cached_property
    def _tables_by_schema(self) -> dict[Schema, list[ChannelTable]]:
        tables: dict[Schema, list[ChannelTable]] = {}
        for table in self._model.tables:
            for use in table.uses:
                tables.setdefault(use.schema, []).append(table)
        return tables
