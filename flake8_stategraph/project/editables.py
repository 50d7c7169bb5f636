"""Finds project packages outside the importer's own directories: editable installs and the members of a workspace."""

import os
import re
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
lazy import ast
lazy import tomllib

from flake8_stategraph.project.environment import is_site_directory, read_pth_directories
from flake8_stategraph.project.files import FileSystem, memoize_per_file_system
from flake8_stategraph.project.settings import parse_toml

_MAX_GLOB_DEPTH = 4  # of the directories that `**` stands for


class EditableInstalls(NamedTuple):
    roots: list[str]
    paths_by_module: dict[str, str]  # a package's directory, or a module's file without `.py`


@memoize_per_file_system
def find_editable_installs(file_system: FileSystem, site: str) -> EditableInstalls:
    roots = [path for path in read_pth_directories(site, file_system) if not is_site_directory(path)]
    paths_by_module: dict[str, str] = {}
    for name in file_system.list_directory(site):
        if name.startswith("__editable___") and name.endswith("_finder.py"):
            paths_by_module |= _parse_finder_mapping(file_system.read_text(os.path.join(site, name)) or "")
    return EditableInstalls(roots, paths_by_module)


def _parse_finder_mapping(text: str) -> dict[str, str]:
    """Read the `MAPPING` of a finder that setuptools generated, without running it."""
    match = re.search(r"^MAPPING\b[^=\n]*= *(\{.*\})$", text, re.M)
    try:
        return {str(name): str(path) for name, path in ast.literal_eval(match[1]).items()} if match else {}
    except SyntaxError, ValueError, TypeError, AttributeError:
        return {}


@memoize_per_file_system
def index_workspace(file_system: FileSystem, directory: str) -> dict[str, list[str]]:
    """Map top-level names to import roots, for the members and path dependencies of the project in `directory`."""
    uv_table = _read_uv_table(file_system, directory)
    workspace = _get_table(uv_table, "workspace")
    excluded = set(_expand_patterns(file_system, directory, workspace.get("exclude")))
    members = [
        path for path in _expand_patterns(file_system, directory, workspace.get("members")) if path not in excluded
    ]
    sources = _get_table(uv_table, "sources")
    paths = [_get_table(sources, name).get("path") for name in sources]
    members += [os.path.normpath(os.path.join(directory, path)) for path in paths if isinstance(path, str)]
    roots_by_name: dict[str, list[str]] = {}
    for member in members:
        if file_system.is_file(os.path.join(member, "pyproject.toml")):
            root = src if file_system.is_directory(src := os.path.join(member, "src")) else member
            for name in file_system.list_directory(root):
                roots_by_name.setdefault(name.removesuffix(".py"), []).append(root)
    return roots_by_name


def _read_uv_table(file_system: FileSystem, directory: str) -> dict[str, Any]:
    path = os.path.join(directory, "pyproject.toml")
    text = (file_system.is_file(path) and file_system.read_text(path)) or ""
    try:
        return _get_table(_get_table(parse_toml(text), "tool"), "uv") if "tool.uv" in text else {}
    except tomllib.TOMLDecodeError:
        return {}


def _get_table(table: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := table.get(key), dict) else {}


def _expand_patterns(file_system: FileSystem, directory: str, patterns: object) -> list[str]:
    """Expand globs through `file_system`, unlike `glob`, so that the cache notices a new member."""
    matches = []
    for pattern in patterns if isinstance(patterns, list) else ():
        paths = [directory]
        for part in str(pattern).split("/"):
            if part == "**":
                level = paths
                for _ in range(_MAX_GLOB_DEPTH):
                    level = _match_subdirectories(file_system, level, "*")
                    paths = paths + level
            elif re.search(r"[*?[]", part):
                paths = _match_subdirectories(file_system, paths, part)
            else:
                paths = [os.path.normpath(os.path.join(path, part)) for path in paths]
        matches += paths
    return matches


def _match_subdirectories(file_system: FileSystem, directories: list[str], pattern: str) -> list[str]:
    return [
        path
        for directory in directories
        for name in file_system.list_directory(directory)
        if fnmatchcase(name, pattern) and not name.startswith(".") and name != "node_modules"
        if file_system.is_directory(path := os.path.join(directory, name))
    ]
