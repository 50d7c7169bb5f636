"""Renders the fixtures' diagnostics as text. Run this file to regenerate tests/rules/snapshots/."""

import contextlib
import os
import re
from pathlib import Path

from support import ALL_FIXTURES, FIXTURES_DIRECTORY, REPOSITORY_ROOT, check_file

SNAPSHOT_DIRECTORY = REPOSITORY_ROOT / "tests" / "rules" / "snapshots"
_DIRECTORIES = {path.name: path for path in (FIXTURES_DIRECTORY / "clean", *FIXTURES_DIRECTORY.glob("*/sg*"))}
DIRECTORY_NAMES = sorted(_DIRECTORIES)
# The prefix depends on the machine, and the line and span on the installed version.
_INSTALLED_LOCATION = re.compile(
    r"(?<!\w)(?:\w:)?/[^()'\n]*/(?:site-packages|python3\.\d+t?|Lib)/([\w/]+\.pyi?)(?::\d+(?::\d+-\d+:\d+)?)?"
)


def get_snapshot_path(directory_name):
    return SNAPSHOT_DIRECTORY / f"{directory_name}.txt"


def render_snapshot(directory_name):
    """Return the diagnostics of every file in the fixture directory named `directory_name`."""
    directory = _DIRECTORIES[directory_name]
    # Messages give paths relative to the working directory.
    with contextlib.chdir(directory):
        sections = [
            _render_file(path)
            for fixture in ALL_FIXTURES
            if directory in fixture.path.parents
            for path in fixture.files
        ]
    return _INSTALLED_LOCATION.sub(r"<installed>/\1", "\n".join(sections))


def _render_file(path):
    lines = [_format_path(path)]
    for diagnostic in sorted(
        check_file(path), key=lambda diagnostic: (diagnostic.span, diagnostic.code, diagnostic.message)
    ):
        severity = "error" if diagnostic.raises else "warning"
        lines.append(f"  {_format_span(diagnostic.span)} {diagnostic.code} {severity}: {diagnostic.message}")
        lines += [
            f"    {_format_path(related.path)}:{_format_span(related.span)} {related.note}"
            for related in diagnostic.related
        ]
    return "\n".join(lines) + "\n"


def _format_path(path):
    path = Path(path)
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _format_span(span):
    return f"{span.line}:{span.column}-{span.end_line}:{span.end_column}"


def write_snapshots():
    snapshots = {get_snapshot_path(name): render_snapshot(name) for name in DIRECTORY_NAMES}
    for obsolete_path in set(SNAPSHOT_DIRECTORY.glob("*.txt")) - snapshots.keys():
        obsolete_path.unlink()
    for path, text in snapshots.items():
        path.write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    # An internal error must raise instead of being recorded as SG001.
    os.environ["STATEGRAPH_DEBUG"] = "1"
    write_snapshots()
