"""The entry point of every front end: converts a path and its text to diagnostics."""

import os
from collections.abc import Callable, Mapping, Set

from flake8_stategraph.coverage import CoverageReport, create_report
from flake8_stategraph.diagnostics import Diagnostic
from flake8_stategraph.engine.file_records import RecordStore
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.engine.project import Project
from flake8_stategraph.engine.root_store import RootStore
from flake8_stategraph.engine.snapshot import Snapshot
from flake8_stategraph.engine.sources import read_source
from flake8_stategraph.project.cache import Cache, get_default_cache_directory
from flake8_stategraph.project.environment import get_search_path
from flake8_stategraph.project.settings import Settings
lazy from flake8_stategraph.engine.placement import place_findings
lazy from flake8_stategraph.model.file_model import FileModel


class Checker:
    """Checks the files of one run. Each root is analysed at most once, and slow modules are imported on demand."""

    def __init__(
        self,
        settings: Settings,
        *,
        use_cache: bool = True,
        unsaved_texts: Mapping[str, str] | None = None,
        is_checked: Callable[[str], bool] = lambda path: False,
    ) -> None:
        """`is_checked` tells whether an absolute path is among the files of the run. Raises SettingError."""
        if settings.python:
            get_search_path(settings.python)  # rejects an invalid interpreter even if no file needs it
        self.settings = settings
        self.use_cache = use_cache
        self._unsaved_texts = {} if unsaved_texts is None else unsaved_texts
        self._is_checked = is_checked
        cache_directory = get_default_cache_directory() if use_cache else None
        self._cache = Cache(cache_directory)
        self._records = RecordStore(cache_directory)
        self.project = self._create_project(self._unsaved_texts, None)

    def refresh_snapshot(self, *, rescan_disk: bool = True) -> None:
        """Discard all memoised reads. Unless `rescan_disk` is true, the import index keeps its view of saved files."""
        if rescan_disk:
            self._records.expire_records()
        self.project = self._create_project(self._unsaved_texts, self.project.results)

    def check_source(self, path: str, text: str) -> list[Diagnostic]:
        """Like `check_file`, but all roots see `text` as the content of `path`."""

        def check_text(path: str) -> list[Diagnostic]:
            is_saved = path not in self._unsaved_texts and read_source(path) == (text, [])
            unsaved_texts = self._unsaved_texts if is_saved else {**self._unsaved_texts, path: text}
            if unsaved_texts != self.project.snapshot.unsaved_texts:
                self.project = self._create_project(unsaved_texts, self.project.results)
            return self.check_file(path)

        return catch_internal_errors(lambda: check_text(os.path.abspath(path)))

    def check_file(self, path: str) -> list[Diagnostic]:
        """Return the diagnostics of the absolute `path`, before `noqa`; an internal error gives SG001.

        Raises SettingError.
        """

        def collect_diagnostics() -> list[Diagnostic]:
            if self.project.is_root(path) and (failure := self.project.results.get_result(path).failure):
                return [failure]
            roots = self.project.find_roots(path)
            return place_findings(path, roots, self.project, self._is_checked) if roots else []

        return catch_internal_errors(collect_diagnostics)

    def report_coverage(self, paths: Set[str]) -> CoverageReport:
        """Return the coverage of the graphs that `paths` build or, if they build none, of those that use them."""
        roots = sorted({root for path in paths for root in self.project.find_roots(path)})
        graphs = [(root, graph) for root in roots for graph in self.project.get_result(root).coverage]
        report = create_report(graph for root, graph in graphs if root in paths or graph.location.path in paths)
        return report if report.graphs else create_report(graph for _, graph in graphs)

    def query_model[T](self, path: str, text: str, callback: Callable[[FileModel], T]) -> T:
        """Build the model of `text` and return `callback(model)`. Raises SettingError and ParseError."""
        return self.project.results.analyser.query_model(os.path.abspath(path), text, callback)

    def _create_project(self, unsaved_texts: Mapping[str, str], previous_results: RootStore | None) -> Project:
        snapshot = Snapshot(self.settings, dict(unsaved_texts))
        return Project(snapshot, self._records, RootStore(snapshot, self._cache, previous_results))
