"""A `config`, `store` or `writer` parameter is annotated so that LangGraph does not pass it.

Each is passed if it has no annotation. Otherwise `config` needs `RunnableConfig` or `Optional[RunnableConfig]`, `store`
needs LangGraph's `BaseStore` or `Optional[BaseStore]`, and `writer` needs `StreamWriter`. Postponed annotations are
compared as text, so there `RunnableConfig | None` does not count. `runtime` is passed whatever its annotation.

```diff
 class State(TypedDict):
     language: str

-def localise(state: State, config: dict):
+def localise(state: State, config: RunnableConfig):
     return {"language": config["configurable"]["language"]}

 graph = StateGraph(State).add_node(localise).add_edge(START, "localise").compile()
 graph.invoke({}, {"configurable": {"language": "cy"}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.annotations import INJECTED_TYPES
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for source in graph.route_sources:
        for (
            name,
            location,
            annotation,
            is_required,
            stays_none,
            expects_injection,
        ) in source.callable.uninjected_parameters:
            if not (is_required or stays_none):
                continue
            consequence = "the call raises TypeError" if is_required else "it is always None"
            qualified_name = INJECTED_TYPES[name]
            type_name = qualified_name if name == "store" else qualified_name.rpartition(".")[2]
            # The fix is safe if the call always fails now, and the body expects the mapping that LangGraph passes.
            is_safe = is_required and expects_injection and name == "config"
            yield Violation(
                f"the {name} parameter of {source.title} is annotated {annotation.short_source}, "
                f"so LangGraph does not pass it and {consequence}; annotate it {type_name}",
                location,
                source.site,
                FailureMode.RUN_ERROR if is_required else FailureMode.SILENT,
                fix=ReplaceExpression(f"Annotate it {type_name}", annotation, is_safe, f"{{{qualified_name}}}"),
            )


RULE = Rule("SG311", "config-not-injected", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph)
