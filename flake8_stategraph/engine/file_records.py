"""What the import index knows about each file of a project. Records are cached on disk by change stamp."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from flake8_stategraph.engine.factories import find_defined_factories
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.engine.prefilter import calls_run_method, may_wire_graphs
from flake8_stategraph.engine.sources import read_source
from flake8_stategraph.plugins.registry import PLUGIN
from flake8_stategraph.project.cache import Cache
from flake8_stategraph.project.files import MAX_FILE_BYTES, FileSystem, get_change_stamp
from flake8_stategraph.project.project_tree import ProjectTree

MIN_CACHED_FILE_COUNT = 20  # fewer files are read as fast as a cache entry
# Matches in comments and strings only add candidates, which the module resolver rejects.
_IMPORT_STATEMENT = r"(?:from|import)\b(?:[\w \t.,]|\\\n)*+(?:\([^()]*+(?:\([^()]*+\)[^()]*+)*+)?"

# By path: the hash of a change stamp and the fields of a FileRecord. One string loads much faster than a list.
type _Entries = dict[str, str]


class FileRecord(NamedTuple):
    may_wire: bool = False
    may_run: bool = False
    imported_names: str = ""  # the identifiers in its import statements, separated by spaces
    factory_names: str = ""


class RecordStore:
    """The records of the files on disk. A file is read only if its change stamp is new."""

    def __init__(self, cache_directory: str | None) -> None:
        # Records do not depend on other distributions, and any reinstall of the linter rewrites this module.
        self._cache = Cache(cache_directory, lambda: (get_change_stamp(__file__), list(map(sorted, PLUGIN.keywords))))
        self._entries: dict[str, _Entries] = {}  # by project directory
        self.expire_records()

    def expire_records(self) -> None:
        self._tree = ProjectTree()
        self._records: dict[str, dict[str, FileRecord]] = {}

    def find_project_directory(self, path: str) -> str:
        return self._tree.find_project_directory(path)

    def get_records(self, directory: str) -> dict[str, FileRecord]:
        """Return the record of each file in the project `directory`, by absolute path."""
        if directory not in self._records:
            paths, key = self._tree.list_files(directory), ("file records", directory)
            with self._cache.lock_entry(key):
                old_entries = self._entries.get(directory) or self._cache.load(key, "", FileSystem()) or {}
                entries = self._entries[directory] = _update_entries(paths, old_entries)
                if entries != old_entries and len(paths) >= MIN_CACHED_FILE_COUNT:
                    self._cache.store(key, "", FileSystem(), entries)
            self._records[directory] = {path: _decode_entry(entry) for path, entry in entries.items()}
        return self._records[directory]


def _update_entries(paths: list[str], old_entries: _Entries) -> _Entries:
    entries: _Entries = {}
    for path in paths:
        if (stamp := get_change_stamp(path)) is None or stamp[-1] > MAX_FILE_BYTES:
            continue
        if (entry := old_entries.get(path)) and entry.startswith(f"{hash(stamp)},"):
            entries[path] = entry
        # An internal error is reported when its own file is checked.
        elif isinstance(record := catch_internal_errors(partial(_read_record, path)), FileRecord):
            entries[path] = ",".join(map(str, (hash(stamp), *record)))
    return entries


def _decode_entry(entry: str) -> FileRecord:
    _, may_wire, may_run, imported_names, factory_names = entry.split(",")
    return FileRecord(may_wire == "True", may_run == "True", imported_names, factory_names)


def create_unsaved_records(directory: str, unsaved_texts: Mapping[str, str]) -> dict[str, FileRecord]:
    prefix = os.path.join(directory, "")
    return {path: _create_record(path, text) for path, text in unsaved_texts.items() if path.startswith(prefix)}


def find_imported_names(path: str, text: str) -> set[str]:
    """Return a superset of the module and member names that `text`, the file at `path`, imports."""
    statements = "\n".join(statement for statement in re.findall(_IMPORT_STATEMENT, text) if "import" in statement)
    names = set(re.findall(r"\w+", statements)) - {"from", "import", "as"}
    directories = path.split(os.sep)[-2::-1]
    for dots in re.findall(r"from\s*(\.+)\s*import\b", statements):
        names.update(directories[len(dots) - 1 : len(dots)])
    return names


def _read_record(path: str) -> FileRecord:
    return _create_record(path, read_source(path)[0])


@lru_cache(32)  # an editor's open files are indexed again after each change to one of them
def _create_record(path: str, text: str) -> FileRecord:
    return FileRecord(
        may_wire_graphs(text),
        calls_run_method(text),
        " ".join(find_imported_names(path, text)),
        " ".join(find_defined_factories(text)),
    )
