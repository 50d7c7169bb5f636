"""A node, tool or hook writes a key that the graph does not have, so the value is dropped.

Keys come from the graph's schemas and from the first-parameter annotations of nodes and routers, never from return
annotations. If a node of the graph is unknown, a key is reported only if nothing else in the project spells it. A write
to a managed value is dropped too. A pydantic state raises if such a key is assigned as an attribute.

An agent has the keys of its own `state_schema` and of its middleware's. Where those are not all known, or no agent is
found for a tool or hook, a key is reported only if LangChain and deepagents do not declare it and nothing else in the
project spells it.

```diff
 class State(TypedDict):
     headline: str

 def write(state: State):
-    return {"head_line": "Rain at last"}
+    return {"headline": "Rain at last"}

 graph = StateGraph(State).add_node(write).add_edge(START, "write").compile()
 assert graph.invoke({"headline": ""}) == {"headline": "Rain at last"}
```
"""

from collections.abc import Collection, Iterable, Iterator

from flake8_stategraph.analyses.dropped_writes import (
    find_dropped_writes,
    find_undeclared_assignments,
    find_unspelled_writes,
    may_have_other_keys,
    may_reach_router,
)
from flake8_stategraph.analyses.inputs import StateConsumer
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.accesses import Assignment
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.parts import Part
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.model.updates import Write
from flake8_stategraph.project.facts import Fact, FactKind, create_fact
from flake8_stategraph.rules.messages import format_state_name, group_occurrences, suggest_for_each
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.locations import Location


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    inputs = analyses.get_inputs(graph)
    rejected_locations: set[Location] = set()
    for consumer in inputs.consumers:
        assignments = find_undeclared_assignments(graph, consumer)
        rejected_locations.update(assignment.location for assignment in assignments)
        yield from _check_assignments(consumer, assignments)
    for node in graph.callable_nodes:
        writes = find_dropped_writes(graph, node, inputs, analyses.shared_code)
        occurrences = ((write.key, write.key_location) for write in writes)
        for key, locations in group_occurrences(pair for pair in occurrences if pair[1] not in rejected_locations):
            yield from _check_writes(graph, node, key, locations)
        has_known_state = isinstance(node, Part) or not graph.schemas[SchemaRole.STATE].incompleteness
        if has_known_state and ROOT not in graph.table.fields and may_have_other_keys(graph, node):
            writes = (write for write in find_unspelled_writes(node) if not may_reach_router(graph, node, write.key))
            yield from _check_spellings(node, writes, graph.table.fields)


def check_unwired_part(part: Part, analyses: Analyses) -> Iterator[Violation]:
    # Without a site, the finding of a file that wires it takes precedence.
    for violation in _check_spellings(part, find_unspelled_writes(part), part.schema.fields if part.schema else ()):
        yield violation._replace(site=None)


def _check_spellings(node: Node, writes: Iterable[Write], known_keys: Collection[str]) -> Iterator[Violation]:
    remedy = "declare it in a state_schema" if isinstance(node, Part) else "declare it in the state"
    occurrences = ((write.key, write.key_location) for write in writes)
    for key, locations in group_occurrences(pair for pair in occurrences if pair[0] not in known_keys):
        candidates = _find_candidates(node, key, known_keys)
        for location, repetitions, (text, fix) in suggest_for_each(key, candidates, locations, remedy):
            message = (
                f"{node.title} writes {key!r}{repetitions}, which no schema of the project declares, "
                f"so the value is dropped; {text}"
            )
            facts = create_fact(FactKind.VALID_WRITE, location, key), Fact(FactKind.SPELLED, location.path, key)
            yield Violation(message, location, node.site, fix=fix, refuted_by=facts)


def _find_candidates(node: Node, key: str, known_keys: Iterable[str]) -> list[str]:
    """Return the keys that `key` may misspell, which excludes those of the same update."""
    updates = (update for update in node.updates if any(write.key == key for write in update.writes))
    sibling_keys = {write.key for update in updates for write in update.writes}
    return [name for name in known_keys if name not in sibling_keys]


def _check_assignments(consumer: StateConsumer, assignments: list[Assignment]) -> Iterator[Violation]:
    for key, locations in group_occurrences((assignment.key, assignment.location) for assignment in assignments):
        state = consumer.inputs[0]
        for location, repetitions, (text, fix) in suggest_for_each(
            key, sorted(state.keys), locations, "declare it there"
        ):
            message = (
                f"{consumer.title} assigns {key!r}{repetitions}, which {state.title} does not declare, "
                f"so pydantic raises ValueError; {text}"
            )
            yield Violation(message, location, consumer.site, FailureMode.RUN_ERROR, fix=fix)


def _check_writes(graph: Graph, node: Node, key: str, locations: list[Location]) -> Iterator[Violation]:
    if key in graph.table.fields:
        message = f"{node.title} writes {key!r}, a managed value, so the write is dropped; remove it"
        yield from (Violation(message, location, node.site) for location in locations)
        return
    candidates = _find_candidates(node, key, graph.table.fields)
    owner, default_text = "agent" if graph.table.is_agent else "graph", f"declare it in {format_state_name(graph)}"
    for location, repetitions, (text, fix) in suggest_for_each(key, candidates, locations, default_text):
        message = (
            f"{node.title} writes {key!r}{repetitions}, which is in no schema of the {owner}, "
            f"so the value is dropped; {text}"
        )
        valid_write = create_fact(FactKind.VALID_WRITE, location, key)
        yield Violation(message, location, node.site, fix=fix, refuted_by=(valid_write,))


RULE = Rule(
    "SG303",
    "unknown-key-written",
    __doc__,
    FailureMode.SILENT,
    check_graph=check_graph,
    check_agent=check_graph,
    check_unwired_part=check_unwired_part,
    refuted_by=(FactKind.EXTENDED,),
)
