"""Finds the Python files and notebooks below the paths on the command line."""

import os
import subprocess
from collections.abc import Callable, Iterator
from functools import cache

from flake8_stategraph.project.files import ENVIRONMENT_MARKERS, EXCLUDED_DIRECTORY_NAMES, SOURCE_SUFFIXES
from flake8_stategraph.project.settings import SettingError

_SUBMODULE_MODE = "160000"
# A commit hook inherits these; they describe its repository, not a submodule, and are relative to its root.
_HOOK_VARIABLES = frozenset({"GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"})


class GitError(SettingError):
    """git cannot list the files of a repository."""

    def __init__(self, directory: str, cause: str) -> None:
        super().__init__(f"git cannot list the files in {os.path.abspath(directory)}: {cause}")


def discover_files(paths: list[str], *, tracked_only: bool, matches_exclude: Callable[[str], bool]) -> list[str]:
    """Expand the directories in `paths`, and return absolute paths. Raises GitError.

    `matches_exclude` is called for the files and directories below `paths`, so each of `paths` is always included.
    """
    files = []
    for path in map(os.path.abspath, paths):
        files += sorted(_find_files(path, tracked_only, matches_exclude)) if os.path.isdir(path) else [path]
    return list(dict.fromkeys(files))


def _find_files(root: str, tracked_only: bool, matches_exclude: Callable[[str], bool]) -> Iterator[str]:
    entries = _list_git_entries(root, tracked_only)
    if entries is None:
        yield from _walk_directory(root, tracked_only, matches_exclude)
        return

    @cache
    def is_excluded(directory: str) -> bool:
        return bool(directory) and (
            is_excluded(os.path.dirname(directory))
            or _is_excluded_directory(os.path.normpath(os.path.join(root, directory)), matches_exclude)
        )

    for name, is_repository in entries:
        if not is_repository:
            if name.endswith(SOURCE_SUFFIXES) and not is_excluded(os.path.dirname(name)):
                path = os.path.normpath(os.path.join(root, name))
                if os.path.isfile(path) and not matches_exclude(path):
                    yield path
        elif not is_excluded(name):
            path = os.path.normpath(os.path.join(root, name))
            # A submodule that was copied or never initialised has no `.git`.
            find_nested_files = _find_files if _is_repository_root(path) else _walk_directory
            yield from find_nested_files(path, tracked_only, matches_exclude)


def _walk_directory(root: str, tracked_only: bool, matches_exclude: Callable[[str], bool]) -> Iterator[str]:
    for directory, subdirectories, names in os.walk(root):
        if directory != root and _is_repository_root(directory):
            subdirectories.clear()
            yield from _find_files(directory, tracked_only, matches_exclude)
            continue
        subdirectories[:] = [
            name
            for name in subdirectories
            if not _is_excluded_directory(os.path.join(directory, name), matches_exclude)
        ]
        paths = (os.path.join(directory, name) for name in names if name.endswith(SOURCE_SUFFIXES))
        yield from (path for path in paths if os.path.isfile(path) and not matches_exclude(path))


def _is_excluded_directory(directory: str, matches_exclude: Callable[[str], bool]) -> bool:
    return (
        os.path.basename(directory) in EXCLUDED_DIRECTORY_NAMES
        or matches_exclude(directory)
        or any(os.path.exists(os.path.join(directory, name)) for name in ENVIRONMENT_MARKERS)
    )


def _is_repository_root(directory: str) -> bool:
    path = os.path.join(directory, ".git")
    try:
        return bool(os.listdir(path))
    except OSError:  # absent, unreadable, or the `.git` file of a submodule or worktree
        return os.path.lexists(path)


def find_repository_root(directory: str) -> str | None:
    """Search upwards as git does. git itself reports a damaged repository and a missing one with the same error."""
    ceilings = {os.path.realpath(path) for path in os.getenv("GIT_CEILING_DIRECTORIES", "").split(os.pathsep) if path}
    directory = os.path.realpath(directory)
    while not _is_repository_root(directory):
        parent = os.path.dirname(directory)
        if parent == directory or parent in ceilings or os.path.ismount(directory):
            return None
        directory = parent
    return directory


def _list_git_entries(directory: str, tracked_only: bool) -> list[tuple[str, bool]] | None:
    """Return each relative path and whether it is a nested repository.

    Return None if `directory` is outside any repository, or is itself ignored.
    """
    repository = find_repository_root(directory)
    if repository is None:
        return None
    untracked_options = [] if tracked_only else ["--others", "--exclude-standard"]
    output = _run_git(repository, directory, "ls-files", "-z", "-t", "--stage", *untracked_options)
    if not output and not tracked_only and _run_git(repository, directory, "check-ignore", ".", success_codes=(0, 1)):
        return None
    return [_parse_git_entry(entry) for entry in output.split("\0") if entry]


def _parse_git_entry(entry: str) -> tuple[str, bool]:
    """Parse `? NAME` (untracked; a repository ends in a slash) or `TAG MODE HASH STAGE<tab>NAME`."""
    tag, _, fields = entry.partition(" ")
    if tag == "?":
        return fields.removesuffix("/"), fields.endswith("/")
    return fields.partition("\t")[2].removesuffix("/"), fields.startswith(_SUBMODULE_MODE)


def _run_git(repository: str, directory: str, *arguments: str, success_codes: tuple[int, ...] = (0,)) -> str:
    # A repository's configuration can name a program as its file monitor.
    command = ["git", "-c", "core.fsmonitor=false", "-C", directory, *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    # Otherwise git skips a damaged repository and uses the enclosing one.
    environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(repository)
    try:
        process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    except OSError as error:
        raise GitError(directory, f"git cannot be started ({error.strerror}); install git or name the files") from None
    if process.returncode not in success_codes:
        raise GitError(directory, " ".join(os.fsdecode(process.stderr).split()) or f"exit status {process.returncode}")
    return os.fsdecode(process.stdout)
