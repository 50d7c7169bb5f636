"""The LangGraph server cannot load a graph that `langgraph.json` names.

The server imports the module and reads the variable, so a variable that is local to a function or set only under
`if __name__ == "__main__"` is missing. The server also supplies persistence: `langgraph dev` rejects a compiled graph
with its own checkpointer or store, and a deployment ignores them. A factory function is not checked, nor is the
persistence in a project that depends on UiPath's or Aegra's runtime.

The example assumes that `langgraph.json` has `{"graphs": {"agent": "./graph.py:graph"}}`.

```diff
 builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
-graph = builder.compile(checkpointer=InMemorySaver())
+graph = builder.compile()
 assert graph.checkpointer is None  # as `langgraph dev` requires
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.diagnostics import format_path
from flake8_stategraph.model.served_graphs import ServedGraph
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_served_graph(served: ServedGraph, analyses: Analyses) -> Iterator[Violation]:
    entry, graphs = served.entry, served.persistence
    subject = f"{format_path(entry.config_path)} serves the variable {entry.variable!r} as graph {entry.graph_id!r}"
    if served.is_missing:
        alternative = repr(served.graph_variables[-1]) if served.graph_variables else "a factory function"
        yield Violation(
            f"{subject}, but importing this module does not define it, so the server raises ValueError; "
            f"assign {entry.variable!r} at module level, or name {alternative} in langgraph.json",
            served.module,
        )
    options = {
        "checkpointer": [graph.checkpointer_location if graph.savers else None for graph in graphs],
        "store": [graph.own_store_location for graph in graphs],
    }
    for name, locations in options.items():
        for location in filter(None, locations) if all(locations) else ():
            yield Violation(
                f"{subject}, but the graph has its own {name}, so 'langgraph dev' raises ValueError; "
                f"remove the argument, since the server supplies a {name}",
                location,
                UseSite(location, served.module),
            )


RULE = Rule("SG608", "unloadable-graph", __doc__, FailureMode.BUILD_ERROR, check_served_graph=check_served_graph)
