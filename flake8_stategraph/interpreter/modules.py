"""Modules: loading project source on demand, and installed source only on request."""

from functools import partial
from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, NEVER
from flake8_stategraph.interpreter import sequences
from flake8_stategraph.interpreter.contexts import TRACKED_CALL_STEPS, AllocationContext, ExecutionContext
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.scopes import Scope, bind_name, lookup_local_name
from flake8_stategraph.interpreter.values import (
    Class,
    Constant,
    ExternalCallResult,
    ExternalName,
    Function,
    Module,
    Thunk,
    Unknown,
    Value,
    Wrapper,
)
from flake8_stategraph.project.modules import ModuleSpec
from flake8_stategraph.syntax.limits import ParseError
from flake8_stategraph.syntax.notebooks import is_notebook
from flake8_stategraph.syntax.source import Source, parse_source
from flake8_stategraph.syntax.trees import get_assigned_names

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


def import_name(
    interpreter: Interpreter,
    importer: Source,
    level: int,
    module_name: str,
    member: str = "",
    *,
    binds_package: bool = False,
) -> Value:
    """Return `member` of a module, the module itself, or with `binds_package` its top-level package."""
    package = module_name.partition(".")[0]
    qualified_name = package if binds_package else f"{module_name}.{member}".strip(".")
    if not level and package in interpreter.keywords.packages:
        return interpreter.get_external_value(qualified_name)

    def resolve_import() -> Value:
        resolver = interpreter.resolver
        spec = resolver.resolve_in_project(importer.path, level, module_name, member)
        if spec is None and level:
            return Unknown(f"the module {'.' * level}{module_name} was not found")
        if spec is None:
            return interpreter.get_external_value(qualified_name)
        if level and importer is not interpreter.root_source and not resolver.is_project_file(importer.path):
            return interpreter.get_external_value(f"{spec.name}.{member}".strip("."))
        module = get_module(interpreter, (binds_package and resolver.resolve_below(spec.root, package)) or spec)
        return load_module_attribute(interpreter, module, member) if member else module

    thunk = Thunk(resolve_import, ("import", level and importer.path, qualified_name))
    thunk.is_call_free = True
    thunk.import_statement = (importer.path, level, module_name, member)
    return thunk


def get_module(interpreter: Interpreter, spec: ModuleSpec) -> Module:
    return interpreter.modules.setdefault(spec.file or spec.directory or "", Module(spec))


def load_stub(interpreter: Interpreter, source: Source) -> Scope:
    """Execute a plugin's stub file, once, and return its namespace."""
    if source not in interpreter.stub_scopes:
        scope = interpreter.stub_scopes[source] = Scope(source, None, ExecutionContext())
        execute = partial(interpreter.execute_statements, scope, source.module.body)
        interpreter.run_in_context(execute, AllocationContext(scope.context))
    return interpreter.stub_scopes[source]


def load_module(interpreter: Interpreter, module: Module) -> Scope | None:
    """Execute `module`, once, and return its namespace, or None if it cannot be read or parsed."""
    path = module.spec.file
    if not module.is_loaded and path and path not in interpreter.resolver.unparsable_paths:
        module.is_loaded = True
        if (text := interpreter.resolver.file_system.read_text(path)) is not None:
            try:
                source = parse_source(path, text)
            except ParseError:
                return None
            execute_module(interpreter, module, source)
    return module.scope


def execute_module(interpreter: Interpreter, module: Module, source: Source) -> Scope:
    scope = module.scope = Scope(source, None, ExecutionContext(is_module_body=True))
    module.is_loaded = True

    def execute_statement(statement: cst.BaseStatement) -> bool:
        interpreter.execute_statements(scope, [statement])
        return True

    def execute_body() -> None:
        bind_name(interpreter, scope, "__name__", Constant(module.spec.name))
        for statement in source.module.body:
            if not interpreter.run_with_budget(partial(execute_statement, statement), TRACKED_CALL_STEPS):
                _approximate_statement(interpreter, scope, statement)
            if interpreter.path_condition is NEVER and is_notebook(source.path):
                interpreter.path_condition = ALWAYS  # the user interrupts the cell, and runs the next one

    interpreter.run_in_context(execute_body, AllocationContext(scope.context))
    return scope


def _approximate_statement(interpreter: Interpreter, scope: Scope, statement: cst.BaseStatement) -> None:
    interpreter.location = scope.locate_node(statement)
    for name in sorted(scope.source.get_names(statement)):
        if value := scope.get_latest_value(name):
            mark_escaped(interpreter, value)
    for name in get_assigned_names(statement):
        bind_name(interpreter, scope, name, Unknown("its conditions are too complex to analyse"))


