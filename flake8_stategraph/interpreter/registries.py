"""Module-level containers that other modules fill on import, such as by a registering decorator.

Imports and calls into other files are evaluated on demand, so those writes must be searched for.
"""

import os
from typing import TYPE_CHECKING

from flake8_stategraph.interpreter import modules
from flake8_stategraph.interpreter.escapes import get_referenced_values
from flake8_stategraph.interpreter.events import PostponedCall
from flake8_stategraph.interpreter.values import BoundMethod, Class, Collection, Constant, Dict, Function, Thunk, Value
from flake8_stategraph.project.modules import ModuleSpec
from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.text_index import TextIndex, get_text_index

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_MAX_MODULES = 400  # that are searched for one registry
_DYNAMIC_IMPORTS = ("import_module", "__import__", "iter_modules", "walk_packages", "entry_points", "exec_module")


def fill_registry(interpreter: Interpreter, container: Collection | Dict, name: str, source: Source) -> bool:
    """Execute the import-time writes to `container`, which `source` calls `name`. Return whether there is no other."""
    if not interpreter.has_setup_code(interpreter.root_source):
        return False
    if container not in interpreter.registries:
        interpreter.registries[container] = False
        if not _holds_data(container) and _execute_writes(interpreter, container, name, source):
            # Data, such as a counter or a cache, is also written by callbacks that no call in source leads to.
            interpreter.registries[container] = bool(get_referenced_values(container)) and not _holds_data(container)
    return interpreter.registries[container]


def _holds_data(container: Collection | Dict) -> bool:
    return any(isinstance(value, Constant) for value in get_referenced_values(container))


def _execute_writes(interpreter: Interpreter, container: Collection | Dict, name: str, source: Source) -> bool:
    writers = frozenset(function for function, body in source.index.function_bodies if _mutates(TextIndex(body), name))
    if (specs := _find_writing_modules(interpreter, source, name, writers)) is None:
        return False
    interpreter.registries[container] = True  # so that the writers find the container
    for spec in specs:
        scope = modules.load_module(interpreter, modules.get_module(interpreter, spec))
        for event in scope.context.select_events(PostponedCall) if scope else ():
            if _get_callee_name(event.thunk) in writers:
                interpreter.force_value(event.thunk)
    return True


def _find_writing_modules(
    interpreter: Interpreter, source: Source, name: str, writers: frozenset[str]
) -> list[ModuleSpec] | None:
    """Return the imported modules that use the registry, in import order, or None if other code may write to it."""
    resolver, root = interpreter.resolver, interpreter.root_source
    is_written_implicitly = any(writer.startswith("__") for writer in writers)  # as by `__init_subclass__`
    if is_written_implicitly or not all(_writes_only_on_import(other.index, name, writers) for other in (source, root)):
        return None
    texts = _read_import_closure(interpreter)
    if texts is None or source.path not in (spec.file for spec in texts):
        return None
    indexes = {spec: get_text_index(text) for spec, text in texts.items()}
    users = [spec for spec, index in indexes.items() if index.has_name(name, *writers)]
    if any(index.has_name(*_DYNAMIC_IMPORTS) for index in indexes.values()) or not all(
        _writes_only_on_import(indexes[spec], name, writers) for spec in users
    ):
        return None
    # An application may import further plugins before it imports the root.
    imported_paths = {spec.file for spec in texts}
    for directory in {os.path.dirname(spec.file or "") for spec in users}:
        for path in (os.path.join(directory, entry) for entry in resolver.file_system.list_directory(directory)):
            text = resolver.file_system.read_text(path) if path.endswith(".py") and path not in imported_paths else None
            if text and (get_text_index(text).has_name(*writers) or _mutates(get_text_index(text), name)):
                return None
    return users


def _mutates(index: TextIndex, name: str) -> bool:
    return index.has_name(name) and name in index.mutated_names.containers


def _writes_only_on_import(index: TextIndex, name: str, writers: frozenset[str]) -> bool:
    if any(entry.member in (name, *writers) and entry.alias != entry.member for entry in index.imports):
        return False
    bodies = (TextIndex(body) for function, body in index.function_bodies if function not in writers)
    return not any(body.has_name(*writers) or _mutates(body, name) for body in bodies)


def _read_import_closure(interpreter: Interpreter) -> dict[ModuleSpec, str] | None:
    """Return the text of the root and of each project module that it imports, each after its own imports."""
    resolver, root = interpreter.resolver, interpreter.root_source
    texts: dict[ModuleSpec, str] = {}
    visited = {root.path}

    def visit_module(spec: ModuleSpec, path: str, text: str) -> None:
        for entry in get_text_index(text).imports:
            parts = [*entry.module.split("."), entry.member]
            # Python runs the packages above a module first.
            for length in range(0 if entry.level else 1, len(parts) + 1):
                imported = resolver.resolve_in_project(path, entry.level, ".".join(filter(None, parts[:length])), "")
                if imported and imported.file and imported.file not in visited and len(visited) < _MAX_MODULES:
                    visited.add(imported.file)
                    visit_module(imported, imported.file, resolver.file_system.read_text(imported.file) or "")
        texts[spec] = text

    visit_module(interpreter.modules[root.path].spec, root.path, root.text)
    return texts if len(visited) < _MAX_MODULES else None


def _get_callee_name(value: Value) -> str:
    """Return the name of the function that a postponed call goes to, or of the factory that returned its callee."""
    match value:
        case Thunk(callee_symbol=(_, str(method))):
            return method or _get_callee_name(value.operands[0])
        case Thunk(import_statement=(_, _, _, str(member))):
            return member
        case Thunk(symbol=(_, str(attribute))):
            return attribute
        case BoundMethod():
            return _get_callee_name(value.function)
    return value.name if isinstance(value, Function | Class) else ""
