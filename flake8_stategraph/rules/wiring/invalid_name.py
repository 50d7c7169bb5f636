"""A node's name is taken, reserved or illegal, or `START` or `END` is at the wrong end of an edge.

A node without a given name takes its function's, so two lambdas collide. A name cannot hold `:` or `|`.

```diff
 builder = StateGraph(MessagesState).add_node("toss", lambda state: None).set_entry_point("toss")
-builder.set_finish_point(END)
+builder.set_finish_point("toss")
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import BuilderErrorKind, Graph, format_node_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_MESSAGES = {
    BuilderErrorKind.DUPLICATE_NAME: (
        "there already is a node {name} ({other}), so adding it raises ValueError; give this one another name"
    ),
    BuilderErrorKind.RESERVED_NAME: (
        "{name} is reserved and cannot name a node, so LangGraph raises ValueError; choose another name"
    ),
    BuilderErrorKind.ILLEGAL_NAME: (
        "the node name {name} contains ':' or '|', so add_node raises ValueError; use '_' instead"
    ),
    BuilderErrorKind.EDGE_FROM_END: (
        "an edge cannot start at END, so LangGraph raises ValueError; name the last node instead"
    ),
    BuilderErrorKind.EDGE_TO_START: (
        "an edge cannot lead to START, so LangGraph raises ValueError; name the first node instead"
    ),
}


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for kind, name, site, other, _ in graph.errors:
        if kind in _MESSAGES:
            message = _MESSAGES[kind].format(name=format_node_name(name), other=other and other.path_and_line)
            yield Violation(message, site.location, site, related=other and (other, "first added here"))


RULE = Rule("SG406", "bad-node-name", __doc__, FailureMode.BUILD_ERROR, check_graph=check_graph)
