"""`--fix` and `--diff`."""

import difflib
import io
import os
import sys
import tokenize
from dataclasses import dataclass, field
from pathlib import Path

from flake8_stategraph.diagnostics import escape_control_characters, format_path
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.frontends.atomic_write import replace_file
from flake8_stategraph.frontends.documents import Document
from flake8_stategraph.frontends.fix_search import MAX_REJECTED_ATTEMPTS, Fixer, FixError
from flake8_stategraph.frontends.selection import Selection
from flake8_stategraph.frontends.text_formats import format_count
from flake8_stategraph.syntax.notebooks import is_notebook


@dataclass
class FixReport:
    fix_count: int = 0
    file_count: int = 0
    has_failed: bool = False
    # For stderr. They are printed after the diagnostics, which an unwritable stderr must not lose.
    messages: list[str] = field(default_factory=list)

    def add_message(self, path: str, message: str, *, is_failure: bool = False) -> None:
        self.messages.append(f"{format_path(path)}: {message}")
        self.has_failed |= is_failure


def fix_documents(
    documents: list[Document],
    checker: Checker,
    selection: Selection,
    unsaved_contents: dict[str, bytes],
    *,
    should_write: bool,
    unsafe_fixes: bool,
) -> FixReport:
    """Replace the files if `should_write` is true, otherwise print a diff. A failure affects only its file.

    A file in `unsaved_contents` is read from there and replaced there, instead of on disk.
    """
    report = FixReport()
    for path, _, diagnostics in documents:
        if diagnostics[0].code == "SG001":
            report.add_message(path, diagnostics[0].message, is_failure=diagnostics[0].is_internal_error)
        elif is_notebook(path):
            report.add_message(path, "notebooks are not fixed")
        elif any(diagnostic.fix and diagnostic.fix.is_enabled(unsafe_fixes) for diagnostic in diagnostics):
            _fix_file(
                Fixer(checker, selection, path, unsafe_fixes=unsafe_fixes), path, unsaved_contents, report, should_write
            )
    fixes, files = format_count(report.fix_count, "fix"), format_count(report.file_count, "file")
    report.messages.append(f"{fixes} {'applied' if should_write else 'available'} in {files}.")
    return report


def _fix_file(
    fixer: Fixer, path: str, unsaved_contents: dict[str, bytes], report: FixReport, should_write: bool
) -> None:
    def compute_and_write_fixes() -> tuple[bytes, bytes, int] | None:
        try:
            old_content = unsaved_contents[path] if path in unsaved_contents else Path(path).read_bytes()
            encoding = tokenize.detect_encoding(io.BytesIO(old_content).readline)[0]
            text, fix_count = fixer.fix_text(old_content.decode(encoding))
            new_content = text.encode(encoding)
            if should_write and path in unsaved_contents:
                unsaved_contents[path] = new_content
            elif should_write and fix_count:
                replace_file(path, old_content, new_content)
        except (OSError, UnicodeError, FixError) as error:
            report.add_message(path, f"not fixed: {error}", is_failure=True)
            return None
        return old_content, new_content, fix_count

    match catch_internal_errors(compute_and_write_fixes):
        case list([error]):
            report.add_message(path, f"not fixed: {error.message}", is_failure=True)
        case tuple((old_content, new_content, fix_count)) if fix_count:
            report.fix_count += fix_count
            report.file_count += 1
            if not should_write:
                _print_diff(path, old_content, new_content)
    if fixer.is_limit_reached:
        report.add_message(path, f"fixing stopped after {MAX_REJECTED_ATTEMPTS} rejected attempts")


def _print_diff(path: str, old_content: bytes, new_content: bytes) -> None:
    old_label, new_label = (
        os.fsencode(escape_control_characters(f"{side}/{format_path(path).lstrip('/')}")) for side in "ab"
    )
    for line in difflib.diff_bytes(
        difflib.unified_diff, old_content.splitlines(True), new_content.splitlines(True), old_label, new_label
    ):
        if sys.stdout.isatty():
            print(escape_control_characters(line.decode(errors="replace").rstrip("\r\n").expandtabs(4)))
        else:
            sys.stdout.buffer.write(
                line if line.endswith((b"\n", b"\r")) else line + b"\n\\ No newline at end of file\n"
            )
