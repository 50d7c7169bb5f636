"""The flake8 plugin."""

import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar

from flake8.discover_files import expand_paths

from flake8_stategraph import __version__
from flake8_stategraph.diagnostics import Diagnostic, create_unchecked_diagnostic
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.frontends.options import BASELINE_HELP, OPTIONS
from flake8_stategraph.project.settings import SettingError, Settings, find_directories
from flake8_stategraph.rules.codes import is_enabled
lazy from flake8_stategraph.frontends.report_settings import ReportSettings
lazy from flake8_stategraph.frontends.selection import Selection

if TYPE_CHECKING:
    from argparse import Namespace


class Plugin:
    name = "flake8-stategraph"
    version = __version__
    _checker: ClassVar[Checker]
    _selection: ClassVar[Selection | None]
    _settings: ClassVar[Settings]
    _options: ClassVar[Namespace]
    _checked_paths: ClassVar[set[str]]

    def __init__(self, tree: object, lines: list[str], filename: str) -> None:
        """flake8 passes these by name, and calls a plugin once per file only if it takes `tree`."""
        self._lines = lines
        self._filename = filename

    @staticmethod
    def add_options(manager: Any) -> None:
        for name, metavar, description in OPTIONS:
            is_list = name == "source-roots"
            manager.add_option(
                f"--stategraph-{name}",
                metavar=metavar,
                help=description,
                parse_from_config=True,
                comma_separated_list=is_list,
                normalize_paths=name in ("python", "source-roots"),
            )
        manager.add_option(
            "--stategraph-baseline", metavar="PATH", help=BASELINE_HELP, parse_from_config=True, normalize_paths=True
        )
        manager.add_option(
            "--stategraph-no-cache",
            action="store_true",
            parse_from_config=True,
            help="neither read nor write the cache",
        )

    @classmethod
    def parse_options(cls, manager: Any, options: Namespace, filenames: list[str]) -> None:
        roots = [
            _search_upwards(root, partial(find_directories, pattern=root))
            for root in options.stategraph_source_roots or ()
        ]
        values = {name: getattr(options, f"stategraph_{name.replace('-', '_')}") for name, _, _ in OPTIONS}
        cls._options = options
        try:
            cls._settings = Settings.from_options(values | {"source-roots": roots})
            cls._start_run()
            if baseline_path := _resolve_baseline_path(options):
                cls._get_selection().baselines.load_entries(baseline_path)
        except SettingError as error:
            manager.parser.error(f"stategraph: {error}")

    @classmethod
    def _start_run(cls) -> None:
        get_run_paths = cache(partial(_expand_run_paths, cls._options))
        cls._checker = Checker(
            cls._settings,
            use_cache=not cls._options.stategraph_no_cache,
            is_checked=lambda path: path in get_run_paths(),
        )
        cls._checked_paths = set()
        cls._selection = None

    @classmethod
    def _get_selection(cls) -> Selection:
        """Only the baseline is used, since flake8 selects codes and files itself."""
        cls._selection = cls._selection or Selection(ReportSettings(baseline=_resolve_baseline_path(cls._options)))
        return cls._selection

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        try:
            # A program that keeps flake8 loaded may check again without parsing options again.
            if self._filename in self._checked_paths:
                self._start_run()
            self._checked_paths.add(self._filename)
            diagnostics = self._find_diagnostics("".join(self._lines))
        except SettingError as error:
            diagnostics = [create_unchecked_diagnostic(str(error))]
        for diagnostic in diagnostics:
            yield diagnostic.span.line, diagnostic.span.column, f"{diagnostic.code} {diagnostic.message}", type(self)

    def _find_diagnostics(self, text: str) -> list[Diagnostic]:
        options = self._options
        selected_prefixes = [*(options.select or ()), *(options.extend_select or ())]
        diagnostics = [
            diagnostic
            for diagnostic in self._checker.check_source(self._filename, text)
            if is_enabled(diagnostic.code, selected_prefixes) and (options.disable_noqa or not diagnostic.has_noqa)
        ]
        return diagnostics and self._get_selection().remove_baselined(
            os.path.abspath(self._filename), text, diagnostics
        )


def _expand_run_paths(options: Namespace) -> set[str]:
    """Return the absolute paths that flake8 checks in this run, in all its workers."""
    paths = expand_paths(
        paths=options.filenames,
        stdin_display_name=options.stdin_display_name,
        filename_patterns=options.filename,
        exclude=(*options.exclude, *options.extend_exclude),
    )
    return {os.path.abspath(options.stdin_display_name if path == "-" else path) for path in paths}


def _resolve_baseline_path(options: Namespace) -> str | None:
    name = options.stategraph_baseline
    return (
        os.path.abspath(_search_upwards(name, lambda directory: os.path.exists(os.path.join(directory, name))))
        if name
        else None
    )


def _search_upwards(name: str, has_name: Callable[[str], object]) -> str:
    """flake8 resolves `name` against the directory of its configuration file only if it has a slash."""
    directory = os.getcwd()
    while not has_name(directory):
        if directory == (directory := os.path.dirname(directory)):
            return name
    return os.path.join(directory, name)
