"""Finds the gaps in the model of a file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flake8_stategraph.analyses.coverage import gap_kinds as kinds
from flake8_stategraph.analyses.coverage.gap_kinds import GapKind
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.coverage import Gap, GraphCoverage, merge_coverage, merge_gaps
from flake8_stategraph.diagnostics import FileSpan
from flake8_stategraph.incompleteness import Incompleteness, OriginKind
from flake8_stategraph.model.agents import Agent
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.channels import UNKNOWN
from flake8_stategraph.model.composite_nodes import Subgraph, ToolNode
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.model.graphs import Branch, Graph, Node, RouteSource
from flake8_stategraph.model.parts import Part
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import ChannelTable, SchemaRole
from flake8_stategraph.syntax.locations import Location

_CALLER_KINDS = (kinds.NOT_COMPILED, kinds.EXPOSED_BUILDER)

type _Cause = tuple[GapKind, Incompleteness]


class _Subject(NamedTuple):
    scope: str
    title: str
    location: Location


def measure_coverage(model: FileModel, analyses: Analyses) -> list[GraphCoverage]:
    """Return one entry for each `compile`, agent and unused state class in `model`."""
    coverage = [
        merge_coverage([measure_graph(graph, analyses) for graph in variants.graphs])
        for variants in model.variants
        if variants.graphs
    ]
    coverage += map(measure_agent, model.agents)
    coverage += map(measure_middleware, model.middleware_tables)
    coverage += (measure_state(schema) for schema in model.states if not analyses.get_tables(schema))
    return [graph for graph in coverage if graph.gaps or graph.kind != "state"]


def measure_graph(graph: Graph, analyses: Analyses) -> GraphCoverage:
    state = graph.schemas[SchemaRole.STATE]
    subject = _Subject("graph", f"StateGraph({state.name})", graph.location)
    found = [(subject, cause) for cause in _find_wiring_causes(graph)]
    incomplete_nodes: set[str] = set()
    for source in graph.route_sources:
        is_node = isinstance(source, Node)
        source_subject = _Subject("node" if is_node else "router", source.title, source.site.location)
        causes = [(source_subject, cause) for cause in _find_source_causes(source)]
        causes += _find_part_causes(source.parts) if isinstance(source, ToolNode) else ()
        found += causes
        if causes or state.incompleteness or (source.schema and source.schema.incompleteness):
            incomplete_nodes.add(_get_node_name(source))
    # Unknown routes also end the search early, and are listed on their own.
    if not found and not analyses.get_supersteps(graph).is_complete:
        found.append((subject, (kinds.SEARCH_LIMIT, Incompleteness("the search is bounded", graph.location))))
    # The unknown annotation of an unknown callable is no separate gap.
    unknown_calls = {source.site.location for source in graph.route_sources if source.callable.incompleteness}
    listed_schemas: set[object] = set()
    for schema, _, site in graph.table.uses:
        cause = schema.incompleteness
        # Each annotation that names one unresolved class gives a schema of its own.
        identity = (schema.name, cause.reason) if cause and not schema.cls else schema
        if identity not in listed_schemas and not (cause and cause.location in unknown_calls):
            listed_schemas.add(identity)
            found += _find_schema_causes(schema, site.location)
    return GraphCoverage(
        _convert_location(graph.location),
        "graph",
        subject.title,
        tuple(graph.nodes),
        tuple(name for name in graph.nodes if name in incomplete_nodes),
        graph.unknown_nodes is not None,
        _create_gaps(found),
        any(_depends_on_caller(cause) for _, cause in found),
    )


def measure_agent(agent: Agent) -> GraphCoverage:
    """Its nodes are the user's tools and hooks."""
    table, parts = agent.table, agent.callable_nodes
    subject = _Subject("graph", f"{table.factory}({agent.schemas[SchemaRole.STATE].name})", agent.location)
    found: list[tuple[_Subject, _Cause]] = []
    for use in table.uses:
        if use.schema.incompleteness and use.role is SchemaRole.MIDDLEWARE and not use.schema.cls:
            middleware = _Subject("schema", f"middleware {use.schema.name}", use.site.location)
            found.append((middleware, (kinds.UNKNOWN_MIDDLEWARE, use.schema.incompleteness)))
        else:
            found += _find_schema_causes(use.schema, use.site.location)
    if table.incompleteness and all(use.schema.incompleteness is not table.incompleteness for use in table.uses):
        found.append((subject, (kinds.UNKNOWN_AGENT_STATE, table.incompleteness)))
    # What makes the hooks unknown is listed above, and also makes the tools unknown.
    tool_nodes = [node for node in agent.nodes.values() if isinstance(node, ToolNode)]
    for cause in filter(None, (node.unknown_parts for node in tool_nodes)):
        if cause is not agent.unknown_hooks or not table.incompleteness:
            found.append((subject, (kinds.UNKNOWN_TOOLS, cause)))
    incomplete_parts = [part for part in parts if _find_part_causes([part]) or table.incompleteness]
    found += _find_part_causes(incomplete_parts)
    return GraphCoverage(
        _convert_location(subject.location),
        "agent",
        subject.title,
        tuple(dict.fromkeys(part.label for part in parts)),
        tuple(dict.fromkeys(part.label for part in incomplete_parts)),
        bool(agent.unknown_hooks) or any(node.unknown_parts for node in tool_nodes),
        _create_gaps(found),
        any(_depends_on_caller(cause) for _, cause in found),
    )


