"""The model as plain data. The field names are those of the JSON output."""

from collections.abc import Iterator
from typing import NamedTuple

from flake8_stategraph.analyses.coverage.gaps import measure_agent, measure_graph, measure_state
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.supersteps import SuperstepAnalysis
from flake8_stategraph.coverage import Gap
from flake8_stategraph.model.agents import Agent
from flake8_stategraph.model.channels import INVALID, UNKNOWN
from flake8_stategraph.model.composite_nodes import ToolNode
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import END, START, Graph, RouteSource
from flake8_stategraph.model.parts import Tool
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import Factory, SchemaRole
from flake8_stategraph.syntax.locations import Location

_MAX_SUPERSTEPS = 50


class Key(NamedTuple):
    name: str
    channel: str  # the name of LangGraph's class, or managed, unknown or invalid
    reason: str | None  # why it is unknown or invalid
    reducer: str | None
    decided_by: str | None  # source or fallback
    writers: list[str]
    readers: list[str]


class Link(NamedTuple):
    source: str
    target: str | None  # None if it is not known
    kind: str  # edge, join, route, goto or send
    label: str | None = None


class Clash(NamedTuple):
    key: str
    nodes: list[str]  # one node, if it conflicts with itself


class Description(NamedTuple):
    kind: str  # StateGraph, an agent's factory, or state for a class that no graph here uses
    schema: str
    place: str
    keys: list[Key]
    all_keys_known: bool
    nodes: list[str]
    links: list[Link]
    shared_steps: list[list[str]]
    repeated_nodes: list[str]
    all_steps_known: bool
    clashes: list[Clash]
    gaps: list[Gap]
    tools: list[str]
    middleware: list[str]


def describe_model(model: FileModel) -> list[Description]:
    analyses, compiled = Analyses(model), {graph.location for graph in model.graphs if graph.compilation}
    descriptions = [
        _describe_graph(graph, analyses)
        for graph in model.graphs
        if graph.compilation or graph.location not in compiled
    ]
    descriptions += (describe_agent(agent, analyses) for agent in model.agents)
    for schema in model.states:
        if schema.cls and not any(table.fields for table in analyses.get_tables(schema)):
            descriptions.append(_describe_state(schema, schema.cls.location))
    return remove_duplicates(descriptions)


def remove_duplicates(descriptions: list[Description]) -> list[Description]:
    """A function's graph is found once for each call, in any file, and once more with unknown arguments."""
    return list({repr(description): description for description in descriptions}.values())


def describe_key(field: Field, writers: list[str], readers: list[str]) -> Key:
    channel = field.channel
    reason = "LangGraph raises an error for it" if channel.kind == INVALID else channel.unknown_reason or None
    decided_by = None if channel.kind == UNKNOWN else "fallback" if channel.is_inspected else "source"
    reducer = channel.reducer.location.short_source if channel.reducer else None
    return Key(field.name, channel.kind, reason, reducer, decided_by, writers, readers)


def describe_keys(graph: Graph, analyses: Analyses) -> list[Key]:
    writers: dict[str, dict[str, None]] = {}
    readers: dict[str, dict[str, None]] = {}
    for node in graph.nodes.values():
        if isinstance(node, ToolNode) and node.messages_key:
            writers.setdefault(node.messages_key, {})[node.name] = None
        for part in node.parts:
            for write in analyses.find_channel_writes(graph, part):
                writers.setdefault(write.key, {})[part.label] = None
    for consumer in analyses.get_inputs(graph).consumers:
        for read in consumer.reads:
            readers.setdefault(read.key, {})[consumer.name] = None
    fields = graph.table.fields
    return [
        describe_key(field, list(writers.get(key, ())), list(readers.get(key, ()))) for key, field in fields.items()
    ]


