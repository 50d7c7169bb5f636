"""Filters diagnostics by the selected codes, `noqa` comments and the baseline."""

from collections.abc import Mapping
from functools import cache, cached_property

from flake8_stategraph.diagnostics import Diagnostic
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.frontends.report_settings import Configuration, ReportSettings
from flake8_stategraph.project.environment import is_installed
lazy from flake8_stategraph.frontends.baseline.matching import BaselineMatcher
lazy from flake8_stategraph.syntax.noqa import is_file_ignored, is_suppressed


class Selection:
    """Reads each pyproject.toml and baseline once. Paths are absolute, and the methods raise SettingError."""

    def __init__(self, options: ReportSettings, unsaved_texts: Mapping[str, str] | None = None) -> None:
        self.configuration = Configuration(options)
        self._unsaved_texts = {} if unsaved_texts is None else unsaved_texts
        self._get_enabled_codes = cache(self.configuration.get_enabled_codes)

    @cached_property
    def baselines(self) -> BaselineMatcher:
        return BaselineMatcher(self.configuration, self._unsaved_texts)

    def filter_diagnostics(self, path: str, text: str, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Return the diagnostics to report in `path`, whose content is `text`."""
        return self.remove_baselined(path, text, self.select_diagnostics(path, text, diagnostics))

    def select_diagnostics(self, path: str, text: str, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Apply the selected codes and `noqa`. Only a file-level comment in `text` hides an internal error."""
        return catch_internal_errors(
            lambda: [diagnostic for diagnostic in diagnostics if self._is_reported(path, text, diagnostic)]
        )

    def remove_baselined(self, path: str, text: str, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        paths = {path, *(origin.path for diagnostic in diagnostics for origin in diagnostic.origins)}
        if not any(
            self.configuration.get_baseline_path(each) for each in paths if each == path or not is_installed(each)
        ):
            return diagnostics
        return catch_internal_errors(lambda: self.baselines.find_new_diagnostics(path, text, diagnostics))

    def _is_reported(self, path: str, text: str, diagnostic: Diagnostic) -> bool:
        if diagnostic.is_internal_error:
            return not is_file_ignored(text)
        code = diagnostic.code
        if diagnostic.has_noqa or code not in self._get_enabled_codes(path):
            return False
        # A finding that its own file ignores stays hidden when that file is outside the run.
        is_ignored_at_origin = bool(diagnostic.origins) and not any(
            is_installed(origin.path) or code in self._get_enabled_codes(origin.path) for origin in diagnostic.origins
        )
        return not is_ignored_at_origin and not is_suppressed(text, diagnostic.span.line, code)
