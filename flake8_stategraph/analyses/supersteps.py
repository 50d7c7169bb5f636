"""Which nodes can run in one superstep: a bounded search over the configurations of LangGraph's loop.

Sets of nodes are bit masks. Whatever the search finds can happen; only a complete search proves that something cannot.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from flake8_stategraph.conditions import ALWAYS, NEVER, BddManager, Condition, join_conditions, split_condition
from flake8_stategraph.model.channels import PLAIN
from flake8_stategraph.model.graphs import START, Branch, Graph, Node, RouteSource
from flake8_stategraph.model.returns import ReturnSummary

_MAX_WORK = 120_000
_MAX_TRANSITIONS = 256  # kept of the combined choices of one superstep
_MAX_CASES = 64  # of one returned list
_UNKNOWN_NODE = 1  # the target of an unknown route; it never finishes, so it releases no deferred node
_START_NODE = 2


class _Transition(NamedTuple):
    """The tasks that one or more choices start."""

    triggered: int = 0
    sent: int = 0
    sent_repeatedly: int = 0

    def merge_with(self, other: _Transition) -> _Transition:
        repeated = self.sent_repeatedly | other.sent_repeatedly | (self.sent & other.sent)
        return _Transition(self.triggered | other.triggered, self.sent | other.sent, repeated)


class _Configuration(NamedTuple):
    tasks: int
    repeated: int  # the nodes with more than one task
    waiting: int  # deferred nodes that were triggered
    arrivals: tuple[int, ...]  # at each list edge


class Superstep(NamedTuple):
    """A vertex of the graph of configurations."""

    tasks: int
    successors: set[int]  # indexes into `SuperstepAnalysis.steps`

    @property
    def has_unknown_node(self) -> bool:
        return bool(self.tasks & _UNKNOWN_NODE)


type _Transitions = dict[_Transition, Condition]


class SuperstepAnalysis:
    def __init__(self, graph: Graph, bdd: BddManager, *, is_correlated: bool) -> None:
        """With `is_correlated`, the routers of one superstep that make equal tests on the state agree."""
        self._graph = graph
        self._is_correlated = is_correlated
        self._names = ["", START, *(name for name in graph.nodes if name != START)]
        self._bits = {name: 1 << index for index, name in enumerate(self._names) if index > 1}
        self._deferred = self.encode_names(name for name, node in graph.nodes.items() if node.is_deferred)
        self._list_edges = [
            (self.encode_names(name.text for name in edge.sources), self.encode_names([edge.target.text]))
            for edge in graph.list_edges
            if all(name.text in graph.nodes for name in edge.sources)
        ]
        self._transitions: dict[int, _Transitions] = {_UNKNOWN_NODE: {_Transition(_UNKNOWN_NODE): ALWAYS}}
        self._work = 0
        self._supersteps: dict[int, Condition] = {}  # each set of nodes that forms a superstep, and when it does
        self._repeated = 0
        self.steps = [Superstep(_START_NODE, set())]
        # Read now, since inside the search their simulations would share its budget.
        self._returns = {source: source.returns for source in graph.route_sources}
        self.is_complete = True
        self.is_complete = bool(bdd.run_with_budget(self._explore_configurations, _MAX_WORK)) and self.is_complete

    @property
    def reachable_nodes(self) -> set[str]:
        mask = 0
        for tasks in self._supersteps:
            mask |= tasks
        return set(self.decode_names(mask))

    @property
    def repeated_nodes(self) -> list[str]:
        """The nodes that can have several tasks in one superstep."""
        return self.decode_names(self._repeated)

    @property
    def parallel_supersteps(self) -> dict[int, Condition]:
        """The supersteps with several nodes."""
        return {tasks: condition for tasks, condition in self._supersteps.items() if (tasks >> 2).bit_count() > 1}

    def encode_names(self, names: Iterable[str]) -> int:
        mask = 0
        for name in names:
            mask |= self._bits.get(name, 0)
        return mask

    def decode_names(self, mask: int) -> list[str]:
        return [self._names[bit.bit_length() - 1] for bit in _iterate_bits(mask) if bit > _START_NODE]

    def _explore_configurations(self) -> bool:
        """Return whether the search finished within its budget."""
        initial = _Configuration(_START_NODE, 0, 0, (0,) * len(self._list_edges))
        indexes, pending = {initial: 0}, deque([initial])
        while pending and self._work < _MAX_WORK:
            current = pending.popleft()
            transitions: _Transitions = {_Transition(): ALWAYS}
            for bit in (*_iterate_bits(current.tasks), *_iterate_bits(current.repeated)):
                # Each task of a Send has its own input, so its tests are independent.
                transitions = self._combine_transitions(
                    transitions, self._get_node_transitions(bit), are_independent=bool(bit & current.repeated)
                )
            for transition, condition in transitions.items():
                successor = self._apply_transition(current, transition)
                self._supersteps[successor.tasks] = self._supersteps.get(successor.tasks, NEVER) | condition
                self._repeated |= successor.repeated
                if successor not in indexes:
                    indexes[successor] = len(self.steps)
                    self.steps.append(Superstep(successor.tasks, set()))
                    pending.append(successor)
                self.steps[indexes[current]].successors.add(indexes[successor])
        return not pending

    def _apply_transition(self, current: _Configuration, transition: _Transition) -> _Configuration:
        waiting = current.waiting | (transition.triggered & self._deferred)
        triggered = transition.triggered & ~self._deferred
        edges = self._list_edges
        arrivals = [
            arrived | (current.tasks & sources) for arrived, (sources, _) in zip(current.arrivals, edges, strict=True)
        ]
        self._work += len(arrivals)
        for is_deferred in (False, True):
            if is_deferred:
                if triggered:
                    break
                triggered, waiting = waiting, 0
            for index, (sources, target) in enumerate(edges):
                if arrivals[index] == sources and bool(target & self._deferred) is is_deferred:
                    triggered, arrivals[index] = triggered | target, 0
        repeated = transition.sent_repeatedly | (triggered & transition.sent)
        return _Configuration(triggered | transition.sent, repeated, waiting, tuple(arrivals))

    def _combine_transitions(
        self, first: _Transitions, second: _Transitions, *, are_independent: bool = False
    ) -> _Transitions:
        combined: _Transitions = {}
        self._work += len(first) * len(second)
        for (left, left_condition), (right, right_condition) in product(first.items(), second.items()):
            if (condition := left_condition if are_independent else left_condition & right_condition) is not NEVER:
                merged = left.merge_with(right)
                combined[merged] = combined.get(merged, NEVER) | condition
        if len(combined) > _MAX_TRANSITIONS and len(first) > 1:
            self.is_complete = False
            # An odd stride keeps each of the latest choices in the sample.
            stride = len(combined) // _MAX_TRANSITIONS + 1 | 1
            return dict(islice(combined.items(), 0, None, max(stride, 3)))
        return combined

    def _get_node_transitions(self, bit: int) -> _Transitions:
        if bit not in self._transitions:
            graph, name = self._graph, self._names[bit.bit_length() - 1]
            transitions = {_Transition(self.encode_names(graph.plain_successors.get(name, []))): ALWAYS}
            node, branches = graph.nodes.get(name), graph.branches_by_source.get(name, [])
            if node:
                # A node tests the state before its writes, and its routers test it after them.
                agrees = self._is_correlated and branches and not _may_write_what_it_reads(node)
                transitions = self._combine_transitions(
                    transitions, self._get_choices(node, ALWAYS), are_independent=not agrees
                )
            precondition = self._compute_postcondition(node) if node and branches and self._is_correlated else ALWAYS
            for branch in branches:
                choices = self._get_choices(branch, precondition)
                transitions = self._combine_transitions(transitions, choices, are_independent=not self._is_correlated)
            self._transitions[bit] = transitions
        return self._transitions[bit]

    def _compute_postcondition(self, node: Node) -> Condition:
        """Return what the constant writes of `node` guarantee to its routers."""
        fields = self._graph.table.fields

        def compute_for_return(result: ReturnSummary) -> Condition:
            postcondition = ALWAYS
            for write in (write for update in result.updates if not update.incompleteness for write in update.writes):
                is_plain = write.key in fields and fields[write.key].channel.kind == PLAIN
                if is_plain and result.condition.implies(write.condition):
                    postcondition &= write.postcondition
            return postcondition

        return join_conditions(map(compute_for_return, node.returns)) if node.returns else ALWAYS

    def _get_choices(self, source: RouteSource, precondition: Condition) -> _Transitions:
        transitions: _Transitions = {}
        for result in self._returns[source]:
            for transition, condition in (
                self._expand_return(source, result) if result.condition.intersects(precondition) else ()
            ):
                transitions[transition] = transitions.get(transition, NEVER) | condition
        if isinstance(source, Branch) and not all(route.is_known for route in source.routes):
            return dict.fromkeys(transitions, ALWAYS)
        return transitions

    def _expand_return(self, source: RouteSource, result: ReturnSummary) -> Iterator[tuple[_Transition, Condition]]:
        routes, base = result.routes, result.condition & self._graph.build_condition
        cases, is_complete = split_condition(base, (route.condition for route in routes), _MAX_CASES)
        self.is_complete &= is_complete
        self._work += len(cases) * len(routes)
        for condition in cases:
            transitions = {_Transition(): ALWAYS}
            for route in (route for route in routes if condition.implies(route.condition)):
                names = source.get_destinations(route)
                if names == [] and isinstance(source, Branch):
                    transitions = {}  # the router raises
                bits = [_UNKNOWN_NODE] if names is None else [self.encode_names([name]) for name in names] or [0]
                # Of several Sends to unknown names, no two need go to the same node.
                is_repeated = route.may_repeat and route.is_known
                alternatives = [
                    _Transition(0, bit, bit * is_repeated)
                    if route.payload and bit != _UNKNOWN_NODE
                    else _Transition(bit)
                    for bit in bits
                ]
                transitions = self._combine_transitions(transitions, dict.fromkeys(alternatives, ALWAYS))
                self.is_complete &= route.is_known or len(routes) == 1
            yield from ((transition, condition) for transition in transitions)


def _may_write_what_it_reads(node: Node) -> bool:
    return bool(node.incompleteness) or any(node.may_write(read.key) for read in node.callable.accesses.reads)


def _iterate_bits(mask: int) -> Iterator[int]:
    while mask:
        bit = mask & -mask
        yield bit
        mask ^= bit
