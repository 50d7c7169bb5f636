"""Keys that a node or router needs while they have no value."""

from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from flake8_stategraph.analyses.dataflow import InputKeys, KeyAvailability
from flake8_stategraph.analyses.inputs import InputAnalysis, InputStyle, StateConsumer
from flake8_stategraph.model.accesses import AccessStyle, Read
from flake8_stategraph.model.channels import PLAIN
from flake8_stategraph.model.composite_nodes import CompositeNode, Subgraph
from flake8_stategraph.model.graphs import START, Branch, Graph, Node, find_reachable_nodes
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.model.validation import find_required_fields
from flake8_stategraph.project.targets import Change


class Requirement(NamedTuple):
    """`source` raises if `key` has no value: at `read`, or else when its model is constructed."""

    source: Node | Branch
    key: str
    read: Read | None
    is_conditional: bool = False

    @property
    def node_name(self) -> str:
        return self.source.name if isinstance(self.source, Node) else self.source.source.text


class MissingValueAnalysis:
    def __init__(self, graph: Graph, inputs: InputAnalysis, availability: KeyAvailability) -> None:
        self._graph = graph
        self._inputs = inputs
        self._availability = availability
        self._certain_failures: dict[frozenset[str], list[Requirement]] = {}

    def find_certain_failures(self, input_keys: InputKeys) -> list[Requirement]:
        """Return the unmet requirements that every run with `input_keys` reaches."""
        cache_key = frozenset(input_keys.may)
        if cache_key not in self._certain_failures:
            self._certain_failures[cache_key] = self._select_unmet(self._certain_requirements, input_keys)
        return self._certain_failures[cache_key]

    def find_agent_failures(self, input_keys: InputKeys) -> list[Requirement]:
        """Return the unconditional reads by tools and hooks of a plain key that nothing gives a value."""
        keys = find_unset_agent_keys(self._graph, input_keys)
        return [
            other
            for other in self._requirements
            if other.key in keys and not other.is_conditional and other.key not in self._ineffectively_written_keys
            if not any(node.may_write(other.key) for node in self._graph.nodes.values())
        ]

    def find_possible_failures(self, input_keys: InputKeys, node_names: Set[str]) -> list[Requirement]:
        """Return the unmet requirements of `node_names` that no test for a missing key can guard."""
        requirements = (other for other in self._requirements if other.node_name in node_names)
        if not (unmet := self._select_unmet(requirements, input_keys)):
            return []
        successors = dict(self._graph.successors)
        for consumer in self._inputs.consumers:
            source = consumer.source
            if (
                isinstance(source, Node | Branch)
                and source.routes
                and self._tests_missing_key(source, input_keys, unmet)
            ):
                name = source.name if isinstance(source, Node) else source.source.text
                successors[name] = self._graph.plain_successors.get(name, [])
        unguarded_nodes = find_reachable_nodes([START], successors)
        return [
            other
            for other in unmet
            if other.node_name in unguarded_nodes and not self._may_be_guarded(other, input_keys)
        ]

    def is_read_before_written(self, key: str, input_keys: InputKeys) -> bool:
        """Return whether an unguarded subscript read of `key` can precede every write."""
        return any(
            self._availability.can_precede_writes(other.source, key, input_keys)
            and not self._may_be_guarded(other, input_keys)
            for other in self._requirements
            if other.key == key and other.read
        )

    def get_subgraph_input(self, node: Subgraph, subgraph: Graph, input_keys: InputKeys) -> InputKeys | None:
        """Return the keys that `subgraph` can receive when `node` first runs, or None if they are not known."""
        inputs = self._inputs.get_node_inputs(node.name)
        if any(state.may_have_other_keys or state.is_payload or state.cls for state in inputs):
            return None
        lacks_value = self._availability.lacks_value
        shared_keys = inputs[0].keys & subgraph.schemas[SchemaRole.INPUT].fields.keys()
        return InputKeys(
            {key for key in shared_keys if not lacks_value(node, key, input_keys, is_first_execution=True)}
        )

    @cached_property
    def certain_nodes(self) -> set[str]:
        """The nodes that every run reaches."""
        return find_reachable_nodes([START], self._graph.plain_successors)

    def _select_unmet(self, requirements: Iterable[Requirement], input_keys: InputKeys) -> list[Requirement]:
        # A conditional read may be meant for the later iterations of a loop.
        unmet = [
            other
            for other in requirements
            if self._availability.lacks_value(
                other.source, other.key, input_keys, is_first_execution=not other.is_conditional
            )
        ]
        if not unmet or self._may_receive_handoff or not self._graph.target.has_change(Change.OMITS_KEYS_WITHOUT_VALUE):
            return []
        return [other for other in unmet if other.key not in self._ineffectively_written_keys]

    def _may_be_guarded(self, requirement: Requirement, input_keys: InputKeys) -> bool:
        """A test of one optional key may stand for the presence of another."""
        return requirement.is_conditional and not all(
            self._availability.must_have_value(requirement.source, key, input_keys)
            for key in _get_tested_keys(requirement.source)
        )

    def _tests_missing_key(self, source: Node | Branch, input_keys: InputKeys, unmet: list[Requirement]) -> bool:
        return any(
            any(key == other.key for other in unmet)
            or self._availability.lacks_value(source, key, input_keys, is_first_execution=True)
            for key in _get_tested_keys(source)
        )

    @cached_property
    def _ineffectively_written_keys(self) -> set[str]:
        """The keys of an unreachable node or of a lost assignment, which other rules report."""
        graph, keys = self._graph, set[str]()
        for source in graph.callable_sources:
            written = {write.key for write in source.writes} if isinstance(source, Node) else set()
            keys |= {assignment.key for assignment in source.callable.accesses.assignments} - written
            if isinstance(source, Node) and source.name not in graph.reachable_nodes:
                keys |= written
        return keys

    @cached_property
    def _may_receive_handoff(self) -> bool:
        """Whether a node may run a graph whose `Command.PARENT` then writes to this one."""
        callables = (node.callable for node in self._graph.nodes.values() if node.callable.function)
        return any(
            summary.may_reference("PARENT", "create_handoff_tool") and summary.control_effects.runs_graph
            for summary in callables
        )

    @cached_property
    def _certain_requirements(self) -> list[Requirement]:
        return [
            other for other in self._requirements if other.node_name in self.certain_nodes and not other.is_conditional
        ]

    @cached_property
    def _requirements(self) -> list[Requirement]:
        requirements = [other for consumer in self._inputs.consumers for other in self._find_reads(consumer)]
        required_keys = {
            schema: [field.name for field in find_required_fields(schema)]
            for schema in {node.schema for node in self._graph.nodes.values()}
            if schema
        }
        for node in self._graph.nodes.values():
            keys = required_keys[node.schema] if node.schema else []
            if keys and not any(state.is_payload for state in self._inputs.get_node_inputs(node.name)):
                requirements += [Requirement(node, key, None) for key in keys]
        return requirements

    def _find_reads(self, consumer: StateConsumer) -> Iterator[Requirement]:
        source, inputs = consumer.source, consumer.inputs
        if not isinstance(source, Node | Branch) or consumer.callable.accesses.tests_type:
            return
        if any(state.style is not InputStyle.DICT or state.is_payload for state in inputs):
            return
        for read in consumer.reads:
            # A router at the entry point without a schema sees the unfiltered input.
            is_current = all(
                read.key in state.current_keys
                and (not state.may_have_other_keys or read.key in self._graph.schemas[SchemaRole.INPUT].fields)
                for state in inputs
            )
            is_guarded = consumer.is_read_guarded(read) or consumer.is_key_optional(read.key)
            if read.style is AccessStyle.SUBSCRIPT and is_current and not is_guarded:
                yield Requirement(source, read.key, read, not self._graph.build_condition.implies(read.condition))


