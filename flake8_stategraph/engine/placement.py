"""Merges the findings of all the roots that use a file into that file's diagnostics."""

from collections.abc import Callable
from itertools import batched

from flake8_stategraph.diagnostics import (
    Diagnostic,
    FileSpan,
    Fix,
    RelatedLocation,
    escape_control_characters,
    format_path,
)
from flake8_stategraph.engine.project import Project
from flake8_stategraph.engine.results import Finding, FixEvidence

_MAX_RELATED_LOCATIONS = 8  # of one kind, per diagnostic

type _Identity = tuple[str, FileSpan]  # a code and a faulty expression
type _Group = list[Finding]  # with one identity


def place_findings(
    path: str, roots: list[str], project: Project, is_checked: Callable[[str], bool]
) -> list[Diagnostic]:
    """Return the diagnostics of `path`. A finding in another file is included if no checked file reports it."""
    groups_by_path = {path: _collect_findings(path, roots, project)}

    def is_reported_in(other_path: str, identity: _Identity) -> bool:
        if other_path not in groups_by_path:
            other_roots = project.find_roots(other_path) if is_checked(other_path) else []
            groups_by_path[other_path] = _collect_findings(other_path, other_roots, project)
        return identity in groups_by_path[other_path]

    diagnostics: list[Diagnostic] = []
    imported_faults: dict[Diagnostic, list[FileSpan]] = {}
    for identity, group in groups_by_path[path].items():
        _, origin = identity
        if origin.path == path:
            diagnostics.append(_merge_findings(group, project))
            continue
        anchor_paths = [anchor.path for anchor in group[0].anchors]
        index = anchor_paths.index(path)
        if not any(is_reported_in(other_path, identity) for other_path in anchor_paths[:index]):
            finding = group[0]
            diagnostic = finding.diagnostic._replace(
                span=finding.anchors[index].span, has_noqa=_has_noqa(finding), fix=None
            )
            imported_faults.setdefault(diagnostic, []).append(origin)
    diagnostics += [
        _name_origins(diagnostic, batch)
        for diagnostic, origins in imported_faults.items()
        for batch in batched(sorted(origins), _MAX_RELATED_LOCATIONS, strict=False)
    ]
    return sorted(
        (_drop_self_references(path, diagnostic) for diagnostic in diagnostics),
        key=lambda diagnostic: (diagnostic.span[:2], diagnostic.code, diagnostic.message),
    )


def _collect_findings(path: str, roots: list[str], project: Project) -> dict[_Identity, _Group]:
    """Group the findings that can be reported in `path`. Wired findings without a noqa comment come first."""
    groups: dict[_Identity, _Group] = {}
    for root in roots:
        for finding in project.get_result(root).findings.get(path, ()):
            if not any(project.is_established(fact, excluded_root=root) for fact in finding.refutations):
                groups.setdefault((finding.diagnostic.code, finding.anchors[0]), []).append(finding)
    for group in groups.values():
        group.sort(
            key=lambda finding: (finding.is_ignored, finding.wiring is None, _has_noqa(finding), finding.anchors)
        )
    return groups


def _has_noqa(finding: Finding) -> bool:
    return finding.diagnostic.has_noqa or finding.is_ignored


def _merge_findings(group: _Group, project: Project) -> Diagnostic:
    diagnostic, origin = group[0].diagnostic, group[0].anchors[0]
    known_locations = {(path, span.line) for path, span, _ in diagnostic.related}
    wiring_locations = [
        RelatedLocation(*wiring, "it is used by a graph here")
        for wiring in dict.fromkeys(finding.wiring for finding in group)
        if wiring and wiring.path != origin.path and (wiring.path, wiring.span.line) not in known_locations
    ]
    return diagnostic._replace(
        related=(*diagnostic.related, *wiring_locations[:_MAX_RELATED_LOCATIONS]),
        has_noqa=_has_noqa(group[0]),
        fix=_merge_fixes(group, project),
    )


def _merge_fixes(group: _Group, project: Project) -> Fix | None:
    """A state that its own file checks without a graph has no known writers, so wired findings decide."""
    fix = group[0].diagnostic.fix
    if fix is None or not fix.is_safe:
        return fix
    is_safe = all(
        finding.diagnostic.fix == fix and (finding.fix_evidence is None or _is_confirmed(finding.fix_evidence, project))
        for finding in [finding for finding in group if finding.wiring] or group
    )
    return fix._replace(is_safe=is_safe)


def _is_confirmed(evidence: FixEvidence, project: Project) -> bool:
    for root in project.find_roots(evidence.use.path, include_callers=True):
        result = project.get_result(root)
        if result.failure or (evidence.use in result.facts and evidence.approval not in result.facts):
            return False
    callers = {root for run in evidence.runs for root in project.find_roots(run.path, include_callers=True)}
    has_unknown_runs = any(project.get_result(root).has_unknown_runs for root in callers)
    return not has_unknown_runs and all(map(project.is_established, evidence.runs))


def _name_origins(diagnostic: Diagnostic, origins: tuple[FileSpan, ...]) -> Diagnostic:
    labels = ", ".join(dict.fromkeys(f"{format_path(path)}:{span.line}" for path, span in origins))
    return diagnostic._replace(
        message=f"{diagnostic.message} (at {escape_control_characters(labels)})",
        related=(*(RelatedLocation(*origin, "the fault is here") for origin in origins), *diagnostic.related),
        origin_count=len(origins),
    )


def _drop_self_references(path: str, diagnostic: Diagnostic) -> Diagnostic:
    return diagnostic._replace(
        related=tuple(other for other in diagnostic.related if other[:2] != (path, diagnostic.span))
    )
