"""A call on a graph always fails, or never starts.

The causes are a `StateGraph` that is not compiled, a string or a list as the input of a state with keys,
`Command(resume=None)`, a node of a root graph that returns `Command.PARENT`, and a result that is not awaited or
iterated as its method requires.

```diff
 graph = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply").compile()

 async def get_messages():
-    result = graph.ainvoke({"messages": ["Hello"]})
+    result = await graph.ainvoke({"messages": ["Hello"]})
     return result["messages"]

 asyncio.run(get_messages())
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.run_effects import find_reached_parts
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.run_results import Misuse
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.rules.fix_requests import AwaitCall
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    method, location = invocation.method, invocation.location
    if invocation.is_uncompiled:
        message = f"a StateGraph has no {method}, so it raises AttributeError; call it on the result of compile()"
        yield Violation(message, location)
    elif not invocation.graphs or invocation.is_handled:
        return
    elif misuse := invocation.result.misuse:
        yield _describe_misuse(invocation, misuse)
    elif invocation.is_run:
        yield from _check_input(invocation)
        yield from _check_parent_commands(invocation)


def _describe_misuse(invocation: Invocation, misuse: Misuse) -> Violation:
    method, is_stream = invocation.method, invocation.result.is_iterator
    needs_await = misuse in (Misuse.NOT_AWAITED, Misuse.DISCARDED) and not is_stream
    remedy = "await it" if invocation.is_in_coroutine else f"use {method[1:]}, or await it in an async function"
    match misuse:
        case Misuse.DISCARDED:
            kind = "an iterator" if is_stream else "a coroutine"
            problem = f"returns {kind} that is dropped, so it never runs; {'iterate it' if is_stream else remedy}"
        case Misuse.NOT_AWAITED:
            problem = f"returns a coroutine, so using it as the result raises an exception; {remedy}"
        case Misuse.NOT_ASYNC:
            problem = f"is synchronous, so awaiting it or using 'async for' raises TypeError; use a{method}"
        case Misuse.NOT_ASYNC_ITERATED:
            problem = "returns an async iterator, so 'for' or 'await' raises TypeError; use 'async for'"
        case Misuse.NOT_A_STREAM:
            problem = "returns a coroutine, so 'async for' raises TypeError; await it, or use astream"
    has_fix = needs_await and invocation.is_in_coroutine
    return Violation(
        f"{method} {problem}",
        invocation.location,
        failure_mode=FailureMode.SILENT if misuse is Misuse.DISCARDED else FailureMode.RUN_ERROR,
        # A dropped call may be dead code, which the fix would bring to life.
        fix=AwaitCall("Await it", invocation.call_location, misuse is Misuse.NOT_AWAITED) if has_fix else None,
    )


def _check_input(invocation: Invocation) -> Iterator[Violation]:
    input_type = invocation.input.builtin_type
    if invocation.input.is_empty_resume:
        message = "Command(resume=None) is an empty command, so the run raises an exception; resume with another value"
        yield Violation(message, invocation.location)
    elif input_type in (str, list) and all(map(_requires_dict, invocation.graphs)):
        key = next(iter(invocation.graphs[0].schemas[SchemaRole.INPUT].fields))
        yield Violation(
            f"the input is a {input_type.__name__}, but the graph's state has keys, so it raises InvalidUpdateError; "
            f"pass a dict, such as {{{key!r}: ...}}",
            invocation.location,
        )


def _requires_dict(graph: Graph) -> bool:
    schema = graph.schemas[SchemaRole.INPUT]
    return graph.table.is_keyed and bool(schema.fields) and ROOT not in schema.fields


def _check_parent_commands(invocation: Invocation) -> Iterator[Violation]:
    if not invocation.is_root:
        return
    found = [find_reached_parts(invocation, graph, _always_returns_to_parent) for graph in invocation.graphs]
    if all(found):
        node = found[0][0]
        location = node.returns[0].location
        yield Violation(
            f"{node.title} returns Command.PARENT ({location.path_and_line}), but the graph is run without a parent, "
            "so it raises ParentCommand; remove graph=Command.PARENT, or run the parent graph",
            invocation.location,
            related=(location, "returned here"),
        )


def _always_returns_to_parent(node: Node) -> bool:
    return (
        node.callable.mentions_name("PARENT")
        and bool(node.returns)
        and all(result.parent_returns for result in node.returns)
    )


RULE = Rule("SG703", "failing-run", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