def may_fail_on_every_route(graph: Graph, input_keys: InputKeys) -> bool:
    """A necessary condition for a certain failure, which simulates only the nodes that every run reaches."""
    fields = graph.schemas[SchemaRole.INPUT].fields
    missing_keys = {key for key in fields if key not in input_keys.may}
    names, visited = {START}, {START}
    while names and missing_keys:
        nodes = [graph.nodes[name] for name in sorted(names) if name in graph.nodes]
        branches = [branch for name in sorted(names) for branch in graph.branches_by_source.get(name, ())]
        reads = (read for source in (*nodes, *branches) for read in source.callable.accesses.reads)
        required_keys = {read.key for read in reads if read.style is AccessStyle.SUBSCRIPT}
        required_keys |= {field.name for node in nodes if node.schema for field in find_required_fields(node.schema)}
        if not missing_keys.isdisjoint(required_keys):
            return True
        names = {target for name in names for target in graph.plain_successors.get(name, ())} - visited
        visited |= names
        missing_keys -= {write.key for node in nodes if names for write in node.writes}
    return False


def find_unset_agent_keys(agent: Graph, input_keys: InputKeys) -> set[str]:
    """Return the plain keys that only a known tool or hook of `agent` could give a value. It simulates nothing."""
    compilation, nodes = agent.compilation, [node for node in agent.nodes.values() if isinstance(node, CompositeNode)]
    if compilation is None or compilation.has_checkpointer or any(node.unknown_parts for node in nodes):
        return set()
    keys = {key for key, field in agent.table.fields.items() if field.channel.kind == PLAIN}
    return keys.difference(input_keys.may, *(node.own_keys for node in nodes))


def _get_tested_keys(source: Node | Branch) -> set[str]:
    accesses = source.callable.accesses
    return {read.key for read in accesses.reads if read.style is AccessStyle.GET} | accesses.presence_tested_keys
