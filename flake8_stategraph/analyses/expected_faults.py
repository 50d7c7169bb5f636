"""Faults that a test provokes on purpose, which no rule reports."""

from collections.abc import Iterable, Set
from functools import cached_property

from flake8_stategraph.analyses.runs import RunIndex
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import ChannelTable, UseSite
from flake8_stategraph.syntax.expected_exceptions import find_expected_failures
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.source import Source


class ExpectedFaults:
    def __init__(self, model: FileModel, runs: RunIndex) -> None:
        self._model = model
        self._runs = runs
        self._nodes: dict[Source, Set[object]] = {}

    def covers_location(self, location: Location | None) -> bool:
        if location is None or location.is_in_stub:
            return False
        if location.source not in self._nodes:
            self._nodes[location.source] = find_expected_failures(location.source)
        return location.node in self._nodes[location.source]

    def covers_graph(self, graph: Graph) -> bool:
        """Return whether a test expects that building `graph` raises, or that each of its runs does."""
        if (runs := self._runs.get_runs(graph)) and all(self.covers_location(run.location) for run in runs):
            return True
        sites = [part.site for part in graph.route_sources] + [error.site for error in graph.errors]
        sites += [edge.site for edge in graph.edges] + ([graph.compilation.site] if graph.compilation else [])
        return self.covers_location(graph.location) or self._covers_any_site(sites)

    def covers_any_run(self, graph: Graph) -> bool:
        return any(self.covers_location(run.location) for run in self._runs.get_runs(graph))

    def covers_table(self, table: ChannelTable) -> bool:
        return table in self._graph_tables or self._covers_any_site(use.site for use in table.uses)

    def covers_schema(self, schema: Schema, tables: list[ChannelTable]) -> bool:
        """Return whether `schema` serves only to provoke an exception. `tables` are all that use it."""
        if tables:
            return all(map(self.covers_table, tables))
        return schema.cls is not None and self.covers_location(schema.cls.location)

    def _covers_any_site(self, sites: Iterable[UseSite]) -> bool:
        return any(self.covers_location(site.location) or self.covers_location(site.local_location) for site in sites)

    @cached_property
    def _graph_tables(self) -> set[ChannelTable]:
        return {graph.table for graph in self._model.graphs_and_agents if self.covers_graph(graph)}
