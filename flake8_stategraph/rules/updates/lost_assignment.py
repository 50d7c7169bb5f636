"""An assignment to the state is lost.

A node, router, tool or hook gets its own copy of the state. Only a returned update is written,
and a router writes nothing.

```diff
 class State(TypedDict):
     tries: int

 def dial(state: State):
-    state["tries"] += 1
+    return {"tries": state["tries"] + 1}

 graph = StateGraph(State).add_node(dial).add_edge(START, "dial").compile()
 assert graph.invoke({"tries": 0}) == {"tries": 1}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.dropped_writes import find_undeclared_assignments
from flake8_stategraph.analyses.inputs import StateConsumer
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.accesses import Assignment
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.composite_nodes import CompositeNode
from flake8_stategraph.model.graphs import Branch, Graph, Node
from flake8_stategraph.model.parts import Hook, Part
from flake8_stategraph.model.returns import ReturnSummary
from flake8_stategraph.model.validation import is_frozen
from flake8_stategraph.model.value_types import NUMBER_TYPES
from flake8_stategraph.rules.messages import format_state_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_IMMUTABLE_TYPES = (*NUMBER_TYPES, str, tuple)


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for consumer in analyses.get_inputs(graph).consumers if graph.table.is_keyed else ():
        source = consumer.source
        for assignment in _find_rebinding_assignments(graph, consumer):
            if isinstance(source, Part) and _may_be_read_by_wrapper(graph, source, assignment):
                continue
            if isinstance(source, Node) and _is_lost_in_node(consumer, source, assignment):
                problem, remedy = " on its copy of the state and does not return it", _select_remedy(source)
            elif isinstance(source, Branch) and _is_lost_in_router(graph, source, assignment):
                problem, remedy = ", but a router cannot change the state", "return it from a node"
            else:
                continue
            consequence, failure_mode = "the change is lost", FailureMode.SILENT
            if all(state.schema and is_frozen(state.schema) for state in consumer.inputs):
                problem, consequence, failure_mode = " on a frozen state", "it raises an error", FailureMode.RUN_ERROR
            if assignment.key not in graph.table.fields and not graph.table.incompleteness:
                remedy = f"declare it in {format_state_name(graph)} and {remedy}"
            message = f"{source.title} assigns {assignment.key!r}{problem}, so {consequence}; {remedy}"
            yield Violation(message, assignment.location, source.site, failure_mode)


def _find_rebinding_assignments(graph: Graph, consumer: StateConsumer) -> Iterator[Assignment]:
    """Omit assignments that may mutate the stored object itself, since that change persists."""
    undeclared = find_undeclared_assignments(graph, consumer)  # SG303
    for assignment in (other for other in consumer.callable.accesses.assignments if other not in undeclared):
        if not assignment.condition.intersects(graph.build_condition) or consumer.rejects_assignment(assignment):
            continue
        field = graph.table.fields.get(assignment.key)
        is_in_place = assignment.is_augmented and not (field and field.value_type.builtin_type in _IMMUTABLE_TYPES)
        if not is_in_place and not assignment.may_keep_object:
            yield assignment


def _select_remedy(node: Node) -> str:
    if node.callable.role in (CallableRole.MODEL_WRAPPER, CallableRole.PROMPT):
        return "return it from before_model or after_model"
    is_tool = node.callable.role in (CallableRole.TOOL, CallableRole.TOOL_WRAPPER)
    return "return it in Command(update=)" if is_tool else "return it in the update"


def _may_be_read_by_wrapper(graph: Graph, part: Part, assignment: Assignment) -> bool:
    """The `wrap_*` hooks around `part` share its state."""
    node = graph.nodes[part.name]
    if not isinstance(node, CompositeNode) or (isinstance(part, Hook) and not part.kind.is_wrapper):
        return False
    is_middleware_unknown = graph.table.is_agent and graph.table.incompleteness is not None
    return is_middleware_unknown or any(
        hook.callable.incompleteness or hook.callable.accesses.may_read(assignment.key)
        for hook in node.wrappers
        if hook is not part
    )


def _is_lost_in_node(consumer: StateConsumer, node: Node, assignment: Assignment) -> bool:
    # The tasks of a Send may share their payload with its sender.
    if assignment.is_used or any(state.is_payload for state in consumer.inputs):
        return False
    returns = [result for result in node.returns if result.condition.intersects(assignment.condition)]
    returns += [parent for result in returns for parent in result.parent_returns]
    return bool(returns) and not any(_may_carry_key(result, assignment.key) for result in returns)


def _may_carry_key(result: ReturnSummary, key: str) -> bool:
    if result.incompleteness or not result.is_valid_update or any(route.payload for route in result.routes):
        return True
    return any(
        update.includes_state or update.incompleteness or any(write.key == key for write in update.writes)
        for update in result.updates
    )


def _is_lost_in_router(graph: Graph, branch: Branch, assignment: Assignment) -> bool:
    is_temporary = assignment.is_used and assignment.key not in graph.table.fields
    may_be_sent = any(route.payload or (assignment.is_used and not route.is_known) for route in branch.routes)
    return not is_temporary and not may_be_sent


RULE = Rule("SG309", "lost-assignment", __doc__, FailureMode.SILENT, check_graph=check_graph, check_agent=check_graph)
