"""A node, tool or hook hands back what a reducer already holds, so it doubles.

An appending or adding reducer merges the update into the old value. Returning the whole state, the old value plus a new
one, or a subgraph's copy of the key adds the old value again. `add_messages` is safe, since it matches messages by id.

```diff
 class State(TypedDict):
     entries: Annotated[list[str], operator.add]

 def note(state: State):
-    return {"entries": state["entries"] + ["tuesday"]}
+    return {"entries": ["tuesday"]}

 graph = StateGraph(State).add_node(note).add_edge(START, "note").compile()
 assert graph.invoke({"entries": ["monday"]}) == {"entries": ["monday", "tuesday"]}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.dataflow import get_input_keys
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.composite_nodes import Subgraph
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.model.updates import Update
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    fields = graph.table.fields if graph.table.is_keyed else {}
    appending_keys = [
        key for key, field in fields.items() if (reducer := field.channel.active_reducer) and reducer.is_appending
    ]
    for node in graph.callable_nodes if appending_keys else ():
        inputs = analyses.get_inputs(graph).get_source_inputs(node)
        keys = [key for key in appending_keys if any(key in state.current_keys for state in inputs)]
        if isinstance(node, Subgraph):
            yield from _check_subgraph(graph, node, keys, analyses)
        for update in node.updates if node.callable.function else ():
            yield from _check_update(node, update, keys)


def _check_update(node: Node, update: Update, keys: list[str]) -> Iterator[Violation]:
    condition = node.build_condition
    # Unknown code may have replaced the values in a dict that it received.
    known_keys = [] if update.incompleteness else keys
    unchanged_keys = [key for key in known_keys if update.get_passthrough_condition(key).intersects(condition)]
    writes = [
        write
        for write in update.writes
        if write.key in keys and any(value.duplication_condition.intersects(condition) for value in write.values)
    ]
    is_assigned_earlier = (
        writes and update.includes_state and not any(update.location.contains(write.value_location) for write in writes)
    )
    if unchanged_keys or is_assigned_earlier:
        consequence = _describe_duplication(unchanged_keys + [write.key for write in writes])
        message = f"{node.title} returns the whole state, so {consequence}; return only the new values"
        yield Violation(message, update.location, node.site)
        return
    for write in writes:
        message = (
            f"{node.title} returns a value that includes the old one, so {_describe_duplication([write.key])}; "
            "return only what is new"
        )
        yield Violation(message, write.value_location, node.site)


def _check_subgraph(graph: Graph, node: Subgraph, keys: list[str], analyses: Analyses) -> Iterator[Violation]:
    shared_keys = node.get_fields(SchemaRole.INPUT).keys() & node.get_fields(SchemaRole.OUTPUT).keys()
    is_persistent = graph.compilation is not None and graph.compilation.has_checkpointer
    duplicated = [
        key
        for key in keys
        if key in shared_keys
        and (is_persistent or analyses.get_availability(graph).may_be_written(node, key, get_input_keys(graph)))
        and node.preserves_input(key)
    ]
    if duplicated:
        names = format_names(duplicated)
        consequence = "the reducer duplicates it" if len(duplicated) == 1 else "the reducers duplicate them"
        message = (
            f"subgraph {node.name!r} returns its input value of {names}, so {consequence}; "
            f"remove {names} from the subgraph's input_schema or output_schema"
        )
        yield Violation(message, node.site.location, node.site)


def _describe_duplication(keys: list[str]) -> str:
    if len(set(keys)) == 1:
        return f"the reducer adds {format_names(keys)} to itself"
    return f"the reducers add {format_names(keys)} to themselves"


RULE = Rule("SG304", "doubled-update", __doc__, FailureMode.SILENT, check_graph=check_graph, check_agent=check_graph)
