"""The result types that a check returns to every front end."""

import os
from typing import NamedTuple


class Span(NamedTuple):
    """Lines count from one; columns count characters from zero."""

    line: int
    column: int
    end_line: int
    end_column: int


class FileSpan(NamedTuple):
    path: str
    span: Span


class RelatedLocation(NamedTuple):
    """A secondary location of a diagnostic."""

    path: str
    span: Span
    note: str


class Edit(NamedTuple):
    span: Span
    text: str


class Fix(NamedTuple):
    """Edits to the checked file. Unless `is_safe` is true, they may change the behaviour of correct code."""

    title: str
    edits: tuple[Edit, ...]
    is_safe: bool

    def is_enabled(self, unsafe_fixes: bool) -> bool:
        """Return whether `--fix` applies it, given the value of `--unsafe-fixes`."""
        return self.is_safe or unsafe_fixes


class Diagnostic(NamedTuple):
    code: str
    message: str
    span: Span
    raises: bool = True
    related: tuple[RelatedLocation, ...] = ()
    # A noqa comment covers the faulty expression or the call that wires it, in any file.
    has_noqa: bool = False
    fix: Fix | None = None
    # The linter failed, rather than the file being invalid or over a limit.
    is_internal_error: bool = False
    # If the faulty expressions are in files outside the run, they are the first `origin_count` of `related`.
    origin_count: int = 0

    @property
    def origins(self) -> list[FileSpan]:
        return [FileSpan(path, span) for path, span, _ in self.related[: self.origin_count]]


def create_unchecked_diagnostic(cause: str, line: int = 1) -> Diagnostic:
    return Diagnostic(
        "SG001", escape_control_characters(f"this file was not checked: {cause}"), Span(line, 0, line, 0), raises=False
    )


def escape_control_characters(text: str) -> str:
    """Escape control characters, so that users' text cannot break a line or drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def format_path(path: str) -> str:
    """Format `path` for a message: relative if it is below the working directory, and with forward slashes."""
    return path.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")
