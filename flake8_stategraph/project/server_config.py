"""The graphs that langgraph.json names. Compare with `langgraph_api.graph.collect_graphs_from_env`."""

import os
from collections.abc import Iterator
from typing import NamedTuple
lazy import json

from flake8_stategraph.project.files import FileSystem, memoize_per_file_system

_CONFIG_NAME = "langgraph.json"
_DEPENDENCY_FILES = ("pyproject.toml", "requirements.txt")
_OTHER_RUNTIMES = ("uipath", "aegra")  # packages that load the graphs of langgraph.json in place of `langgraph dev`


class ServerEntry(NamedTuple):
    """The server loads the graph `graph_id` from `variable` in the file at `path`."""

    graph_id: str
    path: str
    variable: str
    config_path: str


def find_server_entries(file_system: FileSystem, path: str) -> list[ServerEntry]:
    """Return the entries of each langgraph.json above the file `path`, whichever files they name."""
    return [
        entry
        for directory in file_system.get_ancestor_directories(path)
        for entry in _read_entries(file_system, directory)
    ]


def find_own_entries(file_system: FileSystem, path: str) -> list[ServerEntry]:
    """Return the entries that name the file `path`."""
    return [entry for entry in find_server_entries(file_system, path) if entry.path == path]


def has_other_runtime(file_system: FileSystem, entry: ServerEntry) -> bool:
    """Return whether the project of `entry` depends on a runtime that may accept a graph's own persistence."""
    paths = (os.path.join(os.path.dirname(entry.config_path), name) for name in _DEPENDENCY_FILES)
    return any(runtime in (file_system.read_text(path) or "") for path in paths for runtime in _OTHER_RUNTIMES)


@memoize_per_file_system
def _read_entries(file_system: FileSystem, directory: str) -> list[ServerEntry]:
    config_path = os.path.join(directory, _CONFIG_NAME)
    return [
        ServerEntry(graph_id, path, variable, config_path)
        for graph_id, module, variable in _parse_references(file_system.read_text(config_path))
        if (path := _resolve_module(file_system, directory, module))
    ]


def _parse_references(text: str | None) -> Iterator[tuple[str, str, str]]:
    """Yield the id, module and variable of each well-formed entry."""
    try:
        config = json.loads(text) if text else None
    except ValueError, RecursionError:
        return
    graphs = config.get("graphs") if isinstance(config, dict) else None
    for graph_id, value in graphs.items() if isinstance(graphs, dict) else ():
        reference = value.get("path") if isinstance(value, dict) else value
        module, _, variable = reference.rpartition(":") if isinstance(reference, str) else ("", "", "")
        if module and variable.isidentifier():
            yield graph_id, module, variable


def _resolve_module(file_system: FileSystem, directory: str, module: str) -> str | None:
    """`module` is a path relative to `directory` if it contains a slash, and otherwise a dotted name."""
    if "/" in module:
        candidates = [module] if module.endswith(".py") else []
    else:
        stem = module.replace(".", "/")
        candidates = [f"{root}/{stem}{suffix}" for root in (".", "src") for suffix in ("/__init__.py", ".py")]
    paths = (os.path.normpath(os.path.join(directory, candidate)) for candidate in candidates)
    return next(filter(file_system.is_file, paths), None)
