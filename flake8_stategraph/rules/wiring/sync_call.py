"""The mode of a run, sync or async, does not fit a node, tool or hook.

`invoke`, `stream` and `batch` cannot run what is only `async`. `ainvoke` and `astream` run sync nodes and tools, but a
`wrap_model_call` or `wrap_tool_call` hook needs its async form.

```diff
 async def translate(state: MessagesState):
     return {"messages": ["Ausgang"]}

 graph = StateGraph(MessagesState).add_node(translate).add_edge(START, "translate").compile()
-graph.invoke({"messages": ["Exit"]})
+asyncio.run(graph.ainvoke({"messages": ["Exit"]}))
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.reachability import find_input_dependent_nodes
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.graphs import START, Graph
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_NODE_ROLES = (CallableRole.NODE, CallableRole.ROUTER, CallableRole.HOOK_FUNCTION)


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    method, graphs = invocation.method, invocation.graphs
    is_async = invocation.is_async
    find_callable = Graph.find_sync_callable if is_async else Graph.find_async_callable
    if not invocation.is_run or invocation.is_handled or not graphs:
        return
    if not all(find_callable(graph, {START, *graph.nodes}) for graph in graphs):
        return  # before finding the reachable nodes, which simulates all of them
    callables = [
        find_callable(graph, graph.reachable_nodes - find_input_dependent_nodes(invocation, graph)) for graph in graphs
    ]
    summary = callables[0] if all(callables) else None
    if summary and (function := summary.function) and not invocation.is_patched(function.name):
        error = "TypeError" if summary.role in _NODE_ROLES else "NotImplementedError"
        subject, remedy = "async function", f"use a{method}"
        if is_async:
            form = "awrap_tool_call" if summary.role is CallableRole.TOOL_WRAPPER else "awrap_model_call"
            subject, remedy = "sync-only hook", f"give the middleware an {form}, or run it synchronously"
        yield Violation(
            f"the graph calls the {subject} {function.name!r} ({function.location.path_and_line}), so {method} "
            f"raises {error}; {remedy}",
            invocation.location,
            related=(function.location, "defined here"),
        )


RULE = Rule("SG411", "async-node-run-synchronously", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