def _describe_state(schema: Schema, location: Location) -> Description:
    keys, gaps = [describe_key(field, [], []) for field in schema.fields.values()], list(measure_state(schema).gaps)
    return Description(
        "state",
        schema.name,
        location.path_and_line,
        keys,
        not schema.incompleteness,
        [],
        [],
        [],
        [],
        True,
        [],
        gaps,
        [],
        [],
    )


def describe_agent(agent: Agent, analyses: Analyses) -> Description:
    links = [
        Link(source, target, "route" if len(targets) > 1 else "edge")
        for source, targets in agent.plain_successors.items()
        for target in targets
    ]
    return Description(
        kind=str(agent.table.factory),
        schema=agent.schemas[SchemaRole.STATE].name,
        place=agent.location.path_and_line,
        keys=describe_keys(agent, analyses),
        all_keys_known=not agent.table.incompleteness,
        nodes=list(agent.nodes),
        links=links,
        shared_steps=[],
        repeated_nodes=[name for name, node in agent.nodes.items() if isinstance(node, ToolNode)],
        all_steps_known=not agent.unknown_hooks,
        clashes=[],
        gaps=list(measure_agent(agent).gaps),
        tools=_list_tools(agent),
        middleware=[entry.label for entry in agent.middleware],
    )


def _list_tools(graph: Graph) -> list[str]:
    return list(dict.fromkeys(node.label for node in graph.callable_nodes if isinstance(node, Tool)))


def _describe_graph(graph: Graph, analyses: Analyses) -> Description:
    supersteps = analyses.get_supersteps(graph)
    largest, links = _find_largest_supersteps(supersteps), list(dict.fromkeys(_describe_links(graph)))
    conflicts = [
        (later.key, *dict.fromkeys((earlier.node.name, later.node.name)))
        for earlier, later in analyses.find_conflicts(graph)
    ]
    for name in supersteps.repeated_nodes:
        conflicts += [
            (write.key, name) for write in analyses.find_channel_writes(graph, graph.nodes[name]) if write.is_exclusive
        ]
    is_wiring_known = not graph.unknown_nodes and not graph.unknown_edges and all(link.target for link in links)
    return Description(
        str(Factory.STATE_GRAPH),
        graph.schemas[SchemaRole.STATE].name,
        graph.location.path_and_line,
        describe_keys(graph, analyses),
        not graph.table.incompleteness,
        list(graph.nodes),
        links,
        [supersteps.decode_names(tasks) for tasks in sorted(largest[:_MAX_SUPERSTEPS])],
        supersteps.repeated_nodes,
        is_wiring_known and supersteps.is_complete and len(largest) <= _MAX_SUPERSTEPS,
        [Clash(key, nodes) for key, *nodes in dict.fromkeys(conflicts)],
        list(measure_graph(graph, analyses).gaps),
        _list_tools(graph),
        [],
    )


def _find_largest_supersteps(supersteps: SuperstepAnalysis) -> list[int]:
    """Return the supersteps that no other contains, and at most one more than the limit."""
    largest: list[int] = []
    for tasks in sorted(supersteps.parallel_supersteps, key=int.bit_count, reverse=True):
        if len(largest) <= _MAX_SUPERSTEPS and not any(tasks & other == tasks for other in largest):
            largest.append(tasks)
    return largest


def _describe_links(graph: Graph) -> Iterator[Link]:
    yield from (Link(edge.source.text, edge.target.text, "edge") for edge in graph.edges)
    yield from (Link(source.text, edge.target.text, "join") for edge in graph.list_edges for source in edge.sources)
    for branch in graph.branches:
        yield from _describe_routes(branch, branch.source.text, "route")
    for node in graph.nodes.values():
        yield from _describe_routes(node, node.name, "goto")


def _describe_routes(source: RouteSource, source_name: str, kind: str) -> Iterator[Link]:
    for route in source.routes:
        destinations = source.get_destinations(route)
        for name in [None] if destinations is None else destinations:
            is_label = route.is_known and route.name not in (name, START, END)
            yield Link(source_name, name, "send" if route.payload else kind, str(route.name) if is_label else None)
