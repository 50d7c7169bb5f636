"""Calls of a tool's `invoke` by the user's own code, in which nothing injects arguments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.conditions import NEVER
from flake8_stategraph.interpreter.entry_points import FileEvaluation
from flake8_stategraph.interpreter.events import FunctionDefinition
from flake8_stategraph.interpreter.values import Dict, LocatedValue, Unknown, is_postponed_call
from flake8_stategraph.model.callable_reader import CallableReader
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.tool_parameters import ToolParameter
from flake8_stategraph.plugins.langgraph.events import GraphRun
from flake8_stategraph.plugins.langgraph.tools import read_tool_definition
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.spellings import count_spellings


class ToolCall(NamedTuple):
    location: Location
    tool_name: str
    omitted_parameters: Sequence[ToolParameter]  # injected ones that its input certainly lacks


def read_tool_calls(evaluation: FileEvaluation, callables: CallableReader) -> list[ToolCall]:
    runs = (run for run in evaluation.select_events(GraphRun) if run.method in ("invoke", "ainvoke"))
    return [
        call
        for run in runs
        if not run.is_handled and not is_postponed_call(run.receiver)
        for call in _read_run(evaluation, callables, run)
    ]


def _read_run(evaluation: FileEvaluation, callables: CallableReader, run: GraphRun) -> Iterator[ToolCall]:
    interpreter, argument = evaluation.interpreter, run.arguments.get_argument(0, "input")
    for condition, receiver in interpreter.get_alternatives(run.receiver, run.condition):
        tool = read_tool_definition(interpreter, receiver)
        if argument and tool and tool.name and not (tool.has_args_schema or tool.is_class):
            summary = callables.read_part(tool.functions[0], CallableRole.TOOL, run.location, condition)
            omitted = [
                parameter
                for parameter in summary.tool_parameters
                if _lacks_argument(evaluation, argument, tool.name, parameter.name)
            ]
            yield ToolCall(run.location.method_location, tool.name, omitted)


def _lacks_argument(evaluation: FileEvaluation, argument: LocatedValue, tool_name: str, name: str) -> bool:
    value = argument.value
    if isinstance(value, Dict):
        is_tool_call = "args" in value.entries and "type" in value.entries
        return not (is_tool_call or value.incompleteness or name in value.entries) and value.base_condition is NEVER
    if not isinstance(value, Unknown) or not _is_model_arguments(argument.location.node):
        return False
    # The enclosing function may add the argument, or treat this tool separately.
    bodies = (event.function.body for event in evaluation.select_events(FunctionDefinition))
    code = next((body.code for body in bodies if body.contains(argument.location)), argument.location.source.text)
    is_named = any(f"{quote}{text}{quote}" in code for quote in "'\"" for text in (name, tool_name))
    return not is_named and count_spellings(code, "args") == 1


def _is_model_arguments(node: cst.CSTNode) -> bool:
    """Return whether `node` is `call["args"]`, which holds what the model generated."""
    match node:
        case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=cst.SimpleString(raw_value="args")))]):
            return True
    return False
