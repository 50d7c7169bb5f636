"""A key is read by subscript, or is required by a model, while it has no value.

Declaring a key gives it no value. Without a reducer, it is missing until the input or an earlier step writes it. A
graph with a checkpointer is not checked, since an earlier run may have written the key.

```diff
 class State(TypedDict):
     url: str
     attempts: int

 def fetch(state: State):
-    return {"attempts": state["attempts"] + 1}
+    return {"attempts": state.get("attempts", 0) + 1}

 StateGraph(State).add_node(fetch).add_edge(START, "fetch").compile().invoke({"url": "index.html"})
```
"""

from collections.abc import Iterable, Iterator

from flake8_stategraph.analyses.dataflow import InputKeys, get_input_keys
from flake8_stategraph.analyses.dropped_writes import find_dropped_writes
from flake8_stategraph.analyses.missing_values import Requirement, find_unset_agent_keys, may_fail_on_every_route
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.reachability import find_input_dependent_nodes
from flake8_stategraph.model.composite_nodes import Subgraph
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.tables import SchemaRole, UseSite
from flake8_stategraph.project.facts import FactKind
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_INPUT_REMEDY = "pass it in the input"


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    """Find what fails whatever the input, in the graph's subgraphs, and on some route of its known runs."""
    missing_values, any_input = analyses.get_missing_values(graph), get_input_keys(graph)
    failures = missing_values.find_certain_failures(any_input)
    # A server adds a checkpointer, with which a route that only later runs take may find the key.
    failures = failures + [
        failure
        for failure in missing_values.find_possible_failures(any_input, graph.reachable_nodes)
        if not _is_written(graph, failure.key)
    ]
    cause, remedy = "the input schema lacks it", "add it to the input schema"
    yield from _create_violations(graph, failures, analyses, cause, remedy)
    yield from _check_routes(graph, analyses)
    for node in graph.nodes.values():
        if isinstance(node, Subgraph):
            yield from _check_subgraph(graph, node, analyses)


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    """Find what this run certainly reaches, in every graph that it can be."""
    variant_violations = []
    for graph in invocation.graphs if invocation.is_run else ():
        failures = _select_input_keys(graph, _find_certain_failures(invocation, graph, analyses))
        if not failures or not _is_plain_run(invocation, graph):
            return
        cause, site = f"the input ({invocation.location.path_and_line}) lacks it", _get_run_site(invocation)
        variant_violations.append(list(_create_violations(graph, failures, analyses, cause, _INPUT_REMEDY, site)))
    for violation in variant_violations[0] if variant_violations else ():
        if all(any(other.location == violation.location for other in group) for group in variant_violations):
            yield _relocate_to_run(violation, invocation)


def _find_certain_failures(invocation: Invocation, graph: Graph, analyses: Analyses) -> list[Requirement]:
    input_keys = get_input_keys(graph, invocation.inputs)
    if graph.table.is_agent:
        if not find_unset_agent_keys(graph, input_keys):
            return []
        # Another file, such as a test, may run the agent with a model that never calls the tool.
        is_local = graph.location.source is invocation.location.source
        failures = analyses.get_missing_values(graph).find_agent_failures(input_keys)
        return [failure for failure in failures if is_local or failure.node_name != "tools"]
    if not may_fail_on_every_route(graph, input_keys):
        return []
    return analyses.get_missing_values(graph).find_certain_failures(input_keys)


def _relocate_to_run(violation: Violation, invocation: Invocation) -> Violation:
    """If the caller's file neither builds the graph nor holds the read, its input is what must change."""
    read_location, run_location = violation.location, invocation.location
    if any(run_location.source is other.source for other in (read_location, invocation.graphs[0].location)):
        return violation
    message = f"{violation.message} (at {read_location.path_and_line})"
    return violation._replace(message=message, location=run_location, related=(read_location, "the key is read here"))


