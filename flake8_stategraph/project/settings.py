"""Settings: command-line options override `[tool.stategraph]` in the nearest pyproject.toml that has that table.

To add a setting, add a field to `Settings` and its parser to `_PARSERS`. Every field is part of the cache key.
"""

import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
lazy import glob
lazy import tomllib
lazy from shutil import which

from flake8_stategraph.project.files import FileSystem, read_text_lossily

RUNTIME_MODES = ("off", "installed", "all")
# The front ends parse these, since they do not affect the analysis.
_REPORT_SETTING_NAMES = ("select", "extend-select", "ignore", "exclude", "per-file-ignores", "baseline")
_INTERPRETER_PATHS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")  # below an environment


class SettingError(Exception):
    """A setting is invalid; the message names it and the correction."""


class Settings(NamedTuple):
    """The configured values; an empty one defers to the next configuration source."""

    runtime: str | None = None
    python: str | None = None
    source_roots: tuple[str, ...] = ()
    transparent_decorators: tuple[str, ...] = ()
    langgraph_version: tuple[int, ...] = ()
    target_version: tuple[int, ...] = ()
    # From environment variables:
    activated_prefixes: tuple[str, ...] = ()
    python_path: tuple[str, ...] = ()

    @classmethod
    def from_options(cls, options: Mapping[str, object]) -> Settings:
        """Parse the options of a front end, by setting name; an option that was not given is None or empty."""
        settings = _parse_settings({name: value for name, value in options.items() if value}, os.getcwd())
        prefixes = (os.environ.get(name, "") for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
        python_path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        # Activation sets an absolute path; a relative one would name a directory of whichever checkout is linted.
        return settings._replace(
            activated_prefixes=tuple(filter(os.path.isabs, prefixes)),
            python_path=tuple(map(os.path.abspath, python_path)),
        )

    def merge_pyproject(self, path: str, file_system: FileSystem) -> Settings:
        """Return these settings, with unset values taken from the pyproject.toml that applies to `path`."""
        values = parse_nearest_table(path, file_system, _parse_settings) or self
        return Settings._make(option or value for option, value in zip(self, values, strict=True))


def parse_nearest_table[T](
    path: str, file_system: FileSystem, parse: Callable[[Mapping[str, object], str], T]
) -> T | None:
    """Call `parse` with the `[tool.stategraph]` that applies to the file `path` and its directory, if there is one."""
    for directory in file_system.get_ancestor_directories(path):
        pyproject_path = os.path.join(directory, "pyproject.toml")
        try:
            if file_system.is_file(pyproject_path) and (table := _read_table(pyproject_path, file_system)) is not None:
                return parse(table, directory)
        except SettingError as error:
            raise SettingError(f"{pyproject_path}: {error}") from None
    return None


@lru_cache(maxsize=64)
def parse_toml(text: str) -> dict[str, Any]:
    """Parse `text` once per process; callers must not mutate the result. Raises `tomllib.TOMLDecodeError`."""
    return tomllib.loads(text)


def _read_table(path: str, file_system: FileSystem) -> dict[str, object] | None:
    """Return `[tool.stategraph]` of the pyproject.toml at `path`, or None if it has no such table."""
    text = file_system.read_text(path)
    if text is None:
        if "stategraph" not in read_text_lossily(path):
            return None
        raise SettingError("it cannot be read as UTF-8 text")
    if "stategraph" not in text:
        return None
    try:
        tools = parse_toml(text).get("tool")
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"it is not valid TOML: {error}") from None
    if not isinstance(tools, dict) or "stategraph" not in tools:
        return None
    table = tools["stategraph"]
    if not isinstance(table, dict):
        raise SettingError("tool.stategraph must be a table")
    if "python" in table or table.get("runtime") == "all":
        setting, option = ("python", "python") if "python" in table else ('runtime = "all"', "runtime")
        raise SettingError(
            f"{setting} is refused here, because it would let a checkout run its own code; "
            f"pass --{option} to stategraph, or --stategraph-{option} to flake8"
        )
    if unknown := sorted(table.keys() - {*_PARSERS, *_REPORT_SETTING_NAMES}):
        known = ", ".join(name for name in (*_PARSERS, *_REPORT_SETTING_NAMES) if name != "python")
        raise SettingError(f"unknown setting {unknown[0]!r}; [tool.stategraph] takes {known}")
    return table


