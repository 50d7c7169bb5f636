"""A stream item is read with a node name that the graph lacks, or in the wrong shape.

With `stream_mode="updates"`, the default, an item is a dict from a node's name to its update. The model node of
`create_agent` is `"model"`, and that of `create_react_agent` is `"agent"`. A list of modes makes each item
`(mode, data)`, and `subgraphs=True` puts a namespace first.

```diff
 graph = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply").compile()
-for mode, data in graph.stream({"messages": []}, stream_mode=["updates"], subgraphs=True):
+for namespace, mode, data in graph.stream({"messages": []}, stream_mode=["updates"], subgraphs=True):
     print(mode, data)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.accesses import AccessStyle
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.run_results import ItemMismatch, Payload, ResultRead
from flake8_stategraph.rules.callers.node_names import describe_extensions, lacks_node, suggest_node
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

# Code that tests both names serves `create_agent` and `create_react_agent`.
_MODEL_NODES = {"agent", "model"}


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    if not invocation.graphs:
        return
    yield from (_describe_mismatch(invocation, mismatch) for mismatch in invocation.result.item_mismatches)
    reads = [read for read in invocation.result.reads if read.payload is Payload.UPDATES]
    graphs = analyses.runs.get_graphs_at(invocation.location) if reads else []
    for read in reads:
        if read.key.startswith("__") or not lacks_node(graphs, read.key) or read.may_be_intended:
            continue
        alternatives = (other for other in reads if {read.key, other.key} == _MODEL_NODES or read.is_fallback_of(other))
        if all(lacks_node(graphs, other.key) for other in alternatives):
            yield _describe_name(invocation, graphs, read)


def _describe_name(invocation: Invocation, graphs: list[Graph], read: ResultRead) -> Violation:
    is_state_key = any(read.key in graph.table.fields for graph in graphs)
    text, fix = suggest_node(graphs, read.key, read.key_location)
    if is_state_key:
        text, fix = "read it from a node's update, or pass stream_mode='values'", None
    error = "KeyError" if read.style is AccessStyle.SUBSCRIPT else "AttributeError"
    return Violation(
        f"the updates of {invocation.method} are keyed by node name, and there is no node {read.key!r}, "
        f"so {f'it raises {error}' if read.raises else 'it never matches'}; {text}",
        read.location,
        failure_mode=FailureMode.RUN_ERROR if read.raises else FailureMode.SILENT,
        fix=fix,
        refuted_by=describe_extensions(graphs),
    )


def _describe_mismatch(invocation: Invocation, mismatch: ItemMismatch) -> Violation:
    location, part_names, target_count = mismatch
    shape = f"a tuple ({', '.join(part_names)})" if part_names else "a dict with one node's update"
    if target_count is None:
        problem = "reading it as a dict raises an exception; unpack it first"
    else:
        remedy = f"unpack it to {len(part_names)}" if part_names else "loop over its items()"
        problem = f"unpacking it to {target_count} values raises ValueError; {remedy}"
    return Violation(f"each item of this {invocation.method} is {shape}, so {problem}", location)


RULE = Rule("SG702", "wrong-stream-item-read", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
