"""`StateGraph` or `add_node` gets a keyword that it silently ignores.

A misspelt `output_schema` leaves the output unfiltered, and a `checkpointer` belongs in `compile`.

```diff
 class Public(TypedDict):
     greeting: str

 class State(Public):
     secret: str

-builder = StateGraph(State, output_shema=Public)
+builder = StateGraph(State, output_schema=Public)
 assert builder.output_schema is Public
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.builder_keywords import BUILDER_KEYWORDS
from flake8_stategraph.model.graphs import BuilderErrorKind, Graph
from flake8_stategraph.rules.messages import suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for kind, keyword, site, location, method in graph.errors:
        if kind is BuilderErrorKind.IGNORED_KEYWORD and location:
            text, fix = suggest_name(keyword, BUILDER_KEYWORDS[method], location, _select_remedy(method, keyword))
            callee = "StateGraph" if method == "__init__" else method
            yield Violation(
                f"{callee} has no parameter {keyword!r} and silently ignores it; {text}", location, site, fix=fix
            )


def _select_remedy(method: str, keyword: str) -> str:
    if keyword == "name" and method == "add_node":
        return "pass the name as the first argument"
    if keyword in BUILDER_KEYWORDS["compile"]:
        return "pass it to compile"
    similar = [known for known in BUILDER_KEYWORDS[method] if "_" in known and known[:4] == keyword[:4]]
    return f"use {similar[0]}, or remove it" if similar else "remove it"


RULE = Rule("SG212", "unknown-keyword", __doc__, FailureMode.SILENT, check_graph=check_graph)
