"""Resolves imports to files."""

import os
import re
import sys
from functools import cached_property

from flake8_stategraph.project.editables import EditableInstalls, find_editable_installs, index_workspace
from flake8_stategraph.project.environment import Environment, is_installed, is_site_directory
from flake8_stategraph.project.files import FileSystem, PathKind
from flake8_stategraph.project.settings import Settings
lazy from flake8_stategraph.project.targets import Target
lazy from flake8_stategraph.project.version_evidence import VersionEvidence


class ModuleSpec:
    """A module: its file, unless it is a namespace package, and the directory of its submodules, if it has any."""

    def __init__(self, name: str, root: str, file: str | None, directory: str | None) -> None:
        self.name = name
        self.root = root
        self.file = file
        self.directory = directory


class ModuleResolver:
    """Resolves imports for the analysis of the file `root_path`."""

    def __init__(
        self, root_path: str, settings: Settings, file_system: FileSystem, library_packages: frozenset[str]
    ) -> None:
        """`library_packages` are top-level packages that are never searched for in the project."""
        self.root_path = root_path
        self.settings = settings
        self.file_system = file_system
        self.library_packages = library_packages
        self.unparsable_paths: set[str | None] = set()  # treated as unreadable
        self._roots_by_directory: dict[str, list[str]] = {}
        self._mapped_packages: dict[tuple[str, str], ModuleSpec] = {}  # whose directory may have another name

    @cached_property
    def environment(self) -> Environment:
        return Environment(self.settings, self._ancestor_directories, self.file_system)

    @cached_property
    def target(self) -> Target:
        return Target(VersionEvidence(self.settings, self.environment, self._ancestor_directories, self.file_system))

    @cached_property
    def _ancestor_directories(self) -> list[str]:
        return self.file_system.get_ancestor_directories(self.root_path)

    @cached_property
    def _editable_installs(self) -> list[EditableInstalls]:
        return [find_editable_installs(self.file_system, site) for site in self.environment.site_directories]

    @cached_property
    def _workspace_indexes(self) -> list[dict[str, list[str]]]:
        indexes = (index_workspace(self.file_system, directory) for directory in self._ancestor_directories)
        return list(filter(None, indexes))

    def resolve_in_project(self, importer: str, level: int, name: str, member: str = "") -> ModuleSpec | None:
        """Resolve `from .name import member` or, with no member, `import name`, among the project's own files."""
        if level:
            return self._resolve_relative(importer, level, name)
        top_level_name = name.partition(".")[0]
        if top_level_name in self.library_packages or top_level_name in sys.builtin_module_names:
            return None
        module = self._search_roots(self.get_import_roots(importer, top_level_name), name, member, importer)
        if module or top_level_name in sys.stdlib_module_names:
            return module
        roots = [root for index in self._workspace_indexes for root in index.get(top_level_name, ())]
        roots += [root for installs in self._editable_installs for root in installs.roots]
        return self._search_roots(roots, name, member, importer) or self._search_finders(name)

    def _search_finders(self, name: str) -> ModuleSpec | None:
        """Resolve `name` as the finders of setuptools' editable installs do."""
        for installs in self._editable_installs:
            for mapped_name, path in installs.paths_by_module.items():
                if f"{name}.".startswith(f"{mapped_name}."):
                    root = os.path.normpath(os.path.join(path, *[os.pardir for _ in mapped_name.split(".")]))
                    if package := self._resolve_path(mapped_name, root, path):
                        self._mapped_packages[root, mapped_name] = package
                        return self._resolve_descendant(package, name.removeprefix(mapped_name))
        return None

    def resolve_import(self, importer: str, level: int, name: str, member: str) -> ModuleSpec | None:
        """Resolve an import in the project if `importer` is a project file, and otherwise among installed packages."""
        if level or importer == self.root_path or self.is_project_file(importer):
            return self.resolve_in_project(importer, level, name, member)
        return self.resolve_installed(name)

    def resolve_installed(self, name: str) -> ModuleSpec | None:
        environment = self.environment
        roots = (
            environment.stdlib_directories
            if name.partition(".")[0] in sys.stdlib_module_names
            else environment.site_directories
        )
        return self._search_roots(roots, name, "", "")

    def is_project_file(self, path: str) -> bool:
        return not is_installed(path) and not any(
            path.startswith(root + os.sep) for root in self.environment.stdlib_directories
        )

    def get_import_roots(self, importer: str, top_level_name: str = "") -> list[str]:
        """Return the directories that may be on `sys.path` when `importer` runs, most likely first."""
        if importer != self.root_path and not self.is_project_file(importer):
            return []
        directory = os.path.dirname(importer)
        if directory not in self._roots_by_directory:
            ancestor_directories = list(
                dict.fromkeys(
                    self.file_system.get_ancestor_directories(importer)
                    + self.file_system.get_ancestor_directories(self.root_path)
                )
            )
            ancestor_directories.sort(key=self._is_package)
            src_directories = [
                src for root in ancestor_directories if self.file_system.is_directory(src := os.path.join(root, "src"))
            ]
            python_path = [root for root in self.settings.python_path if not is_site_directory(root)]
            self._roots_by_directory[directory] = list(
                dict.fromkeys([*self.settings.source_roots, *ancestor_directories, *src_directories, *python_path])
            )
        if top_level_name in sys.stdlib_module_names:
            # Only a script's own directory comes before the standard library.
            return [] if self._is_package(directory) else [directory]
        return self._roots_by_directory[directory]

    def resolve_submodule(self, parent: ModuleSpec, name: str) -> ModuleSpec | None:
        if parent.directory is None:
            return None
        qualified_name = f"{parent.name}.{name}".lstrip(".")
        return self._resolve_path(qualified_name, parent.root, os.path.join(parent.directory, name))

    def _resolve_path(self, name: str, root: str, path: str) -> ModuleSpec | None:
        is_directory = self.file_system.is_directory(path) and self._has_exact_case(path)
        if is_directory and self._is_package(path):
            return ModuleSpec(name, root, os.path.join(path, "__init__.py"), path)
        if self.file_system.is_file(file := path + ".py") and self._has_exact_case(file):
            return ModuleSpec(name, root, file, None)
        return ModuleSpec(name, root, None, path) if is_directory else None

    def _has_exact_case(self, path: str) -> bool:
        """Imports are case-sensitive, even where the file system is not."""
        directory, name = os.path.split(path)
        swapped_kind = self.file_system.get_path_kind(os.path.join(directory, name.swapcase()))
        return swapped_kind is PathKind.OTHER or bool(self.file_system.match_names(directory, re.escape(name)))

    def resolve_below(self, root: str, name: str) -> ModuleSpec | None:
        mapped_package = self._mapped_packages.get((root, name))
        return mapped_package or self._resolve_descendant(ModuleSpec("", root, None, root), name)

    def _resolve_descendant(self, package: ModuleSpec, name: str) -> ModuleSpec | None:
        module: ModuleSpec | None = package
        for part in filter(None, name.split(".")):
            module = module and self.resolve_submodule(module, part)
        return module

    def _is_package(self, directory: str) -> bool:
        return self.file_system.is_file(os.path.join(directory, "__init__.py"))

    def _search_roots(self, roots: list[str], name: str, member: str, importer: str) -> ModuleSpec | None:
        for root in roots:
            module = self.resolve_below(root, name)
            if module is None or (module.file == importer and module.directory is None):
                continue
            if module.file or (member and self.resolve_submodule(module, member)):
                return module
        return None

    def _resolve_relative(self, importer: str, level: int, name: str) -> ModuleSpec | None:
        directory = importer
        for _ in range(level):
            directory = os.path.dirname(directory)
        root, parts = os.path.dirname(directory), [os.path.basename(directory)]
        while self._is_package(root) and root != os.path.dirname(root):
            root, package = os.path.split(root)
            parts.insert(0, package)
        init_path = os.path.join(directory, "__init__.py") if self._is_package(directory) else None
        return self._resolve_descendant(ModuleSpec(".".join(parts), root, init_path, directory), name)
