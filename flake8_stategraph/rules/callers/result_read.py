"""The result of a run is read with a key that it never has, or as an object.

`invoke` and `batch` return a dict with the keys of the output schema, even if the state is a dataclass or a pydantic
model. `stream_mode="values"` and `get_state(...).values` give all the keys of the state.

```diff
 class State(TypedDict):
     summary: str

 builder = StateGraph(State).add_node("summarize", lambda state: {"summary": "Sales rose."})
 result = builder.add_edge(START, "summarize").compile().invoke({"summary": ""})
-print(result["sumary"])
+print(result["summary"])
```
"""

from collections.abc import Iterator, Set

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.run_effects import may_address_subgraph
from flake8_stategraph.model.accesses import AccessStyle
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.run_results import Payload, ResultRead
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.rules.fix_requests import ReadBySubscript
from flake8_stategraph.rules.messages import suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_OBJECT_STYLES = (AccessStyle.ATTRIBUTE, AccessStyle.METHOD)


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    reads = [read for read in invocation.result.reads if read.payload is not Payload.UPDATES]
    if not reads or not invocation.graphs or not all(graph.table.is_keyed for graph in invocation.graphs):
        return
    keys = _get_keys(invocation, reads[0].payload, analyses)
    for read in reads:
        if read.key.startswith("__"):
            continue
        if read.style in _OBJECT_STYLES:
            yield from [] if read.may_be_intended else [_describe_attribute(invocation, read, keys or set())]
        elif keys is not None and read.key not in keys and not read.may_be_intended:
            has_fallback = any(other.key in keys and read.is_fallback_of(other) for other in reads)
            if not has_fallback and not may_address_subgraph(invocation):
                yield _describe_key(invocation, read, keys)


def _get_keys(invocation: Invocation, payload: Payload, analyses: Analyses) -> set[str] | None:
    """Return the keys that any graph of this call site can give, if they are known."""
    keys: set[str] = set()
    for graph in analyses.runs.get_graphs_at(invocation.location):
        declared = graph.schemas[SchemaRole.OUTPUT] if payload is Payload.OUTPUT else graph.table
        if declared.incompleteness or (payload is Payload.STATE and graph.unknown_nodes) or not graph.table.is_keyed:
            return None
        keys |= {*declared.fields, *graph.table.possible_keys, *graph.table.required_keys}
    return keys


def _describe_attribute(invocation: Invocation, read: ResultRead, keys: Set[str]) -> Violation:
    subject, fix = f"{invocation.method} gives a dict, so", None
    if read.style is AccessStyle.METHOD:
        return Violation(f"{subject} .{read.key}() raises AttributeError; read its keys by subscript", read.location)
    if read.key in keys:
        fix = ReadBySubscript(f"Write [{read.key!r}]", read.location, True)
    remedy = f"write [{read.key!r}]" if fix or not keys else "read one of its keys by subscript"
    return Violation(f"{subject} .{read.key} raises AttributeError; {remedy}", read.location, fix=fix)


def _describe_key(invocation: Invocation, read: ResultRead, keys: Set[str]) -> Violation:
    owner = "output schema" if read.payload is Payload.OUTPUT else "state"
    is_private = any(read.key in graph.table.fields for graph in invocation.graphs)
    candidates = () if is_private else sorted(keys)
    text, fix = suggest_name(read.key, candidates, read.key_location, "declare it there, or correct the name")
    consequence = "it raises KeyError" if read.raises else "it never gets a value"
    return Violation(
        f"the result of {invocation.method} is read with {read.key!r}, which the graph's {owner} lacks, "
        f"so {consequence}; {'add it to the output schema' if is_private else text}",
        read.location,
        failure_mode=FailureMode.RUN_ERROR if read.raises else FailureMode.SILENT,
        fix=fix,
    )


RULE = Rule("SG701", "wrong-result-read", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
