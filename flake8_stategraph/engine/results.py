"""The result of analysing one root: a file that wires or runs a graph, or declares a state."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from flake8_stategraph.coverage import GraphCoverage, deserialize_coverage
from flake8_stategraph.diagnostics import Diagnostic, Edit, FileSpan, Fix, RelatedLocation, Span
from flake8_stategraph.project.facts import Fact


class FixEvidence(NamedTuple):
    """What the whole project must confirm before a fix that one root judges safe is applied as safe."""

    use: Fact  # each root that establishes this...
    approval: Fact  # ...must establish this too
    runs: tuple[Fact, ...]  # the graphs whose inputs must all be known


class Finding(NamedTuple):
    """A violation as one root sees it, before it is assigned to a checked file."""

    diagnostic: Diagnostic  # for the first of `anchors`
    anchors: tuple[FileSpan, ...]  # the faulty expression, then each call that brings it closer to the root
    wiring: FileSpan | None  # the call or argument that hands it to a graph
    is_ignored: bool  # a file-level noqa comment covers one of those locations
    refutations: tuple[Fact, ...]  # it is withdrawn if another root establishes one of these
    fix_evidence: FixEvidence | None


class RootResult(NamedTuple):
    findings: Mapping[str, list[Finding]] = {}  # under the path of each of their anchors
    facts: frozenset[Fact] = frozenset()
    has_unknown_runs: bool = False  # it invokes something unknown, which may be any graph that it imports
    failure: Diagnostic | None = None  # SG001
    coverage: Sequence[GraphCoverage] = ()


def create_failed_result(failure: Diagnostic) -> RootResult:
    return RootResult(has_unknown_runs=True, failure=failure)


def serialize_result(result: RootResult) -> dict[str, Any]:
    return result._asdict() | {"facts": list(result.facts)}


def deserialize_result(fields: dict[str, Any]) -> RootResult:
    """JSON has turned each named tuple into a list."""
    result = RootResult(**fields)
    return result._replace(
        findings={path: list(map(_deserialize_finding, findings)) for path, findings in result.findings.items()},
        facts=frozenset(map(Fact._make, result.facts)),
        failure=result.failure and _deserialize_diagnostic(result.failure),
        coverage=list(map(deserialize_coverage, result.coverage)),
    )


def _deserialize_finding(fields: Any) -> Finding:
    diagnostic, anchors, wiring, is_ignored, refutations, evidence = fields
    return Finding(
        _deserialize_diagnostic(diagnostic),
        tuple(FileSpan(path, Span(*span)) for path, span in anchors),
        wiring and FileSpan(wiring[0], Span(*wiring[1])),
        is_ignored,
        tuple(map(Fact._make, refutations)),
        evidence and FixEvidence(Fact(*evidence[0]), Fact(*evidence[1]), tuple(map(Fact._make, evidence[2]))),
    )


def _deserialize_diagnostic(fields: Any) -> Diagnostic:
    diagnostic = Diagnostic(*fields)
    related = tuple(RelatedLocation(path, Span(*span), note) for path, span, note in diagnostic.related)
    fix = Fix(*diagnostic.fix) if diagnostic.fix else None
    if fix:
        fix = fix._replace(edits=tuple(Edit(Span(*span), text) for span, text in fix.edits))
    return diagnostic._replace(span=Span(*diagnostic.span), related=related, fix=fix)
