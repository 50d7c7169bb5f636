"""A tool or `wrap_tool_call` hook writes a key that takes one value, so two calls in one model turn raise.

All the tool calls of one message run in the same step. This rule is opt-in, since a given model may never make two
such calls. It is silent if the graph's file, or a file that it imports, uses `parallel_tool_calls`, or if a hook may
edit the tool calls.

```diff
 class State(MessagesState):
-    bookmarks: list[str]
+    bookmarks: Annotated[list[str], operator.add]

 @tool
 def bookmark(page: str, runtime: ToolRuntime):
     '''Bookmark a page.'''
     return Command(update={"bookmarks": [page], "messages": [ToolMessage("ok", tool_call_id=runtime.tool_call_id)]})

 calls = [{"name": "bookmark", "args": {"page": page}, "id": page} for page in ("ix", "42")]
 graph = StateGraph(State).add_node(ToolNode([bookmark])).add_edge(START, "tools").compile()
 graph.invoke({"messages": [AIMessage("", tool_calls=calls)]})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.composite_nodes import ToolNode
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.parts import Hook, HookKind
from flake8_stategraph.project.facts import Fact, FactKind
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_OPTIONS = ("parallel_tool_calls", "disable_parallel_tool_use", "tool_call_dependencies")


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    tool_nodes = [other for other in graph.nodes.values() if isinstance(other, ToolNode)]
    for node, part in [(owner, other) for owner in tool_nodes for other in owner.parts]:
        for write in part.writes:
            field, location = graph.table.fields.get(write.key), write.key_location
            if (
                field
                and field.channel.takes_one_value
                and write.key != node.messages_key
                and not _may_limit_tool_calls(graph)
            ):
                message = (
                    f"{part.title} writes {write.key!r}, which takes one value per step, so two tool calls in one "
                    "message raise InvalidUpdateError; add a reducer, or turn off parallel tool calls"
                )
                facts = tuple(Fact(FactKind.SPELLED_IN_IMPORTS, graph.location.path, option) for option in _OPTIONS)
                yield Violation(message, location, part.site, refuted_by=facts)


def _may_limit_tool_calls(graph: Graph) -> bool:
    return any(
        isinstance(hook, Hook)
        and hook.kind in (HookKind.WRAP_MODEL_CALL, HookKind.AFTER_MODEL)
        and hook.callable.may_reference("tool_calls")
        for hook in graph.callable_nodes
    )


RULE = Rule(
    "SG901", "parallel-tool-writes", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph
)
