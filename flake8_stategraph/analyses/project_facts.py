"""What one file's graphs tell the analyses of other files, and what only other files can tell them."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from flake8_stategraph.analyses.inputs import InputAnalysis
from flake8_stategraph.analyses.routing import find_valid_routes
from flake8_stategraph.conditions import NEVER
from flake8_stategraph.model.composite_nodes import CompositeNode, Subgraph
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.model.variants import GraphVariants
from flake8_stategraph.project.facts import Fact, FactKind, create_fact
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import walk_tree


class ProjectFacts:
    def __init__(self, model: FileModel, get_inputs: Callable[[Graph], InputAnalysis]) -> None:
        self._model = model
        self._get_inputs = get_inputs

    def find_established_facts(self) -> Iterator[Fact]:
        model, control = self._model, self._model.control
        for graph in model.graphs_and_agents:
            yield from self._find_valid_accesses(graph)
            yield from find_valid_routes(graph)
        locations_by_kind = {
            FactKind.EXTENDED: model.extended_builders,
            FactKind.PAUSED: control.paused_locations,
            FactKind.REDIRECTED: control.redirected_locations,
            FactKind.INVOKED: {graph.location for run in model.invocations if run.is_run for graph in run.graphs},
            FactKind.INSTANTIATED: self._find_instantiated_classes(),
            FactKind.ACCUMULATED: self.accumulated_fields,
            FactKind.USED: self._used_locations,
        }
        for kind, locations in locations_by_kind.items():
            yield from (create_fact(kind, location) for location in locations)

    def find_refutations(self, graph: Graph, variants: GraphVariants, kinds: Collection[FactKind]) -> Iterator[Fact]:
        """Yield the facts of `kinds` by which another file can change `graph` or its runs."""
        for kind in kinds:
            if kind is FactKind.MUTATED:
                tables = self._model.module_tables if variants.is_deferred else ()
                yield from (Fact(kind, path, name) for path, name in tables)
            elif kind is not FactKind.EXTENDED or variants.is_extensible:
                yield create_fact(kind, graph.location)

    def find_required_runs(self, schema: Schema) -> tuple[Fact, ...]:
        """Return an INVOKED fact for each graph whose inputs can write a key of `schema`."""
        locations = (
            location for cls in _get_class_locations(schema) for location in self._graphs_by_class.get(cls, ())
        )
        return tuple(sorted({create_fact(FactKind.INVOKED, location) for location in locations}))

    def find_enclosing_use(self, location: Location) -> Fact:
        """Return the USED fact of the schema class or return statement around `location`, or else of `location`."""
        return create_fact(FactKind.USED, self._enclosing_locations.get(location.node, location))

    @cached_property
    def accumulated_fields(self) -> set[Location]:
        """The fields that override an inherited one, and to which the nodes of a graph append without a reducer."""
        return {
            override.replacement.location
            for graph in self._model.graphs
            for use in graph.table.uses
            for override in use.schema.overrides
            if _accumulates_key(graph, override.replacement.name)
        }

    def _find_instantiated_classes(self) -> set[Location]:
        schemas = {graph.schemas[SchemaRole.STATE] for graph in self._model.graphs}
        classes = (schema.cls for schema in schemas if schema.is_object and schema.cls)
        return {cls.location for cls in classes if cls.is_instantiated}

    def _find_valid_accesses(self, graph: Graph) -> Iterator[Fact]:
        for write in (write for node in graph.nodes.values() for write in node.writes):
            if write.key in graph.table.fields or graph.table.is_root:
                yield create_fact(FactKind.VALID_WRITE, write.key_location, write.key)
        for consumer in self._get_inputs(graph).consumers:
            for read in consumer.reads:
                if any(read.key in state.keys for state in consumer.inputs):
                    yield create_fact(FactKind.VALID_READ, read.location, read.key)

    @cached_property
    def _graphs_by_class(self) -> dict[Location, set[Location]]:
        graphs: dict[Location, set[Location]] = {}
        for graph in self._model.graphs:
            for cls in (cls for use in graph.table.uses for cls in _get_class_locations(use.schema)):
                graphs.setdefault(cls, set()).add(graph.location)
        return graphs

    @cached_property
    def _used_locations(self) -> list[Location]:
        model = self._model
        nodes = [node for graph in model.graphs_and_agents for node in graph.nodes.values()]
        subgraphs = [graph for node in nodes if isinstance(node, Subgraph) for graph in node.graphs]
        tables = [*model.tables, *(graph.table for graph in (*model.imported_graphs, *subgraphs))]
        classes = [cls for table in tables for use in table.uses for cls in _get_class_locations(use.schema)]
        return list(dict.fromkeys([*classes, *(result.location for node in nodes for result in node.returns)]))

    @cached_property
    def _enclosing_locations(self) -> dict[object, Location]:
        """For each syntax node, the innermost of `_used_locations` that contains it."""
        trees = [(list(walk_tree(location.node)), location) for location in self._used_locations]
        trees.sort(key=lambda pair: -len(pair[0]))
        return {node: location for nodes, location in trees for node in nodes}


def _accumulates_key(graph: Graph, key: str) -> bool:
    nodes = graph.nodes.values()
    if any(isinstance(node, CompositeNode) and key in node.own_keys for node in nodes):
        return False  # a ToolNode returns only its new messages
    writes = (write for node in nodes for write in node.writes if write.key == key and not write.is_unchanged)
    return any(value.duplication_condition is not NEVER for write in writes for value in write.values)


def _get_class_locations(schema: Schema) -> list[Location]:
    return [identity.definition for identity in schema.cls.ancestors] if schema.cls else []
