"""Corrects pygls where it departs from the specification or leaks memory."""

import re
from typing import Any

import attrs
from lsprotocol import types
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.workspace import PositionCodec

_UNINITIALIZED_ERROR = types.ResponseError(types.ErrorCodes.ServerNotInitialized, "the server has not been initialized")
_SHUT_DOWN_ERROR = types.ResponseError(types.ErrorCodes.InvalidRequest, "the server has been shut down")


class Protocol(LanguageServerProtocol):
    @property
    def exit_status(self) -> int:
        return 0 if self._shutdown else 1

    def handle_message(self, message: Any) -> None:
        """Before `initialize` and after `shutdown`, a request gets an error and a notification is dropped."""
        method = getattr(message, "method", None)
        is_accepted = not self._shutdown and (self._workspace is not None or method == types.INITIALIZE)
        if is_accepted or method in (None, types.EXIT):
            super().handle_message(message)
        elif hasattr(message, "id"):
            self._send_response(message.id, error=_SHUT_DOWN_ERROR if self._shutdown else _UNINITIALIZED_ERROR)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        # pygls's own handler is a generator, and it keeps a future for each call of one: 2 KB a keystroke.
        for change in params.content_changes:
            self._apply_change(params.text_document, change)
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def lsp_notebook_document__did_change(self, params: types.DidChangeNotebookDocumentParams) -> None:
        cells = params.change.cells or types.NotebookDocumentCellChanges()
        structural_change = attrs.evolve(params.change, cells=attrs.evolve(cells, text_content=None))
        self.workspace.update_notebook_document(attrs.evolve(params, change=structural_change))
        for content in cells.text_content or ():
            for change in content.changes:
                self._apply_change(content.document, change)
        self.fm.features[types.NOTEBOOK_DOCUMENT_DID_CHANGE](params)

    def _apply_change(
        self, document: types.VersionedTextDocumentIdentifier, change: types.TextDocumentContentChangeEvent
    ) -> None:
        """Clients send ranges for cells whatever the server requests, and pygls miscounts lines after a form feed."""
        text = change.text
        if isinstance(change, types.TextDocumentContentChangePartial):
            old_text, codec = self.workspace.get_text_document(document.uri).source, self.workspace.position_codec
            start, end = (_find_offset(old_text, each, codec) for each in (change.range.start, change.range.end))
            text = old_text[:start] + text + old_text[end:]
        self.workspace.update_text_document(document, types.TextDocumentContentChangeWholeDocument(text))


def _find_offset(text: str, position: types.Position, codec: PositionCodec) -> int:
    """A `position` beyond the end of its line or of `text` means that end."""
    line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
    offset = line_starts[position.line] if position.line < len(line_starts) else len(text)
    unit_count = 0
    while unit_count < position.character and offset < len(text) and text[offset] not in "\r\n":
        unit_count += codec.client_num_units(text[offset])
        offset += 1
    return offset
