"""Locates installed packages. An environment found in the project is read as files, never started."""

import os
import re
import sys
from functools import lru_cache
from typing import NamedTuple
lazy import json
lazy import subprocess

from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.settings import SettingError, Settings, find_interpreter

_SITE_DIRECTORY_NAMES = ("site-packages", "dist-packages")
_PROJECT_PREFIXES = (".venv", "venv", "env", ".conda", os.path.join(".pixi", "envs", "default"))


def is_site_directory(directory: str) -> bool:
    return os.path.basename(directory) in _SITE_DIRECTORY_NAMES


def is_installed(path: str) -> bool:
    return any(f"{os.sep}{name}{os.sep}" in path for name in _SITE_DIRECTORY_NAMES)


class Installation(NamedTuple):
    """A virtual environment, a conda prefix or a system-wide Python."""

    site_directories: list[str]
    python_version: tuple[int, ...]  # empty if it is not known
    python: str | None = None  # None unless it may be started
    ancestor_directory: str | None = None  # in which it was found, unless the user chose it


class Environment:
    """The installations whose packages one file may import."""

    def __init__(self, settings: Settings, ancestor_directories: list[str], file_system: FileSystem) -> None:
        self._file_system = file_system
        if settings.python:
            search_path, version = get_search_path(settings.python)
            default = Installation(list(filter(is_site_directory, search_path)), version, settings.python)
            self.project_installations = [default]
        else:
            search_path = sys.path
            default = Installation(list(filter(is_site_directory, search_path)), sys.version_info[:2], sys.executable)
            self.project_installations = [
                *_find_project_installation(ancestor_directories, file_system),
                *self._find_activated_installation(settings.activated_prefixes, default),
            ]
        self._installations = [*self.project_installations, default]
        self.site_directories = list(
            dict.fromkeys(site for installation in self._installations for site in installation.site_directories)
        )
        self.stdlib_directories = [
            directory for directory in search_path if file_system.is_file(os.path.join(directory, "os.py"))
        ][-1:]

    def find_site(self, package: str) -> str | None:
        """Return the first site directory that has the top-level `package`."""
        for site in self.site_directories:
            if any(name.partition(".")[0] == package for name in self._file_system.list_directory(site)):
                return site
        return None

    def find_runnable_installation(self) -> Installation | None:
        """Return the first installation that may be started and has LangGraph."""
        return next((entry for entry in self._installations if entry.python and self.has_langgraph(entry)), None)

    def has_langgraph(self, installation: Installation) -> bool:
        return any(
            self._file_system.is_directory(os.path.join(site, "langgraph")) for site in installation.site_directories
        )

    def _find_activated_installation(self, prefixes: tuple[str, ...], own: Installation) -> list[Installation]:
        """Return the activated environment, unless it is the linter's own.

        Activations nest, as a virtual environment or pre-commit's does in conda's, so one with LangGraph is preferred.
        """
        candidates = [
            own if os.path.realpath(prefix) == os.path.realpath(sys.prefix) else _read_prefix(prefix, self._file_system)
            for prefix in prefixes
        ]
        for prefix, candidate in zip(prefixes, candidates, strict=True):
            if candidate and self.has_langgraph(candidate):
                return [] if candidate is own else [candidate._replace(python=find_interpreter(prefix))]
        return [candidate for candidate in candidates if candidate and candidate is not own][:1]


def _find_project_installation(ancestor_directories: list[str], file_system: FileSystem) -> list[Installation]:
    for directory in ancestor_directories:
        for name in _PROJECT_PREFIXES:
            if installation := _read_prefix(os.path.join(directory, name), file_system):
                return [installation._replace(ancestor_directory=directory)]
    return []


def _read_prefix(prefix: str, file_system: FileSystem) -> Installation | None:
    """Describe the virtual environment or conda prefix at `prefix` from its files."""
    if not file_system.is_directory(prefix):
        return None
    prefix = os.path.realpath(prefix)  # one environment may be both activated and in the project
    if file_system.is_file(configuration_path := os.path.join(prefix, "pyvenv.cfg")):
        metadata = file_system.read_text(configuration_path) or ""
    elif file_system.is_directory(metadata_directory := os.path.join(prefix, "conda-meta")):
        metadata = "\n".join(file_system.list_directory(metadata_directory))
    else:
        return None
    names = file_system.list_directory(os.path.join(prefix, "lib"))
    # Longer names come first, because conda links `python3.1` to `python3.12`.
    libraries = sorted((name for name in names if name.startswith(("python", "pypy"))), key=len, reverse=True)
    candidates = [
        os.path.join(prefix, "Lib", "site-packages"),
        *(os.path.join(prefix, "lib", name, "site-packages") for name in libraries),
    ]
    sites = [site for site in candidates if file_system.is_directory(site)][:1]
    sites += [path for site in sites for path in read_pth_directories(site, file_system) if is_site_directory(path)]
    match = re.search(r"^(?:version(?:_info)? *= *|python-?)3\.([0-9]{1,2})", "\n".join([metadata, *libraries]), re.M)
    return Installation(sites, (3, int(match[1])) if match else ())


def read_pth_directories(site: str, file_system: FileSystem) -> list[str]:
    """Return the directories that the `.pth` files in `site` put on the path."""
    return [
        os.path.normpath(os.path.join(site, line.strip()))
        for name in file_system.list_directory(site)
        if name.endswith(".pth")
        for line in (file_system.read_text(os.path.join(site, name)) or "").splitlines()
        if line.strip() and not line.startswith(("#", "import ", "import\t"))
    ]


@lru_cache
def get_search_path(python: str) -> tuple[list[str], tuple[int, ...]]:
    """Return the module search path and the version of the interpreter `python`. Raises SettingError."""
    script = os.path.join(os.path.dirname(__file__), "print_search_path.py")
    # -I excludes the working directory and the PYTHON* variables; -S disables the start-up hooks of `site`.
    command = [python, "-I", "-S", script]
    try:
        process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
        search_path, version = json.loads(process.stdout.splitlines()[-1])
        return list(map(str, search_path)), tuple(map(int, version))
    except OSError, ValueError, IndexError, TypeError, subprocess.TimeoutExpired:
        raise SettingError(f"python is {python!r}, which does not run as a Python interpreter") from None
