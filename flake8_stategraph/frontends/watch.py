"""`--watch`. It polls change stamps, which needs no dependency and also works on network file systems."""

import os
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from flake8_stategraph.frontends.report_settings import Configuration, ReportSettings
from flake8_stategraph.frontends.streams import print_message
from flake8_stategraph.project.discovery import discover_files
from flake8_stategraph.project.files import FileSystem, get_change_stamp
from flake8_stategraph.project.project_tree import ProjectTree
from flake8_stategraph.project.settings import SettingError

_MIN_POLL_SECONDS = 0.25
_IDLE_RATIO = 10  # of the time between scans to the time of one scan


def watch_files(
    run_check: Callable[[], object], paths: list[str], options: ReportSettings, *, tracked_only: bool
) -> NoReturn:
    """Call `run_check` now and after each change, until a signal arrives."""
    checked_state: object = None
    while True:
        start_time = time.monotonic()
        try:
            state: object = _read_stamps(paths, Configuration(options), tracked_only)
        except SettingError as error:
            state = str(error)
        if state == checked_state:
            time.sleep(max(_MIN_POLL_SECONDS, _IDLE_RATIO * (time.monotonic() - start_time)))
            continue
        checked_state = state
        if sys.stdout.isatty():
            print("\x1b[H\x1b[2J", end="", flush=True)
        try:
            run_check()
        except SettingError as error:
            checked_state = str(error)  # the settings may have become invalid after they were polled
            print_message(f"stategraph: {error}")
        print_message(f"[{time.strftime('%X')}] Watching for file changes...")


def _read_stamps(paths: list[str], configuration: Configuration, tracked_only: bool) -> dict[str, object]:
    """A finding also depends on the project's files outside `paths`, its settings and its baseline."""
    files = set(discover_files(paths, tracked_only=tracked_only, matches_exclude=configuration.matches_exclude))
    tree, file_system = ProjectTree(), FileSystem()
    file_by_directory = {os.path.dirname(path): path for path in files}
    for directory in set(map(tree.find_project_directory, file_by_directory.values())):
        files.update(tree.list_files(directory))
    for path in file_by_directory.values():
        for directory in file_system.get_ancestor_directories(path):
            files.update(os.path.join(directory, name) for name in ("pyproject.toml", "langgraph.json"))
        files.update(filter(None, [configuration.get_baseline_path(path)]))
    return {path: get_change_stamp(path) for path in files}
