"""Checks many files: in parallel if they are large enough, with a progress display on a terminal."""

import os
import sys
import time
from contextlib import closing
from functools import partial
from typing import NamedTuple

from flake8_stategraph.coverage import CoverageReport
from flake8_stategraph.diagnostics import Diagnostic
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.frontends.documents import Document, open_document
from flake8_stategraph.project.settings import Settings
lazy from flake8_stategraph.frontends.workers import analyse_in_workers
lazy from flake8_stategraph.syntax.noqa import is_file_ignored

# Below this total size, starting workers costs more than it saves.
_MIN_PARALLEL_CHARACTERS = 200_000
_PROGRESS_DELAY_SECONDS = 1.0


class BatchResult(NamedTuple):
    documents: list[Document]  # those that have diagnostics, before `noqa`
    coverage: CoverageReport


def check_files(paths: list[str], settings: Settings, *, use_cache: bool) -> BatchResult:
    checker = Checker(settings, use_cache=use_cache, is_checked=set(paths).__contains__)
    failures: dict[str, list[Diagnostic]] = {}
    pending_sizes: dict[str, int] = {}
    used_paths: set[str] = set()
    for path in paths:
        match catch_internal_errors(partial(_find_pending_roots, path, checker)):
            case list(errors):
                failures[path] = errors
            case dict(sizes):
                used_paths.add(path)
                pending_sizes |= sizes
    _analyse_roots(pending_sizes, checker)
    documents = [
        Document(path, _read_text(path), diagnostics)
        for path in paths
        if (diagnostics := checker.check_file(path) if path in used_paths else failures.get(path))
    ]
    return BatchResult(documents, checker.report_coverage(used_paths))


def check_unsaved_document(document: Document, settings: Settings, *, use_cache: bool) -> BatchResult:
    """Check `document` alone, with its text in place of the file on disk."""
    path, text, diagnostics = document
    checker = Checker(settings, use_cache=use_cache, unsaved_texts={path: text}, is_checked=path.__eq__)
    diagnostics = diagnostics or checker.check_file(path)
    return BatchResult([Document(path, text, diagnostics)] if diagnostics else [], checker.report_coverage({path}))


def _find_pending_roots(path: str, checker: Checker) -> dict[str, int] | list[Diagnostic]:
    """Return the size of each root of `path` that needs analysis, or else the final diagnostics of `path`."""
    project = checker.project
    _, text, diagnostics = open_document(path)
    if diagnostics or not (project.is_root(path) or project.find_roots(path)) or is_file_ignored(text):
        return diagnostics
    return {root: os.path.getsize(root) for root in project.find_roots(path) if not project.has_result(root)}


def _read_text(path: str) -> str:
    document: Document | list[Diagnostic] = catch_internal_errors(partial(open_document, path))
    return "" if isinstance(document, list) else document.text


def _analyse_roots(sizes: dict[str, int], checker: Checker) -> None:
    project, progress = checker.project, _ProgressDisplay(len(sizes))
    worker_count = min(os.process_cpu_count() or 1, len(sizes), 2 * sum(sizes.values()) // _MIN_PARALLEL_CHARACTERS, 32)
    if worker_count < 2:
        results = ((path, project.results.get_result(path)) for path in sizes)
    else:
        results = analyse_in_workers(list(sizes), checker, worker_count)
    with closing(results), closing(progress):
        for path, result in results:
            project.results.add_result(path, result)
            progress.increment_count()


class _ProgressDisplay:
    def __init__(self, file_count: int) -> None:
        self._file_count = file_count
        self._checked_count = 0
        self._is_visible = False
        self._next_update_time = time.monotonic() + _PROGRESS_DELAY_SECONDS if sys.stderr.isatty() else float("inf")

    def increment_count(self) -> None:
        self._checked_count += 1
        if (now := time.monotonic()) > self._next_update_time:
            self._next_update_time, self._is_visible = now + 0.1, True
            print(f"\rChecked {self._checked_count} of {self._file_count} files", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._is_visible:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
