"""Renders coverage as text or JSON. `explain` and hovers show their gaps with the same functions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from flake8_stategraph.coverage import CoverageReport, Gap
from flake8_stategraph.diagnostics import FileSpan, escape_control_characters, format_path
from flake8_stategraph.frontends.documents import open_document
from flake8_stategraph.frontends.text_formats import format_count
from flake8_stategraph.syntax.notebooks import format_line_label, is_notebook, locate_cell_line

_MIN_RANGE_LENGTH = 3


def format_summary(report: CoverageReport) -> str:
    agent_count = sum(graph.kind == "agent" for graph in report.graphs)
    summary = f"Checked {format_count(len(report.graphs) - agent_count, 'graph')}"
    if agent_count:
        summary += f" and {format_count(agent_count, 'agent')}"
    if report.node_count:
        summary += f": {report.analysed_node_count} of {format_count(report.node_count, 'node')} fully analysed"
    return summary


def format_check_summary(report: CoverageReport) -> str:
    hint = f"; `stategraph coverage` lists {format_count(len(report.gaps), 'gap')}" if report.gaps else ""
    return f"{format_summary(report)}{hint}."


def format_percentage(report: CoverageReport) -> str:
    """Round down, so that 100% means every node. `report` must have nodes."""
    return f"{1000 * report.analysed_node_count // report.node_count / 10:g}%"


def render_text(report: CoverageReport, unchecked_files: Sequence[tuple[str, str]]) -> Iterator[str]:
    """`unchecked_files` are pairs of a path and a message."""
    lines = [line for block in format_gaps(report.gaps) for line in (*block, "")]
    lines += (f"{format_path(path)}: {message}" for path, message in unchecked_files)
    for graph in report.graphs:
        nodes = f"{graph.analysed_node_count} of {format_count(graph.node_count, 'node')}, " if graph.node_count else ""
        lines.append(
            f"{_format_location(graph.location)}: {graph.title}: {nodes}{format_count(len(graph.gaps), 'gap')}"
        )
    lines.append(format_summary(report) + (f" ({format_percentage(report)})." if report.node_count else "."))
    return map(escape_control_characters, lines)


def format_gaps(gaps: Iterable[Gap]) -> Iterator[list[str]]:
    """Yield one block of unescaped lines for the gaps that have the same explanation."""
    groups: dict[object, list[Gap]] = {}
    for gap in gaps:
        groups.setdefault((gap.problem, gap.cause, gap.disabled_checks, gap.remedy), []).append(gap)
    for group in groups.values():
        headlines = (
            f"{_format_location(gap.location)}: {gap.subject} {gap.problem}{_format_cause_location(gap)}"
            for gap in group
        )
        yield [*headlines, *(f"  {line}" for line in format_explanation(group[0]))]


def format_explanation(gap: Gap) -> list[str]:
    return [f"cause: {gap.cause}", f"checks off: {_format_codes(gap.disabled_checks)}", f"remedy: {gap.remedy}"]


def render_json(report: CoverageReport, unchecked_files: Sequence[tuple[str, str]]) -> Iterator[str]:
    graphs = [
        {
            "kind": graph.kind,
            "title": graph.title,
            **_serialize_location(graph.location),
            "node_count": graph.node_count,
            "analysed_node_count": graph.analysed_node_count,
            "incomplete_nodes": graph.incomplete_nodes,
            "has_unknown_nodes": graph.has_unknown_nodes,
        }
        for graph in report.graphs
    ]
    document = {
        "node_count": report.node_count,
        "analysed_node_count": report.analysed_node_count,
        "percent": 100 * report.analysed_node_count / report.node_count if report.node_count else None,
        "graphs": graphs,
        "gaps": list(map(serialize_gap, report.gaps)),
        "unchecked_files": [{"path": format_path(path), "message": message} for path, message in unchecked_files],
    }
    yield json.dumps(document, indent=2)


def serialize_gap(gap: Gap) -> dict[str, Any]:
    return {
        "scope": gap.scope,
        "subject": gap.subject,
        "problem": gap.problem,
        **_serialize_location(gap.location),
        "cause": {"message": gap.cause, **_serialize_location(gap.cause_location)},
        "disabled_checks": gap.disabled_checks,
        "remedy": gap.remedy,
    }


def _serialize_location(location: FileSpan) -> dict[str, Any]:
    path, span = location
    cell, line = locate_cell_line(_read_notebook(path), span.line) if is_notebook(path) else (None, span.line)
    return {"path": format_path(path), "cell": cell, "line": line, "column": span.column + 1}


def _format_location(location: FileSpan) -> str:
    path, span = location
    line = format_line_label(path, _read_notebook(path) if is_notebook(path) else "", span.line)
    return f"{format_path(path)}:{line}:{span.column + 1}"


def _format_cause_location(gap: Gap) -> str:
    (path, span), (cause_path, cause_span) = gap.location, gap.cause_location
    return "" if (path, span.line) == (cause_path, cause_span.line) else f" ({_format_location(gap.cause_location)})"


def _format_codes(codes: Sequence[str]) -> str:
    """Abbreviate consecutive `codes` as a range."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(codes), lambda pair: int(pair[1].removeprefix("SG")) - pair[0]):
        run = [code for _, code in pairs]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) >= _MIN_RANGE_LENGTH else run
    return ", ".join(parts)


@cache
def _read_notebook(path: str) -> str:
    return open_document(path).text
