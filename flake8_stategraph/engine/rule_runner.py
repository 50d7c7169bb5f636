"""Applies the rules to the model of one file."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.conditions import ALWAYS
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.model.variants import GraphVariants
from flake8_stategraph.project.facts import Fact
from flake8_stategraph.rules.registry import RULES
from flake8_stategraph.rules.rule import Check, FailureMode, Rule, Violation


class RuleViolation(NamedTuple):
    rule: Rule
    violation: Violation
    refutations: tuple[Fact, ...] = ()  # about its graph; another file may establish them
    required_runs: tuple[Fact, ...] = ()  # its fix is safe only if the project establishes these

    @property
    def failure_mode(self) -> FailureMode:
        return self.violation.failure_mode or self.rule.failure_mode


def run_rules(model: FileModel, analyses: Analyses) -> Iterator[RuleViolation]:
    expected = analyses.expected_faults
    for schema, site in _find_schema_sites(model).items():
        if not expected.covers_schema(schema, analyses.get_tables(schema)):
            yield from _check_schema(analyses, schema, site)
    for table in model.middleware_tables:
        if not expected.covers_table(table):
            yield from _apply_checks(lambda rule: rule.check_table, table, analyses)
    for agent in (agent for agent in model.agents if not expected.covers_graph(agent)):
        results = _apply_checks(lambda rule: rule.check_table, agent.table, analyses)
        results += _apply_checks(lambda rule: rule.check_agent, agent, analyses)
        expected_mode = FailureMode.RUN_ERROR if expected.covers_any_run(agent) else None
        yield from (result for result in results if result.failure_mode != expected_mode)
    for part in model.unwired_parts:
        yield from _apply_checks(lambda rule: rule.check_unwired_part, part, analyses)
    for call in (call for call in model.tool_calls if not expected.covers_location(call.location)):
        yield from _apply_checks(lambda rule: rule.check_tool_call, call, analyses)
    for variants in model.variants:
        if not any(map(expected.covers_graph, variants.graphs)):
            expected_mode = FailureMode.RUN_ERROR if any(map(expected.covers_any_run, variants.graphs)) else None
            yield from (
                result for result in _check_variants(variants, analyses) if result.failure_mode != expected_mode
            )
    for served in model.served_graphs:
        yield from _apply_checks(lambda rule: rule.check_served_graph, served, analyses)
    for invocation in model.invocations:
        if not expected.covers_location(invocation.location):
            yield from _apply_checks(lambda rule: rule.check_invocation, invocation, analyses)


def check_imported_schemas(model: FileModel, analyses: Analyses) -> Iterator[RuleViolation]:
    """Check the schemas of the graphs that this file only runs, since its inputs can make their fixes unsafe."""
    for schema in dict.fromkeys(use.schema for graph in model.imported_graphs for use in graph.table.uses):
        yield from _check_schema(analyses, schema, None)


def _apply_checks[T](
    get_check: Callable[[Rule], Check[T] | None], subject: T, analyses: Analyses
) -> list[RuleViolation]:
    return [
        RuleViolation(rule, violation)
        for rule in RULES
        if (check := get_check(rule))
        for violation in check(subject, analyses)
    ]


def _find_schema_sites(model: FileModel) -> dict[Schema, UseSite | None]:
    sites: dict[Schema, UseSite | None] = {}
    for use in (use for table in model.tables for use in table.uses):
        sites.setdefault(use.schema, use.site)
    return sites | {schema: None for schema in model.states if schema not in sites}


def _check_schema(analyses: Analyses, schema: Schema, site: UseSite | None) -> Iterator[RuleViolation]:
    results = _apply_checks(lambda rule: rule.check_schema, schema, analyses)
    for field in schema.fields.values():
        results += _apply_checks(lambda rule: rule.check_field, field, analyses)
    required_runs = analyses.project_facts.find_required_runs(schema) if results else ()
    for result in results:
        yield result._replace(violation=result.violation._replace(site=site), required_runs=required_runs)


def _check_variants(variants: GraphVariants, analyses: Analyses) -> Iterator[RuleViolation]:
    """Keep a violation that one test brings about. If it takes two, they may be correlated invisibly."""
    results = [
        (graph, result)
        for graph in variants.graphs
        for result in (
            *_apply_checks(lambda rule: rule.check_table, graph.table, analyses),
            *_apply_checks(lambda rule: rule.check_graph, graph, analyses),
        )
    ]
    affected_graphs: dict[object, set[Graph]] = {}
    for graph, result in results:
        affected_graphs.setdefault((result.rule, result.violation.location), set()).add(graph)
    branches = [
        graphs
        for guard in ((ALWAYS, *variants.guards) if results else ())
        for condition in (guard, ~guard)
        if (graphs := {graph for graph in variants.graphs if graph.build_condition.implies(condition)})
    ]
    confirmed = {key for key, graphs in affected_graphs.items() if any(branch <= graphs for branch in branches)}
    for graph, result in results:
        if (result.rule, result.violation.location) in confirmed:
            refutations = analyses.project_facts.find_refutations(graph, variants, result.rule.refuted_by)
            yield result._replace(refutations=tuple(refutations))
