"""The known runs of each graph."""

from collections.abc import Sequence
from functools import cached_property

from flake8_stategraph.analyses.dataflow import InputKeys, get_input_keys
from flake8_stategraph.model.composite_nodes import Subgraph
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.syntax.locations import Location


class RunIndex:
    def __init__(self, model: FileModel) -> None:
        self._model = model
        self._input_keys: dict[Graph, InputKeys] = {}

    def get_runs(self, graph: Graph) -> Sequence[Invocation]:
        return self._runs.get(graph, ())

    def get_graphs_at(self, location: Location) -> list[Graph]:
        """Return the graphs of every execution of the call at `location`, such as in a helper that several share."""
        return list(self._graphs_by_location[location])

    def get_input_keys(self, graph: Graph) -> InputKeys:
        """Return the keys that the known runs pass, if nothing else can supply the first values of `graph`."""
        if graph not in self._input_keys:
            runs = () if _is_persistent(graph) or graph in self._subgraphs else self.get_runs(graph)
            self._input_keys[graph] = get_input_keys(graph, (update for run in runs for update in run.inputs))
        return self._input_keys[graph]

    def get_passed_keys(self, graph: Graph) -> InputKeys:
        """Return the keys that have a value when any run with a known input starts; without such a run, none."""
        if graph in self._subgraphs:
            return get_input_keys(graph)
        inputs = [update for run in self.get_runs(graph) for update in run.inputs if not update.incompleteness]
        keys = get_input_keys(graph, inputs) if inputs else InputKeys(frozenset())
        return keys if _is_persistent(graph) else InputKeys(keys.must, keys.must)

    @cached_property
    def _runs(self) -> dict[Graph, list[Invocation]]:
        runs: dict[Graph, list[Invocation]] = {}
        for invocation in self._model.invocations:
            for graph in invocation.graphs if invocation.is_run else ():
                runs.setdefault(graph, []).append(invocation)
        return runs

    @cached_property
    def _graphs_by_location(self) -> dict[Location, dict[Graph, None]]:
        graphs: dict[Location, dict[Graph, None]] = {}
        for invocation in self._model.invocations:
            graphs.setdefault(invocation.location, {}).update(dict.fromkeys(invocation.graphs))
        return graphs

    @cached_property
    def _subgraphs(self) -> set[Graph]:
        nodes = (node for graph in self._model.graphs for node in graph.nodes.values())
        return {graph for node in nodes if isinstance(node, Subgraph) for graph in node.graphs}


def _is_persistent(graph: Graph) -> bool:
    return graph.compilation is not None and graph.compilation.has_checkpointer
