"""Parsed files."""

import keyword
import re
from collections.abc import Iterator
from functools import cached_property

import libcst as cst

from flake8_stategraph.diagnostics import Span
from flake8_stategraph.syntax.lazy_bodies import Body, build_skeleton
from flake8_stategraph.syntax.limits import ParseError, enforce_depth_limits, enforce_size_limit
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.masking import find_names, mask_literals
from flake8_stategraph.syntax.positions import Positions
from flake8_stategraph.syntax.recovery import LIBCST_ERRORS, is_replacement, replace_rejected_code
from flake8_stategraph.syntax.text_index import TextIndex, get_text_index
from flake8_stategraph.syntax.trees import walk_tree

# A tree takes about 60 bytes for each character of its text.
_MAX_CACHED_CHARACTERS = 350_000
MIN_LAZY_PARSE_CHARACTERS = 20_000  # from this length, function bodies are parsed on demand
_FunctionNode = cst.FunctionDef | cst.Lambda
# The text of an unparsed body does not tell a soft keyword from an identifier, so `get_names` includes them.
_KEYWORD_BY_NODE_TYPE: dict[type[cst.CSTNode], str] = {
    cst.ClassDef: "class",
    cst.Match: "match",
    cst.MatchCase: "case",
    cst.TypeAlias: "type",
    cst.LazyImport: "lazy",
    cst.LazyImportFrom: "lazy",
}
_IGNORED_KEYWORDS = frozenset(keyword.kwlist) - {"class"}


