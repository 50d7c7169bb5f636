"""A graph has no entry point.

`add_sequence` does not connect its first node to `START`, and a subgraph needs an entry point of its own.

```diff
 builder = StateGraph(MessagesState).add_node("boil", lambda state: None).add_edge("boil", END)
+builder.add_edge(START, "boil")
 builder.compile()
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.project.facts import FactKind
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    if not graph.compilation or not graph.is_complete or graph.has_entry_point or graph.errors:
        return
    if any(map(graph.lacks_node, (*graph.plain_successors, *graph.branches_by_source))):
        return  # that source may be a misspelled START
    targets = {name for names in graph.successors.values() for name in names}
    first = next((repr(name) for name in graph.nodes if name not in targets), "first_node")
    message = f"the graph has no entry point, so compile raises ValueError; call add_edge(START, {first}) before it"
    yield Violation(message, graph.compilation.site.location, graph.compilation.site)


RULE = Rule(
    "SG403",
    "no-entry-point",
    __doc__,
    FailureMode.BUILD_ERROR,
    check_graph=check_graph,
    refuted_by=(
        FactKind.EXTENDED,
        FactKind.MUTATED,
    ),
)
