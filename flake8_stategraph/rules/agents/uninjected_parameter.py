"""A tool's injected parameter gets no value.

The model never sees an injected parameter. `ToolNode` and agents supply `InjectedState`, `InjectedStore`,
`InjectedToolCallId` and `ToolRuntime`, but not a bare `InjectedToolArg`. A direct `invoke` supplies none.

```diff
 @tool
 def list_orders(customer: Annotated[str, InjectedToolArg]):
     '''List the customer's orders.'''
     return f"no orders for {customer}"

-list_orders.invoke({})
+list_orders.invoke({"customer": "Ada"})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.composite_nodes import ToolNode
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.parts import Tool
from flake8_stategraph.model.tool_calls import ToolCall
from flake8_stategraph.model.tool_parameters import Injection
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_SUPPLIED_NAMES = ("runtime", "callbacks", "run_manager")  # whatever their annotation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for node in graph.nodes.values():
        for tool in node.tools if isinstance(node, ToolNode) else ():
            for parameter in tool.parameters:
                is_bare = parameter.injection is Injection.CALLER and parameter.name not in _SUPPLIED_NAMES
                if is_bare and parameter.is_required and not _may_edit_tool_calls(graph):
                    message = (
                        f"nothing supplies the InjectedToolArg {parameter.name!r} of {tool.title}, so each call fails "
                        "with a validation error; use InjectedState or ToolRuntime, or give it a default"
                    )
                    yield Violation(message, parameter.location, tool.site)


def check_tool_call(call: ToolCall, analyses: Analyses) -> Iterator[Violation]:
    required = [parameter for parameter in call.omitted_parameters if parameter.is_required]
    if required:
        error = "ValueError" if any(other.injection is Injection.CALL_ID for other in required) else "ValidationError"
        names = format_names(other.name for other in required)
        message = (
            f"tool {call.tool_name!r} is invoked without its injected {names}, "
            f"so it raises {error}; run the tool in a ToolNode, or pass what it needs"
        )
        yield Violation(message, call.location, related=(required[0].location, "the parameter is declared here"))


def _may_edit_tool_calls(graph: Graph) -> bool:
    """Older releases of `ToolNode` keep an argument that another node or hook has added to a tool call."""
    if graph.table.is_agent and graph.table.incompleteness:
        return True
    others = (node for node in graph.callable_nodes if not isinstance(node, Tool))
    return any(node.callable.may_reference("tool_call", "tool_calls") for node in others)


RULE = Rule(
    "SG502",
    "uninjected-parameter",
    __doc__,
    FailureMode.RUN_ERROR,
    check_graph=check_graph,
    check_agent=check_graph,
    check_tool_call=check_tool_call,
)
