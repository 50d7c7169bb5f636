"""The runtime context is missing from a run, or is read against its `context_schema`.

`context_schema` creates no default: without `context=`, `runtime.context` is None. Only root runs are checked for that,
since a run inside a node or tool inherits the context of its parent. A dataclass or pydantic context is read by
attribute, and a `TypedDict` by subscript.

```diff
 @dataclass
 class Context:
     user_name: str = "guest"

 def greet(state: MessagesState, runtime: Runtime[Context]):
     return {"messages": [f"Hello, {runtime.context.user_name}"]}

 graph = StateGraph(MessagesState, context_schema=Context).add_node(greet).add_edge(START, "greet").compile()
-graph.invoke({"messages": []})
+graph.invoke({"messages": []}, context=Context())
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.inputs import InputStyle, StateInput
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.run_effects import find_dereferences
from flake8_stategraph.model.accesses import AccessStyle, Read
from flake8_stategraph.model.graphs import Graph, RouteSource
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.run_settings import Presence
from flake8_stategraph.model.service_uses import Service
from flake8_stategraph.project.targets import Change
from flake8_stategraph.rules.messages import suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    if not invocation.is_run or invocation.is_handled or not invocation.is_root:
        return
    if invocation.context is not Presence.ABSENT or not (
        found := next(find_dereferences(invocation, Service.CONTEXT), None)
    ):
        return
    part, read = found
    if not invocation.config.has_internal_key:
        error = "TypeError" if read.style is AccessStyle.SUBSCRIPT else "AttributeError"
        yield Violation(
            f"{invocation.method} gets no context, so runtime.context is None in {part.title} "
            f"({read.location.path_and_line}), which raises {error}; pass context=",
            invocation.location,
            related=(read.location, "the context is read here"),
        )


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for source in graph.callable_sources:
        for read in source.callable.get_service_uses(Service.CONTEXT).reads:
            if read.condition.intersects(graph.build_condition) and (context := _describe_context(graph)):
                yield from _check_read(graph, source, context, read)


def _describe_context(graph: Graph) -> StateInput | None:
    schema = graph.context_schema
    if schema is None or schema.cls is None or schema.incompleteness:
        return None
    context = StateInput(repr(schema.name), schema.fields.keys(), style=InputStyle.DICT)
    if schema.is_object:
        return None if schema.cls.may_allow_extra_attributes else context.with_class(schema.cls)
    return context if schema.is_typed_dict else None


def _check_read(graph: Graph, source: RouteSource, context: StateInput, read: Read) -> Iterator[Violation]:
    key, is_dict = read.key, context.style is InputStyle.DICT
    text, fix = suggest_name(key, context.keys, read.location, "declare it there, or correct the name")
    if context.rejects_read(read):
        if not is_dict and not graph.target.has_change(Change.COERCES_CONTEXT):
            return  # the caller may pass a dict
        error = "TypeError" if read.style is AccessStyle.SUBSCRIPT else "AttributeError"
        kind, style = ("a dict", "subscript") if is_dict else ("an object", "attribute")
        problem, fix = f"in the wrong style: {context.title} is {kind}, so it raises {error}; read it by {style}", None
    elif context.style is InputStyle.UNKNOWN or context.provides_read(read):
        return
    elif not is_dict:
        problem = f"with {key!r}, which {context.title} does not have, so it raises AttributeError; {text}"
    elif read.style is AccessStyle.SUBSCRIPT and fix:  # nothing stops a caller from passing further keys
        problem = f"with {key!r}, which {context.title} does not have, so it raises KeyError; {text}"
    else:
        return
    yield Violation(f"{source.title} reads the context {problem}", read.location, source.site, fix=fix)


RULE = Rule(
    "SG704",
    "wrong-runtime-context",
    __doc__,
    FailureMode.RUN_ERROR,
    check_graph=check_graph,
    check_agent=check_graph,
    check_invocation=check_invocation,
)
