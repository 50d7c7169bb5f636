"""The results of roots: from memory, from the cache on disk, or else from a new analysis."""

import os
from functools import cached_property

from flake8_stategraph.diagnostics import Diagnostic
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.engine.snapshot import Snapshot
from flake8_stategraph.project.cache import Cache, Dependencies, compute_digest
from flake8_stategraph.syntax.garbage_collection import pause_garbage_collection
from flake8_stategraph.syntax.parser_import import import_libcst
lazy from flake8_stategraph.engine.analyser import Analyser
lazy from flake8_stategraph.engine.results import RootResult, create_failed_result, deserialize_result, serialize_result


class _Entry:
    """Not a NamedTuple, which would evaluate its annotations and so load the lazy imports at start-up."""

    def __init__(self, result: RootResult, text_digest: str, dependencies: Dependencies) -> None:
        self.result = result
        self.text_digest = text_digest
        self.dependencies = dependencies


class RootStore:
    """Valid for one snapshot. The entries of `previous` are reused if nothing that they depend on has changed."""

    def __init__(self, snapshot: Snapshot, cache: Cache, previous: RootStore | None) -> None:
        self._snapshot = snapshot
        self._cache = cache
        self._results: dict[str, RootResult] = {}
        self._entries: dict[str, _Entry] = previous._entries if previous else {}
        self._failed_queries: set[object] = previous._failed_queries if previous else set()

    @cached_property
    def analyser(self) -> Analyser:
        with pause_garbage_collection():  # imports allocate many objects, none of which is garbage
            import_libcst()
            return Analyser(self._snapshot.create_recording_resolver, self._cache, self._failed_queries)

    def get_result(self, path: str) -> RootResult:
        """Return the result of the root `path`; an internal error becomes its failure. Raises SettingError."""
        if path not in self._results:
            result: RootResult | list[Diagnostic] = catch_internal_errors(lambda: self._load_or_analyse(path))
            self._results[path] = create_failed_result(result[0]) if isinstance(result, list) else result
        return self._results[path]

    def add_result(self, path: str, result: RootResult) -> None:
        """Add the result that another process computed for this snapshot."""
        self._results[path] = result

    def load_result(self, path: str) -> RootResult | None:
        """Return the result of `path` if that needs no analysis. Raises SettingError."""
        if path not in self._results:
            text, file_system = self._snapshot.read_source(path), self._snapshot.file_system
            entry, digest = self._entries.get(path), compute_digest(text)
            if not (entry and entry.text_digest == digest and entry.dependencies.is_current(file_system)):
                if (cached := self._cache.load_entry(self._get_cache_key(path), digest, file_system)) is None:
                    return None
                entry = self._entries[path] = _Entry(deserialize_result(cached[0]), digest, cached[1])
            self._results[path] = entry.result
        return self._results[path]

    def _load_or_analyse(self, path: str) -> RootResult:
        key, unsaved_texts = self._get_cache_key(path), self._snapshot.unsaved_texts
        # Of several flake8 workers that need one root, the first analyses it and the others load its result.
        with self._cache.lock_entry(key):
            if result := self.load_result(path):
                return result
            text = self._snapshot.read_source(path)
            result, dependencies = self.analyser.analyse_root(path, text)
            if dependencies:
                self._entries[path] = _Entry(result, compute_digest(text), dependencies)
                if unsaved_texts.keys().isdisjoint([path, *dependencies.texts]):
                    self._cache.store_entry(key, compute_digest(text), dependencies, serialize_result(result))
            return result

    def _get_cache_key(self, path: str) -> object:
        # Messages give paths relative to the working directory.
        return path, os.getcwd(), self._snapshot.get_settings(path)
