"""The reverse import index: finds the files with graph code that import a given file, directly or not.

Names select the candidates, so that only imports on a possible path from graph code to the file are resolved.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property

from flake8_stategraph.engine.file_records import FileRecord

MAX_IMPORT_DEPTH = 12

type _ImportersByName = dict[str, list[str]]
type _ImporterFinder = Callable[[str], frozenset[str]]


class ImportIndex:
    def __init__(
        self,
        records: Mapping[str, FileRecord],
        is_import_root: Callable[[str], bool],
        resolve_imports: Callable[[str], Collection[str]],
    ) -> None:
        """`resolve_imports` returns the project files that a file imports."""
        self._records = records
        self._is_import_root = is_import_root
        self._resolve_imports = resolve_imports

    @property
    def paths(self) -> Collection[str]:
        return self._records.keys()

    @cached_property
    def factory_names(self) -> set[str]:
        """The names of the project's graph factories and of their modules."""
        return {
            name
            for path, record in self._records.items()
            if record.factory_names
            for name in (*record.factory_names.split(), os.path.basename(_get_module_path(path)))
        }

    def find_wiring_files(self, path: str) -> set[str]:
        """Return the files that may wire a graph, among `path` and its transitive importers."""
        return self._find_dependents(path, self._wiring_importers) & self._wiring_files

    def find_running_files(self, path: str) -> set[str]:
        """Return the files that may wire or run a graph, among `path` and its transitive importers."""
        return self._find_dependents(path, self._running_importers) & self._running_files

    def find_importers(self, path: str) -> list[str]:
        """Return all the direct importers of `path`."""
        return sorted(self._all_importers(path))

    def _find_dependents(self, path: str, find_importers: _ImporterFinder) -> set[str]:
        dependents, frontier = {path}, {path}
        for _ in range(MAX_IMPORT_DEPTH):
            frontier = set[str]().union(*map(find_importers, frontier)) - dependents
            dependents |= frontier
        return dependents

    def _resolve_importers(self, path: str, importers_by_name: _ImportersByName) -> Iterator[str]:
        directory, name = os.path.split(_get_module_path(path))
        package, prefix = os.path.basename(directory), os.path.join(directory, "")
        is_top_level = name in importers_by_name and (path.endswith("__init__.py") or self._is_import_root(directory))
        for importer in importers_by_name.get(name, ()):
            # Most namesakes in a monorepo are ruled out here, without reading the importer.
            is_visible = (
                is_top_level or importer.startswith(prefix) or package in self._records[importer].imported_names
            )
            if is_visible and path in self._resolve_imports(importer):
                yield importer

    @cached_property
    def _wiring_files(self) -> set[str]:
        names = self.factory_names
        return {
            path
            for path, record in self._records.items()
            if record.may_wire or (names and not names.isdisjoint(record.imported_names.split()))
        }

    @cached_property
    def _running_files(self) -> set[str]:
        return self._wiring_files | {path for path, record in self._records.items() if record.may_run}

    @cached_property
    def _wiring_importers(self) -> _ImporterFinder:
        return self._index_reachable_files(self._wiring_files)

    @cached_property
    def _running_importers(self) -> _ImporterFinder:
        return self._index_reachable_files(self._running_files)

    @cached_property
    def _all_importers(self) -> _ImporterFinder:
        return self._index_reachable_files(self._records)

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._records:
            paths.setdefault(_get_module_path(path).rpartition(os.sep)[2], []).append(path)
        return paths

    def _index_reachable_files(self, start_paths: Iterable[str]) -> _ImporterFinder:
        """Index `start_paths`, and the files that they may import transitively, by each name that they import."""
        importers: _ImportersByName = {}
        visited = set(pending := list(start_paths))
        while pending:
            path = pending.pop()
            for name in self._records[path].imported_names.split():
                if name not in importers:
                    importers[name] = []
                    pending += (new_paths := set(self._paths_by_name.get(name, ())) - visited)
                    visited |= new_paths
                importers[name].append(path)
        return cache(lambda path: frozenset(self._resolve_importers(path, importers)))


def _get_module_path(path: str) -> str:
    """Return `path` without its suffix, or its directory if it is a package."""
    return path.removesuffix(".py").removesuffix(f"{os.sep}__init__")
