"""The settings that choose files and findings. They do not affect the analysis, so they are not in the cache key."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.settings import SettingError, parse_nearest_table
from flake8_stategraph.rules.codes import CODES, is_enabled
lazy from flake8_stategraph.frontends.path_patterns import PathPattern

_DEFAULT_CODES = frozenset(code for code in CODES if is_enabled(code, ()))


class ReportSettings(NamedTuple):
    """The values of one configuration source: the options, or one pyproject.toml. None means unset."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[Callable[[str], bool], ...] | None = None
    per_file_ignores: tuple[tuple[Callable[[str], bool], tuple[str, ...]], ...] = ()
    baseline: str | None = None

    @classmethod
    def parse_values(cls, values: Mapping[str, object], base_directory: str) -> ReportSettings:
        """Parse `values`, by setting name. Raises SettingError."""
        return cls(
            **{
                name.replace("-", "_"): parse(name, values[name], base_directory)
                for name, parse in _PARSERS.items()
                if values.get(name) is not None
            }
        )

    def update_codes(self, inherited_codes: frozenset[str]) -> frozenset[str]:
        """As in ruff, `select` replaces `inherited_codes`, the longer prefix decides, and `ignore` wins a tie."""
        codes = set(inherited_codes if self.select is None else ())
        selected_prefixes = (*(self.select or ()), *self.extend_select)
        for prefix in sorted({*selected_prefixes, *self.ignore}, key=len):
            matches = {code for code in CODES if code.startswith(prefix)}
            if prefix in self.ignore:
                codes -= matches
            else:
                codes |= {code for code in matches if is_enabled(code, [prefix])}
        return frozenset(codes)


class Configuration:
    """Combines the options with the pyproject.toml of each absolute path. Its methods raise SettingError."""

    def __init__(self, options: ReportSettings) -> None:
        self._options = options
        self._file_system = FileSystem()
        self._settings_by_directory: dict[str, ReportSettings] = {}

    def get_enabled_codes(self, path: str) -> frozenset[str]:
        settings = self._get_project_settings(path)
        ignored_prefixes = tuple(
            prefix for matches, prefixes in settings.per_file_ignores if matches(path) for prefix in prefixes
        )
        codes = self._options.update_codes(settings.update_codes(_DEFAULT_CODES))
        return frozenset(code for code in codes if not code.startswith(ignored_prefixes))

    def get_baseline_path(self, path: str) -> str | None:
        return self._options.baseline or self._get_project_settings(path).baseline

    def matches_exclude(self, path: str) -> bool:
        """Return whether `exclude` names the file or directory `path` itself, rather than one of its ancestors."""
        patterns = self._get_project_settings(path).exclude if self._options.exclude is None else self._options.exclude
        return any(matches(path) for matches in patterns or ())

    def is_excluded(self, path: str) -> bool:
        """Return whether `exclude` names `path` or a directory between it and the root of its repository."""
        *directories, _ = self._file_system.get_ancestor_directories(path)
        return any(map(self.matches_exclude, [*reversed(directories), path]))

    def _get_project_settings(self, path: str) -> ReportSettings:
        if (directory := os.path.dirname(path)) not in self._settings_by_directory:
            settings = parse_nearest_table(path, self._file_system, ReportSettings.parse_values)
            self._settings_by_directory[directory] = settings or ReportSettings()
        return self._settings_by_directory[directory]


def _parse_strings(name: str, value: object, example: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) and item for item in value):
        raise SettingError(f'{name} is {value!r}; it must be a list of non-empty strings, such as ["{example}"]')
    return value


def _parse_code_prefixes(name: str, value: object, base_directory: str) -> tuple[str, ...]:
    prefixes = [prefix.upper() for prefix in _parse_strings(name, value, "SG3")]
    for prefix in prefixes:
        if prefix != "ALL" and not any(code.startswith(prefix) for code in CODES):
            raise SettingError(f"{name}: no rule's code starts with {prefix!r}; `stategraph rule` lists them")
    return tuple("" if prefix == "ALL" else prefix for prefix in prefixes)


def _parse_pattern(name: str, pattern: str, base_directory: str) -> PathPattern:
    try:
        return PathPattern(pattern, base_directory)
    except re.PatternError as error:
        raise SettingError(f"{name} has {pattern!r}, which is not a valid glob: {error.msg}") from None


def _parse_exclude(name: str, value: object, base_directory: str) -> object:
    return tuple(
        _parse_pattern(name, pattern, base_directory).matches_path for pattern in _parse_strings(name, value, "legacy")
    )


def _parse_per_file_ignores(name: str, value: object, base_directory: str) -> object:
    if not isinstance(value, dict):
        raise SettingError(f'{name} is {value!r}; it must be a table, such as {{ "tests/*" = ["SG4"] }}')
    entries = []
    for key, prefixes in value.items():
        pattern = _parse_pattern(name, key.removeprefix("!"), base_directory)
        matches = pattern.rejects_path if key.startswith("!") else pattern.matches_path
        entries.append((matches, _parse_code_prefixes(f"{name}[{key!r}]", prefixes, base_directory)))
    return tuple(entries)


def _parse_baseline(name: str, value: object, base_directory: str) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise SettingError(f'{name} is {value!r}; it must be a path, such as "stategraph-baseline.json"')
    return os.path.normpath(os.path.join(base_directory, value))


# A parser takes the setting's name, its value and the directory against which paths are resolved.
_PARSERS: dict[str, Callable[[str, object, str], Any]] = {
    "select": _parse_code_prefixes,
    "extend-select": _parse_code_prefixes,
    "ignore": _parse_code_prefixes,
    "exclude": _parse_exclude,
    "per-file-ignores": _parse_per_file_ignores,
    "baseline": _parse_baseline,
}
