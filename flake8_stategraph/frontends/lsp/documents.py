"""Open files and notebooks, and the mapping between the checked text and the editor's positions."""

import json
import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from flake8_stategraph.diagnostics import Diagnostic, Span
from flake8_stategraph.engine.fixes.edits import normalize_newlines
from flake8_stategraph.engine.sources import read_notebook
from flake8_stategraph.syntax.notebooks import locate_cell_line

_BYTE_ORDER_MARK = "\ufeff"


class Buffer(NamedTuple):
    """A text document of the editor: a whole file, or one cell."""

    uri: str
    version: int | None
    source: str
    is_python: bool = True


class OpenDocument:
    """One version of a file or notebook. It is immutable, so both threads of the server can read it."""

    def __init__(self, buffers: Sequence[Buffer], *, is_notebook: bool = False) -> None:
        self.buffers = buffers
        self.is_notebook = is_notebook

    @cached_property
    def source(self) -> tuple[str, list[Diagnostic]]:
        """The Python text, and the SG001 of a notebook that cannot be checked."""
        texts = [buffer.source.removeprefix(_BYTE_ORDER_MARK) for buffer in self.buffers]
        if not self.is_notebook:
            return normalize_newlines(texts[0]), []
        cells = [
            {"cell_type": "code" if buffer.is_python else "raw", "source": [text]}
            for buffer, text in zip(self.buffers, texts, strict=True)
        ]
        return read_notebook(json.dumps({"cells": cells}))

    @property
    def text(self) -> str:
        return self.source[0]

    def find_line(self, uri: str, editor_line: int) -> int | None:
        """Return the line of `text` that is the zero-based `editor_line` of the buffer `uri`."""
        if not self.is_notebook:
            return editor_line + 1
        for line in range(1, len(self._lines) + 1):
            index, cell_line = self._locate_line(line)
            if (self.buffers[index].uri, cell_line) == (uri, editor_line):
                return line
        return None

    def convert_span(self, span: Span, codec: PositionCodec) -> types.Location:
        def convert_position(line: int, column: int) -> types.Position:
            index, editor_line = self._locate_line(line)
            editor_text = "".join(self._buffer_lines[index][editor_line : editor_line + 1])
            checked_text = "".join(self._lines[line - 1 : line])
            # The checked text lacks a byte order mark, and the indentation of a whole cell.
            if editor_text.endswith(checked_text):
                column += len(editor_text) - len(checked_text)
            return types.Position(editor_line, codec.client_num_units(editor_text[:column]))

        uri = self.buffers[self._locate_line(span.line)[0]].uri
        return types.Location(uri, types.Range(convert_position(*span[:2]), convert_position(*span[2:])))

    def _locate_line(self, line: int) -> tuple[int, int]:
        """Return the index of the buffer that has `line`, and the zero-based line in it."""
        if not self.is_notebook:
            return 0, line - 1
        # Line 1, where SG001 can be, is the marker of the first code cell.
        cell, cell_line = locate_cell_line(self.text, max(line, 2))
        return (cell or 1) - 1, cell_line - 1

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _buffer_lines(self) -> list[list[str]]:
        return [normalize_newlines(buffer.source).split("\n") for buffer in self.buffers]


def convert_uri_to_path(uri: str) -> str:
    """A buffer that was never saved counts as a file in the working directory."""
    return os.path.abspath((to_fs_path(uri) if uri.startswith("file:") else None) or re.sub(r"\W", "_", uri) + ".py")
