"""Which keys may and must have a value when a node or router starts.

This is a forward worklist analysis over the graph of supersteps, so a write in a parallel branch counts exactly if its
superstep comes first. Sets of keys are bit masks. The input of a run only adds keys, so each query supplies it.
"""

from collections import deque
from collections.abc import Iterable, Set
from functools import cached_property
from typing import NamedTuple

from flake8_stategraph.analyses.inputs import InputAnalysis
from flake8_stategraph.analyses.supersteps import SuperstepAnalysis
from flake8_stategraph.conditions import NEVER, Condition
from flake8_stategraph.model.channels import PLAIN
from flake8_stategraph.model.fields import RESERVED_NAMES
from flake8_stategraph.model.graphs import START, Branch, Graph, Node
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.model.updates import Update

_UNKNOWN_KEY = 1  # in `may`: unknown code may have written any key
_ALL_KEYS = -1


class InputKeys(NamedTuple):
    """The keys that the input of a run may and must have."""

    may: Set[str]
    must: Set[str] = frozenset()


class _WrittenKeys(NamedTuple):
    may: int = 0
    must: int = 0
    attempted: int = 0  # on every path, some node that may write the key has run

    def add_writes(self, other: _WrittenKeys) -> _WrittenKeys:
        return _WrittenKeys(self.may | other.may, self.must | other.must, self.attempted | other.attempted)

    def join_paths(self, other: _WrittenKeys) -> _WrittenKeys:
        return _WrittenKeys(self.may | other.may, self.must & other.must, self.attempted & other.attempted)


_UNKNOWN_WRITES = _WrittenKeys(_UNKNOWN_KEY, 0, _ALL_KEYS)


def get_input_keys(graph: Graph, inputs: Iterable[Update] = ()) -> InputKeys:
    """Return the keys of `inputs` that `graph` accepts. Without known `inputs`, it may get its whole input schema."""
    schema, updates = graph.schemas[SchemaRole.INPUT], list(inputs)
    accepted = frozenset(graph.table.fields if schema.incompleteness else schema.fields)
    if not updates or any(update.incompleteness or update.includes_state for update in updates):
        return InputKeys(accepted)
    return InputKeys(
        accepted & {write.key for update in updates for write in update.writes},
        accepted.intersection(*(_find_certain_keys([update], update.condition) for update in updates)),
    )