def measure_middleware(table: ChannelTable) -> GraphCoverage:
    """The `state_schema` of a middleware is listed as a state, since it is only a part of an agent's."""
    schema, _, site = table.uses[0]
    gaps = _create_gaps(_find_schema_causes(schema, site.location))
    return GraphCoverage(_convert_location(site.location), "state", f"middleware({schema.name})", gaps=gaps)


def measure_state(schema: Schema) -> GraphCoverage:
    """`schema` must be a class."""
    assert schema.cls
    gaps = _create_gaps(_find_schema_causes(schema, schema.cls.location))
    return GraphCoverage(_convert_location(schema.cls.location), "state", schema.name, gaps=gaps)


def _find_wiring_causes(graph: Graph) -> Iterator[_Cause]:
    if graph.unknown_nodes:
        yield kinds.UNKNOWN_NODES, graph.unknown_nodes
    elif graph.unknown_edges:
        yield kinds.UNKNOWN_EDGES, graph.unknown_edges
    if graph.compilation is None:
        yield kinds.NOT_COMPILED, Incompleteness("no compile() of this builder was found", graph.location)
    elif graph.is_exposed:
        reason = "an unknown caller receives the builder, or a subclass may extend it"
        yield kinds.EXPOSED_BUILDER, Incompleteness(reason, graph.location)


def _find_schema_causes(schema: Schema, use_location: Location) -> Iterator[tuple[_Subject, _Cause]]:
    if schema.incompleteness:
        subject = _Subject("schema", f"schema {schema.name!r}", schema.cls.location if schema.cls else use_location)
        yield subject, (kinds.UNKNOWN_SCHEMA, schema.incompleteness)
    for field in schema.fields.values():
        channel = field.channel
        # An undefined name is a finding, and an unknown base class makes inherited channels unknown too.
        is_explained = field.unresolved_name or (schema.incompleteness and not channel.unknown_origin)
        if channel.kind == UNKNOWN and not is_explained:
            location = channel.location or field.annotation
            cause = kinds.UNKNOWN_CHANNEL, Incompleteness(channel.unknown_reason, location, channel.unknown_origin)
            yield _Subject("key", f"key {field.title}", field.location), cause


def _find_source_causes(source: RouteSource) -> Iterator[_Cause]:
    match source:
        case ToolNode():
            yield from _select_cause(kinds.UNKNOWN_TOOLS, source.unknown_parts)
        case Subgraph():
            is_agent = any(graph.table.is_agent for graph in source.graphs)
            yield from _select_cause(
                kinds.UNKNOWN_AGENT_HANDOFF if is_agent else kinds.UNKNOWN_HANDOFF, source.incompleteness
            )
        case Part() if incompleteness := source.callable.incompleteness:
            yield kinds.UNKNOWN_PART, incompleteness
        case Part() if source.callable.role in (CallableRole.TOOL, CallableRole.TOOL_WRAPPER) and source.incompleteness:
            yield kinds.UNKNOWN_TOOL_RESULT, source.incompleteness
        case _ if incompleteness := source.callable.incompleteness:
            yield kinds.UNKNOWN_NODE if isinstance(source, Node) else kinds.UNKNOWN_ROUTER, incompleteness
        case Node():
            yield from _find_node_causes(source)
        case Branch():
            yield from _find_router_causes(source)


