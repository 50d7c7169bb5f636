"""The checkpointer is not a saver.

`from_conn_string` returns a context manager, and only entering that gives the saver. A class, a function, a coroutine
and a connection string are not savers either. Before LangGraph 1.0.6, `compile` accepts them, so only
a graph that is run is reported.

```diff
 builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
-graph = builder.compile(checkpointer=SqliteSaver.from_conn_string(":memory:"))
+with SqliteSaver.from_conn_string(":memory:") as saver:
+    graph = builder.compile(checkpointer=saver)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.savers import NonSaver, NonSaverKind
from flake8_stategraph.project.targets import Change
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_DESCRIPTIONS = {
    NonSaverKind.CONTEXT_MANAGER: ("a context manager", "enter it with 'with ... as saver' and pass the saver"),
    NonSaverKind.ASYNC_CONTEXT_MANAGER: (
        "an async context manager",
        "enter it with 'async with ... as saver' and pass the saver",
    ),
    NonSaverKind.CLASS: ("a class", "pass an instance"),
    NonSaverKind.FUNCTION: ("a function", "pass the saver that it returns"),
    NonSaverKind.COROUTINE: ("a coroutine", "await it"),
    NonSaverKind.STRING: ("a string", "pass a saver, such as InMemorySaver()"),
}
_BUILD_FAILURE = "building the graph raises TypeError"


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for non_saver in graph.compilation.persistence.non_savers if graph.compilation else ():
        if graph.target.has_change(Change.VALIDATES_CHECKPOINTER):
            yield from _report_non_saver(graph, non_saver, _BUILD_FAILURE)


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    """Covers older releases, and an imported function that is followed only for the sake of a call on its graph."""
    for graph in invocation.graphs:
        for non_saver in graph.compilation.persistence.non_savers if graph.compilation else ():
            if not graph.target.has_change(Change.VALIDATES_CHECKPOINTER):
                if invocation.is_root:
                    yield from _report_non_saver(graph, non_saver, "the graph raises before its first step")
            elif non_saver.origin and non_saver.origin.source is invocation.location.source:
                yield from _report_non_saver(graph, non_saver, _BUILD_FAILURE)


def _report_non_saver(graph: Graph, non_saver: NonSaver, consequence: str) -> Iterator[Violation]:
    if not graph.compilation or (argument := graph.compilation.persistence.checkpointer_location) is None:
        return
    if non_saver.is_from_library and not graph.target.has_change(Change.OPENS_SAVER_AS_CONTEXT_MANAGER):
        return
    site, origin = graph.compilation.site, non_saver.origin
    # The fault is the caller's if it passes the context manager to a function of another file.
    is_passed_in = origin and origin.source is not argument.source and site.local_location != site.location
    location = origin if origin and is_passed_in else argument
    description, remedy = _DESCRIPTIONS[non_saver.kind]
    is_fixable = non_saver.takes_no_arguments and argument.code.endswith("Saver")
    yield Violation(
        f"the checkpointer {location.short_source!r} is {description}, not a saver, so {consequence}; {remedy}",
        location,
        site,
        related=(origin, "it is created here") if origin and origin != location else None,
        fix=ReplaceExpression("Instantiate the saver", argument, True, "$0()") if is_fixable else None,
    )


RULE = Rule(
    "SG601",
    "invalid-checkpointer",
    __doc__,
    FailureMode.BUILD_ERROR,
    check_graph=check_graph,
    check_agent=check_graph,
    check_invocation=check_invocation,
)
