"""Identifies a location by its syntax, so that moving or reformatting code does not change the result.

Users' baselines store fingerprints. Any change to their values needs a new format version in `storage.py`.
"""

import ast
import hashlib
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from flake8_stategraph.diagnostics import Span

_MAX_EXPRESSION_LENGTH = 80
_DIGEST_LENGTH = 8

type _Position = tuple[int, int]  # a line, and a column in UTF-8 bytes


class Fingerprint(NamedTuple):
    """All fields are empty if the text is not valid Python, or the location is not in a statement."""

    scope: str = ""  # the enclosing classes and functions, and the field that a class declares
    expression: str = ""
    statement: str = ""  # a digest, which distinguishes equal expressions in one scope


class _Child(NamedTuple):
    start: _Position
    end: _Position
    node: ast.AST


def compute_fingerprint(text: str, span: Span) -> Fingerprint:
    tree = _parse_text(text)
    return tree.compute_fingerprint(span) if tree else Fingerprint()


def is_valid_python(text: str) -> bool:
    return _parse_text(text) is not None


def compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class _Tree:
    def __init__(self, text: str) -> None:
        self._module = ast.parse(text)
        self._lines = text.split("\n")
        self._get_children = cache(lambda node: sorted(_find_children(node), key=lambda child: child.start))
        self._unparse_node = cache(_unparse_node)
        self._compute_node_digest = cache(lambda node: compute_digest(self._unparse_node(node))[:_DIGEST_LENGTH])

    def compute_fingerprint(self, span: Span) -> Fingerprint:
        if not (nodes := self._find_enclosing_nodes(span)):
            return Fingerprint()
        names = []
        for parent, node in zip([self._module, *nodes], nodes, strict=False):
            match parent, node:
                case _, ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                    names.append(name)
                case ast.ClassDef(), ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                    names.append(name)
        expression = self._unparse_node(nodes[-1])
        if len(expression) > _MAX_EXPRESSION_LENGTH:
            expression = f"{expression[:_MAX_EXPRESSION_LENGTH]}...{self._compute_node_digest(nodes[-1])}"
        statement = next((node for node in nodes if not _is_compound_statement(node)), nodes[-1])
        return Fingerprint(".".join(names), expression, self._compute_node_digest(statement))

    def _find_enclosing_nodes(self, span: Span) -> list[ast.AST]:
        """Return the nodes that contain `span`, outermost first."""
        start, end = self._convert_position(*span[:2]), self._convert_position(*span[2:])
        nodes: list[ast.AST] = [self._module]
        while True:
            children = self._get_children(nodes[-1])
            index = bisect_right(children, start, key=lambda child: child.start) - 1
            if index < 0 or children[index].end < end:
                return nodes[1:]
            nodes.append(children[index].node)

    def _convert_position(self, line: int, column: int) -> _Position:
        return line, len("".join(self._lines[line - 1 : line])[:column].encode())


@lru_cache(8)
def _parse_text(text: str) -> _Tree | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Tree(text)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def _find_children(parent: ast.AST) -> Iterator[_Child]:
    """Yield the nearest descendants of `parent` that have a position. A definition includes its decorators."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt | ast.expr | ast.arg | ast.keyword | ast.alias | ast.ExceptHandler):
            first = (getattr(node, "decorator_list", None) or [node])[0]
            yield _Child((first.lineno, first.col_offset), (node.end_lineno or 0, node.end_col_offset or 0), node)
        else:
            yield from _find_children(node)


def _is_compound_statement(node: ast.AST) -> bool:
    return isinstance(node, ast.Match) or isinstance(getattr(node, "body", None), list)


def _unparse_node(node: ast.AST) -> str:
    """A compound statement is represented by its type, so that an edit to its body changes nothing."""
    try:
        return type(node).__name__ if _is_compound_statement(node) else ast.unparse(node)
    except RecursionError:
        return type(node).__name__