class KeyAvailability:
    def __init__(self, graph: Graph, inputs: InputAnalysis, supersteps: SuperstepAnalysis) -> None:
        self._graph = graph
        self._inputs = inputs
        self._supersteps = supersteps
        self._bits = {key: 2 << index for index, key in enumerate(graph.table.fields)}
        self._solutions: dict[str | None, dict[str, _WrittenKeys]] = {}

    @cached_property
    def is_exact(self) -> bool:
        """Whether every superstep is known, and a run starts with nothing but its input."""
        graph = self._graph
        if not graph.is_complete or not graph.table.is_keyed or not _can_compile(graph):
            return False
        return self._supersteps.is_complete and not graph.has_external_routing and not self._may_be_persistent

    def may_have_value(self, node: Node, key: str, input_keys: InputKeys) -> bool:
        """Return whether `key` can have a value in the input of `node`, if only the default of a state object."""
        inputs = self._inputs.get_node_inputs(node.name)
        return any(state.cls and key in state.keys for state in inputs) or self.may_be_written(node, key, input_keys)

    def may_be_written(self, node: Node, key: str, input_keys: InputKeys) -> bool:
        """Return whether the input or a known write can give `key` a value in the input of `node`."""
        inputs = [state for state in self._inputs.get_node_inputs(node.name) if key in state.keys]
        if not inputs:
            return False
        if key in input_keys.may or any(state.is_payload for state in inputs):
            return True
        if written := self._get_written_keys(node):
            return bool(written.may & self._bits.get(key, 0))
        # Only an unknown route leads to the node.
        return any(
            writes.may & self._bits.get(key, 0) for name, writes in self._node_writes.items() if name != node.name
        )

    def must_have_value(self, source: Node | Branch, key: str, input_keys: InputKeys) -> bool:
        written = self._get_written_keys(source) if self.is_exact else None
        return key in input_keys.must or bool(written and written.must & self._bits.get(key, 0))

    def can_precede_writes(self, source: Node | Branch, key: str, input_keys: InputKeys) -> bool:
        """Return whether `source` can run before the input or any node that writes the plain `key` gives it a value."""
        if key in input_keys.may or not self._is_plain(key) or not self._graph.is_complete:
            return False
        written = self._get_written_keys(source)
        return written is not None and not written.attempted & self._bits[key]

    def lacks_value(self, source: Node | Branch, key: str, input_keys: InputKeys, *, is_first_execution: bool) -> bool:
        """Return whether `key` certainly has no value in every execution of `source`, or in its first one."""
        if not self.is_exact or not self.can_precede_writes(source, key, input_keys):
            return False
        mask = self._bits[key] | _UNKNOWN_KEY
        written = self._get_written_keys(source)
        if written and written.may & mask and is_first_execution:
            written = self._get_written_keys(source, is_first_execution=True)
        return written is not None and not written.may & mask

    def _is_plain(self, key: str) -> bool:
        return key in self._bits and self._graph.table.fields[key].channel.kind == PLAIN

    @property
    def _may_be_persistent(self) -> bool:
        compilation = self._graph.compilation
        return compilation is None or compilation.has_checkpointer or compilation.has_unknown_arguments

    def _get_written_keys(self, source: Node | Branch, *, is_first_execution: bool = False) -> _WrittenKeys | None:
        """Return None if no known superstep runs `source`."""
        name = source.name if isinstance(source, Node) else source.source.text
        if name == START:
            return _WrittenKeys()
        last_node = name if is_first_execution else None
        if last_node not in self._solutions:
            self._solutions[last_node] = self._propagate_writes(last_node)
        written = self._solutions[last_node].get(name)
        # A router also sees the writes of its own node, but not those of the others in that superstep.
        return written.add_writes(self._node_writes[name]) if written and isinstance(source, Branch) else written

    def _propagate_writes(self, last_node: str | None) -> dict[str, _WrittenKeys]:
        """Return the writes before each node. A path ends at the first superstep that runs `last_node`."""
        steps = self._supersteps.steps
        before, worklist = {0: _WrittenKeys()}, deque([0])
        queued = {0}
        while worklist:
            queued.remove(index := worklist.popleft())
            if last_node in self._step_nodes[index]:
                continue
            after = before[index].add_writes(self._step_writes[index])
            for successor in steps[index].successors:
                joined = before.get(successor, after).join_paths(after)
                if joined != before.get(successor):
                    before[successor] = joined
                    if successor not in queued:
                        queued.add(successor)
                        worklist.append(successor)
        solution: dict[str, _WrittenKeys] = {}
        for index, written in before.items():
            for name in self._step_nodes[index]:
                solution[name] = solution.get(name, written).join_paths(written)
        return solution

    @cached_property
    def _step_nodes(self) -> list[list[str]]:
        return [self._supersteps.decode_names(step.tasks) for step in self._supersteps.steps]

    @cached_property
    def _step_writes(self) -> list[_WrittenKeys]:
        step_writes = []
        for step, names in zip(self._supersteps.steps, self._step_nodes, strict=True):
            written = _UNKNOWN_WRITES if step.has_unknown_node else _WrittenKeys()
            for name in names:
                written = written.add_writes(self._node_writes[name])
            step_writes.append(written)
        return step_writes

    @cached_property
    def _node_writes(self) -> dict[str, _WrittenKeys]:
        return {name: self._summarize_writes(node) for name, node in self._graph.nodes.items()}

    def _summarize_writes(self, node: Node) -> _WrittenKeys:
        keys = {write.key for write in node.writes}
        is_unknown = node.may_write_any_key or node.callable.skips_branches or node.callable.is_overridable
        is_unknown |= not all(result.is_valid_update for result in node.returns)  # what it was meant to write
        if any(update.includes_state for update in node.updates):
            # A payload, or a model with defaults, can hold keys that the graph has no value for.
            for state in self._inputs.get_node_inputs(node.name):
                keys.update(state.keys if state.is_payload or state.cls else ())
                is_unknown |= state.may_have_other_keys
        certain_keys = [
            set()
            if result.incompleteness
            else _find_certain_keys(result.updates, result.condition & node.build_condition)
            for result in node.returns
        ]
        may = self._encode_keys(keys)
        written = _WrittenKeys(may, self._encode_keys(keys.intersection(*certain_keys)), may)
        return written.add_writes(_UNKNOWN_WRITES) if is_unknown else written

    def _encode_keys(self, keys: Set[str]) -> int:
        return sum(self._bits.get(key, 0) for key in keys)


def _can_compile(graph: Graph) -> bool:
    has_missing_node = any(graph.lacks_node(name.text) for name in graph.validated_names)
    return not graph.errors and not has_missing_node and RESERVED_NAMES.isdisjoint(graph.table.fields)


def _find_certain_keys(updates: Iterable[Update], condition: Condition) -> set[str]:
    """Return the keys that `updates` have whenever `condition` holds."""
    conditions: dict[str, Condition] = {}
    for write in (write for update in updates if not update.incompleteness for write in update.writes):
        if not write.is_implicit:
            conditions[write.key] = conditions.get(write.key, NEVER) | write.condition
    return {key for key, written in conditions.items() if condition.implies(written)}
