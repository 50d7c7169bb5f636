"""Converts the violations of one root's model to its result, which holds no syntax tree."""

from flake8_stategraph.analyses.coverage.gaps import measure_coverage
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.diagnostics import Diagnostic, FileSpan, RelatedLocation, escape_control_characters
from flake8_stategraph.engine.results import Finding, FixEvidence, RootResult
from flake8_stategraph.engine.rule_runner import RuleViolation, check_imported_schemas, run_rules
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.project.facts import Fact, FactKind, create_fact
from flake8_stategraph.project.modules import ModuleResolver
from flake8_stategraph.rules.rule import FailureMode
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.noqa import has_inline_noqa, is_file_ignored
lazy from flake8_stategraph.engine.fixes.rewrites import create_fix


def create_root_result(model: FileModel, resolver: ModuleResolver) -> RootResult:
    analyses = Analyses(model)
    results = list(run_rules(model, analyses))
    facts = set(analyses.project_facts.find_established_facts())
    facts |= _find_approvals([*results, *check_imported_schemas(model, analyses)])
    findings: dict[str, dict[Finding, None]] = {}
    for result in results:
        if anchors := _find_anchors(model, resolver, result):
            finding = _create_finding(result, anchors, analyses)
            for anchor in anchors:
                findings.setdefault(anchor.path, {})[finding] = None
    return RootResult(
        {path: list(unique) for path, unique in findings.items()},
        frozenset(facts),
        model.has_unresolved_runs,
        coverage=measure_coverage(model, analyses),
    )


def _find_approvals(results: list[RuleViolation]) -> set[Fact]:
    """Return a SAFE_FIX fact for each fix that is safe wherever this root requests it."""
    verdicts = [(_describe_approval(result), fix.is_safe) for result in results if (fix := result.violation.fix)]
    return {fact for fact, _ in verdicts} - {fact for fact, is_safe in verdicts if not is_safe}


def _describe_approval(result: RuleViolation) -> Fact:
    return create_fact(FactKind.SAFE_FIX, result.violation.location, result.rule.code)


def _find_anchors(model: FileModel, resolver: ModuleResolver, result: RuleViolation) -> list[Location]:
    """Return where `result` can be reported: one location for each file, in order of preference."""
    location, site = result.violation.location, result.violation.site
    if location.source is model.source:
        return [location]
    # A silent failure inside an installed package is not the user's to fix.
    is_users_code = location.is_in_stub or resolver.is_project_file(location.path)
    if site is None or not (is_users_code or result.failure_mode is FailureMode.BUILD_ERROR):
        return []
    anchors: dict[str, Location] = {}
    for anchor in (location, site.location, site.local_location):
        if anchor and not anchor.is_in_stub:
            anchors.setdefault(anchor.path, anchor)
    return list(anchors.values())


def _create_finding(result: RuleViolation, anchors: list[Location], analyses: Analyses) -> Finding:
    code, violation, origin = result.rule.code, result.violation, anchors[0]
    site, request = violation.site, violation.fix
    wiring = site.location if site and not site.location.is_in_stub else None
    if site and site.local_location and (wiring is None or wiring.source is origin.source):
        wiring = site.local_location
    commented = [*anchors, *filter(None, [wiring])]
    related = [violation.related] if violation.related and not violation.related[0].is_in_stub else []
    fix = create_fix(request) if request and request.location.source is origin.source else None
    diagnostic = Diagnostic(
        code,
        escape_control_characters(violation.message),
        origin.span,
        result.failure_mode is not FailureMode.SILENT,
        tuple(RelatedLocation(other.path, other.span, escape_control_characters(note)) for other, note in related),
        any(has_inline_noqa(location.source.text, location.span.line, code) for location in commented),
        fix,
    )
    evidence = None
    if request and fix and fix.is_safe:
        use = analyses.project_facts.find_enclosing_use(request.location)
        evidence = FixEvidence(use, _describe_approval(result), result.required_runs)
    return Finding(
        diagnostic,
        tuple(FileSpan(anchor.path, anchor.span) for anchor in anchors),
        wiring and FileSpan(wiring.path, wiring.span),
        any(is_file_ignored(location.source.text) for location in commented),
        (*violation.refuted_by, *result.refutations),
        evidence,
    )