def _find_part_causes(parts: Iterable[Node]) -> list[tuple[_Subject, _Cause]]:
    return [
        (_Subject("node", part.title, part.site.location), cause)
        for part in parts
        for cause in _find_source_causes(part)
    ]


def _find_node_causes(node: Node) -> Iterator[_Cause]:
    for result in node.returns:
        if cause := result.incompleteness:
            is_unfollowed = cause.origin and cause.origin.kind is OriginKind.UNFOLLOWED_CALL
            yield kinds.UNFOLLOWED_NODE if is_unfollowed else kinds.UNKNOWN_RESULT, cause
    for update in node.updates:
        yield from _select_cause(
            kinds.OBJECT_UPDATE if update.is_object else kinds.UNKNOWN_UPDATE, update.incompleteness
        )
    for route in node.routes:
        yield from _select_cause(
            kinds.UNKNOWN_SEND_TARGET if route.payload else kinds.UNKNOWN_GOTO, route.incompleteness
        )
        yield from _select_cause(kinds.UNKNOWN_PAYLOAD, route.payload.incompleteness if route.payload else None)


def _find_router_causes(branch: Branch) -> Iterator[_Cause]:
    yield from _select_cause(kinds.UNKNOWN_PATH_MAP, branch.path_map_incompleteness)
    for route in branch.routes:
        if route.payload:
            yield from _select_cause(kinds.UNKNOWN_SEND_TARGET, route.incompleteness)
            yield from _select_cause(kinds.UNKNOWN_PAYLOAD, route.payload.incompleteness)
        elif not branch.may_have_path_map:  # which bounds the destinations of an unknown label
            yield from _select_cause(kinds.UNKNOWN_DESTINATION, route.incompleteness)


def _select_cause(kind: GapKind, incompleteness: Incompleteness | None) -> list[_Cause]:
    return [(kind, incompleteness)] if incompleteness else []


def _get_node_name(source: RouteSource) -> str:
    """A router decides the routes of the node that it follows."""
    return source.source.text if isinstance(source, Branch) else source.name if isinstance(source, Node) else ""


def _depends_on_caller(cause: _Cause) -> bool:
    kind, incompleteness = cause
    origin = incompleteness.origin
    return kind in _CALLER_KINDS or (origin is not None and origin.kind is OriginKind.PARAMETER)


def _create_gaps(found: Iterable[tuple[_Subject, _Cause]]) -> tuple[Gap, ...]:
    return tuple(merge_gaps(_create_gap(subject, cause) for subject, cause in found))


def _create_gap(subject: _Subject, cause: _Cause) -> Gap:
    kind, (reason, location, origin) = cause
    remedy = kind.remedy
    if origin:
        names = {
            "name": origin.name or "its qualified name",
            "package": origin.name.partition(".")[0],
            "remedy": remedy,
        }
        remedy = kind.origin_remedies.get(origin.kind, "{remedy}").format_map(names)
        if origin.kind is OriginKind.UNRESOLVED_IMPORT:
            reason += f", and {names['package']} is neither in the project nor installed"
        elif origin.kind is OriginKind.DECORATOR and origin.name:
            reason = f"the decorator {origin.name} replaces the function"
    return Gap(
        _convert_location(subject.location),
        subject.scope,
        subject.title,
        kind.problem,
        reason,
        _convert_location(location if _is_in_source(location) else subject.location),
        tuple(sorted(kind.disabled_checks.split())),
        remedy,
    )


def _is_in_source(location: Location) -> bool:
    """A stub has no file, and a whole module has no span."""
    return not location.is_in_stub and location != location.source.module_location


def _convert_location(location: Location) -> FileSpan:
    return FileSpan(location.path, location.span)
