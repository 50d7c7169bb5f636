"""One state of the files, with unsaved texts in place of those on disk."""

import os
from collections.abc import Mapping

from flake8_stategraph.engine.sources import read_source
from flake8_stategraph.plugins.registry import PLUGIN
from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.settings import Settings
lazy from flake8_stategraph.project.modules import ModuleResolver


class Snapshot:
    def __init__(self, settings: Settings, unsaved_texts: Mapping[str, str]) -> None:
        self.unsaved_texts = unsaved_texts
        self.file_system = FileSystem(unsaved_texts)
        self._settings = settings
        self._settings_by_directory: dict[str, Settings] = {}

    def read_source(self, path: str) -> str:
        """Return the Python text of `path`, which is empty if the file cannot be checked."""
        if path in self.unsaved_texts:
            return self.unsaved_texts[path]
        text, errors = read_source(path)
        return "" if errors else text

    def get_settings(self, path: str) -> Settings:
        """Raises SettingError."""
        if (directory := os.path.dirname(path)) not in self._settings_by_directory:
            self._settings_by_directory[directory] = self._settings.merge_pyproject(path, self.file_system)
        return self._settings_by_directory[directory]

    def create_resolver(self, path: str) -> ModuleResolver:
        """Return a resolver for the root `path` that shares its reads with all others. Raises SettingError."""
        return ModuleResolver(path, self.get_settings(path), self.file_system, PLUGIN.keywords.packages)

    def create_recording_resolver(self, path: str) -> ModuleResolver:
        """Return a resolver whose file system records only the reads for the root `path`. Raises SettingError."""
        file_system = FileSystem(self.unsaved_texts)
        settings = self._settings.merge_pyproject(path, file_system)
        return ModuleResolver(path, settings, file_system, PLUGIN.keywords.packages)
