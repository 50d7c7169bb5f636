"""Writes that can occur in one superstep on a channel that cannot take both."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from flake8_stategraph.analyses.dataflow import InputKeys, KeyAvailability
from flake8_stategraph.analyses.inputs import InputAnalysis
from flake8_stategraph.analyses.supersteps import SuperstepAnalysis
from flake8_stategraph.conditions import NEVER, Condition, join_conditions
from flake8_stategraph.model.channels import Channel
from flake8_stategraph.model.composite_nodes import Subgraph
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.returns import ReturnKind
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.model.updates import Update, Write
from flake8_stategraph.syntax.locations import Location


class ChannelWrite(NamedTuple):
    """A write that one node may make to one key."""

    node: Node
    key: str
    location: Location
    condition: Condition
    is_exclusive: bool  # no other write may accompany it
    update: Update | None = None
    is_implicit: bool = False
    is_overwrite: bool = False


class WriteConflict(NamedTuple):
    earlier: ChannelWrite
    later: ChannelWrite


def find_channel_writes(
    graph: Graph, node: Node, inputs: InputAnalysis, availability: KeyAvailability, input_keys: InputKeys
) -> Iterator[ChannelWrite]:
    fields = graph.table.fields
    if graph.table.is_root and node.callable.function:
        for result in node.returns:
            if result.kind not in (ReturnKind.COMMAND, ReturnKind.OTHER):
                yield ChannelWrite(node, ROOT, result.location, result.condition, fields[ROOT].channel.takes_one_value)
    for update in node.updates if graph.table.is_keyed else ():
        for write in update.writes:
            is_feasible = write.key in fields and write.condition.intersects(graph.build_condition)
            if is_feasible and _has_value(node, write, availability, input_keys):
                yield from _split_write(node, update, write, fields[write.key].channel)
        if update.includes_state:
            received_keys = {key for state in inputs.get_node_inputs(node.name) for key in state.keys}
            for key in filter(received_keys.__contains__, fields):
                condition = update.get_passthrough_condition(key)
                if condition is not NEVER and availability.may_have_value(node, key, input_keys):
                    is_exclusive = fields[key].channel.takes_one_value
                    yield ChannelWrite(node, key, update.location, condition, is_exclusive, update, is_implicit=True)


def find_conflicts(
    graph: Graph, supersteps: SuperstepAnalysis, find_writes: Callable[[Node], list[ChannelWrite]]
) -> list[WriteConflict]:
    """Pair each write with the first one before it in source that it can conflict with."""
    supersteps_by_node: dict[str, list[tuple[int, Condition]]] = {}
    for tasks, condition in supersteps.parallel_supersteps.items():
        for name in supersteps.decode_names(tasks):
            supersteps_by_node.setdefault(name, []).append((tasks, condition))
    writes_by_key: dict[str, list[ChannelWrite]] = {}
    for name, node in graph.nodes.items():
        for write in find_writes(node) if name in supersteps_by_node or _returns_several_updates(node) else ():
            writes_by_key.setdefault(write.key, []).append(write)

    def can_conflict(first: ChannelWrite, second: ChannelWrite) -> bool:
        both = first.condition & second.condition & graph.build_condition
        if not (first.is_exclusive or second.is_exclusive) or both is NEVER:
            return False
        if first.node is second.node:
            return first.update is not second.update and any(
                first.update in result.updates and second.update in result.updates for result in first.node.returns
            )
        other_node = supersteps.encode_names([second.node.name])
        candidates = supersteps_by_node.get(first.node.name, ())
        return any(tasks & other_node and condition.intersects(both) for tasks, condition in candidates)

    conflicts = []
    for writes in (writes for writes in writes_by_key.values() if any(write.is_exclusive for write in writes)):
        writers = supersteps.encode_names(write.node.name for write in writes)
        candidates = [
            write
            for write in writes
            if any((tasks & writers).bit_count() > 1 for tasks, _ in supersteps_by_node.get(write.node.name, ()))
            or _returns_several_updates(write.node)
        ]
        candidates.sort(key=_get_source_position)
        for index, later in enumerate(candidates):
            if earlier := next(
                (candidates[other] for other in range(index) if can_conflict(candidates[other], later)), None
            ):
                conflicts.append(WriteConflict(earlier, later))
    return conflicts


def _returns_several_updates(node: Node) -> bool:
    return any(len(result.updates) > 1 for result in node.returns)


def _has_value(node: Node, write: Write, availability: KeyAvailability, input_keys: InputKeys) -> bool:
    """A subgraph returns only those of its output keys that have a value."""
    if not write.is_implicit or not isinstance(node, Subgraph) or node.writes_explicitly(write.key):
        return True
    return write.key in node.get_fields(SchemaRole.INPUT) and availability.may_have_value(node, write.key, input_keys)


def _split_write(node: Node, update: Update, write: Write, channel: Channel) -> Iterator[ChannelWrite]:
    """Separate the alternatives of `write` that are an `Overwrite`, which a reducer cannot combine with others."""
    result = ChannelWrite(
        node, write.key, write.key_location, write.condition, channel.takes_one_value, update, write.is_implicit
    )
    values = write.values if channel.active_reducer else ()
    overwrite_condition = join_conditions(value.condition for value in values if value.is_overwrite)
    if overwrite_condition is not NEVER:
        yield result._replace(condition=overwrite_condition, is_exclusive=True, is_overwrite=True)
    if (remaining := write.condition & ~overwrite_condition) is not NEVER:
        yield result._replace(condition=remaining)


def _get_source_position(write: ChannelWrite) -> tuple[int, ...]:
    local_location = write.node.site.local_location
    if local_location is None:
        return ()
    return (write.location if write.location.path == local_location.path else local_location).span[:2]
