"""The prefilter: decides from text whether a file can have diagnostics. Most cannot, and are never parsed.

The substring tests only skip work: a match in a comment or string costs a parse, and the analysis decides the result.
"""

import re
from collections.abc import Iterable

from flake8_stategraph.plugins.registry import PLUGIN
lazy from flake8_stategraph.project.definitions import DefinitionFinder
lazy from flake8_stategraph.project.modules import ModuleResolver
lazy from flake8_stategraph.syntax.text_index import DefinitionKind, get_text_index

_KEYWORDS = PLUGIN.keywords
# No other library has these names, so they count even if they are imported through a project module.
_CONSTRUCTORS = tuple(_KEYWORDS.factories & _KEYWORDS.setup_names)
_FACTORY_NAMES = tuple((_KEYWORDS.factories | _KEYWORDS.factory_parameters) - _KEYWORDS.setup_names)
_SETUP_CALLS = tuple(f".{name}" for name in _KEYWORDS.setup_names & _KEYWORDS.tracked_methods)
_RUN_CALLS = tuple(f".{name}(" for name in _KEYWORDS.observed_methods)


def builds_graphs(text: str) -> bool:
    return _contains_any(text, _CONSTRUCTORS) or (_imports_library(text) and _contains_any(text, _FACTORY_NAMES))


def declares_state(text: str) -> bool:
    if _imports_library(text) and _contains_any(text, _KEYWORDS.declaration_names):
        return True
    if "Annotated" in text:
        has_metadata = _contains_any(text, _KEYWORDS.metadata_modules) or _contains_any(text, _KEYWORDS.metadata_names)
        return has_metadata or bool(re.search(r"class\s+\w*State\b", text))
    return "class " in text and _contains_any(text, _KEYWORDS.metadata_names)


def may_import_graph_code(text: str) -> bool:
    return "import" in text and ("class " in text or _calls_graph_method(text))


def calls_builder_method(text: str) -> bool:
    return _contains_any(text, _SETUP_CALLS)


def calls_run_method(text: str) -> bool:
    return _contains_any(text, _RUN_CALLS)


def may_wire_graphs(text: str) -> bool:
    return builds_graphs(text) or calls_builder_method(text) or _calls_compile(text)


def _calls_compile(text: str) -> bool:
    return ".compile(" in text and bool(re.search(r"\.compile\((?<!\bre\.compile\()", text))


def _calls_graph_method(text: str) -> bool:
    return calls_run_method(text) or calls_builder_method(text) or _calls_compile(text)


def _imports_library(text: str) -> bool:
    return _contains_any(text, _KEYWORDS.package_prefixes)


def _contains_any(text: str, substrings: Iterable[str]) -> bool:
    return any(substring in text for substring in substrings)


class Prefilter:
    """Follows the imports of a file that has no graph code of its own. Its caches last for one run."""

    def __init__(self, definition_finder: DefinitionFinder) -> None:
        self._definition_finder = definition_finder
        self._files_without_graphs: set[str] = set()
        self._class_references: dict[str, set[str] | None] = {}  # None if the file declares state
        self._imported_files: dict[str, list[str]] = {}

    def imports_graph_code(self, resolver: ModuleResolver, text: str) -> bool:
        path = resolver.root_path
        if self._inherits_state(resolver, path, text, get_text_index(text).class_references, set()):
            return True
        if calls_run_method(text) and _contains_any(text, _KEYWORDS.holder_paths):
            return True
        return _calls_graph_method(text) and self._reaches_builder(resolver, path, text)

    def _inherits_state(
        self, resolver: ModuleResolver, path: str, text: str, names: set[str], visited: set[object]
    ) -> bool:
        """Return whether a base or field type in `names` is imported from a file that declares state."""
        for name in names:
            for imported_path, defined_name, kind in self._definition_finder.find_imported_definitions(
                resolver, path, text, name
            ):
                imported_text = resolver.file_system.read_text(imported_path) or ""
                if (imported_path, defined_name) in visited or kind is DefinitionKind.FUNCTION:
                    continue
                visited.add((imported_path, defined_name))
                if imported_path not in self._class_references:
                    has_graph_code = declares_state(imported_text) or builds_graphs(imported_text)
                    self._class_references[imported_path] = (
                        None if has_graph_code else get_text_index(imported_text).class_references
                    )
                if (references := self._class_references[imported_path]) is None:
                    return True
                # A file's references are the same for every name that it defines.
                if imported_path not in visited:
                    visited.add(imported_path)
                    if self._inherits_state(resolver, imported_path, imported_text, references, visited):
                        return True
        return False

    def _reaches_builder(self, resolver: ModuleResolver, path: str, text: str) -> bool:
        pending = list(self._definition_finder.find_imported_files(resolver, path, text))
        visited: set[str] = set()
        while pending:
            imported_path = pending.pop()
            if imported_path in visited or imported_path in self._files_without_graphs:
                continue
            visited.add(imported_path)
            imported_text = resolver.file_system.read_text(imported_path) or ""
            if builds_graphs(imported_text):
                return True
            if imported_path not in self._imported_files:
                self._imported_files[imported_path] = list(
                    self._definition_finder.find_imported_files(resolver, imported_path, imported_text)
                )
            pending += self._imported_files[imported_path]
        self._files_without_graphs |= visited
        return False
