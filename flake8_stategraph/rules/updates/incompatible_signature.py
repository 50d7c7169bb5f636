"""A node, router or hook cannot take the arguments that LangGraph passes.

LangGraph passes the state as the only positional argument, and `config`, `runtime`, `store` and `writer` by name. Any
other parameter needs a default or `functools.partial`. A class with `__call__` must be instantiated first.

A function under a decorator such as `@before_model` must take `(state, runtime)`, and a `wrap_*` hook
`(request, handler)`. An async method of a middleware needs the async name, such as `abefore_model`.

```diff
 class State(TypedDict):
     price: float

 def add_tax(state: State, rate: float):
     return {"price": state["price"] * (1 + rate)}

-builder = StateGraph(State).add_node("add_tax", add_tax)
+builder = StateGraph(State).add_node("add_tax", partial(add_tax, rate=0.2))
 builder.add_edge(START, "add_tax").compile().invoke({"price": 10})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import Graph, Node, RouteSource
from flake8_stategraph.model.parameters import SignatureFaultKind
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_MESSAGES = {
    SignatureFaultKind.NO_STATE_PARAMETER: (
        "has no positional parameter for the state, so calling it raises TypeError; add one"
    ),
    SignatureFaultKind.STATE_PARAMETER_BOUND: (
        "gets the state as its parameter {name!r}, which partial also binds, so calling it raises TypeError; "
        "make the state its first parameter"
    ),
    SignatureFaultKind.UNBOUND_METHOD: (
        "is the unbound method {name!r}, which gets the state as self, so calling it raises TypeError; "
        "pass the method of an instance"
    ),
    SignatureFaultKind.UNBOUND_PARAMETER: (
        "requires {name!r}, which LangGraph does not pass, so calling it raises TypeError; "
        "bind it with functools.partial, or give it a default"
    ),
    SignatureFaultKind.CLASS_ACCEPTS_STATE: (
        "is the class {name!r}, so the state goes to its constructor and __call__ never runs; pass an instance"
    ),
    SignatureFaultKind.CLASS_REJECTS_STATE: (
        "is the class {name!r}, so the state goes to its constructor, which raises TypeError; pass an instance"
    ),
    SignatureFaultKind.POSITIONAL_MISMATCH: (
        "is called with ({name}), so it raises TypeError; give it exactly these parameters"
    ),
    SignatureFaultKind.NOT_AWAITED: (
        "is async, but LangChain does not await {name}, so the agent raises an error; rename it to a{name}"
    ),
}


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for source in graph.callable_sources:
        if (fault := source.signature_fault) and _may_run(graph, source):
            yield Violation(
                f"{source.title} {_MESSAGES[fault.kind].format(name=fault.name)}",
                fault.location or source.site.location,
                source.site,
                FailureMode.SILENT if fault.kind is SignatureFaultKind.CLASS_ACCEPTS_STATE else None,
            )


def _may_run(graph: Graph, source: RouteSource) -> bool:
    name = source.name if isinstance(source, Node) else None
    if name is None or name in graph.reachable_nodes or not graph.is_complete:
        return True
    return any(other.get_destinations(route) is None for other in graph.route_sources for route in other.routes)


RULE = Rule(
    "SG312", "incompatible-signature", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph
)
