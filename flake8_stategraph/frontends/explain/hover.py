"""What an editor shows for the field, agent or gaps on the line under the cursor."""

from collections.abc import Iterable

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.coverage import Gap
from flake8_stategraph.diagnostics import escape_control_characters
from flake8_stategraph.frontends.coverage_formats import format_explanation
from flake8_stategraph.frontends.explain.description import Key, describe_agent, describe_key, describe_keys
from flake8_stategraph.frontends.explain.renderers import format_channel
from flake8_stategraph.model.file_model import FileModel


def format_gap_hover(gaps: Iterable[Gap], path: str, line: int) -> list[str]:
    """Describe those of `gaps` whose subject or cause starts at `path` and `line`."""
    return [
        escape_control_characters(text)
        for gap in gaps
        if any((other_path, span.line) == (path, line) for other_path, span in (gap.location, gap.cause_location))
        for text in (f"{gap.subject} {gap.problem}", *format_explanation(gap))
    ]


def format_hover(model: FileModel, line: int) -> str | None:
    schemas = [*(use.schema for table in model.tables for use in table.uses), *model.states]
    fields = (field for schema in schemas for field in schema.fields.values() if field.location.source is model.source)
    field = next((field for field in fields if field.location.span.line <= line <= field.location.span.end_line), None)
    if field is None:
        return "\n".join(map(escape_control_characters, _describe_agent(model, line))) or None
    key = describe_key(field, [], [])
    lines = [f"{key.name}: {format_channel(key)}", *([f"reducer: {key.reducer}"] if key.reducer else [])]
    lines += format_field_usage(model, field.location.path, field.location.span.line)
    return "\n".join(map(escape_control_characters, lines))


def _describe_agent(model: FileModel, line: int) -> list[str]:
    agents = (agent for agent in model.agents if agent.location.source is model.source)
    if (agent := next((agent for agent in agents if agent.location.span.line == line), None)) is None:
        return []
    description = describe_agent(agent, Analyses(model))
    lists = {"keys": list(agent.table.fields), "tools": description.tools, "middleware": description.middleware}
    title = f"{description.kind}({description.schema})"
    return [title, *(f"{heading}: {', '.join(names)}" for heading, names in lists.items() if names)]


def format_field_usage(model: FileModel, path: str, line: int) -> list[str]:
    """Return which nodes of the graphs in `model` write and read the field that is declared at `path` and `line`."""
    analyses = Analyses(model)
    keys: list[Key] = []
    for graph in model.graphs_and_agents:
        fields = (field for use in graph.table.uses for field in use.schema.fields.values())
        names = {field.name for field in fields if field.location.path == path and field.location.span.line == line}
        keys += [key for key in describe_keys(graph, analyses) if key.name in names] if names else []
    usage = {
        "written": [name for key in keys for name in key.writers],
        "read": [name for key in keys for name in key.readers],
    }
    return [f"{verb} by: {', '.join(dict.fromkeys(names))}" for verb, names in usage.items() if names]
