"""A handler for all exceptions catches `interrupt()`, so the graph never pauses.

`interrupt()` pauses by raising `GraphInterrupt`, a subclass of `Exception`. It is lost in an `except Exception` or bare
`except` that does not re-raise, in `contextlib.suppress(Exception)`, and in a retry decorator that never re-raises. The
handler may be in a helper, a decorator, a `wrap_tool_call` hook around the tool, or a node around a subgraph's run.

```diff
 def approve(state: MessagesState):
     try:
         return {"messages": [interrupt("Send the refund?")]}
+    except GraphBubbleUp:
+        raise
     except Exception:
         return {"messages": ["failed"]}

 graph = StateGraph(MessagesState).add_node(approve).add_edge(START, "approve").compile(InMemorySaver())
 assert "__interrupt__" in graph.invoke({"messages": []}, {"configurable": {"thread_id": "1"}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.interrupts import CaughtInterrupt, find_own_caught_interrupts
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.caught_interrupts import Catcher, CatcherKind
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.parts import Part
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_REMEDIES = {
    CatcherKind.EXCEPT_CLAUSE: "add 'except GraphBubbleUp: raise' before that clause",
    CatcherKind.CONTEXT_MANAGER: "suppress only specific exception types",
    CatcherKind.DECORATOR: "retry only on specific exception types",
}


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    return map(_create_violation, analyses.interrupts.find_caught_interrupts(graph))


def check_unwired_part(part: Part, analyses: Analyses) -> Iterator[Violation]:
    return map(_create_violation, find_own_caught_interrupts(part))


def _create_violation(caught: CaughtInterrupt) -> Violation:
    interrupt, catcher, owner = caught
    if catcher.block and catcher.block.contains(interrupt):
        location, related = interrupt, (catcher.location, "it is caught here")
        subject = (
            f"interrupt() raises GraphInterrupt, which {catcher.label!r} ({catcher.location.path_and_line}) catches"
        )
    else:
        location, related = catcher.location, (interrupt, "interrupt() is called here")
        subject = f"{catcher.label!r} catches the GraphInterrupt of interrupt() ({interrupt.path_and_line})"
    message = f"{subject} and does not re-raise, so the graph never pauses; {_REMEDIES[catcher.kind]}"
    return Violation(message, location, owner.site, related=related, fix=_request_fix(catcher))


def _request_fix(catcher: Catcher) -> ReplaceExpression | None:
    """The fix is unsafe because the graph's callers may not expect it to pause."""
    if (indentation := catcher.indentation) is None:
        return None
    step = "\t" if "\t" in indentation else "    "
    code = f"{{langgraph.errors.GraphBubbleUp}}:\n{indentation}{step}raise\n{indentation}except $0"
    return ReplaceExpression("Re-raise GraphBubbleUp", catcher.location, False, code)


RULE = Rule(
    "SG605",
    "caught-interrupt",
    __doc__,
    FailureMode.SILENT,
    check_graph=check_graph,
    check_agent=check_graph,
    check_unwired_part=check_unwired_part,
)
