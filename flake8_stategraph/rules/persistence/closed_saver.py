"""A graph is used after the `with` block of its saver has ended.

The end of the block closes the database connection, which the compiled graph keeps using. This also holds for a saver
on a connection or pool of `psycopg` or `aiosqlite` that a `with` block opened. In a server, build the graph in a
lifespan handler and `yield` inside the block.

```diff
 builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
 with SqliteSaver.from_conn_string(":memory:") as saver:
     graph = builder.compile(checkpointer=saver)
-graph.invoke({"messages": []}, {"configurable": {"thread_id": "1"}})
+    graph.invoke({"messages": []}, {"configurable": {"thread_id": "1"}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    use, call = invocation.saver_use, invocation.location
    if not use.is_closed or not invocation.is_root:
        return
    for saver, argument in use.savers:
        # A function of another file that only passes the saver on is not what has to change.
        location = argument if argument.source is saver.location.source else saver.location
        yield Violation(
            f"the 'with' block of this {saver.class_name} closes its connection before {invocation.method} "
            f"({call.path_and_line}), so that call raises; keep the block open for as long as the graph is used",
            location,
            UseSite(call, call),
            related=(call, "the graph is used here"),
        )


RULE = Rule("SG602", "closed-saver", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
