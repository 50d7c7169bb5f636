"""Builds the summaries of the callables that are passed to a graph."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.contexts import ProgramPoint
from flake8_stategraph.interpreter.values import (
    BoundMethod,
    Constant,
    Function,
    Instance,
    LocatedValue,
    Partial,
    Unknown,
    Value,
    Wrapper,
)
from flake8_stategraph.model.annotations import AnnotationReader
from flake8_stategraph.model.callables import CallableSummary
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.plugins.langgraph.names import is_stub_instance
from flake8_stategraph.syntax.locations import Location

_MAX_PART_SUMMARIES = 3  # per function: each test of a file may create its own instance of a middleware


class ResolvedCallable(NamedTuple):
    """A summary, with what the replay of builder calls needs beyond it."""

    summary: CallableSummary
    value: Value
    annotations: AnnotationReader
    branch_name: str | None  # under which LangGraph registers it as a router, if that is known


class CallableReader:
    def __init__(self, context: ModelContext) -> None:
        self._context = context
        self._interpreter = context.interpreter
        self._callables: dict[tuple[ProgramPoint | None, Value, CallableRole], ResolvedCallable] = {}
        self._parts: dict[tuple[object, CallableRole, Condition], CallableSummary] = {}
        self._part_counts = Counter[Location]()

    def read_callable(
        self, argument: LocatedValue, role: CallableRole, condition: Condition, point: ProgramPoint | None
    ) -> ResolvedCallable:
        """Return one result for all the graphs in which the callable behaves alike, so it is simulated once."""
        function = unwrap_callable(self._interpreter, argument.value).original
        if function and point and _is_independent_of(function, point):
            condition, point = ALWAYS, None
        key = (point, argument.value, role)
        if key not in self._callables:
            self._callables[key] = self._resolve_callable(argument, role, condition, point)
        return self._callables[key]

    def read_part(self, callee: Value, role: CallableRole, location: Location, condition: Condition) -> CallableSummary:
        """Return one summary of a tool or hook for all the agents and nodes that have it, so it is simulated once."""
        function = unwrap_callable(self._interpreter, callee).original
        if isinstance(callee, Function | Wrapper) and function and function.closure.parent is None:
            condition = ALWAYS  # it depends only on its module
        key = ((callee.function, callee.receiver) if isinstance(callee, BoundMethod) else callee, role, condition)
        if key not in self._parts:
            summary = self._resolve_callable(LocatedValue(callee, location), role, condition, None).summary
            definition = function.location if function else location
            self._part_counts[definition] += 1
            self._parts[key] = replace(summary, is_over_limit=self._part_counts[definition] > _MAX_PART_SUMMARIES)
        return self._parts[key]

    def _resolve_callable(
        self, argument: LocatedValue, role: CallableRole, condition: Condition, point: ProgramPoint | None
    ) -> ResolvedCallable:
        interpreter = self._interpreter
        value = callee = argument.value
        is_runnable = is_stub_instance(interpreter, value, "RunnableLambda")
        if isinstance(value, Instance) and is_runnable:
            function = value.arguments.get_argument(0, "func")
            callee = (
                interpreter.resolve_single_value(function.value, condition) if function else Unknown("it is not passed")
            )
        unwrapped = unwrap_callable(interpreter, callee)
        are_visible = not isinstance(callee, Partial) and (role is CallableRole.ROUTER or not is_runnable)
        annotations = AnnotationReader(self._context, callee, unwrapped, condition, point, are_visible=are_visible)
        name = self._get_node_name(value, unwrapped.name, is_runnable)
        summary = CallableSummary(
            role, argument.location, name, is_runnable, self._context, callee, unwrapped, annotations, condition, point
        )
        branch_name = None
        if unwrapped.entry and not is_runnable:
            branch_name = "condition" if unwrapped.name is None or name == "<lambda>" else name
        return ResolvedCallable(summary, value, annotations, branch_name)

    def _get_node_name(self, value: Value, dunder_name: Value | None, is_runnable: bool) -> str | None:
        interpreter = self._interpreter
        if isinstance(value, Instance) and (is_runnable or is_stub_instance(interpreter, value, "ToolNode")):
            option = value.arguments.get_argument(None, "name")
            name = option.value if option else dunder_name if is_runnable else Constant("tools")
            name = name and interpreter.resolve_single_value(name)
            is_known = (
                isinstance(name, Constant) and name.value != "<lambda>" and not value.arguments.has_unknown_unpacking
            )
            return str(name.value) if isinstance(name, Constant) and is_known else None
        if dunder_name is None:
            return value.cls.name if isinstance(value, Instance) else "partial"
        name = interpreter.resolve_single_value(dunder_name)
        return str(name.value) if isinstance(name, Constant) else None


def _is_independent_of(function: Function, point: ProgramPoint) -> bool:
    """Return whether `function` sees the same names wherever a graph receives it."""
    module = function.closure.module
    return function.closure is module and module.source is not point.source
