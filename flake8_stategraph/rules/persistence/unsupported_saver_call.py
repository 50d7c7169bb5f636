"""The graph's saver cannot serve a call.

- `SqliteSaver` and `PostgresSaver` have no async methods, which `ainvoke` and `aget_state` need.
- `AsyncSqliteSaver` and `AsyncPostgresSaver` reject a sync call in the thread of their event loop.
- A run saves its checkpoints in a worker thread, so a `sqlite3` connection needs `check_same_thread=False`.

A call inside a node or tool uses the parent's saver, and is not checked.

```diff
-connection = sqlite3.connect(":memory:")
+connection = sqlite3.connect(":memory:", check_same_thread=False)
 builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
 graph = builder.compile(checkpointer=SqliteSaver(connection))
 graph.invoke({"messages": []}, {"configurable": {"thread_id": "1"}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.savers import CallSupport, Saver, ThreadBoundConnection
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    savers = [saver for saver, _ in invocation.saver_use.savers]
    violations = [_check_saver(invocation, saver) for saver in savers]
    if violations and all(violations) and invocation.is_root:
        yield from filter(None, violations)


def _check_saver(invocation: Invocation, saver: Saver) -> Violation | None:
    method, name, call = invocation.method, saver.class_name, invocation.location
    use, related = invocation.saver_use, (saver.location, "the saver is created here")
    subject = f"the graph's {name} ({saver.location.path_and_line})"
    if invocation.is_async:
        if saver.call_support is not CallSupport.SYNC_ONLY or use.is_caught("NotImplementedError"):
            return None
        message = f"{subject} has no async methods, so {method} raises NotImplementedError; use Async{name}"
        return Violation(message, call, related=related)
    if saver.call_support is CallSupport.EVENT_LOOP and use.is_in_event_loop and not use.is_caught("InvalidStateError"):
        message = f"{subject} rejects sync calls on its event loop, so {method} raises InvalidStateError; use a{method}"
        return Violation(message, call, related=related)
    if (connection := saver.thread_bound_connection) and invocation.is_run:
        return Violation(
            f"this connection is bound to its thread, but {name} writes to it from a worker thread, so {method} "
            f"({call.path_and_line}) raises ProgrammingError; pass check_same_thread=False",
            connection.location,
            UseSite(call, call),
            related=(call, "the graph is run here"),
            fix=_request_fix(connection),
        )
    return None


def _request_fix(connection: ThreadBoundConnection) -> ReplaceExpression | None:
    """Other users of the connection may rely on the check, so the fix is unsafe."""
    title = "Pass check_same_thread=False"
    if connection.option:
        return ReplaceExpression(title, connection.option, False, "False")
    argument = connection.last_argument
    return argument and ReplaceExpression(title, argument, False, "$0, check_same_thread=False")


RULE = Rule("SG606", "unsupported-saver-call", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
