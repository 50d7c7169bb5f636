"""Human-readable output formats: `concise` and `full`."""

import os
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache

from flake8_stategraph.diagnostics import Diagnostic, Fix, Span, escape_control_characters, format_path
from flake8_stategraph.frontends.documents import Document, open_document
from flake8_stategraph.syntax.notebooks import format_line_label, is_notebook

_MAX_EXCERPT_WIDTH = 160
_RED, _YELLOW, _BLUE, _BOLD = "1;31", "1;33", "1;34", "1"


def format_concise(documents: list[Document]) -> Iterator[str]:
    for document in documents:
        for diagnostic in document.diagnostics:
            yield _format_headline(document, diagnostic, use_colour=False)


def format_full(documents: list[Document], *, unsafe_fixes: bool) -> Iterator[str]:
    use_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    documents_by_path = {document.path: document for document in documents}
    get_lines = cache(lambda path: documents_by_path[path].text.split("\n"))
    fixable_count = hidden_count = 0
    for document in documents:
        for diagnostic in document.diagnostics:
            fix = get_available_fix(document, diagnostic)
            is_fixable = fix is not None and fix.is_enabled(unsafe_fixes)
            fixable_count += is_fixable
            hidden_count += fix is not None and not is_fixable
            yield _format_headline(document, diagnostic, use_colour, is_fixable=is_fixable)
            yield from _format_excerpt(
                document,
                get_lines(document.path),
                diagnostic.span,
                _apply_style("^", _get_severity_style(diagnostic), use_colour),
            )
            for path, span, note in diagnostic.related:
                related_document = documents_by_path[path] = documents_by_path.get(path) or open_document(path)
                yield f"  {_apply_style('note', _BLUE, use_colour)}: {note}: {_format_location(related_document, span)}"
                yield from _format_excerpt(
                    related_document, get_lines(path), span, _apply_style("-", _BLUE, use_colour)
                )
            yield ""
    count = sum(len(document.diagnostics) for document in documents)
    yield f"{format_count(count, 'finding')} in {format_count(len(documents), 'file')}." if count else "No findings."
    if fixable_count or hidden_count:
        yield _format_fix_summary(fixable_count, hidden_count)


def get_available_fix(document: Document, diagnostic: Diagnostic) -> Fix | None:
    """`--fix` does not edit notebooks."""
    return None if is_notebook(document.path) else diagnostic.fix


def _format_fix_summary(fixable_count: int, hidden_count: int) -> str:
    summary = f"[*] {fixable_count} fixable with the `--fix` option" if fixable_count else "No fixes available"
    if hidden_count:
        summary += f" ({format_count(hidden_count, 'hidden fix')} can be enabled with the `--unsafe-fixes` option)"
    return f"{summary}."


def format_count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 'es' if noun.endswith('x') else 's'}"


def _format_headline(document: Document, diagnostic: Diagnostic, use_colour: bool, *, is_fixable: bool = False) -> str:
    location = _apply_style(_format_location(document, diagnostic.span), _BOLD, use_colour)
    marker = f" [{_apply_style('*', _BLUE, use_colour)}]" if is_fixable else ""
    code = _apply_style(diagnostic.code, _get_severity_style(diagnostic), use_colour)
    return f"{location}: {code}{marker} {diagnostic.message}"


def _format_location(document: Document, span: Span) -> str:
    path = escape_control_characters(format_path(document.path))
    return f"{path}:{format_line_label(document.path, document.text, span.line)}:{span.column + 1}"


def _format_excerpt(document: Document, lines: list[str], span: Span, underline: str) -> Iterator[str]:
    line = "".join(lines[span.line - 1 : span.line])
    if not line.strip():
        return
    end = span.end_column if span.end_line == span.line else len(line.rstrip())
    start_column = max(0, span.column - _MAX_EXCERPT_WIDTH // 2) if len(line) > _MAX_EXCERPT_WIDTH else 0
    stop_column = start_column + _MAX_EXCERPT_WIDTH
    before, marked, after = (
        escape_control_characters(part.replace("\t", "    "))
        for part in (line[start_column : span.column], line[span.column : min(end, stop_column)], line[end:stop_column])
    )
    number = format_line_label(document.path, document.text, span.line).rpartition(":")[2]
    yield f"  {number:>4} | {before}{marked}{after}".rstrip()
    padding = " " * _get_display_width(before)
    yield f"  {'':>{max(len(number), 4)}} | {padding}{underline * max(_get_display_width(marked), 1)}"


def _get_display_width(text: str) -> int:
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _get_severity_style(diagnostic: Diagnostic) -> str:
    return _RED if diagnostic.raises else _YELLOW


def _apply_style(text: str, style: str, use_colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if use_colour else text
