"""Builds the tools and hooks of a node."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Dict, Instance, LocatedValue, Unknown
from flake8_stategraph.model.callable_reader import CallableReader
from flake8_stategraph.model.callback_arguments import POSITIONAL_PARAMETERS, CallableRole
from flake8_stategraph.model.listed_values import ListedValue, read_listed_values
from flake8_stategraph.model.middleware import HookDefinition
from flake8_stategraph.model.origins import describe_unknown_value
from flake8_stategraph.model.parameters import (
    SignatureFault,
    SignatureFaultKind,
    find_positional_fault,
    find_signature_fault,
)
from flake8_stategraph.model.parts import Hook, HookKind, Part, Tool
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.plugins.langgraph.tools import ToolDefinition, read_tool
from flake8_stategraph.syntax.locations import Location


class Parts(NamedTuple):
    known: Sequence[Part] = ()
    incompleteness: Incompleteness | None = None  # there may be others

    def merge_parts(self, other: Parts) -> Parts:
        return Parts([*self.known, *other.known], self.incompleteness or other.incompleteness)

    def select_parts(self, condition: Condition) -> Parts:
        """Return the parts of the graph variant that is built under `condition`."""
        known = [
            replace(part, build_condition=part.build_condition & condition)
            for part in self.known
            if part.build_condition.intersects(condition)
        ]
        return Parts(known, self.incompleteness)


class PartReader(NamedTuple):
    """Reads the parts of the node `node_name`, which receives `schema` and enters its graph at `site`."""

    interpreter: Interpreter
    callables: CallableReader
    node_name: str
    schema: Schema | None
    site: UseSite

    def read_tool_node(self, tool_node: Instance, condition: Condition) -> Parts:
        arguments = tool_node.arguments
        unknown = LocatedValue(Unknown("it is unpacked"), arguments.location)
        parts = self.read_tools(arguments.get_argument(0, "tools") or unknown, condition)
        for keyword in ("wrap_tool_call", "awrap_tool_call"):
            if argument := arguments.get_argument(None, keyword):
                callee = self.interpreter.resolve_single_value(argument.value, condition)
                label = argument.location.short_source
                definition = HookDefinition(HookKind.WRAP_TOOL_CALL, label, callee, CallableRole.TOOL_WRAPPER)
                entry = ListedValue(callee, argument.location, condition, True)
                parts = parts.merge_parts(Parts([self.create_hook(definition, entry)]))
        return parts

    def read_tools(self, argument: LocatedValue, condition: Condition, *, is_certain: bool = True) -> Parts:
        tools: list[Part] = []
        incompleteness = None
        for entry in read_listed_values(self.interpreter, argument, condition):
            if definition := read_tool(self.interpreter, entry.value):
                tools += self.create_tools(definition, entry._replace(is_certain=is_certain and entry.is_certain))
            elif not isinstance(entry.value, Dict) and not incompleteness:  # a dict describes a provider's own tool
                incompleteness = describe_unknown_value(self.interpreter, "a tool", entry.value, entry.location)
        return Parts(tools, incompleteness)

    def create_tools(self, definition: ToolDefinition, entry: ListedValue) -> list[Tool]:
        """Return one tool for each function of `definition`."""
        label, tools = definition.name or entry.location.short_source, []
        for function in definition.functions:
            summary = self.callables.read_part(function, CallableRole.TOOL, entry.location, entry.condition)
            is_only_form = len(definition.functions) == 1 and not definition.is_class
            if is_only_form and summary.function and summary.is_async:
                is_only_form = not self._assigns_attribute("func", summary.function.location, entry.location)
            fields = (summary, self._locate_entry(entry), entry.condition, self.schema, None, self.node_name, False, ())
            tools.append(Tool(*fields, label, entry.is_certain, is_only_form, definition.has_args_schema))
        return tools

    def create_hook(self, definition: HookDefinition, entry: ListedValue, middleware_index: int = 0) -> Hook:
        kind, label, callee, role, is_only_form, jumps, is_sync_method = definition
        summary = self.callables.read_part(callee, role, entry.location, entry.condition)
        if is_sync_method and summary.function and summary.is_async:
            fault: SignatureFault | None = SignatureFault(
                SignatureFaultKind.NOT_AWAITED, str(kind), summary.function.location
            )
            is_only_form = False
        elif role in POSITIONAL_PARAMETERS:
            fault = find_positional_fault(self.interpreter, callee, POSITIONAL_PARAMETERS[role])
        else:
            fault = find_signature_fault(self.interpreter, callee)
        fields = (summary, self._locate_entry(entry), entry.condition, self.schema, fault, self.node_name, False, ())
        return Hook(*fields, label, entry.is_certain, is_only_form, kind, middleware_index, jumps)

    def _locate_entry(self, entry: ListedValue) -> UseSite:
        is_local = entry.location.source is self.interpreter.root_source
        return UseSite(entry.location, entry.location) if is_local else self.site

    def _assigns_attribute(self, name: str, *locations: Location) -> bool:
        sources = (self.interpreter.root_source, *(location.source for location in locations))
        return any(name in source.index.mutated_names.attributes for source in sources)
