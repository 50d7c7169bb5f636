"""Which roots use a file, and what those roots establish, in one snapshot of the files."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial

from flake8_stategraph.diagnostics import Diagnostic, create_unchecked_diagnostic
from flake8_stategraph.engine.factories import find_imported_factories
from flake8_stategraph.engine.file_records import RecordStore, create_unsaved_records, find_imported_names
from flake8_stategraph.engine.import_index import ImportIndex
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.engine.prefilter import (
    Prefilter,
    builds_graphs,
    declares_state,
    may_import_graph_code,
    may_wire_graphs,
)
from flake8_stategraph.engine.snapshot import Snapshot
from flake8_stategraph.project.environment import is_installed
from flake8_stategraph.project.server_config import find_own_entries, find_server_entries
from flake8_stategraph.project.settings import SettingError
lazy from flake8_stategraph.engine.results import RootResult, create_failed_result
lazy from flake8_stategraph.engine.root_store import RootStore
lazy from flake8_stategraph.project.definitions import DefinitionFinder
lazy from flake8_stategraph.project.facts import CALLER_FACT_KINDS, Fact, FactKind
lazy from flake8_stategraph.syntax.spellings import assigns_attribute, count_spellings, may_read_configurable
lazy from flake8_stategraph.syntax.text_index import get_text_index


class Project:
    def __init__(self, snapshot: Snapshot, records: RecordStore, results: RootStore) -> None:
        self.snapshot = snapshot
        self.results = results
        self._records = records
        self._indexes: dict[str, ImportIndex] = {}
        self._imports: dict[str, set[str]] = {}
        self._is_root_by_path: dict[str, bool] = {}
        self._may_wire_by_path: dict[str, bool] = {}
        self._roots: dict[tuple[str, bool], list[str]] = {}

    @cached_property
    def _definitions(self) -> DefinitionFinder:
        return DefinitionFinder()

    @cached_property
    def _prefilter(self) -> Prefilter:
        return Prefilter(self._definitions)

    def is_root(self, path: str) -> bool:
        """Return whether `path` has graph code of its own, or uses imported graph code."""
        if path not in self._is_root_by_path:
            self._is_root_by_path[path] = self._passes_prefilter(path, self.snapshot.read_source(path))
        return self._is_root_by_path[path]

    def find_roots(self, path: str, *, include_callers: bool = False) -> list[str]:
        """Return `path` if it is a root, and the roots that import it and may wire a graph or, optionally, run one."""
        if (path, include_callers) not in self._roots:
            candidates = {path}
            if index := self._get_index(path):
                candidates |= index.find_running_files(path) if include_callers else index.find_wiring_files(path)
            saver_users = self._find_saver_users(path)
            candidates |= saver_users

            def is_relevant(other: str) -> bool:
                is_user = other == path or include_callers or other in saver_users or self._may_wire(other)
                return is_user and self.is_root(other)

            # An internal error is reported when its own file is checked.
            self._roots[path, include_callers] = [
                other for other in sorted(candidates) if catch_internal_errors(partial(is_relevant, other)) is True
            ]
        return self._roots[path, include_callers]

    def get_result(self, root: str) -> RootResult:
        """Return the result of `root`. An invalid setting, which checking `root` itself reports, becomes a failure."""
        try:
            return self.results.get_result(root)
        except SettingError as error:
            return create_failed_result(create_unchecked_diagnostic(str(error)))

    def has_result(self, root: str) -> bool:
        """Return whether the result of `root` needs no analysis. `get_result` reports any error."""
        with suppress(SettingError):
            return isinstance(catch_internal_errors(partial(self.results.load_result, root)), RootResult)
        return True

    def is_established(self, fact: Fact, excluded_root: str | None = None) -> bool:
        """Return whether a file other than `excluded_root` establishes `fact`."""
        if fact.kind == FactKind.MUTATED:
            importers = index.find_importers(fact.path) if (index := self._get_index(fact.path)) else []
            texts = (self.snapshot.read_source(path) for path in importers if path != excluded_root)
            return any(fact.subject in get_text_index(text).mutated_names.containers for text in texts)
        if fact.kind == FactKind.SPELLED:
            paths = index.paths if (index := self._get_index(fact.path)) else ()
            other_texts = (self.snapshot.read_source(path) for path in paths if path != fact.path)
            return any(count_spellings(text, fact.subject) for text in other_texts)
        if fact.kind == FactKind.ATTRIBUTE_ASSIGNED:
            paths = _find_closure(fact.path, index.find_importers) if (index := self._get_index(fact.path)) else ()
            return any(assigns_attribute(self.snapshot.read_source(path), fact.subject) for path in paths)
        if fact.kind == FactKind.CONFIGURABLE_READ:
            paths = _find_closure(fact.path, self._resolve_imports)
            return any(may_read_configurable(self.snapshot.read_source(path), fact.subject) for path in paths)
        if fact.kind == FactKind.SPELLED_IN_IMPORTS:
            paths = {fact.path, *self._resolve_imports(fact.path)}
            return any(count_spellings(self.snapshot.read_source(path), fact.subject) for path in paths)
        roots = self.find_roots(fact.path, include_callers=fact.kind in CALLER_FACT_KINDS)
        return any(fact in self.get_result(root).facts for root in roots if root != excluded_root)

    def _passes_prefilter(self, path: str, text: str) -> bool:
        if builds_graphs(text) or declares_state(text) or os.environ.get("STATEGRAPH_NO_PREFILTER"):
            return bool(text)
        if self._calls_factory(path, text) or find_own_entries(self.snapshot.file_system, path):
            return True
        with suppress(SettingError):  # reported with the files that contain graph code
            return may_import_graph_code(text) and self._prefilter.imports_graph_code(
                self.snapshot.create_resolver(path), text
            )
        return False

    def _find_saver_users(self, path: str) -> set[str]:
        """Return the files that can show a fault in a saver or store of `path`, by serving or running its graph."""
        if catch_internal_errors(partial(self.is_root, path)) is not True:
            return set()
        text, users = self.snapshot.read_source(path), set[str]()
        if "Saver" in text or "checkpointer" in text or "store=" in text:
            users |= {entry.path for entry in find_server_entries(self.snapshot.file_system, path)}
        if "Saver" in text and "conn" in text and (index := self._get_index(path)):
            users |= index.find_running_files(path)
        return users

    def _may_wire(self, path: str) -> bool:
        if path not in self._may_wire_by_path:
            text = self.snapshot.read_source(path)
            self._may_wire_by_path[path] = may_wire_graphs(text) or self._calls_factory(path, text)
        return self._may_wire_by_path[path]

    def _calls_factory(self, path: str, text: str) -> bool:
        index = self._get_index(path)
        if index and index.factory_names and not index.factory_names.isdisjoint(find_imported_names(path, text)):
            with suppress(SettingError):
                return bool(find_imported_factories(self.snapshot.create_resolver(path), self._definitions, text))
        return False

    def _get_index(self, path: str) -> ImportIndex | None:
        """Return the index of the project that contains `path`, or None for a stub or an installed file."""
        if not path or is_installed(path):
            return None
        directory = self._records.find_project_directory(path)
        if directory not in self._indexes:
            unsaved_records = create_unsaved_records(directory, self.snapshot.unsaved_texts)
            self._indexes[directory] = ImportIndex(
                self._records.get_records(directory) | unsaved_records, self._is_import_root, self._resolve_imports
            )
        return self._indexes[directory]

    def _is_import_root(self, directory: str) -> bool:
        """Return whether the modules in `directory` can be imported by their bare names from other directories."""
        try:
            source_roots = self.snapshot.get_settings(os.path.join(directory, "_")).source_roots
        except SettingError:
            source_roots = ()
        return os.path.basename(directory) == "src" or directory in source_roots

    def _resolve_imports(self, path: str) -> set[str]:
        def find_imported_files() -> set[str]:
            resolver, text = self.snapshot.create_resolver(path), self.snapshot.read_source(path)
            return set(self._definitions.find_imported_files(resolver, path, text))

        if path not in self._imports:
            self._imports[path] = set()
            with suppress(SettingError):
                paths: set[str] | list[Diagnostic] = catch_internal_errors(find_imported_files)
                self._imports[path] = set() if isinstance(paths, list) else paths
        return self._imports[path]


def _find_closure(path: str, find_neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    reached, frontier = {path}, {path}
    while frontier := set[str]().union(*map(find_neighbours, frontier)) - reached:
        reached |= frontier
    return reached