def _parse_settings(values: Mapping[str, object], base_directory: str) -> Settings:
    names = filter(_PARSERS.__contains__, values)
    return Settings(**{name.replace("-", "_"): _PARSERS[name](values[name], base_directory) for name in names})


def _parse_runtime(value: object, base_directory: str) -> object:
    if value not in RUNTIME_MODES:
        raise SettingError(f"runtime is {value!r}; it must be one of {', '.join(RUNTIME_MODES)}")
    return value


def find_interpreter(environment_directory: str) -> str | None:
    """Return the interpreter of a virtual environment or a conda prefix."""
    candidates = (os.path.normpath(os.path.join(environment_directory, path)) for path in _INTERPRETER_PATHS)
    return next(filter(which, candidates), None)


def _parse_python(value: object, base_directory: str) -> str:
    path = os.path.expanduser(str(value))
    # A command on PATH takes precedence over a directory of the same name, which a checkout could supply.
    executable = which(path) or find_interpreter(os.path.join(base_directory, path))
    if executable is None:
        raise SettingError(f"python is {value!r}, which is not an executable file or the directory of an environment")
    return os.path.abspath(executable)


def find_directories(base_directory: str, pattern: str) -> list[str]:
    """Return the directory `pattern` below `base_directory` or, if there is none, those that match it as a glob."""
    if os.path.isdir(path := os.path.normpath(os.path.join(base_directory, pattern))):
        return [path]
    matches = glob.glob(os.path.join(pattern, ""), root_dir=base_directory, recursive=True)
    return sorted(os.path.normpath(os.path.join(base_directory, match)) for match in matches)


def _parse_source_roots(value: object, base_directory: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(pattern, str) for pattern in value):
        raise SettingError('source-roots must be a list of directories, such as ["backend"]')
    roots: list[str] = []
    for pattern in value:
        if not (directories := find_directories(base_directory, pattern)):
            raise SettingError(f"source-roots names {pattern!r}, which is not a directory and matches none")
        roots += directories
    return tuple(roots)


def _parse_transparent_decorators(value: object, base_directory: str) -> tuple[str, ...]:
    example = '"app.tracing.traced"'
    if not isinstance(value, list):
        raise SettingError(f"transparent-decorators must be a list of qualified names, such as [{example}]")
    for name in value:
        if not isinstance(name, str) or "." not in name or not all(map(str.isidentifier, name.split("."))):
            raise SettingError(f"transparent-decorators has {name!r}; it needs a qualified name, such as {example}")
    return tuple(value)


def _parse_langgraph_version(value: object, base_directory: str) -> tuple[int, ...]:
    if not isinstance(value, str) or not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){0,2}", value):
        raise SettingError(f'langgraph-version is {value!r}; it must be a string such as "0.6" or "1.0.10"')
    return tuple(map(int, value.split(".")))


def _parse_target_version(value: object, base_directory: str) -> tuple[int, ...]:
    if not isinstance(value, str) or not (match := re.fullmatch(r"py3([0-9]{1,2})", value)):
        raise SettingError(f'target-version is {value!r}; it must be a string such as "py312"')
    return 3, int(match[1])


# A parser takes the value and the directory against which paths are resolved, and raises SettingError.
_PARSERS: dict[str, Callable[[object, str], Any]] = {
    "runtime": _parse_runtime,
    "python": _parse_python,
    "source-roots": _parse_source_roots,
    "transparent-decorators": _parse_transparent_decorators,
    "langgraph-version": _parse_langgraph_version,
    "target-version": _parse_target_version,
}
