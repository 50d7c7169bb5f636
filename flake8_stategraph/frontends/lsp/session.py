"""Computes diagnostics, quick fixes and hovers. The server calls it on its worker thread only."""

import contextlib
import os
import traceback
from collections.abc import Mapping
from functools import partial

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from flake8_stategraph.diagnostics import Diagnostic, Span, create_unchecked_diagnostic
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.engine.fixes.edits import detect_newline
from flake8_stategraph.engine.internal_errors import create_internal_error_diagnostic, format_internal_error
from flake8_stategraph.engine.prefilter import builds_graphs
from flake8_stategraph.frontends.explain.hover import format_field_usage, format_gap_hover, format_hover
from flake8_stategraph.frontends.lsp.documents import Buffer, OpenDocument
from flake8_stategraph.frontends.report_settings import ReportSettings
from flake8_stategraph.frontends.selection import Selection
from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.settings import SettingError, Settings
from flake8_stategraph.syntax.limits import ParseError
from flake8_stategraph.syntax.notebooks import is_notebook


class Session:
    def __init__(self, settings: Settings, report_settings: ReportSettings, *, use_cache: bool) -> None:
        self.position_codec = PositionCodec()
        self._report_settings = report_settings
        self._documents: Mapping[str, OpenDocument] = {}
        self._closed_documents: dict[str, OpenDocument] = {}  # those with related locations
        self._texts: dict[str, str] = {}
        self._checker = Checker(settings, use_cache=use_cache, unsaved_texts=self._texts, is_checked=self._is_checked)
        self._selection = Selection(report_settings, self._texts)

    def load_documents(self, documents: Mapping[str, OpenDocument], *, rescan_disk: bool) -> None:
        """Replace the open `documents`, by path. The results of the roots that they do not affect are reused."""
        self._documents = documents
        self._closed_documents.clear()
        self._texts.clear()
        self._texts.update((path, document.text) for path, document in documents.items())
        self._checker.refresh_snapshot(rescan_disk=rescan_disk)
        if rescan_disk:
            self._selection = Selection(self._report_settings, self._texts)

    def compute_diagnostics(self, path: str) -> dict[str, list[types.Diagnostic]]:
        """Return the diagnostics of each buffer of `path`, by URI."""
        try:
            converted = [self._convert_diagnostic(path, diagnostic) for diagnostic in self._find_diagnostics(path)]
        except Exception as error:  # otherwise the other open files would not be published
            traceback.print_exception(error)
            converted = [self._convert_diagnostic(path, create_internal_error_diagnostic(format_internal_error(error)))]
        diagnostics: dict[str, list[types.Diagnostic]] = {buffer.uri: [] for buffer in self._documents[path].buffers}
        for uri, diagnostic in converted:
            diagnostics[uri].append(diagnostic)
        return diagnostics

    def find_baseline_path(self, path: str) -> str | None:
        with contextlib.suppress(SettingError):  # `compute_diagnostics` reports it
            return self._selection.configuration.get_baseline_path(path)
        return None

    def compute_code_actions(self, path: str, params: types.CodeActionParams) -> list[types.CodeAction]:
        document, actions = self._documents[path], []
        lines = range(params.range.start.line + 1, params.range.end.line + 2)
        for diagnostic in () if document.is_notebook else self._find_diagnostics(path):
            if diagnostic.fix and diagnostic.span.line < lines.stop and lines.start <= diagnostic.span.end_line:
                newline = detect_newline(document.buffers[0].source)
                edits = [
                    types.TextEdit(self._convert_span(path, span).range, text.replace("\n", newline))
                    for span, text in diagnostic.fix.edits
                ]
                actions.append(
                    types.CodeAction(
                        diagnostic.fix.title,
                        types.CodeActionKind.QuickFix,
                        diagnostics=[self._convert_diagnostic(path, diagnostic)[1]],
                        is_preferred=diagnostic.fix.is_safe,
                        edit=types.WorkspaceEdit({params.text_document.uri: edits}),
                    )
                )
        return actions

    def compute_hover(self, path: str, params: types.HoverParams) -> types.Hover | None:
        if (line := self._documents[path].find_line(params.text_document.uri, params.position.line)) is None:
            return None
        gaps = self._checker.report_coverage({path}).gaps
        contents = "\n".join(filter(None, [self._describe_line(path, line), *format_gap_hover(gaps, path, line)]))
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, contents)) if contents else None

    def _is_checked(self, path: str) -> bool:
        return path in self._documents and not self._selection.configuration.is_excluded(path)

    def _find_diagnostics(self, path: str) -> list[Diagnostic]:
        text, errors = self._documents[path].source
        try:
            if not self._is_checked(path):
                return []
            diagnostics = errors or self._checker.check_file(path)
            return diagnostics and self._selection.filter_diagnostics(path, text, diagnostics)
        except SettingError as error:
            return [create_unchecked_diagnostic(str(error))]

    def _convert_diagnostic(self, path: str, diagnostic: Diagnostic) -> tuple[str, types.Diagnostic]:
        """Return the URI of the buffer that shows `diagnostic`, and its form in the protocol."""
        related = [
            types.DiagnosticRelatedInformation(self._convert_span(other_path, span), note)
            for other_path, span, note in diagnostic.related
        ]
        location = self._convert_span(path, diagnostic.span)
        return location.uri, types.Diagnostic(
            location.range,
            diagnostic.message,
            severity=types.DiagnosticSeverity.Error if diagnostic.raises else types.DiagnosticSeverity.Warning,
            code=diagnostic.code,
            source="stategraph",
            related_information=related or None,
        )

    def _convert_span(self, path: str, span: Span) -> types.Location:
        if path in self._documents:
            return self._documents[path].convert_span(span, self.position_codec)
        if path not in self._closed_documents:
            buffer = Buffer(from_fs_path(path) or path, None, FileSystem().read_text(path) or "")
            self._closed_documents[path] = OpenDocument([buffer])
        # The cells of a closed notebook have no URIs.
        span = Span(1, 0, 1, 0) if is_notebook(path) else span
        return self._closed_documents[path].convert_span(span, self.position_codec)

    def _describe_line(self, path: str, line: int) -> str | None:
        text, contents = self._texts[path], None
        # Hover requests are frequent, and only such a line can declare a field or create an agent.
        line_text = "".join(text.split("\n")[line - 1 : line])
        if not (":" in line_text or "_agent(" in line_text) or not self._checker.project.is_root(path):
            return None
        with contextlib.suppress(ParseError, SettingError):
            contents = self._checker.query_model(path, text, partial(format_hover, line=line))
        for other_path, other_text in self._texts.items() if contents else ():
            if other_path != path and builds_graphs(other_text):
                with contextlib.suppress(ParseError, SettingError):
                    usages = self._checker.query_model(
                        other_path, other_text, partial(format_field_usage, path=path, line=line)
                    )
                    contents = "\n".join(
                        [contents or "", *(f"{usage} (in {os.path.basename(other_path)})" for usage in usages)]
                    )
        return contents
