"""What the analysis of a graph covered, as plain data that can be cached and sent between processes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from flake8_stategraph.diagnostics import FileSpan, Span


class Gap(NamedTuple):
    """A part of a graph that the analysis could not determine."""

    location: FileSpan  # of `subject`
    scope: str  # graph, schema, key, node or router
    subject: str
    problem: str
    cause: str
    cause_location: FileSpan
    disabled_checks: tuple[str, ...]  # the codes that can miss a fault because of it
    remedy: str


class GraphCoverage(NamedTuple):
    """One `StateGraph` call, agent, or state class that no graph of its file uses."""

    location: FileSpan
    kind: str  # graph, agent or state
    title: str
    nodes: tuple[str, ...] = ()
    incomplete_nodes: tuple[str, ...] = ()
    has_unknown_nodes: bool = False
    gaps: tuple[Gap, ...] = ()
    depends_on_caller: bool = False  # an unknown caller supplies a part of it, or finishes it

    @property
    def node_count(self) -> int:
        """The nodes that could not be identified count as one."""
        return len(self.nodes) + self.has_unknown_nodes

    @property
    def analysed_node_count(self) -> int:
        return len(self.nodes) - len(self.incomplete_nodes)


class CoverageReport(NamedTuple):
    graphs: list[GraphCoverage]  # and agents
    gaps: list[Gap]

    @property
    def node_count(self) -> int:
        return sum(graph.node_count for graph in self.graphs)

    @property
    def analysed_node_count(self) -> int:
        return sum(graph.analysed_node_count for graph in self.graphs)


def create_report(analyses: Iterable[GraphCoverage]) -> CoverageReport:
    """Count each graph and gap once, although several calls or files may reach it."""
    groups: dict[FileSpan, list[GraphCoverage]] = {}
    for analysis in analyses:
        groups.setdefault(analysis.location, []).append(analysis)
    graphs = [
        merge_coverage([analysis for analysis in group if not analysis.depends_on_caller] or group)
        for _, group in sorted(groups.items())
    ]
    return CoverageReport(
        [graph for graph in graphs if graph.kind != "state"], merge_gaps(gap for graph in graphs for gap in graph.gaps)
    )


def merge_coverage(analyses: list[GraphCoverage]) -> GraphCoverage:
    """Unite the `analyses` of one graph. A node is incomplete if it is so in any of them."""
    return analyses[0]._replace(
        title=min(analysis.title for analysis in analyses),
        nodes=tuple(sorted({name for analysis in analyses for name in analysis.nodes})),
        incomplete_nodes=tuple(sorted({name for analysis in analyses for name in analysis.incomplete_nodes})),
        has_unknown_nodes=any(analysis.has_unknown_nodes for analysis in analyses),
        gaps=tuple(merge_gaps(gap for analysis in analyses for gap in analysis.gaps)),
        depends_on_caller=any(analysis.depends_on_caller for analysis in analyses),
    )


def deserialize_coverage(fields: Any) -> GraphCoverage:
    """JSON has turned each tuple into a list."""
    graph = GraphCoverage(*fields)
    gaps = (
        gap._replace(
            location=_deserialize_span(gap.location),
            cause_location=_deserialize_span(gap.cause_location),
            disabled_checks=tuple(gap.disabled_checks),
        )
        for gap in map(Gap._make, graph.gaps)
    )
    return graph._replace(
        location=_deserialize_span(graph.location),
        nodes=tuple(graph.nodes),
        incomplete_nodes=tuple(graph.incomplete_nodes),
        gaps=tuple(gaps),
    )


def _deserialize_span(fields: tuple[str, Iterable[int]]) -> FileSpan:
    path, span = fields
    return FileSpan(path, Span(*span))


def merge_gaps(gaps: Iterable[Gap]) -> list[Gap]:
    """Sort `gaps`, and keep one cause for each problem of a subject."""
    unique: dict[object, Gap] = {}
    for gap in sorted(gaps):
        unique.setdefault((gap.location, gap.subject, gap.problem), gap)
    return list(unique.values())
