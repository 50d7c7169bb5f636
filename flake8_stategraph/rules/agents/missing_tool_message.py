"""A tool returns a `Command` whose update has no `ToolMessage`.

Every tool call needs an answer. `ToolNode` makes one from any other result, but a `Command` must bring its own, unless
it is for the parent graph.

```diff
 class State(MessagesState):
     seats: Annotated[list[str], operator.add]

 @tool
 def reserve(runtime: ToolRuntime):
     '''Reserve a seat.'''
-    return Command(update={"seats": ["12A"]})
+    return Command(update={"seats": ["12A"], "messages": [ToolMessage("12A", tool_call_id=runtime.tool_call_id)]})

 graph = StateGraph(State).add_node(ToolNode([reserve])).add_edge(START, "tools").compile()
 graph.invoke({"messages": [AIMessage("", tool_calls=[{"name": "reserve", "args": {}, "id": "1"}])]})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.composite_nodes import ToolNode
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.returns import ReturnKind
from flake8_stategraph.model.updates import Update
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.rules.spelling import find_misspelled_name


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for node in graph.nodes.values():
        if not isinstance(node, ToolNode) or (key := node.messages_key) is None:
            continue
        for tool in node.tools:
            for result in (result for result in tool.returns if result.kind is ReturnKind.COMMAND):
                if result.updates and all(_lacks_tool_message(graph, update, key) for update in result.updates):
                    message = (
                        f"{tool.title} returns a Command without a ToolMessage, so the call fails with ValueError; "
                        f"add {key!r}: [ToolMessage(..., tool_call_id=...)] to its update"
                    )
                    yield Violation(message, result.location, tool.site)


def _lacks_tool_message(graph: Graph, update: Update, key: str) -> bool:
    if update.incompleteness or update.includes_state:
        return False
    # SG303 reports a misspelling of the key.
    if any(write.key not in graph.table.fields and find_misspelled_name(write.key, [key]) for write in update.writes):
        return False
    return all(value.lacks_tool_message for write in update.writes if write.key == key for value in write.values)


RULE = Rule(
    "SG501", "missing-tool-message", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph
)
