"""Writes and assignments of keys that the state does not have."""

from collections.abc import Iterator

from flake8_stategraph.analyses.inputs import InputAnalysis, StateConsumer
from flake8_stategraph.analyses.shared_code import SharedCode
from flake8_stategraph.model.accesses import AccessStyle, Assignment
from flake8_stategraph.model.channels import MANAGED
from flake8_stategraph.model.composite_nodes import CompositeNode
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.parts import Part, Tool
from flake8_stategraph.model.updates import Write
from flake8_stategraph.model.validation import rejects_attribute
from flake8_stategraph.syntax.spellings import count_spellings, has_annotated_name

_SETTER_METHODS = ("__setitem__", "__setattr__")


def find_dropped_writes(graph: Graph, node: Node, inputs: InputAnalysis, shared_code: SharedCode) -> Iterator[Write]:
    table = graph.table
    for write in _get_explicit_writes(node) if table.is_keyed else ():
        field = table.fields.get(write.key)
        if field and (field.channel.kind != MANAGED or write.is_unchanged):
            continue
        members = (state.members for state in inputs.get_node_inputs(node.name))
        if any(not names.isdisjoint((write.key, *_SETTER_METHODS)) for names in members):
            continue  # the state's class may store it under another key
        if field or not (
            may_have_other_keys(graph, node)
            or write.key.startswith("__")
            or write.key in table.possible_keys
            or _belongs_to_other_state(graph, node, write)
            or may_reach_router(graph, node, write.key)
            or shared_code.is_write_stored(write, graph)
        ):
            yield write


def may_have_other_keys(graph: Graph, node: Node) -> bool:
    """Return whether a key that `node` writes may be of use although `graph` is not known to have it."""
    owner = graph.nodes[node.name]
    wrappers = owner.wrappers if isinstance(node, Tool) and isinstance(owner, CompositeNode) else ()
    may_intercept = (hook.callable.incompleteness or hook.callable.may_reference("update") for hook in wrappers)
    return bool(graph.table.incompleteness) or any(may_intercept)


def find_unspelled_writes(node: Node) -> Iterator[Write]:
    """Yield the writes of keys that neither a library nor the rest of the same file has. Other files may have them."""
    writes = [
        write
        for write in _get_explicit_writes(node)
        if not (write.key.startswith("__") or (isinstance(node, Part) and node.may_use_key(write.key)))
        if write.key in write.key_location.code
    ]
    for write in writes:
        source = write.key_location.source
        locations = {other.key_location for other in writes if other.key == write.key}
        if count_spellings(source.text, write.key) <= sum(location.source is source for location in locations):
            yield write


def find_undeclared_assignments(graph: Graph, consumer: StateConsumer) -> list[Assignment]:
    """Return the assignments to an attribute that the pydantic model which `consumer` receives lacks."""
    return [
        assignment
        for assignment in consumer.callable.accesses.assignments
        if assignment.style is AccessStyle.ATTRIBUTE and assignment.condition.intersects(graph.build_condition)
        if all(state.schema and rejects_attribute(state.schema, assignment.key) for state in consumer.inputs)
    ]


def _get_explicit_writes(node: Node) -> Iterator[Write]:
    tested_literals = node.callable.accesses.membership_tested_literals
    for write in (write for update in node.updates if not update.is_object for write in update.writes):
        is_feasible = write.condition.intersects(node.build_condition)
        if is_feasible and not write.is_implicit and write.key_location not in tested_literals:
            yield write


def _belongs_to_other_state(graph: Graph, node: Node, write: Write) -> bool:
    """A `ToolNode` elsewhere, as in a test, may run a middleware's tool without the state that its file declares."""
    source = write.key_location.source
    is_imported = isinstance(node, Tool) and not graph.table.is_agent and source is not graph.location.source
    return is_imported and source.index.has_name("AgentMiddleware") and has_annotated_name(source.text, write.key)


def may_reach_router(graph: Graph, node: Node, key: str) -> bool:
    """A router without a schema of its own sees everything that its node returned."""
    if graph.unknown_edges and node.name not in graph.successors:
        return True
    return any(
        (branch.schema is None or branch.schema.incompleteness) and branch.may_read(key)
        for branch in graph.branches_by_source.get(node.name, ())
    )
