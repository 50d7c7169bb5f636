"""A node or edge is added after the last `compile`.

The compiled graph is a copy, and LangGraph only logs that it will not change.

```diff
 builder = StateGraph(MessagesState).add_node("draw", lambda state: None).add_edge(START, "draw")
-graph = builder.compile()
 builder.add_node("pour", lambda state: None).add_edge("draw", "pour")
+graph = builder.compile()
 assert "pour" in graph.nodes
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    if graph.compilation is None:
        return
    compile_location = graph.compilation.site.location
    for method, site in graph.late_calls:
        message = (
            f"{method}() is called after the last compile() ({compile_location.path_and_line}), so it has no effect on "
            f"the compiled graph; call {method}() before compile()"
        )
        yield Violation(message, site.location, site, related=(compile_location, "compiled here"))


RULE = Rule("SG408", "added-after-compile", __doc__, FailureMode.SILENT, check_graph=check_graph)
