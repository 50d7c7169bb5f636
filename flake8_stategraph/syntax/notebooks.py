"""Jupyter notebooks as one Python text, in which a comment line starts each cell."""

import re
import tokenize
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
lazy import ast
lazy import json

_CELL_MARKER = "#<cell {}>"
_CELL_MARKER_PATTERN = re.compile(r"^#<cell (\d+)>$", re.MULTILINE)
_MAGIC = re.compile(
    r"""(\s*+)(?:
        ([\w., ]++=\s*+)[!%].*  # files = !ls
        | [!%?].*
        | [\w.]++\?\??\s*  # StateGraph?
        | (?:pip|conda|cd|ls|cat|mkdir)[ ]++(?![-+*/%@&|^<>]*+=|[,:(\[]).*  # an automagic, unless it is a variable
    )""",
    re.VERBOSE,
)
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun", "%%debug")


class NotebookError(Exception):
    """The file is not a notebook in format 4."""


class InvalidCell(NamedTuple):
    code: str
    line: int  # in the joined text
    cause: str


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


def join_cells(document: str) -> tuple[str, list[InvalidCell]]:
    """Return the code cells in order, without magics, and the cells that were left out as invalid."""
    lines: list[str] = []
    invalid_cells = []
    for number, code in _read_code_cells(document):
        lines.append(_CELL_MARKER.format(number))
        cell = re.split(r"\r\n|\r|\n", code)
        if error := _remove_magics(cell):
            invalid_cells.append(InvalidCell(code, len(lines) + min(error.lineno or 1, len(cell)), error.msg))
            cell = [f"# {line}".replace("\0", "") for line in cell]
        lines += [" " + line if _CELL_MARKER_PATTERN.match(line) else line for line in cell]
    return "\n".join(lines) + "\n", invalid_cells


def locate_cell_line(text: str, line: int) -> tuple[int | None, int]:
    """Return the one-based number of the cell that contains `line`, and the line number within that cell."""
    markers = _find_cell_markers(text)
    if (index := bisect_left(markers, (line,))) == 0:
        return None, line
    marker_line, cell = markers[index - 1]
    return cell, line - marker_line


@lru_cache(maxsize=1)  # a notebook's diagnostics are located one after another
def _find_cell_markers(text: str) -> list[tuple[int, int]]:
    """Return the line number and the cell number of each marker in `text`."""
    matches = enumerate(map(_CELL_MARKER_PATTERN.match, text.split("\n")), 1)
    return [(line, int(marker[1])) for line, marker in matches if marker]


def format_line_label(path: str, text: str, line: int) -> str:
    cell, line = locate_cell_line(text, line) if is_notebook(path) else (None, line)
    return str(line) if cell is None else f"cell {cell}:{line}"


def _read_code_cells(document: str) -> list[tuple[int, str]]:
    try:
        notebook = json.loads(document) if document.strip() else {"cells": []}
    except (ValueError, RecursionError) as error:
        raise NotebookError(f"it is not valid JSON ({error})") from None
    try:
        cells = [
            (number, "".join(cell["source"]))
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
        metadata = notebook.get("metadata", {})
        language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language")
    except KeyError, TypeError, AttributeError:
        raise NotebookError("it does not have the cells of a notebook in format 4") from None
    return cells if str(language or "python").lower().startswith("python") else []


def _remove_magics(lines: list[str]) -> SyntaxError | None:
    """Replace the magics in `lines` with Python, and return the syntax error that remains."""
    first_line = next((line for line in lines if line.strip()), "")
    if first_line.startswith("%%") and not first_line.startswith(_PYTHON_CELL_MAGICS):
        lines[:] = [""] * len(lines)
    indent = first_line.removesuffix(first_line.lstrip())
    lines[:] = [line.removeprefix(indent) for line in lines]  # as IPython does
    if _find_syntax_error("\n".join(lines)) is None:
        return None
    _replace_line_magics(lines)
    return _find_syntax_error("\n".join(lines))


def _replace_line_magics(lines: list[str]) -> None:
    """Replace magics in one pass. Only a logical line can start one: elsewhere `%` is an operator or in a string."""
    starts_logical_line = True

    # The tokenizer reads on demand, so each magic is replaced before its quotes and brackets are tokenized.
    def generate_lines() -> Iterator[str]:
        nonlocal starts_logical_line
        for index in range(len(lines)):
            if starts_logical_line and (match := _MAGIC.fullmatch(lines[index])):
                _replace_magic(lines, index, *match.groups(""))
            starts_logical_line = False
            yield lines[index] + "\n"

    bracket_depth = 0
    # The caller's parse reports a tokenizer error.
    with warnings.catch_warnings(action="ignore"), suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(generate_lines().__next__):
            if token.type == tokenize.OP:
                bracket_depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
            starts_logical_line = token.type in (tokenize.NEWLINE, tokenize.NL) and bracket_depth == 0


def _replace_magic(lines: list[str], index: int, indent: str, assignment: str) -> None:
    line = lines[index]
    magic = line.removeprefix(indent + assignment)
    if magic.startswith("%time ") and not line.endswith("\\"):
        lines[index] = line.replace("%time", "     " if assignment else "if 1:", 1)  # preserves columns
    elif line.startswith("%run "):
        lines[index] = "from __another_notebook__ import *"
    else:
        lines[index] = f"{indent}{assignment}eval('')"
    while line.endswith("\\") and (index := index + 1) < len(lines):
        line, lines[index] = lines[index], ""


def _find_syntax_error(code: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))
    return None