class Source:
    """One version of one file."""

    def __init__(self, path: str, text: str) -> None:
        enforce_size_limit(text)
        self.path = path
        self.text = text
        self.is_stub = not path  # a plugin's model of a library
        skeleton, self._lazy_bodies = build_skeleton(text) if len(text) >= MIN_LAZY_PARSE_CHARACTERS else (text, {})
        self.module = _parse_module(skeleton)
        self.parsed_characters = len(skeleton)
        self._positions = [Positions(self.module)]
        self._node_ids: dict[cst.CSTNode, tuple[int, int]] = {}
        self._unnumbered_trees = [(0, self.module)]  # each with its first line
        self._parsed_bodies: dict[cst.CSTNode, cst.CSTNode] = {}
        self._names: dict[cst.CSTNode, frozenset[str]] = {}
        self._is_generator_by_function: dict[cst.CSTNode, bool] = {}

    @property
    def module_location(self) -> Location:
        return Location(self, self.module)

    @cached_property
    def index(self) -> TextIndex:
        return get_text_index(self.text)

    def get_body(self, function: _FunctionNode) -> cst.CSTNode:
        """Return the body of `function`, parsing it if needed. Raises ParseError with this file's path."""
        if (body := self._get_lazy_body(function.body)) is None:
            return function.body
        if function not in self._parsed_bodies:
            try:
                wrapper = _parse_module(f"def _():\n{body.text}")
            except ParseError as error:
                raise ParseError(str(error), error.line + body.line - 2, self.path) from None
            self._parsed_bodies[function] = cst.ensure_type(wrapper.body[0], cst.FunctionDef).body
            self._positions.append(Positions(wrapper, body.line - 2))
            self._unnumbered_trees.append((body.line, wrapper))
            self.parsed_characters += len(body.text)
        return self._parsed_bodies[function]

    def walk_nodes(self, *names: str) -> Iterator[cst.CSTNode]:
        """Yield the nodes of the file. If `names` are given, skip each lazily parsed body that contains none."""
        for node in walk_tree(self.module):
            yield node
            if type(node) is cst.FunctionDef and (body := self._get_lazy_body(node.body)):
                may_match = any(name in body.code for name in names)
                if not names or (may_match and not self.get_names(node).isdisjoint(names)):
                    yield from walk_tree(self.get_body(node))

    def get_span(self, node: cst.CSTNode) -> Span:
        if node is self.module:
            return Span(1, 0, 1, 0)
        return next(positions for positions in self._positions if node in positions).get_span(node)

    def get_node_id(self, node: cst.CSTNode) -> tuple[int, int]:
        """Identify `node` in every parse of this text, at a fraction of the cost of its span."""
        while self._unnumbered_trees:
            line, tree = self._unnumbered_trees.pop()
            self._node_ids |= {child: (line, index) for index, child in enumerate(walk_tree(tree))}
        return self._node_ids[node]

    def get_names(self, node: cst.CSTNode) -> frozenset[str]:
        """Return the identifiers and soft keywords below `node`, or in its body if it is a function.

        The result includes "class" if that code defines a class.
        """
        if node not in self._names:
            names: set[str] = set()
            for child in walk_tree(node.body if isinstance(node, _FunctionNode) else node):
                if type(child) is cst.Name:
                    body = self._lazy_bodies.get(child.value)
                    names.update(find_names(body.code) if body else (child.value,))
                elif keyword_name := _KEYWORD_BY_NODE_TYPE.get(type(child)):
                    names.add(keyword_name)
                elif (type(child) is cst.MatchAs or type(child) is cst.MatchStar) and child.name is None:
                    names.add("_")
                elif is_replacement(child):
                    names |= find_names(mask_literals(self._get_original_text(child)))
            self._names[node] = frozenset(names - _IGNORED_KEYWORDS)
        return self._names[node]

    def is_generator(self, function: _FunctionNode) -> bool:
        if function not in self._is_generator_by_function:
            body = self._get_lazy_body(function.body)
            may_yield = "yield" in body.code if body else self.index.has_name("yield")
            nodes = walk_tree(self.get_body(function), into_scopes=False) if may_yield else ()
            self._is_generator_by_function[function] = any(type(node) is cst.Yield for node in nodes)
        return self._is_generator_by_function[function]

    def _get_lazy_body(self, block: cst.CSTNode) -> Body | None:
        """Return the body that the placeholder in `block` replaces, if there is one."""
        if not self._lazy_bodies:
            return None
        match block:
            case cst.IndentedBlock(body=[cst.SimpleStatementLine(body=[cst.Expr(value=cst.Name(value=name))])]):
                return self._lazy_bodies.get(name)
        return None

    def _get_original_text(self, node: cst.CSTNode) -> str:
        span = self.get_span(node)
        start, end = self._line_offsets[span.line - 1], self._line_offsets[span.end_line - 1]
        return self.text[start + span.column : end + span.end_column]

    @cached_property
    def _line_offsets(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


def _parse_module(text: str) -> cst.Module:
    enforce_depth_limits(text)
    try:
        return cst.parse_module(text)
    except LIBCST_ERRORS as error:
        failure = _convert_error(error, text)
    if (rewritten := replace_rejected_code(text)) is None:
        raise failure
    try:
        return cst.parse_module(rewritten)
    except LIBCST_ERRORS as error:
        raise _convert_error(error, text) from None


def _convert_error(error: Exception, text: str) -> ParseError:
    if not isinstance(error, cst.ParserSyntaxError):
        return ParseError(f"libcst cannot parse it ({error})")
    reason = re.sub(r"^\w+ error: | at byte range .*", "", error.message)
    last_line = text.rstrip("\n").count("\n") + 1
    return ParseError(f"libcst cannot parse it ({reason:.100})", min(error.raw_line, last_line))


def parse_expression(text: str) -> cst.BaseExpression | None:
    """Parse a quoted annotation."""
    try:
        enforce_depth_limits(text)
        return cst.parse_expression(f"({text.strip()}\n)")
    except (ParseError, *LIBCST_ERRORS):
        return None


_cached_sources: dict[str, Source] = {}


def parse_source(path: str, text: str) -> Source:
    """Parse `text`, or return the cached tree of `path` if its text is unchanged."""
    source = _cached_sources.pop(path, None)
    if source is None or source.text != text:
        source = Source(path, text)
    _cached_sources[path] = source
    cached_size = sum(map(_estimate_size, _cached_sources.values()))
    while cached_size > _MAX_CACHED_CHARACTERS:
        cached_size -= _estimate_size(_cached_sources.pop(next(iter(_cached_sources))))
    return source


def _estimate_size(source: Source) -> int:
    return source.parsed_characters + len(source.text) // 20
