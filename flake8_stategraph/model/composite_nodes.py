"""Nodes that run other code of the user's: tool nodes, subgraphs and agents."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.model.callables import CallableSummary
from flake8_stategraph.model.channels import MANAGED, PLAIN
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.graphs import START, Graph, Node, find_reachable_nodes
from flake8_stategraph.model.parts import Hook, Part, Tool
from flake8_stategraph.model.returns import ReturnSummary
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.model.updates import create_implicit_update
from flake8_stategraph.records import define_frozen_record


@define_frozen_record
class CompositeNode(Node):
    """A node of LangGraph or LangChain that runs tools or hooks, and applies the updates that they return."""

    _interpreter: Interpreter
    _parts: Sequence[Part]
    unknown_parts: Incompleteness | None
    own_keys: Sequence[str]  # which it may write itself

    @property
    def parts(self) -> Sequence[Part]:
        return self._parts

    @property
    def wrappers(self) -> list[Hook]:
        return [part for part in self._parts if isinstance(part, Hook) and part.kind.is_wrapper]

    @property
    def incompleteness(self) -> Incompleteness | None:
        return self.unknown_parts or next(filter(None, (part.incompleteness for part in self._parts)), None)

    @property
    def may_route_anywhere(self) -> bool:
        return bool(self.unknown_parts) or any(
            part.may_route_anywhere or (part.callable.skips_branches and part.callable.may_reference("goto"))
            for part in self._parts
        )

    @property
    def may_exit(self) -> bool:
        return bool(self.unknown_parts) or any(part.may_exit for part in self._parts)

    @property
    def async_callable(self) -> CallableSummary | None:
        return next(filter(None, (part.async_callable for part in self._parts)), None)

    @property
    def sync_callable(self) -> CallableSummary | None:
        return next(filter(None, (part.sync_callable for part in self._parts)), None)

    def _get_all_returns(self) -> Sequence[ReturnSummary]:
        results = (result for part in self._parts for result in part.returns)
        commands = [result for result in results if result.updates or result.routes or result.parent_returns]
        return [_create_implicit_return(self._interpreter, self, self.own_keys), *commands]


class ToolNode(CompositeNode):
    """LangGraph's `ToolNode`. Its `own_keys` hold its `messages_key`, if that is known."""

    @property
    def tools(self) -> list[Tool]:
        return [part for part in self._parts if isinstance(part, Tool)]

    @property
    def messages_key(self) -> str | None:
        return next(iter(self.own_keys), None)


@define_frozen_record
class Subgraph(Node):
    """A compiled graph or an agent."""

    _interpreter: Interpreter
    _read_graphs: Callable[[], Sequence[Graph]]

    @cached_property
    def graphs(self) -> list[Graph]:
        """The variants that it can be."""
        return [graph for graph in self._read_graphs() if graph.build_condition.intersects(self.build_condition)]

    @property
    def incompleteness(self) -> Incompleteness | None:
        causes = [graph.unknown_nodes for graph in self.graphs]
        causes += [node.unknown_parent_command for node in self._inner_nodes]
        if not self.graphs:
            causes.append(Incompleteness("the nodes inside it are not known", self.callable.location))
        return next(filter(None, causes), None)

    @property
    def unknown_parent_command(self) -> Incompleteness | None:
        return None  # a parent command goes up only one level

    @property
    def may_exit(self) -> bool:
        may_pause = any(graph.may_pause or graph.unknown_nodes for graph in self.graphs)
        return not self.graphs or may_pause or any(node.may_exit for node in self._inner_nodes)

    @property
    def async_callable(self) -> CallableSummary | None:
        callables = [graph.find_async_callable(graph.reachable_nodes) for graph in self.graphs]
        return callables[0] if callables and all(callables) else None

    @property
    def sync_callable(self) -> CallableSummary | None:
        callables = [graph.find_sync_callable(graph.reachable_nodes) for graph in self.graphs]
        return callables[0] if callables and all(callables) else None

    def get_fields(self, role: SchemaRole) -> Mapping[str, Field]:
        """Return the keys that it certainly takes as input, or gives as output."""
        if not self.graphs or not all(graph.table.is_keyed for graph in self.graphs):
            return {}
        first, *others = (graph.schemas[role].fields for graph in self.graphs)
        return {key: field for key, field in first.items() if all(key in other for other in others)}

    def writes_explicitly(self, key: str) -> bool:
        """Return whether one of its nodes is known to write `key`."""
        if key == "messages" and all(graph.table.is_agent for graph in self.graphs):
            return True
        return any(write.key == key and not write.is_implicit for node in self._inner_nodes for write in node.writes)

    def preserves_input(self, key: str) -> bool:
        """Return whether the value that it receives for `key` is still part of that key at its end."""
        channel = self.get_fields(SchemaRole.OUTPUT)[key].channel
        if not self._can_finish:
            return False
        if reducer := channel.active_reducer:
            writes = (write for node in self._inner_nodes for write in node.writes if write.key == key)
            overwrites = any(value.is_overwrite for write in writes for value in write.values)
            return (reducer.is_appending or reducer.is_add_messages) and not overwrites
        is_known = bool(self.graphs) and not any(graph.unknown_nodes for graph in self.graphs)
        return is_known and channel.kind == PLAIN and not any(node.may_write(key) for node in self._inner_nodes)

    @property
    def _inner_nodes(self) -> list[Node]:
        return [node for graph in self.graphs for node in graph.nodes.values()]

    @cached_property
    def _can_finish(self) -> bool:
        """Whether it can reach its end and return its state, rather than always leave by a parent command."""
        for graph in self.graphs:
            leaving = {
                name
                for name, node in graph.nodes.items()
                if node.returns and all(result.parent_returns for result in node.returns)
            }
            successors = {name: targets for name, targets in graph.successors.items() if name not in leaving}
            reached = find_reachable_nodes([START], successors)
            if reached.isdisjoint(leaving) or any(not successors.get(name) for name in reached - leaving):
                return True
        return not self.graphs

    def _get_all_returns(self) -> Sequence[ReturnSummary]:
        keys = [key for key, field in self.get_fields(SchemaRole.OUTPUT).items() if field.channel.kind != MANAGED]
        handoffs = [parent for node in self._inner_nodes for result in node.returns for parent in result.parent_returns]
        return [_create_implicit_return(self._interpreter, self, keys), *handoffs] if self._can_finish else handoffs


def _create_implicit_return(interpreter: Interpreter, node: Node, keys: Sequence[str]) -> ReturnSummary:
    location, condition = node.site.location, node.build_condition
    return ReturnSummary(location, condition, updates=[create_implicit_update(interpreter, keys, location, condition)])
