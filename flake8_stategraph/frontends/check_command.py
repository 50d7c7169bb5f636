"""`stategraph check`."""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterable
from functools import partial

from flake8_stategraph.coverage import CoverageReport
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.frontends.batch import BatchResult, check_files, check_unsaved_document
from flake8_stategraph.frontends.command import (
    UsageError,
    create_report_settings,
    create_settings,
    describe_internal_errors,
    find_files,
    finish_command,
    print_lines,
)
from flake8_stategraph.frontends.documents import Document, decode_document
from flake8_stategraph.frontends.selection import Selection
from flake8_stategraph.project.settings import Settings
lazy from flake8_stategraph.frontends.baseline.update import BaselineUpdate
lazy from flake8_stategraph.frontends.ci_formats import format_github, format_gitlab, format_json, format_sarif
lazy from flake8_stategraph.frontends.coverage_formats import format_check_summary
lazy from flake8_stategraph.frontends.fix_command import FixReport, fix_documents
lazy from flake8_stategraph.frontends.statistics import format_statistics
lazy from flake8_stategraph.frontends.text_formats import format_concise, format_full
lazy from flake8_stategraph.frontends.watch import watch_files


def run_check(options: argparse.Namespace) -> int:
    settings, report_settings = create_settings(options), create_report_settings(options)
    _validate_options(options)
    if _reads_stdin(options):
        return _check_stdin(options, settings, Selection(report_settings))
    if options.update_baseline:
        return _update_baseline(options, settings, Selection(report_settings))
    if options.watch:
        watch_files(
            lambda: _check_paths(options, settings, Selection(report_settings)),
            options.paths,
            report_settings,
            tracked_only=options.tracked,
        )
    return _check_paths(options, settings, Selection(report_settings))


def _reads_stdin(options: argparse.Namespace) -> bool:
    return options.stdin_filename is not None or "-" in options.paths


def _validate_options(options: argparse.Namespace) -> None:
    if options.statistics and options.format not in ("full", "concise", "json"):
        raise UsageError(f"--statistics cannot be combined with --format={options.format}")
    if options.update_baseline and (options.watch or options.statistics):
        raise UsageError(f"--update-baseline cannot be combined with --{'watch' if options.watch else 'statistics'}")
    if _reads_stdin(options):
        if options.watch or options.update_baseline:
            raise UsageError(f"--{'watch' if options.watch else 'update-baseline'} cannot read standard input")
        if options.paths not in (["-"], ["."]):
            raise UsageError("standard input cannot be checked together with a PATH")


def _check_paths(options: argparse.Namespace, settings: Settings, selection: Selection) -> int:
    paths = find_files(options, settings, selection.configuration)
    _validate_baselines(paths, selection)
    check = partial(check_files, paths, settings, use_cache=options.use_cache)
    result, fix_report = _filter_result(check(), selection), None
    if options.fix or options.diff:
        fix_report = _fix_documents(result.documents, options, settings, selection)
        if options.fix and fix_report.fix_count:
            result = _filter_result(check(), selection)
    return _report_result(result, fix_report, options)


def _check_stdin(options: argparse.Namespace, settings: Settings, selection: Selection) -> int:
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    path = os.path.abspath(options.stdin_filename or "-")
    _validate_baselines([path], selection)
    contents = {path: sys.stdin.buffer.read()}

    def check_content() -> BatchResult:
        document = decode_document(path, contents[path])
        return _filter_result(check_unsaved_document(document, settings, use_cache=options.use_cache), selection)

    result, fix_report = check_content(), None
    if options.fix or options.diff:
        fix_report = _fix_documents(result.documents, options, settings, selection, contents)
        if options.fix:
            sys.stdout.buffer.write(contents[path])
            with contextlib.redirect_stdout(sys.stderr):
                return _report_result(check_content() if fix_report.fix_count else result, fix_report, options)
    return _report_result(result, fix_report, options)


def _update_baseline(options: argparse.Namespace, settings: Settings, selection: Selection) -> int:
    paths = find_files(options, settings, selection.configuration)
    update = BaselineUpdate(selection, paths, [os.path.abspath(path) for path in options.paths if os.path.isdir(path)])
    documents = check_files(paths, settings, use_cache=options.use_cache).documents
    errors = describe_internal_errors(documents)
    messages = update.write_baselines(documents, Checker(settings, use_cache=options.use_cache).project)
    return finish_command([*messages, *errors], bool(errors), has_results=False)


def _validate_baselines(paths: list[str], selection: Selection) -> None:
    """An invalid baseline is an error even if there is no finding to look up."""
    for path in paths:
        if baseline_path := selection.configuration.get_baseline_path(path):
            selection.baselines.load_entries(baseline_path)


def _filter_result(result: BatchResult, selection: Selection) -> BatchResult:
    documents = [
        document._replace(diagnostics=selected)
        for document in result.documents
        if (selected := selection.filter_diagnostics(*document))
    ]
    return result._replace(documents=documents)


def _fix_documents(
    documents: list[Document],
    options: argparse.Namespace,
    settings: Settings,
    selection: Selection,
    unsaved_contents: dict[str, bytes] | None = None,
) -> FixReport:
    checker = Checker(settings, use_cache=options.use_cache)
    return fix_documents(
        documents,
        checker,
        selection,
        unsaved_contents or {},
        should_write=options.fix,
        unsafe_fixes=options.unsafe_fixes,
    )


def _report_result(result: BatchResult, fix_report: FixReport | None, options: argparse.Namespace) -> int:
    documents = result.documents
    messages, has_failed = (fix_report.messages, fix_report.has_failed) if fix_report else ([], False)
    if fix_report and options.diff:
        return finish_command(messages, has_failed, has_results=fix_report.fix_count > 0 and not options.exit_zero)
    if fix_report:
        documents = [_drop_attempted_fixes(document, options.unsafe_fixes) for document in documents]
    print_lines(_format_documents(documents, result.coverage, options))
    errors = describe_internal_errors(documents)
    has_results = bool(documents) and not options.exit_zero
    return finish_command([*messages, *errors], has_failed or bool(errors), has_results=has_results)


def _format_documents(
    documents: list[Document], coverage: CoverageReport, options: argparse.Namespace
) -> Iterable[str]:
    if options.statistics:
        return format_statistics(documents, as_json=options.format == "json", unsafe_fixes=options.unsafe_fixes)
    if options.format == "full":
        return [*format_full(documents, unsafe_fixes=options.unsafe_fixes), format_check_summary(coverage)]
    if options.format == "concise":
        return format_concise(documents)
    formatters = {"json": format_json, "github": format_github, "gitlab": format_gitlab, "sarif": format_sarif}
    return formatters[options.format](documents)


def _drop_attempted_fixes(document: Document, unsafe_fixes: bool) -> Document:
    """An enabled fix that remains after `--fix` was rejected or could not be written, so it is not offered again."""
    diagnostics = [
        diagnostic._replace(fix=None) if diagnostic.fix and diagnostic.fix.is_enabled(unsafe_fixes) else diagnostic
        for diagnostic in document.diagnostics
    ]
    return document._replace(diagnostics=diagnostics)
