"""What the LangGraph server finds in a module that langgraph.json names. Compare with its `_graph_from_spec`."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.interpreter import modules
from flake8_stategraph.interpreter.contexts import AllocationContext
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.scopes import Scope, lookup_local_name
from flake8_stategraph.interpreter.values import Value
from flake8_stategraph.model.persistence import Persistence
from flake8_stategraph.model.run_settings import RecordedCall
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.builders import CompiledGraph
from flake8_stategraph.plugins.registry import PLUGIN
from flake8_stategraph.project.modules import ModuleResolver, ModuleSpec
from flake8_stategraph.project.server_config import ServerEntry, find_own_entries, has_other_runtime
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.text_index import DefinitionKind
from flake8_stategraph.syntax.trees import get_assigned_names

_DYNAMIC_BINDERS = ("globals", "locals", "vars", "exec", "modules", "__getattr__")


class ServedGraph(NamedTuple):
    """An entry of langgraph.json that names the root file."""

    entry: ServerEntry
    module: Location
    is_missing: bool  # importing the module does not bind the variable
    graph_variables: Sequence[str]  # the variables of the module that do hold a graph, if it is missing
    persistence: Sequence[Persistence]  # of each graph that the variable can hold


def read_served_graphs(source: Source, resolver: ModuleResolver) -> Iterator[ServedGraph]:
    entries = find_own_entries(resolver.file_system, source.path)
    entries = [entry for entry in entries if not _is_factory(source, entry.variable)]
    if not entries:
        return
    # Unlike the root's own evaluation, this one skips the code under `if __name__ == "__main__"`.
    interpreter, (directory, file_name) = Interpreter(source, resolver, PLUGIN), os.path.split(source.path)
    spec = ModuleSpec(file_name.removesuffix(".py"), directory, source.path, None)
    scope = modules.execute_module(interpreter, modules.get_module(interpreter, spec), source)
    for entry in entries:
        value = _lookup_variable(interpreter, scope, entry.variable)
        if value is None and not _may_bind_variable(source, entry.variable):
            names = [name for name, history in scope.bindings.items() if _read_graph(interpreter, history[-1].value)]
            yield ServedGraph(entry, source.module_location, True, names, ())
        elif value is not None and entry.variable not in source.index.mutated_names.variables:
            alternatives = interpreter.get_alternatives(value, ALWAYS)
            graphs = [_read_graph(interpreter, graph, guard) for guard, graph in alternatives]
            if all(graphs) and not has_other_runtime(resolver.file_system, entry):
                yield ServedGraph(entry, source.module_location, False, (), list(filter(None, graphs)))


def _is_factory(source: Source, name: str) -> bool:
    """A function that is defined under the main guard alone is too rare to evaluate the module for."""
    return source.index.get_definition_kind(name) is DefinitionKind.FUNCTION


def _lookup_variable(interpreter: Interpreter, scope: Scope, name: str) -> Value | None:
    return interpreter.run_in_context(
        lambda: lookup_local_name(interpreter, scope, name), AllocationContext(scope.context)
    )


def _read_graph(interpreter: Interpreter, value: Value, condition: Condition = ALWAYS) -> Persistence | None:
    if isinstance(value, CompiledGraph):
        call = value.compile_call
        return Persistence(RecordedCall(interpreter, call.arguments, condition & call.condition), 0)
    if isinstance(value, AgentValue):
        return Persistence(RecordedCall(interpreter, value.arguments, condition & value.condition))
    return None


def _may_bind_variable(source: Source, name: str) -> bool:
    """Return whether code that the interpreter skipped or cannot follow may bind `name` on import."""
    if source.index.has_name(*_DYNAMIC_BINDERS) or name in source.index.mutated_names.variables:
        return True
    statements = (statement for statement in source.module.body if not _is_main_guard(source, statement))
    return any(name in get_assigned_names(statement) for statement in statements)


def _is_main_guard(source: Source, statement: cst.BaseStatement) -> bool:
    return isinstance(statement, cst.If) and not statement.orelse and "__name__" in source.get_names(statement.test)
