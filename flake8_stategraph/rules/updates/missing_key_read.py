"""A node, router, tool or hook reads a key that its input does not have.

A node gets the keys of its own annotation, or else of the state schema. A `Send` target gets only the payload. A router
without an annotation gets its node's input and what the node returned. A tool reads through `InjectedState` or
`runtime.state`, a `wrap_*` hook through `request.state`, and a `ToolNode` reads its `messages_key`.

```diff
 class State(TypedDict):
     banner: str
     locale: str

 def render(state: State):
-    return {"banner": "welcome-" + state.get("language", "en")}
+    return {"banner": "welcome-" + state.get("locale", "en")}

 graph = StateGraph(State).add_node(render).add_edge(START, "render").compile()
 assert graph.invoke({"banner": "", "locale": "cy"})["banner"] == "welcome-cy"
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.dropped_writes import find_dropped_writes, find_undeclared_assignments
from flake8_stategraph.analyses.inputs import StateConsumer
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.accesses import AccessStyle, Read
from flake8_stategraph.model.composite_nodes import ToolNode
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.parts import Part
from flake8_stategraph.project.facts import Fact, FactKind, create_fact
from flake8_stategraph.rules.messages import group_occurrences, suggest_for_each
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.locations import Location


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for consumer in analyses.get_inputs(graph).consumers:
        if any(state.may_have_other_keys for state in consumer.inputs):
            continue
        reads = {
            (read.key, read.location): read for read in consumer.reads if _fails_read(graph, consumer, read, analyses)
        }
        for key, locations in group_occurrences(reads):
            if not _is_beside_dropped_write(graph, consumer, key, locations, analyses):
                yield from _create_violations(graph, consumer, [reads[key, location] for location in locations])
    for node in graph.nodes.values() if not graph.table.is_agent else ():  # SG211 covers an agent
        if isinstance(node, ToolNode) and (key := node.messages_key or ""):
            inputs = analyses.get_inputs(graph).get_node_inputs(node.name)
            if not any(
                state.may_have_other_keys or state.is_payload or key in {*state.keys, *state.members}
                for state in inputs
            ):
                message = (
                    f"{node.title} reads its tool calls from {key!r}, which {inputs[0].title} does not have, "
                    "so it raises ValueError; pass the key of the messages as messages_key"
                )
                yield Violation(message, node.site.location, node.site)


def _fails_read(graph: Graph, consumer: StateConsumer, read: Read, analyses: Analyses) -> bool:
    is_guarded = read.may_depend_on_type or consumer.is_read_guarded(read)
    if is_guarded or read.style is AccessStyle.METHOD or consumer.rejects_read(read):
        return False
    if any(state.provides_read(other) for other in (read, *read.fallback_chain) for state in consumer.inputs):
        return False
    is_shared = isinstance(consumer.source, Part) and consumer.source.may_use_key(read.key)
    return not (_is_avoidable(graph, consumer, read) and (is_shared or analyses.shared_code.is_read_satisfied(read)))


def _is_avoidable(graph: Graph, consumer: StateConsumer, read: Read) -> bool:
    """An unconditional subscript raises in this graph, whatever the other graphs have."""
    return consumer.is_key_optional(read.key) or not graph.build_condition.implies(read.condition)


def _is_beside_dropped_write(
    graph: Graph, consumer: StateConsumer, key: str, locations: list[Location], analyses: Analyses
) -> bool:
    """SG303 reports the same key on that line."""
    written = [
        assignment.location for assignment in find_undeclared_assignments(graph, consumer) if assignment.key == key
    ]
    if isinstance(consumer.source, Node):
        writes = find_dropped_writes(graph, consumer.source, analyses.get_inputs(graph), analyses.shared_code)
        written += [write.key_location for write in writes if write.key == key]
    return not {location.path_and_line for location in written}.isdisjoint(
        location.path_and_line for location in locations
    )


def _create_violations(graph: Graph, consumer: StateConsumer, reads: list[Read]) -> Iterator[Violation]:
    state, key = consumer.inputs[0], reads[0].key
    error = "KeyError" if reads[0].style is AccessStyle.SUBSCRIPT else "AttributeError"
    consequence, failure_mode = f"it raises {error}", FailureMode.RUN_ERROR
    if consumer.is_key_optional(key):
        consequence, failure_mode = "it never gets a value", FailureMode.SILENT
    candidates = () if key in graph.table.fields else sorted(state.keys)
    remedy = "put it in the payload" if state.is_payload else "declare it there"
    locations = [read.location for read in reads]
    is_avoidable = all(_is_avoidable(graph, consumer, read) for read in reads)
    for location, repetitions, (text, fix) in suggest_for_each(key, candidates, locations, remedy):
        message = (
            f"{consumer.title} reads {key!r}{repetitions}, which {state.title} does not have, so {consequence}; {text}"
        )
        facts = [create_fact(FactKind.VALID_READ, location, key)] if is_avoidable else []
        # A reusable tool or hook may look for a key that only other agents have.
        if is_avoidable and isinstance(consumer.source, Part) and location.source is not graph.location.source:
            facts.append(Fact(FactKind.SPELLED, location.path, key))
        yield Violation(message, location, consumer.site, failure_mode, fix=fix, refuted_by=tuple(facts))


RULE = Rule(
    "SG307", "missing-key-read", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph
)
