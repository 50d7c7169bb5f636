"""A node or hook returns something that is no update.

A node returns a dict, a state object, a `Command`, a list that holds a `Command`, one `Send`, or `None`. A bare message
is dropped, and anything else raises, as does a `Command` whose `goto` is `None`.

```diff
 def greet(state: MessagesState):
-    return [AIMessage("Welcome aboard")]
+    return {"messages": [AIMessage("Welcome aboard")]}

 StateGraph(MessagesState).add_node(greet).add_edge(START, "greet").compile().invoke({"messages": []})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.returns import ReturnKind, ReturnSummary
from flake8_stategraph.rules.fix_requests import RemoveTrailingComma
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for node in graph.callable_nodes if graph.table.is_keyed else ():
        for result in node.returns:
            if result.has_none_goto:
                message = f"{node.title} returns Command(goto=None), which raises TypeError; omit goto, or pass ()"
                yield Violation(message, result.location, node.site)
            if result.is_valid_update or not _is_certain(node, result):
                continue
            subject = f"{node.title} returns {_describe_result(result)}"
            if result.kind is ReturnKind.MESSAGE:
                message = f"{subject}, which is silently dropped; return {{'messages': [message]}}"
                yield Violation(message, result.location, node.site, FailureMode.SILENT)
                continue
            fix = None
            if update := result.wrapped_update:
                is_safe = analyses.fix_safety.can_unwrap_update(update)
                fix = RemoveTrailingComma("Remove the comma", result.location, is_safe)
            message = f"{subject}, which raises InvalidUpdateError; {_select_remedy(result)}"
            yield Violation(message, result.location, node.site, fix=fix)


def _is_certain(node: Node, result: ReturnSummary) -> bool:
    """A variable may hold a placeholder only on paths that never run."""
    alternatives = (other for other in node.returns if other.location == result.location)
    return result.location.contains(result.literal) or not any(other.is_valid_update for other in alternatives)


def _describe_result(result: ReturnSummary) -> str:
    if result.builtin_type is None:
        return "a bare message" if result.kind is ReturnKind.MESSAGE else "a coroutine"
    suffix = " of Sends" if result.kind is ReturnKind.SEND_COLLECTION else ""
    return f"{'an' if result.builtin_type is int else 'a'} {result.builtin_type.__name__}{suffix}"


def _select_remedy(result: ReturnSummary) -> str:
    if result.wrapped_update:
        return "remove the trailing comma"
    if result.kind is ReturnKind.COROUTINE:
        return "await it in an async node"
    if result.kind is ReturnKind.SEND_COLLECTION:
        return "return Command(goto=[...]), or make it a router"
    if result.builtin_type is str:
        return "return a dict; to choose the next node, use a router or Command(goto=)"
    return "return a dict of the keys to update"


RULE = Rule("SG306", "not-an-update", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph)