def load_module_attribute(interpreter: Interpreter, module: Module, name: str) -> Value:
    spec = interpreter.resolver.resolve_submodule(module.spec, name)
    submodule = spec and get_module(interpreter, spec)
    # A package whose text lacks the name cannot shadow its submodule, so it need not be parsed.
    if submodule and not (
        module.spec.file and name in (interpreter.resolver.file_system.read_text(module.spec.file) or "")
    ):
        return submodule
    value = None
    if scope := load_module(interpreter, module):
        lookup = partial(lookup_local_name, interpreter, scope, name)
        value = interpreter.run_in_context(lookup, AllocationContext(ExecutionContext()))
        if value is None and not submodule:
            value = _find_lazy_export(interpreter, scope, name)
    is_being_forced = isinstance(value, Thunk) and value.compute is None and value.result is None
    if submodule and (value is None or is_being_forced):
        return submodule
    if not isinstance(value, Thunk):
        return _record_origin(value or Unknown(f"{module.spec.name} has no readable {name}"), module, name)
    imported = value

    def resolve_attribute() -> Value:
        result = interpreter.force_value(imported)
        # As for `from . import name` in the package itself.
        is_submodule = imported.is_call_free and type(result) is Unknown
        return submodule if submodule and is_submodule else _record_origin(result, module, name)

    thunk = interpreter.create_thunk(resolve_attribute, imported.symbol, operands=[imported])
    thunk.owner = None if imported.is_call_free else imported
    return thunk


def _find_lazy_export(interpreter: Interpreter, scope: Scope, name: str) -> Value | None:
    """A module's `__getattr__` is assumed to return what the module imports for type checkers."""
    imports = scope.source.index.imports if scope.get_latest_value("__getattr__") else ()
    origins = {(entry.level, entry.module, entry.member) for entry in imports if entry.alias == name}
    return import_name(interpreter, scope.source, *origins.pop()) if len(origins) == 1 else None


def _record_origin(value: Value, module: Module, name: str) -> Value:
    """Record how an unknown `value` can be imported, so that it can be inspected at run time."""
    unknown = value.implementation if isinstance(value, Wrapper) else value
    if isinstance(unknown, Unknown) and not isinstance(unknown, ExternalName) and unknown.import_origin is None:
        unknown.import_origin = (module.spec, name)
    return value


def lookup_star_import(interpreter: Interpreter, module: Value, name: str, *, has_other_binding: bool) -> Value | None:
    """Return the value that `from module import *` binds to `name`, if any."""
    module = interpreter.force_value(module)
    scope = load_module(interpreter, module) if isinstance(module, Module) else None
    if not isinstance(module, Module) or scope is None:
        is_exported = interpreter.plugin.is_exported(module.name, name) if isinstance(module, ExternalName) else None
        if isinstance(module, ExternalName) and is_exported is not None:
            return interpreter.get_external_value(f"{module.name}.{name}") if is_exported else None
        return None if has_other_binding or name.startswith("_") else Unknown("it may come from a star import")
    if module.is_being_searched:
        return None
    module.is_being_searched = True
    try:
        return _lookup_export(interpreter, module, scope, name)
    finally:
        module.is_being_searched = False


def _lookup_export(interpreter: Interpreter, module: Module, scope: Scope, name: str) -> Value | None:
    declared = scope.get_latest_value("__all__")
    exports = sequences.get_elements(interpreter, declared) if declared else None
    if exports is None:
        is_public = not name.startswith("_")
    else:
        is_public = any(isinstance(export.value, Constant) and export.value.value == name for export in exports)
    if not is_public or lookup_local_name(interpreter, scope, name) is None:
        return None
    if declared and exports is None:
        return Unknown("__all__ is computed at run time")
    return load_module_attribute(interpreter, module, name)


def read_installed_value(interpreter: Interpreter, value: ExternalName | ExternalCallResult) -> Value:
    """Return the definition of an external `value` in installed source, or `value` if that does not determine it."""
    if value.installed_value is None:
        value.installed_value = value
        result: Value | None = None
        if isinstance(value, ExternalCallResult):
            callee, arguments = interpreter.resolve_external_value(value.callee), value.arguments
            if isinstance(callee, Function | Wrapper | Class):
                result = interpreter.run_in_context(
                    lambda: interpreter.force_value(interpreter.call_value(callee, arguments)),
                    AllocationContext(ExecutionContext()),
                )
        elif not interpreter.plugin.is_fully_modelled(value.name):
            result = _read_installed_name(interpreter, value.name)
        result = result and interpreter.resolve_external_value(interpreter.resolve_single_value(result))
        definition = result.implementation if isinstance(result, Wrapper) else result
        if result and (isinstance(definition, ExternalName) or not isinstance(definition, Unknown)):
            value.installed_value = result
    return value.installed_value


def split_installed_name(interpreter: Interpreter, name: str) -> tuple[ModuleSpec, list[str]] | None:
    """Split a qualified `name` into an installed module and the attributes that follow it."""
    parts = name.split(".")
    for length in range(len(parts) - 1, 0, -1):
        if (spec := interpreter.resolver.resolve_installed(".".join(parts[:length]))) and spec.file:
            return spec, parts[length:]
    return None


def _read_installed_name(interpreter: Interpreter, name: str) -> Value | None:
    if (parts := split_installed_name(interpreter, name)) is None:
        return None
    spec, attributes = parts
    value: Value = get_module(interpreter, spec)
    for attribute in attributes:
        owner = interpreter.resolve_external_value(value)
        value = interpreter.load_attribute(owner, attribute, interpreter.root_source.module_location)
    return value
