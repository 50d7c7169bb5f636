"""Which calls are provably outside every node and tool, so that they inherit nothing from a parent run."""

from collections.abc import Callable
from functools import cached_property

import libcst as cst

from flake8_stategraph.interpreter.entry_points import FileEvaluation
from flake8_stategraph.interpreter.events import FunctionDefinition
from flake8_stategraph.interpreter.values import Function, Instance
from flake8_stategraph.model.entry_functions import is_route_handler, is_test_file
from flake8_stategraph.plugins.langgraph.events import GraphRun
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree


class RootRunFinder:
    def __init__(self, evaluation: FileEvaluation, is_routed_method: Callable[[Function], bool]) -> None:
        """`is_routed_method` tells whether a route handler, in any file, calls a method of a service class."""
        self._is_routed_method = is_routed_method
        self._evaluation = evaluation
        self._verdicts: dict[cst.CSTNode, bool] = {}

    def is_root_run(self, run: GraphRun) -> bool:
        if run.context is self._evaluation.module_scope.context:
            return True
        return bool(run.call_stack) and self._is_root_function(run.call_stack[0])

    def _is_root_function(self, function: Function) -> bool:
        """Return whether `function` is a route handler or a test, or the module body or such a function calls it."""
        if function.node not in self._verdicts:
            self._verdicts[function.node] = False  # recursion proves nothing
            self._verdicts[function.node] = (
                is_route_handler(function.node)
                or self._is_routed_method(function)
                or _is_test(function)
                or self._contains_call(function.closure.source.module, None, function)
                or any(
                    function.name in caller.names
                    and self._contains_call(caller.body.node, caller, function)
                    and self._is_root_function(caller)
                    for caller in self._functions
                )
            )
        return self._verdicts[function.node]

    @cached_property
    def _functions(self) -> list[Function]:
        return [event.function for event in self._evaluation.select_events(FunctionDefinition)]

    def _contains_call(self, body: cst.CSTNode, caller: Function | None, callee: Function) -> bool:
        calls = (node for node in walk_tree(body, into_scopes=False) if isinstance(node, cst.Call))
        names = (get_dotted_name(call.func).rpartition(".") for call in calls)
        return any(
            name == callee.name and (self._is_owner(owner, caller, callee) if dot else _is_visible(callee, caller))
            for owner, dot, name in names
        )

    def _is_owner(self, variable_name: str, caller: Function | None, method: Function) -> bool:
        if (cls := method.closure.cls) is None:
            return False
        if variable_name == "self":
            return caller is not None and caller.closure.cls is cls
        owner = self._evaluation.module_scope.get_latest_value(variable_name)
        return isinstance(owner, Instance) and owner.cls is cls


def _is_visible(callee: Function, caller: Function | None) -> bool:
    """Return whether the bare name of `callee` refers to it in `caller`, or in the module body if that is None."""
    scope = callee.closure
    if scope.function is None:
        return scope.cls is None
    return caller is not None and (caller.node is scope.function.node or caller.closure is scope)


def _is_test(function: Function) -> bool:
    return (
        function.name.startswith("test") and function.closure.function is None and is_test_file(function.location.path)
    )
