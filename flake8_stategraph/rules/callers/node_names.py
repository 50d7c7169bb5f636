"""The node names that a caller uses, and the part of SG401 that checks those in its arguments."""

from collections.abc import Iterator, Sequence

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.run_effects import may_address_subgraph
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.invocations import CallKind, Invocation
from flake8_stategraph.project.facts import Fact, FactKind, create_fact
from flake8_stategraph.rules.fix_requests import RenameIdentifier
from flake8_stategraph.rules.messages import Suggestion, format_names, suggest_name
from flake8_stategraph.rules.rule import FailureMode, Violation
from flake8_stategraph.syntax.locations import Location


def check_node_arguments(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    parameters: list[tuple[int | None, str]]
    if invocation.kind is CallKind.STATE_UPDATE:
        parameters, consequence = [(2, "as_node")], f"{invocation.method} raises InvalidUpdateError"
    else:
        parameters, consequence = (
            [(None, "interrupt_before"), (None, "interrupt_after")],
            "the run does not pause there",
        )
    failure_mode = FailureMode.SILENT if invocation.is_run else FailureMode.RUN_ERROR
    for index, keyword in parameters:
        for name, location in invocation.call.read_strings(index, keyword):
            graphs = analyses.runs.get_graphs_at(invocation.location)
            if name == "*" or name.startswith("__") or not lacks_node(graphs, name) or may_address_subgraph(invocation):
                continue
            text, fix = suggest_node(graphs, name, location)
            message = f"{keyword} names {name!r}, which is not a node, so {consequence}; {text}"
            yield Violation(
                message, location, invocation.site, failure_mode, fix=fix, refuted_by=describe_extensions(graphs)
            )


def lacks_node(graphs: Sequence[Graph], name: str) -> bool:
    return bool(graphs) and all(graph.has_known_names and graph.lacks_node(name) for graph in graphs)


def describe_extensions(graphs: Sequence[Graph]) -> tuple[Fact, ...]:
    """Return the facts by which another file can add nodes to `graphs`."""
    return tuple(dict.fromkeys(create_fact(FactKind.EXTENDED, graph.location) for graph in graphs))


def suggest_node(graphs: Sequence[Graph], name: str, location: Location) -> Suggestion:
    names = [node_name for graph in graphs for node_name in graph.nodes]
    if name in ("agent", "model") and all(graph.table.is_agent for graph in graphs):
        actual = "model" if name == "agent" else "agent"
        fix = RenameIdentifier(f"Change to {actual!r}", location, False, name, actual)
        return Suggestion(f"the model node of {graphs[0].table.factory} is {actual!r}", fix)
    return suggest_name(name, names, location, f"use one of the graph's nodes: {format_names(names)}")
