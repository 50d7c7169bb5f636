"""Bounds the search for the files that may import a given file."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from flake8_stategraph.project.files import ENVIRONMENT_MARKERS, EXCLUDED_DIRECTORY_NAMES, SOURCE_SUFFIXES

MAX_TREE_SIZE = 10_000  # in source files and directories
_MAX_DIRECTORY_ENTRIES = 20_000  # a larger directory holds data
_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "langgraph.json")


class _Listing(NamedTuple):
    files: list[str]
    subdirectories: list[str]


class ProjectTree:
    """A snapshot of directory listings."""

    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}
        self._tree_sizes: dict[str, int] = {}
        self._project_directories: dict[str, str] = {}

    def find_project_directory(self, path: str) -> str:
        """Return the outermost directory above the file `path` that is in its project and within MAX_TREE_SIZE."""
        directory = os.path.dirname(path)
        if directory not in self._project_directories:
            outermost = directory
            for candidate in self._find_project_ancestors(directory):
                if self._measure_tree(candidate) > MAX_TREE_SIZE:
                    break
                outermost = candidate
            self._project_directories[directory] = outermost
        return self._project_directories[directory]

    def list_files(self, directory: str) -> list[str]:
        """Return the source files below `directory`, or only those directly in it if it is shared or too large."""
        if _is_shared_directory(directory) or self._measure_tree(directory) > MAX_TREE_SIZE:
            return self._list_directory(directory).files
        return [path for listing in self._walk_tree(directory) for path in listing.files]

    def _find_project_ancestors(self, directory: str) -> list[str]:
        """Return `directory` and its ancestors up to the repository root or else to the outermost project marker."""
        ancestors: list[str] = []
        while not _is_shared_directory(directory):
            ancestors.append(directory)
            if os.path.lexists(os.path.join(directory, ".git")):
                return ancestors
            directory = os.path.dirname(directory)
        count = 1
        for index, ancestor in enumerate(ancestors):
            is_marked = ancestor == os.getcwd() or any(
                os.path.exists(os.path.join(ancestor, name)) for name in _PROJECT_MARKERS
            )
            if is_marked or (index == count and self._list_directory(ancestor).files):
                count = index + 1
        return ancestors[:count]

    def _measure_tree(self, directory: str) -> int:
        """Count the directories and source files below `directory`, and stop once they exceed MAX_TREE_SIZE."""
        if directory not in self._tree_sizes:
            size = 0
            for listing in self._walk_tree(directory):
                if (size := size + len(listing.files) + len(listing.subdirectories)) > MAX_TREE_SIZE:
                    break
            self._tree_sizes[directory] = size
        return self._tree_sizes[directory]

    def _walk_tree(self, directory: str) -> Iterator[_Listing]:
        pending = [directory]
        while pending:
            yield (listing := self._list_directory(pending.pop()))
            pending += listing.subdirectories

    def _list_directory(self, directory: str) -> _Listing:
        if directory not in self._listings:
            self._listings[directory] = _scan_directory(directory)
        return self._listings[directory]


def _scan_directory(directory: str) -> _Listing:
    listing = _Listing([], [])
    try:
        with os.scandir(directory) as iterator:
            entries = list(islice(iterator, _MAX_DIRECTORY_ENTRIES))
        for entry in entries if len(entries) < _MAX_DIRECTORY_ENTRIES else ():
            name = entry.name
            if name in ENVIRONMENT_MARKERS:
                return _Listing([], [])
            if entry.is_dir(follow_symlinks=False):
                if not name.startswith(".") and name not in EXCLUDED_DIRECTORY_NAMES:
                    listing.subdirectories.append(entry.path)
            elif name.endswith(SOURCE_SUFFIXES) and (entry.is_file(follow_symlinks=False) or os.path.isfile(entry)):
                listing.files.append(entry.path)
    except OSError:
        return _Listing([], [])
    return listing


def _is_shared_directory(directory: str) -> bool:
    """Return whether `directory` holds unrelated projects, as the home and temporary directories do."""
    temporary_directories = (os.environ.get("TMPDIR"), os.environ.get("TEMP"), "/tmp", "/private/tmp")
    return directory in (os.path.dirname(directory), os.path.expanduser("~"), *temporary_directories)
