"""A node always writes an empty list to an appending key, which resets nothing.

The reducer adds the empty list to the old value. This rule is opt-in, since the write may be meant to do nothing.

```diff
 class State(TypedDict):
     errors: Annotated[list[str], operator.add]

 def clear_errors(state: State):
-    return {"errors": []}
+    return {"errors": Overwrite([])}

 graph = StateGraph(State).add_node(clear_errors).add_edge(START, "clear_errors").compile()
 assert graph.invoke({"errors": ["timeout"]}) == {"errors": []}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.conditions import join_conditions
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.updates import Write
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    fields = graph.table.fields if graph.table.is_keyed else {}
    for node in graph.callable_nodes:
        writes_by_key: dict[str, list[Write]] = {}
        for write in node.writes:
            reducer = fields[write.key].channel.active_reducer if write.key in fields else None
            if reducer and reducer.is_appending:
                writes_by_key.setdefault(write.key, []).append(write)
        for key, writes in writes_by_key.items():
            for location in (write.value_location for write in writes) if _is_always_empty(node, writes) else ():
                message = (
                    f"{node.title} always writes an empty value to {key!r}, which the reducer appends, so the old "
                    "items stay; wrap it in Overwrite, or leave the key out"
                )
                fix = ReplaceExpression("Wrap it in Overwrite", location, False, "{langgraph.types.Overwrite}($0)")
                yield Violation(message, location, node.site, fix=fix)


def _is_always_empty(node: Node, writes: list[Write]) -> bool:
    if node.may_write_any_key or not all(write.is_empty_literal for write in writes):
        return False
    written = join_conditions(write.condition for write in writes)
    return all((result.condition & node.build_condition).implies(written) for result in node.returns)


RULE = Rule("SG902", "ineffective-reset", __doc__, FailureMode.SILENT, check_graph=check_graph, check_agent=check_graph)
