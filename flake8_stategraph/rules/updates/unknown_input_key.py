"""The input of a run has a key that the input schema lacks, so it is dropped.

The values of `update_state` and `Command(update=...)` bypass the input schema, so they may have any key of the state.

```diff
 def count(state: MessagesState):
     return {"messages": [f"{len(state['messages'])} received"]}

 graph = StateGraph(MessagesState).add_node(count).add_edge(START, "count").compile()
-result = graph.invoke({"message": ["hello"]})
+result = graph.invoke({"messages": ["hello"]})
 assert result["messages"][-1].content == "1 received"
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.run_effects import may_address_subgraph
from flake8_stategraph.model.graphs import START, Graph
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.rules.messages import suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    yield from _check_input(invocation)
    yield from _check_state_updates(invocation, analyses)


def _check_state_updates(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    graphs = analyses.runs.get_graphs_at(invocation.location)
    if not graphs or any(
        graph.table.incompleteness or graph.unknown_nodes or not graph.table.is_keyed for graph in graphs
    ):
        return
    keys = {
        key for graph in graphs for key in (*graph.table.fields, *graph.table.possible_keys, *graph.table.required_keys)
    }
    for update in invocation.input.state_updates:
        passed_keys = {write.key for write in update.writes}
        for write in (write for write in update.writes if write.key not in keys):
            # `update_state` runs the routers of a node on its update.
            branches = (branch for graph in graphs for branch in graph.branches if not invocation.is_run)
            if any(branch.schema is None and branch.may_read(write.key) for branch in branches) or may_address_subgraph(
                invocation
            ):
                continue
            text, fix = suggest_name(
                write.key, sorted(keys - passed_keys), write.key_location, "declare it there, or leave it out"
            )
            message = f"the update has the key {write.key!r}, which the graph's state lacks, so it is dropped; {text}"
            yield Violation(message, write.key_location, fix=fix)


def _check_input(invocation: Invocation) -> Iterator[Violation]:
    if (keys := invocation.accepted_keys) is None:
        return
    for update in invocation.inputs:
        passed_keys = {write.key for write in update.writes}
        for write in (write for write in update.writes if write.key not in keys):
            if invocation.is_in_test and invocation.result.tests_presence(write.key):
                continue  # the test shows that the key is dropped
            if any(_may_reach_router(graph, write.key) for graph in invocation.graphs):
                continue
            candidates = (key for key in keys if key not in passed_keys)
            text, fix = suggest_name(write.key, candidates, write.key_location, "declare it there, or leave it out")
            message = (
                f"the input has the key {write.key!r}, which the graph's input schema lacks, so it is dropped; {text}"
            )
            yield Violation(message, write.key_location, fix=fix)


def _may_reach_router(graph: Graph, key: str) -> bool:
    """A router at the entry point that has no schema of its own receives the unfiltered input."""
    if graph.unknown_edges and not graph.has_entry_point:
        return True
    return any(branch.schema is None and branch.may_read(key) for branch in graph.branches_by_source.get(START, ()))


RULE = Rule("SG310", "unknown-input-key", __doc__, FailureMode.SILENT, check_invocation=check_invocation)
