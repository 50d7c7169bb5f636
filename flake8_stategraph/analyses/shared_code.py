"""Code that several graphs share, which may use a key that only some of them have."""

from collections.abc import Callable, Sequence
from functools import cached_property

from flake8_stategraph.analyses.inputs import InputAnalysis
from flake8_stategraph.model.accesses import Read
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.updates import Write
from flake8_stategraph.syntax.locations import Location


class SharedCode:
    def __init__(self, graphs: Sequence[Graph], get_inputs: Callable[[Graph], InputAnalysis]) -> None:
        self._graphs = graphs
        self._get_inputs = get_inputs

    def is_read_satisfied(self, read: Read) -> bool:
        """Return whether `read` may find its key in some graph."""
        return (read.location, read.key) in self._satisfied_reads

    def is_write_stored(self, write: Write, graph: Graph) -> bool:
        """Return whether a graph of another `StateGraph` call than that of `graph` has the key of `write`."""
        stores = self._stores.get((write.key_location, write.key), ())
        return any(location != graph.location for location in stores) or write.key in self._unsimulated_keys

    @cached_property
    def _unsimulated_keys(self) -> set[str]:
        """The keys of the graphs in which the writes of a tool or hook are unknown only because of a limit."""
        graphs = (graph for graph in self._graphs if any(node.callable.is_over_limit for node in graph.callable_nodes))
        return {key for graph in graphs for key in graph.table.fields}

    @cached_property
    def _satisfied_reads(self) -> set[tuple[Location, str]]:
        return {
            (read.location, read.key)
            for graph in self._graphs
            for consumer in self._get_inputs(graph).consumers
            for read in consumer.reads
            if any(state.may_have_other_keys or read.key in state.keys for state in consumer.inputs)
        }

    @cached_property
    def _stores(self) -> dict[tuple[Location, str], set[Location]]:
        """For each write, the `StateGraph` calls whose graphs have its key."""
        stores: dict[tuple[Location, str], set[Location]] = {}
        for graph in self._graphs:
            for write in (write for node in graph.callable_nodes for write in node.writes):
                if write.key in graph.table.fields:
                    stores.setdefault((write.key_location, write.key), set()).add(graph.location)
        return stores
