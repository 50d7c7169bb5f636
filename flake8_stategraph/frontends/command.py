"""What the subcommands share: settings from options, file discovery, output and the exit status."""

import argparse
import os
import sys
from collections.abc import Iterable

from flake8_stategraph.diagnostics import format_path
from flake8_stategraph.frontends.options import OPTIONS
from flake8_stategraph.frontends.report_settings import Configuration, ReportSettings
from flake8_stategraph.frontends.streams import print_message
from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.settings import SettingError, Settings
lazy from flake8_stategraph.frontends.documents import Document
lazy from flake8_stategraph.project.discovery import discover_files

ERROR_STATUS = 2


class UsageError(SettingError):
    """The command-line arguments are invalid."""


def split_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def create_settings(options: argparse.Namespace) -> Settings:
    values = {name: getattr(options, name.replace("-", "_")) for name, _, _ in OPTIONS}
    return Settings.from_options(values | {"source-roots": split_list(options.source_roots or "")})


def create_report_settings(options: argparse.Namespace) -> ReportSettings:
    values = {name.replace("_", "-"): value for name, value in vars(options).items()}
    return ReportSettings.parse_values(values | {"select": values.get("select") or None}, os.getcwd())


def find_files(options: argparse.Namespace, settings: Settings, configuration: Configuration) -> list[str]:
    for path in options.paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise UsageError(f"{path}: no such file or directory")
        # An invalid setting is an error even where no file needs it yet.
        file_path = os.path.abspath(os.path.join(path, "_") if os.path.isdir(path) else path)
        settings.merge_pyproject(file_path, FileSystem())
        configuration.get_enabled_codes(file_path)
    return discover_files(options.paths, tracked_only=options.tracked, matches_exclude=configuration.matches_exclude)


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def describe_internal_errors(documents: list[Document]) -> list[str]:
    return [
        f"{format_path(path)}: {diagnostic.message}"
        for path, _, diagnostics in documents
        for diagnostic in diagnostics
        if diagnostic.is_internal_error
    ]


def finish_command(messages: list[str], has_failed: bool, *, has_results: bool) -> int:
    """Print the distinct `messages` to stderr, after all other output, and return the exit status."""
    sys.stdout.flush()
    for message in dict.fromkeys(messages):
        print_message(message)
    return ERROR_STATUS if has_failed else int(has_results)
