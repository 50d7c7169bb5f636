"""Renders descriptions as a table, JSON or a Mermaid flowchart."""

import json
import re
from collections.abc import Iterator

from flake8_stategraph.coverage import Gap
from flake8_stategraph.diagnostics import escape_control_characters
from flake8_stategraph.frontends.coverage_formats import format_gaps, serialize_gap
from flake8_stategraph.frontends.explain.description import Description, Key
from flake8_stategraph.model.graphs import END, START

_NO_GRAPH_MESSAGE = "No graph or state class was found."
_ARROWS = {"edge": "-->", "join": "==>", "route": "-.->", "goto": "-.->", "send": "-.->"}
# Inside a word, an underscore starts no emphasis and a hyphen no list. `1. ` would start a Markdown list.
_SPECIAL_CHARACTER = re.compile(r"(?!(?<=[^\W_])[_-][^\W_])(?:[^\w ,./()]|_)|(?<=\d)[.)](?= )")


def render_json(graphs: list[Description]) -> Iterator[str]:
    def serialize_value(value: object) -> object:
        if isinstance(value, Gap):
            return serialize_gap(value)
        if isinstance(value, list):
            return [serialize_value(item) for item in value]
        return (
            {name: serialize_value(item) for name, item in value._asdict().items()}
            if hasattr(value, "_asdict")
            else value
        )

    yield json.dumps(serialize_value(graphs), indent=2)


def format_channel(key: Key) -> str:
    return f"{key.channel} ({key.reason})" if key.reason else key.channel


def render_table(graphs: list[Description]) -> Iterator[str]:
    if not graphs:
        yield _NO_GRAPH_MESSAGE
    # The branches of a build-time `if` may differ in their edges alone.
    for index, block in enumerate(
        dict.fromkeys((_format_title(graph), "", *_render_key_table(graph)) for graph in graphs)
    ):
        yield from map(escape_control_characters, ("", *block) if index else block)


def _format_title(graph: Description) -> str:
    return (
        f"{graph.kind}({graph.schema}) at {graph.place}"
        if graph.kind != "state"
        else f"{graph.schema} at {graph.place}"
    )


def _render_key_table(graph: Description) -> Iterator[str]:
    rows = [["key", "channel", "reducer", "decided by", "written by", "read by"]]
    for key in graph.keys:
        cells = [
            key.name,
            format_channel(key),
            key.reducer,
            key.decided_by,
            ", ".join(key.writers),
            ", ".join(key.readers),
        ]
        rows.append([escape_control_characters(cell or "-") for cell in cells])
    column_count = 6 if graph.nodes else 4
    widths = [max(len(row[column]) for row in rows) for column in range(column_count)]
    for row in rows:
        yield ("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))).rstrip()
    if not graph.all_keys_known:
        yield "  There may be more keys than source tells."
    if graph.nodes:
        yield ""
        for heading, names in (("Tools", graph.tools), ("Middleware", graph.middleware)):
            yield from [f"  {heading}: {', '.join(names)}"] if names else ()
        yield from _render_supersteps(graph)
    for block in format_gaps(graph.gaps):
        yield ""
        yield from (f"  {line}" for line in block)


def _render_supersteps(graph: Description) -> Iterator[str]:
    for names in graph.shared_steps:
        yield f"  Can share a step: {', '.join(names)}"
    for name in graph.repeated_nodes:
        yield f"  Can run several times in a step: {name}"
    for key, nodes in graph.clashes:
        yield f"  Clash on {key}: {' and '.join(nodes) if len(nodes) > 1 else nodes[0] + ' with itself'}"
    if not graph.all_steps_known:
        yield "  Not all of the wiring could be followed, so more nodes may share a step."
    elif not graph.shared_steps and not graph.repeated_nodes:
        yield "  No two nodes share a step."


def render_mermaid(graphs: list[Description]) -> Iterator[str]:
    graphs_with_nodes = [graph for graph in graphs if graph.nodes]
    yield "flowchart TD"
    yield "  classDef clash fill:#fdd,stroke:#c00,stroke-width:2px,color:#000"
    yield "  classDef missing stroke-dasharray:4"
    for index, graph in enumerate(graphs_with_nodes):
        yield f"  subgraph g{index}[{_format_label(_format_title(graph))}]"
        yield from (f"    {line}" for line in _render_flowchart(graph, f"g{index}n"))
        yield "  end"


def _render_flowchart(graph: Description, prefix: str) -> Iterator[str]:
    endpoints = [name for link in graph.links for name in (link.source, link.target)]
    node_ids = {name: f"{prefix}{number}" for number, name in enumerate(dict.fromkeys([*endpoints, *graph.nodes]))}
    yield "direction TB"
    for name, node_id in node_ids.items():
        keys = list(dict.fromkeys(clash.key for clash in graph.clashes if name in clash.nodes))
        if name in (START, END):
            yield f"{node_id}([{'START' if name == START else 'END'}])"
        elif name is None or name not in graph.nodes:
            yield f"{node_id}[{_format_label('unknown' if name is None else name + ' (no such node)')}]:::missing"
        else:
            yield (
                f"{node_id}[{_format_label(name, 'clash on ' + ', '.join(keys))}]:::clash"
                if keys
                else f"{node_id}[{_format_label(name)}]"
            )
    for source, target, kind, label in graph.links:
        text = label or {"join": "all of", "goto": "goto", "send": "Send"}.get(kind)
        yield f"{node_ids[source]} {_ARROWS[kind]}{f'|{_format_label(text)}|' if text else ''} {node_ids[target]}"


def _format_label(*lines: str) -> str:
    """Entity codes keep users' text from being read as Mermaid, Markdown or HTML."""
    escaped = (
        _SPECIAL_CHARACTER.sub(lambda match: f"#{ord(match[0])};", escape_control_characters(line)) for line in lines
    )
    return f'"{"<br>".join(escaped) or " "}"'
