"""All the writes to a key that one file sees. The engine combines the verdicts of the files that run each graph."""

from collections.abc import Sequence
from typing import NamedTuple

from flake8_stategraph.model.composite_nodes import Subgraph
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.schema_classes import ClassIdentity
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import Factory
from flake8_stategraph.model.updates import Write, WrittenValue
from flake8_stategraph.syntax.locations import Location


class KnownWrite(NamedTuple):
    """A value that a node, or the input of a run, writes to a key."""

    value: WrittenValue
    is_input: bool = False
    reads_key: bool = False  # the writer may have computed `value` from the key's current value
    may_repeat: bool = False  # a Send may run the writer several times in one superstep


class WriterIndex:
    def __init__(self, model: FileModel) -> None:
        self._runs = _find_all_runs(model)
        self._writes: dict[Graph, dict[str, list[KnownWrite]] | None] = {}
        self._identities: dict[Location, ClassIdentity] = {}
        # For each class definition, the graphs that use it. None stands for a use whose writers are unknown.
        self._graphs_by_class: dict[Location, set[Graph | None]] = {}
        for graph in (*model.graphs, *model.imported_graphs):
            for use in graph.table.uses:
                self._record_use(use.schema, graph)
        unused = [schema for schema in model.states if schema.cls and schema.cls.location not in self._identities]
        for schema in (
            *unused,
            *(use.schema for table in model.tables if table.factory is not Factory.STATE_GRAPH for use in table.uses),
        ):
            self._record_use(schema, None)

    def get_writes(self, field: Field) -> list[KnownWrite] | None:
        """Return every write to the key of `field`, or None if some may be unknown."""
        graphs = self._graphs_by_class.get(field.owner_location) if field.owner_location else None
        writes: list[KnownWrite] = []
        for graph in graphs or [None]:
            if graph is None or (runs := self._runs.get(graph)) is None or _has_other_declaration(graph, field):
                return None
            if graph not in self._writes:
                self._writes[graph] = _collect_writes(graph, runs)
            if (writes_by_key := self._writes[graph]) is None:
                return None
            writes += writes_by_key.get(field.name, [])
        return writes

    def _record_use(self, schema: Schema, graph: Graph | None) -> None:
        for identity in schema.cls.ancestors if schema.cls else ():
            # A definition that is executed twice may get other types each time.
            is_first = self._identities.setdefault(identity.location, identity) == identity
            self._graphs_by_class.setdefault(identity.location, set()).add(graph if is_first else None)


def describe_node_write(node: Node, write: Write, *, may_repeat: bool = False) -> list[KnownWrite]:
    accesses = node.callable.accesses
    reads_key = accesses.reads_all_keys or any(read.key == write.key for read in accesses.reads)
    return [KnownWrite(value, False, reads_key, may_repeat) for value in write.get_values(node.build_condition)]


def _has_other_declaration(graph: Graph, field: Field) -> bool:
    """A second declaration of the key would conflict with the changed one, or take precedence over it."""
    declarations = (use.schema.fields.get(field.name) for use in graph.table.uses)
    return any(other and other.owner_location != field.owner_location for other in declarations)


def _find_all_runs(model: FileModel) -> dict[Graph, list[Invocation]]:
    """Return the calls that run each graph, except for graphs that may also be run with other inputs."""
    nodes = [node for graph in (*model.graphs, *model.imported_graphs) for node in graph.nodes.values()]
    if model.has_unresolved_runs or any(node.callable.control_effects.runs_graph for node in nodes):
        return {}
    subgraphs = {graph for node in nodes if isinstance(node, Subgraph) for graph in node.graphs}
    runs: dict[Graph, list[Invocation]] = {graph: [] for graph in model.graphs if graph not in subgraphs}
    for invocation in (invocation for invocation in model.invocations if invocation.is_run):
        for graph in set(invocation.graphs) - subgraphs:
            runs.setdefault(graph, []).append(invocation)
    return runs


def _collect_writes(graph: Graph, runs: Sequence[Invocation]) -> dict[str, list[KnownWrite]] | None:
    """Return the writes of the nodes of `graph` and of the inputs of `runs`, or None if there may be others."""
    if not graph.is_complete or graph.has_external_routing or graph.table.incompleteness:
        return None
    # A checkpointer restores the values that other runs wrote.
    if not graph.compilation or graph.compilation.has_checkpointer or graph.compilation.has_unknown_arguments:
        return None
    may_send = any(route.payload or not route.is_known for source in graph.route_sources for route in source.routes)
    writes: dict[str, list[KnownWrite]] = {}
    for node in graph.nodes.values():
        if node.may_write_any_key or any(update.includes_state for update in node.updates):
            return None
        for write in node.writes:
            writes.setdefault(write.key, []).extend(describe_node_write(node, write, may_repeat=may_send))
    for update in (update for run in runs for update in run.inputs):
        if update.incompleteness:
            return None
        for write in update.writes:
            writes.setdefault(write.key, []).extend(KnownWrite(value, is_input=True) for value in write.values)
    return writes
