"""Infers the versions of LangGraph and Python that a project runs on."""

import os
import re
import sys
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from flake8_stategraph.project.environment import Environment, Installation
from flake8_stategraph.project.files import FileSystem, PathKind, read_text_lossily
from flake8_stategraph.project.settings import Settings
from flake8_stategraph.project.version_ranges import NEWEST, VersionRange, combine_ranges, parse_specifier
from flake8_stategraph.records import define_frozen_record

_SPECIFIER = r"((?:[<>=!~^]{0,3} ?[0-9][\w.*+]*[ ,|]*)+)"
_OPERATOR = r"(?=[<>=!~^])"
_TOML_VALUE = r""" *= *(?:\{[^}\n]*?\bversion *= *)?["']"""
_LANGGRAPH_REQUIREMENT = (
    rf"(?i)(?<![\w./-])langgraph(?:(?:\[[\w, -]*\])? *\(? *{_OPERATOR}|[\"']?{_TOML_VALUE}){_SPECIFIER}"
)
_LANGGRAPH_LOCK_ENTRY = (
    r'(?:\nname = "langgraph"\r?\nversion = "|"langgraph": \{[^{}]*"version": "|\n  name: langgraph\r?\n  version: )'
    + _SPECIFIER
)
_PYTHON_REQUIREMENT = (
    rf"""(?m)(?:(?:requires-python|python_requires|^python) *= *["']?|- python *{_OPERATOR}"""
    rf"""|"python_version": *"){_SPECIFIER}"""
)
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock", "pixi.lock")
_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "pixi.toml", "environment.yml", "environment.yaml")
_REQUIREMENTS_NAME = r"(.*requirements|constraints).*\.(txt|in)"


class _Source(NamedTuple):
    """A kind of evidence. The nearest directory that has any decides."""

    find_files: Callable[[FileSystem, str], list[str]]
    pattern: str  # its one group is a version specifier


def _create_file_finder(*names: str) -> Callable[[FileSystem, str], list[str]]:
    return lambda file_system, directory: [os.path.join(directory, name) for name in names]


def _find_requirement_files(file_system: FileSystem, directory: str) -> list[str]:
    names = [*_MANIFESTS, *file_system.match_names(directory, _REQUIREMENTS_NAME)]
    nested_directory = os.path.join(directory, "requirements")
    nested_names = file_system.match_names(nested_directory, r".*\.(txt|in)")
    return [os.path.join(directory, name) for name in names] + [
        os.path.join(nested_directory, name) for name in nested_names
    ]


_LANGGRAPH_SOURCES = (
    _Source(_create_file_finder(*_LOCK_FILES), _LANGGRAPH_LOCK_ENTRY),
    _Source(_find_requirement_files, _LANGGRAPH_REQUIREMENT),
)
_PYTHON_SOURCES = (
    _Source(_create_file_finder(".python-version"), r"(?m)^(?:[a-z]+[-@]?)?(3\.[0-9]+)"),
    _Source(_create_file_finder(*_MANIFESTS, "langgraph.json"), _PYTHON_REQUIREMENT),
)


@define_frozen_record
class VersionEvidence:
    """The evidence for the files of one directory."""

    settings: Settings
    environment: Environment
    ancestor_directories: list[str]
    file_system: FileSystem

    def infer_langgraph_range(self) -> VersionRange:
        if self.settings.langgraph_version:
            return VersionRange.from_prefix(self.settings.langgraph_version)
        installed = [
            version_range
            for installation in self._get_project_installations()
            for version_range in self._find_installed_langgraph(installation.site_directories)
        ]
        return combine_ranges(
            [*installed, *self._read_sources(_LANGGRAPH_SOURCES)]
            or self._find_installed_langgraph(self.environment.site_directories)
            or [NEWEST]
        )

    def infer_python_range(self) -> VersionRange:
        if self.settings.target_version:
            return VersionRange.from_prefix(self.settings.target_version)
        versions = [installation.python_version for installation in self._get_project_installations()]
        ranges = [*map(VersionRange.from_prefix, filter(None, versions)), *self._read_sources(_PYTHON_SOURCES)]
        return combine_ranges(ranges or [VersionRange.from_prefix(sys.version_info[:2])])

    def _get_project_installations(self) -> list[Installation]:
        """An environment without LangGraph, such as conda's base, does not run the project."""
        return [
            installation
            for installation in self.environment.project_installations
            if installation.ancestor_directory in (None, *self._project_directories)
            and self.environment.has_langgraph(installation)
        ]

    @cached_property
    def _project_directories(self) -> list[str]:
        """Outside a repository, the ancestors above the outermost manifest, such as a home directory, are left out."""
        directories, file_system = self.ancestor_directories, self.file_system
        if file_system.get_path_kind(os.path.join(directories[-1], ".git")) is PathKind.OTHER:
            for index, directory in reversed(list(enumerate(directories))):
                if any(map(file_system.is_file, _find_requirement_files(file_system, directory))):
                    return directories[: index + 1]
        return directories

    def _find_installed_langgraph(self, site_directories: list[str]) -> list[VersionRange]:
        return [
            version_range
            for site in site_directories
            for name in self.file_system.match_names(site, r"langgraph-[0-9].*\.(dist|egg)-info")
            if (version_range := parse_specifier(name.split("-")[1]))
        ][:1]

    def _read_sources(self, sources: tuple[_Source, ...]) -> list[VersionRange]:
        return [version_range for source in sources for version_range in self._read_nearest(source)]

    def _read_nearest(self, source: _Source) -> list[VersionRange]:
        for directory in self._project_directories:
            if ranges := [
                version_range
                for path in source.find_files(self.file_system, directory)
                if self.file_system.is_file(path)
                for version_range in _scan_file(path, self.file_system.get_file_stamp(path), source.pattern)
            ]:
                return ranges
        return []


@lru_cache(maxsize=1024)
def _scan_file(path: str, stamp: str, pattern: str) -> tuple[VersionRange, ...]:
    """Scan a file once per `stamp`. Parsing a lock file as TOML would take a hundred times as long."""
    text = read_text_lossily(path)  # PowerShell writes the output of `pip freeze` as UTF-16
    if os.path.basename(path) not in _LOCK_FILES:
        text = re.sub(r"(?m)^\xef\xbb\xbf|^\xff\xfe|(^|\s)#.*", "", text)  # byte order marks and comments
    return tuple(filter(None, map(parse_specifier, re.findall(pattern, text))))
