"""File system access that records each read, so that the cache can detect a stale result."""

import os
import re
import stat
import tokenize
from collections.abc import Callable, Mapping
from enum import StrEnum, auto
from functools import wraps
from weakref import WeakKeyDictionary

SOURCE_SUFFIXES = (".py", ".ipynb")
EXCLUDED_DIRECTORY_NAMES = frozenset(
    {".git", ".hg", ".ipynb_checkpoints", "__pycache__", "node_modules", "site-packages"}
)
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
MAX_FILE_BYTES = 8_000_000  # more than any file within the parser's limit
_METADATA_SUFFIXES = (".dist-info", ".egg-info")


class PathKind(StrEnum):
    FILE = auto()
    DIRECTORY = auto()
    OTHER = auto()  # missing, inaccessible or a special file


_KIND_BY_FILE_TYPE = {stat.S_IFREG: PathKind.FILE, stat.S_IFDIR: PathKind.DIRECTORY}


def read_text(path: str) -> str:
    with tokenize.open(path) as file:
        return file.read()


def read_text_lossily(path: str) -> str:
    """Decode a file of unknown encoding well enough to search it for ASCII keywords."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_FILE_BYTES).replace(b"\0", b"").decode("latin-1")
    except OSError:
        return ""


def get_change_stamp(path: str) -> tuple[int, int, int] | None:
    """Return a value that changes when `path` is rewritten or replaced. Installers can set mtime, but not ctime."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size


def _list_names(directory: str) -> list[str]:
    try:
        return os.listdir(directory)
    except OSError, ValueError:
        return []


def memoize_per_file_system[T](function: Callable[[FileSystem, str], T]) -> Callable[[FileSystem, str], T]:
    """Call `function` once for each path and snapshot, so that every snapshot records the reads."""
    results_by_file_system: WeakKeyDictionary[FileSystem, dict[str, T]] = WeakKeyDictionary()

    @wraps(function)
    def get_result(file_system: FileSystem, path: str) -> T:
        results = results_by_file_system.setdefault(file_system, {})
        if path not in results:
            results[path] = function(file_system, path)
        return results[path]

    return get_result


class FileSystem:
    """A snapshot of the file system: each query is memoised."""

    def __init__(self, unsaved_texts: Mapping[str, str] | None = None) -> None:
        self._unsaved_texts = {} if unsaved_texts is None else unsaved_texts
        self.path_kinds: dict[str, PathKind] = {}
        self.texts: dict[str, str | None] = {}
        self.listings: dict[str, list[str]] = {}
        self.distribution_stamps: dict[str, str] = {}
        self.file_stamps: dict[str, str] = {}
        self.name_matches: dict[str, dict[str, list[str]]] = {}  # by directory and pattern

    def is_file(self, path: str) -> bool:
        return self.get_path_kind(path) is PathKind.FILE

    def is_directory(self, path: str) -> bool:
        return self.get_path_kind(path) is PathKind.DIRECTORY

    def get_path_kind(self, path: str) -> PathKind:
        if path not in self.path_kinds:
            try:
                mode = stat.S_IFREG if path in self._unsaved_texts else os.stat(path).st_mode
            except OSError, ValueError:
                mode = 0
            self.path_kinds[path] = _KIND_BY_FILE_TYPE.get(stat.S_IFMT(mode), PathKind.OTHER)
        return self.path_kinds[path]

    def read_text(self, path: str) -> str | None:
        """Return a file's text, or None if it is missing, unreadable, not text or too large."""
        if path not in self.texts:
            self.texts[path] = self._unsaved_texts[path] if path in self._unsaved_texts else self._read_file(path)
        return self.texts[path]

    def list_directory(self, directory: str) -> list[str]:
        if directory not in self.listings:
            self.listings[directory] = sorted(set(_list_names(directory)) - {"__pycache__"})
        return self.listings[directory]

    def match_names(self, directory: str, pattern: str) -> list[str]:
        """Return the names in `directory` that match the regular expression `pattern`; no other name is recorded."""
        matches = self.name_matches.setdefault(directory, {})
        if pattern not in matches:
            matches[pattern] = sorted(filter(re.compile(pattern).fullmatch, _list_names(directory)))
        return matches[pattern]

    def get_file_stamp(self, path: str) -> str:
        """Record a dependency on a file that is too large to hash for each result."""
        if path not in self.file_stamps:
            self.file_stamps[path] = repr(get_change_stamp(path))
        return self.file_stamps[path]

    def get_distribution_stamp(self, site: str) -> str:
        """Return a value that changes when a distribution is installed in, reinstalled in or removed from `site`."""
        if site not in self.distribution_stamps:
            # RECORD can be overwritten in place; system packages have a metadata directory but no RECORD.
            paths = [
                os.path.join(site, name) for name in self.list_directory(site) if name.endswith(_METADATA_SUFFIXES)
            ]
            stamps = [(get_change_stamp(path), get_change_stamp(f"{path}{os.sep}RECORD")) for path in paths]
            self.distribution_stamps[site] = repr((self.list_directory(site), stamps))
        return self.distribution_stamps[site]

    def _read_file(self, path: str) -> str | None:
        try:
            return read_text(path) if self.is_file(path) and os.path.getsize(path) <= MAX_FILE_BYTES else None
        except OSError, SyntaxError, ValueError, LookupError:
            return None

    def get_ancestor_directories(self, path: str) -> list[str]:
        """Return the directories above the file `path`, nearest first, up to the root of its repository."""
        directories = [os.path.dirname(path)]
        while self.get_path_kind(os.path.join(directories[-1], ".git")) is PathKind.OTHER:
            if (parent := os.path.dirname(directories[-1])) == directories[-1]:
                break
            directories.append(parent)
        return directories