def _check_routes(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    """A key that no node writes is an input, which the callers that take a route may well pass."""
    runs, input_keys = analyses.runs.get_runs(graph), analyses.runs.get_input_keys(graph)
    if input_keys.may == get_input_keys(graph).may:
        return
    missing_values = analyses.get_missing_values(graph)
    failures = [
        failure
        for failure in _select_input_keys(
            graph, missing_values.find_possible_failures(input_keys, graph.reachable_nodes)
        )
        if failure.read and _is_written(graph, failure.key)
        if failure.is_conditional or failure.node_name not in missing_values.certain_nodes
    ]
    for run in runs if failures else ():
        if _is_plain_run(run, graph):
            excluded_nodes = find_input_dependent_nodes(run, graph)
            reached = [failure for failure in failures if failure.node_name not in excluded_nodes]
            cause = f"the input ({run.location.path_and_line}) lacks it"
            yield from _create_violations(graph, reached, analyses, cause, _INPUT_REMEDY)


def _check_subgraph(graph: Graph, node: Subgraph, analyses: Analyses) -> Iterator[Violation]:
    missing_values = analyses.get_missing_values(graph)
    is_certain = node.name in missing_values.certain_nodes
    parent_input = analyses.runs.get_input_keys(graph) if is_certain else get_input_keys(graph)
    for subgraph in node.graphs if len(node.graphs) == 1 else ():
        subgraph_values = analyses.get_missing_values(subgraph)
        if not subgraph_values.find_certain_failures(InputKeys(frozenset())) or _has_dropped_write(graph, analyses):
            continue
        if input_keys := missing_values.get_subgraph_input(node, subgraph, parent_input):
            failures = _select_input_keys(subgraph, subgraph_values.find_certain_failures(input_keys))
            cause, remedy = f"the parent graph passes no value to {node.title}", "give it one in the parent's state"
            yield from _create_violations(subgraph, failures, analyses, cause, remedy, node.site)


def _create_violations(
    graph: Graph,
    failures: list[Requirement],
    analyses: Analyses,
    cause: str,
    remedy: str,
    caller: UseSite | None = None,
) -> Iterator[Violation]:
    """Report the first read of each key, and the first model. `caller` supplies the input, if that is the cause."""
    if not failures or _has_dropped_write(graph, analyses):
        return
    reported_keys: set[str] = set()
    for source, key, read, _ in failures:
        # SG207 reports a default that is not applied, and SG104 a reducer that would supply a value.
        field = graph.table.fields[key]
        if read and key not in reported_keys and field.default is None and field.ignored_reducer is None:
            reported_keys.add(key)
            message = (
                f"{source.title} reads {key!r} before any node writes it, and {cause}, so it raises KeyError; "
                f"{remedy}, or {'give the parameter a default' if read.is_injected else 'use .get()'}"
            )
            related = caller and (caller.location, "the input comes from here")
            yield Violation(message, read.location, caller or source.site, related=related)
    model_failures = [failure for failure in failures if not failure.read]
    if model_failures and (schema := (source := model_failures[0].source).schema):
        key, *other_keys = (failure.key for failure in model_failures if failure.source is source)
        error, site = "ValidationError" if schema.is_pydantic else "TypeError", caller or source.site
        message = (
            f"{schema.name!r} requires {key!r} at {source.title}, before any node writes it, and {cause}, "
            f"so it raises {error}; {remedy}, or give the field a default"
        )
        yield Violation(
            message + (f" (likewise {format_names(other_keys)})" if other_keys else ""), site.location, site
        )


def _select_input_keys(graph: Graph, failures: Iterable[Requirement]) -> list[Requirement]:
    """Omit the keys that no input can supply, which `check_graph` reports."""
    return [failure for failure in failures if failure.key in graph.schemas[SchemaRole.INPUT].fields]


def _is_written(graph: Graph, key: str) -> bool:
    return any(write.key == key for node in graph.nodes.values() for write in node.writes)


def _has_dropped_write(graph: Graph, analyses: Analyses) -> bool:
    """SG303 reports the write, which may be the one that was meant to come first."""
    inputs = analyses.get_inputs(graph)
    return any(any(find_dropped_writes(graph, node, inputs, analyses.shared_code)) for node in graph.nodes.values())


def _is_plain_run(invocation: Invocation, graph: Graph) -> bool:
    """Return whether it expects no error, passes no key that SG310 reports, and runs the real nodes."""
    accepted_keys = graph.schemas[SchemaRole.INPUT].fields
    if invocation.is_handled or any(
        write.key not in accepted_keys for run in invocation.inputs for write in run.writes
    ):
        return False
    functions = (node.callable.function for node in graph.nodes.values())
    return not any(function and invocation.is_patched(function.name) for function in functions)


def _get_run_site(invocation: Invocation) -> UseSite:
    return UseSite(invocation.location, invocation.location)


RULE = Rule(
    "SG313",
    "missing-value",
    __doc__,
    FailureMode.RUN_ERROR,
    check_graph=check_graph,
    check_invocation=check_invocation,
    refuted_by=(FactKind.EXTENDED, FactKind.MUTATED, FactKind.REDIRECTED),
)
