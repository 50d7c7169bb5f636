"""A builder call always raises.

An edge has one target. Routers on one node need different names, and all lambdas have the same. A subgraph must be
compiled before it is added. Only an async node can have a `timeout`, and `compile` takes its interrupts as lists.

```diff
 inner = StateGraph(MessagesState).add_node("work", lambda state: None).add_edge(START, "work")
-StateGraph(MessagesState).add_node("team", inner)
+StateGraph(MessagesState).add_node("team", inner.compile())
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.builder_keywords import BUILDER_KEYWORDS
from flake8_stategraph.model.graphs import BuilderErrorKind, Graph, format_node_name
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.messages import suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_MESSAGES = {
    BuilderErrorKind.LIST_AS_TARGET: (
        "an edge cannot have several targets, so LangGraph raises an error; add one edge for each"
    ),
    BuilderErrorKind.LIST_AS_SOURCE: (
        "a router cannot have several sources, so LangGraph raises TypeError; add it to each"
    ),
    BuilderErrorKind.DUPLICATE_ROUTER: (
        "{name} already has a router of this name ({other}), so adding it raises ValueError; "
        "use two functions with different names"
    ),
    BuilderErrorKind.UNCOMPILED_SUBGRAPH: (
        "subgraph {name} is not compiled, so add_node raises TypeError; call .compile() on it"
    ),
    BuilderErrorKind.MISSING_ACTION: (
        "node {name} has nothing to call, so add_node raises an error; pass the function itself"
    ),
    BuilderErrorKind.TIMEOUT_ON_SYNC_NODE: (
        "node {name} has a timeout but is not async, so compile raises ValueError; make it async, or remove the timeout"
    ),
}


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for kind, name, site, detail, method in graph.errors:
        if kind is BuilderErrorKind.REJECTED_KEYWORD and detail:
            keywords = BUILDER_KEYWORDS[method]
            suggestion = suggest_name(name, keywords, detail, f"it takes {', '.join(keywords)}")
            message = f"{method} has no parameter {name!r}, so it raises TypeError; {suggestion.text}"
            yield Violation(message, detail, site, fix=suggestion.fix)
        elif kind is BuilderErrorKind.INTERRUPTS_NOT_A_LIST and detail:
            message = f"{name} is not a list, so compile raises an error; pass a list of node names"
            yield Violation(message, detail, site)
        elif kind in _MESSAGES:
            message = _MESSAGES[kind].format(name=format_node_name(name), other=detail and detail.path_and_line)
            is_uncompiled = kind is BuilderErrorKind.UNCOMPILED_SUBGRAPH
            fix = ReplaceExpression("Compile it", detail, False, "$0.compile()") if detail and is_uncompiled else None
            yield Violation(message, site.location, site, fix=fix)


RULE = Rule("SG410", "invalid-builder-call", __doc__, FailureMode.BUILD_ERROR, check_graph=check_graph)
