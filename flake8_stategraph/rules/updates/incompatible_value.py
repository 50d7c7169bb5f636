"""A key's reducer or pydantic field cannot take the value that a node, tool or hook writes.

`operator.add` on a list needs a list. Only `add_messages` understands `RemoveMessage`, and only a key with a reducer
understands `Overwrite`. A pydantic state is validated when the next node or router receives it.

```diff
 class State(TypedDict):
     warnings: Annotated[list[str], operator.add]

 def check(state: State):
-    return {"warnings": "i386 is deprecated"}
+    return {"warnings": ["i386 is deprecated"]}

 StateGraph(State).add_node(check).add_edge(START, "check").compile().invoke({})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import PLAIN
from flake8_stategraph.model.graphs import Graph, Node, RouteSource
from flake8_stategraph.model.reducers import Reducer
from flake8_stategraph.model.updates import Write, WrittenValue
from flake8_stategraph.model.validation import rejects_type
from flake8_stategraph.model.value_types import NUMBER_TYPES
from flake8_stategraph.rules.fix_requests import FixRequest, ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for node in graph.callable_nodes if graph.table.is_keyed else ():
        for write in node.writes:
            field = graph.table.fields.get(write.key)
            if field is None or write.is_implicit:
                continue
            reducer = field.channel.active_reducer
            # A plain key takes nearly any value, which does not justify evaluating a call into another file.
            if reducer or (field.channel.kind == PLAIN and not write.is_postponed):
                values = write.get_values(graph.build_condition)
                violations = [_check_value(node, write, reducer, value, analyses) for value in values]
                if all(violations):
                    yield from filter(None, violations[:1])
                elif not reducer:
                    yield from _check_model_field(graph, node, write, values, analyses)


def _check_model_field(
    graph: Graph, node: Node, write: Write, values: list[WrittenValue], analyses: Analyses
) -> Iterator[Violation]:
    types = {value.builtin_type for value in values}
    if None in types or not any(use.schema.is_pydantic for use in graph.table.uses):
        return
    if any(update.incompleteness for update in node.updates if write in update.writes):
        return  # unknown code may replace the value
    for reader in _find_next_readers(graph, node, write):
        for state in analyses.get_inputs(graph).get_consumer(reader).inputs:
            if state.schema and all(rejects_type(state.schema, write.key, value_type) for value_type in types):
                field = state.schema.fields[write.key]
                remedy = f"write a value of type {field.annotation.short_source}"
                yield Violation(
                    f"{node.title} writes {_describe_value(values[0])} to {field.title}, so pydantic raises "
                    f"ValidationError for {reader.title}; {remedy}, or change the annotation",
                    write.value_location,
                    node.site,
                    related=(field.location, "the field is declared here"),
                )
                return


def _find_next_readers(graph: Graph, node: Node, write: Write) -> list[RouteSource]:
    """Return the routers and nodes that receive the state right after `write`. A run's output is not validated."""
    names = [*graph.plain_successors.get(node.name, ())]
    names += [
        str(route.name) for route in node.routes if not route.payload and route.condition.intersects(write.condition)
    ]
    successors = [graph.nodes[name] for name in names if name in graph.nodes and not graph.nodes[name].is_deferred]
    return [*graph.branches_by_source.get(node.name, ()), *successors]


def _check_value(
    node: Node, write: Write, reducer: Reducer | None, value: WrittenValue, analyses: Analyses
) -> Violation | None:
    def create_violation(
        subject: str, problem: str, failure_mode: FailureMode, fix: FixRequest | None = None
    ) -> Violation:
        message = f"{node.title} writes {subject} to {write.key!r}, {problem}"
        return Violation(message, write.value_location, node.site, failure_mode, fix=fix)

    if value.is_overwrite:
        problem = "which has no reducer, so the wrapper is stored; write the bare value"
        is_stored = reducer is None and value.is_overwrite_object
        return create_violation("an Overwrite", problem, FailureMode.SILENT) if is_stored else None
    if value.has_remove_message and (reducer is None or reducer.is_appending):
        problem = "which does not use add_messages, so it is stored and removes nothing; use add_messages"
        return create_violation("a RemoveMessage", problem, FailureMode.SILENT)
    key_type = reducer.value_type.builtin_type if reducer and reducer.value_type.is_instantiable else None
    if reducer is None or key_type is None or reducer.rejects_type(key_type):
        return None
    value_type = value.builtin_type
    if reducer.is_add_messages and value_type in (type(None), *NUMBER_TYPES):
        problem = "which add_messages rejects with an error; write a list of messages, or leave the key out"
        return create_violation(_describe_value(value), problem, FailureMode.RUN_ERROR)
    is_bare_message = value.is_message and key_type is list and reducer.rejects_type(str)
    if not (is_bare_message or (value_type and reducer.rejects_type(value_type))):
        return None
    remedy, fix = "leave the key out" if value_type is type(None) else f"write a {key_type.__name__}", None
    if key_type is list and value_type not in (type(None), tuple, set):
        remedy, fix = "wrap it in a list", _create_list_fix(node, write, analyses)
    problem = f"where {reducer.label!r} cannot combine it with a {key_type.__name__} and raises TypeError; {remedy}"
    return create_violation(_describe_value(value), problem, FailureMode.RUN_ERROR, fix)


def _describe_value(value: WrittenValue) -> str:
    if value.builtin_type is None:
        return "a bare message"
    return "None" if value.builtin_type is type(None) else f"a value of type {value.builtin_type.__name__}"


def _create_list_fix(node: Node, write: Write, analyses: Analyses) -> FixRequest | None:
    """Outside the return statement itself, other code may rely on the bare value."""
    location = write.value_location
    statement = next((update.location for update in node.updates if update.location.contains(location)), None)
    if statement is None or any(other.key != write.key for other in node.writes if other.value_location == location):
        return None
    return ReplaceExpression(
        "Wrap it in a list", location, analyses.fix_safety.can_wrap_in_list(write, statement), "[$0]"
    )


RULE = Rule("SG305", "unfit-value", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph)
