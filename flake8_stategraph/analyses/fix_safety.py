"""Decides whether a fix is safe: every write that it affects must be known, and stay correct."""

import operator
from functools import cached_property

from flake8_stategraph.analyses.writers import KnownWrite, WriterIndex, describe_node_write
from flake8_stategraph.model.channels import PLAIN
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.reducers import Reducer
from flake8_stategraph.model.updates import Update, Write
from flake8_stategraph.model.value_types import NUMBER_TYPES
from flake8_stategraph.syntax.locations import Location

_MERGING_OPERATORS = (operator.add, operator.concat, operator.or_)


class FixSafety:
    def __init__(self, model: FileModel) -> None:
        self._model = model
        self._endpoints: dict[Graph, set[Location]] = {}

    def can_enable_reducer(self, field: Field, reducer: Reducer) -> bool:
        """Return whether `reducer` can become the reducer of `field`."""
        writes = None if field.has_assigned_value else self._get_writes(field, reducer)
        return writes is not None and _merges_writes(reducer, writes)

    def can_replace_in_place_reducer(self, field: Field, reducer: Reducer) -> bool:
        """Return whether the in-place `reducer`, which accepts any iterable, only receives values of its own type."""
        writes, expected_type = self._get_writes(field, reducer), reducer.value_type.builtin_type
        return writes is not None and all(write.value.builtin_type is expected_type for write in writes)

    def can_wrap_max(self, field: Field, reducer: Reducer) -> bool:
        """Return whether every write is a number that the initial zero of `field` cannot mask."""
        writes = None if field.has_assigned_value else self._get_writes(field, reducer)
        if writes is None or reducer.value_type.builtin_type not in NUMBER_TYPES:
            return False
        starts_empty = reducer.value_type.is_instantiable is False
        constants = [write.value.constant for write in writes]
        return all(isinstance(constant, int | float) and (constant >= 0 or starts_empty) for constant in constants)

    def can_declare_field(self, field: Field) -> bool:
        """Return whether the writes that are now dropped can reach `field` of a TypedDict once it is declared."""
        if (writes := self._writers.get_writes(field)) is None:
            return False
        if reducer := field.channel.active_reducer:
            return _merges_writes(reducer, writes)
        node_writes = [write for write in writes if not write.is_input]
        return (
            field.channel.kind == PLAIN and len(node_writes) <= 1 and not any(write.may_repeat for write in node_writes)
        )

    def can_wrap_in_list(self, write: Write, return_location: Location) -> bool:
        """Return whether `write` is always one message for a list reducer, in every graph that has it."""
        for graph, node in self._nodes_by_return.get(return_location, ()):
            for shared in (other for other in node.writes if other.value_location == write.value_location):
                field = graph.table.fields.get(shared.key)
                reducer = field and field.channel.active_reducer
                if not reducer or reducer.value_type.builtin_type is not list:
                    return False
                are_messages = all(value.is_message and not value.has_remove_message for value in shared.values)
                if not (are_messages and (reducer.is_appending or reducer.is_add_messages)):
                    return False
        return True

    def can_unwrap_update(self, update: Update) -> bool:
        """Return whether every graph accepts `update` once it is returned without the tuple around it."""
        if update.incompleteness or update.includes_state:
            return False
        for graph, node in self._nodes_by_return.get(update.location, ()):
            for write in update.writes:
                if (field := graph.table.fields.get(write.key)) is None:
                    return False
                reducer = field.channel.active_reducer
                if field.channel.kind != PLAIN and not (
                    reducer and _merges_writes(reducer, describe_node_write(node, write))
                ):
                    return False
        return True

    def can_replace_endpoint(self, graph: Graph, location: Location) -> bool:
        """Return whether the string "START" or "END" at `location` only names an endpoint of an edge.

        A string that a router returns, or that is also a label of a path map, must match other code.
        """
        if graph not in self._endpoints:
            targets = [edge.target for edge in graph.edges] + [edge.target for edge in graph.list_edges]
            targets += [
                name for branch in graph.branches for label, name in branch.path_map.items() if label != name.text
            ]
            sources = [edge.source for edge in graph.edges] + [branch.source for branch in graph.branches]
            names = [name for name in sources if name.text == "START"] + [
                name for name in targets if name.text == "END"
            ]
            self._endpoints[graph] = {name.location for name in names if name.text not in self._node_names}
        return location in self._endpoints[graph]

    def _get_writes(self, field: Field, reducer: Reducer) -> list[KnownWrite] | None:
        """A reducer that is written in an alias may also serve other fields."""
        return self._writers.get_writes(field) if field.annotation.contains(reducer.location) else None

    @cached_property
    def _writers(self) -> WriterIndex:
        return WriterIndex(self._model)

    @cached_property
    def _node_names(self) -> set[str]:
        return {name for graph in self._model.graphs for name in graph.nodes}

    @cached_property
    def _nodes_by_return(self) -> dict[Location, set[tuple[Graph, Node]]]:
        nodes: dict[Location, set[tuple[Graph, Node]]] = {}
        for graph in self._model.graphs:
            for node in graph.nodes.values():
                for result in node.returns:
                    nodes.setdefault(result.location, set()).add((graph, node))
        return nodes


def _merges_writes(reducer: Reducer, writes: list[KnownWrite]) -> bool:
    """Return whether `reducer` is understood, and each of `writes` is an increment that it accepts."""
    key_type = reducer.value_type.builtin_type
    if reducer.is_add_messages:
        is_accepted = key_type is list and all(write.value.is_message_list for write in writes)
    else:
        is_understood = key_type and reducer.operator in _MERGING_OPERATORS and not reducer.rejects_type(key_type)
        accepted_types = (int, float) if key_type is float else (key_type,)
        is_accepted = bool(is_understood) and all(write.value.builtin_type in accepted_types for write in writes)
    # An increment neither repeats the current value nor resets the key with an empty one.
    return is_accepted and all(
        not write.value.is_overwrite and (write.is_input or (write.value.is_nonempty and not write.reads_key))
        for write in writes
    )
