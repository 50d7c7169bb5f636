"""Files and notebooks on disk, as the command checks them."""

from typing import NamedTuple
lazy import io
lazy import tokenize

from flake8_stategraph.diagnostics import Diagnostic, create_unchecked_diagnostic
from flake8_stategraph.engine.sources import read_notebook, read_source
lazy from flake8_stategraph.syntax.notebooks import is_notebook


class Document(NamedTuple):
    """A file's Python text, with its diagnostics so far."""

    path: str
    text: str
    diagnostics: list[Diagnostic]


def open_document(path: str) -> Document:
    return Document(path, *read_source(path))


def decode_document(path: str, content: bytes) -> Document:
    """Return the document that `path` would be if it had `content`."""
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except (SyntaxError, ValueError, LookupError) as error:
        return Document(path, "", [create_unchecked_diagnostic(f"it cannot be decoded ({error}); pass it as UTF-8")])
    return Document(path, *read_notebook(text)) if is_notebook(path) else Document(path, text, [])
