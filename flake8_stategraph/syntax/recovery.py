"""Rewrites valid Python that libcst rejects, so that the rest of the file is still analysed.

The smallest rejected expression, or else statement, becomes `[](a, b)`, where `a` and `b` are the names that it reads.
The interpreter cannot resolve that callee, so the result is unknown and the arguments escape. Each replacement has the
length, line count and end column of the original, so all other code keeps its position.
"""

import ast
import io
import re
import tokenize
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate

import libcst as cst

# libcst validates nodes as it builds them, and raises all of these.
LIBCST_ERRORS = (cst.ParserSyntaxError, cst.CSTLogicError, SyntaxError, TypeError, ValueError)

# Each level parses its subexpression again; the bound keeps the total linear.
_MAX_SEARCH_DEPTH = 12
_EXPRESSION_CONTEXTS = ("({}\n)", "_[{}\n]")
_LINE_CONTEXTS = (
    "{}",
    "{}\n pass",
    "{}\ndef _(): pass",
    "{}\n case _: pass",
    "{}\nfinally: pass",
    "{}\n pass\nfinally: pass",
    "if _: pass\n{}",
    "if _: pass\n{}\n pass",
    "try: pass\n{}",
    "try: pass\n{}\n pass",
    "match _:\n {}",
    "match _:\n {}\n  pass",
)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CLAUSES = (ast.stmt, ast.ExceptHandler, ast.match_case)

type _Node = ast.expr | ast.stmt


def replace_rejected_code(text: str) -> str | None:
    """Return `text` with the code that libcst rejects replaced, or None if `text` is not valid Python."""
    with warnings.catch_warnings(action="ignore"):  # invalid escape sequences
        try:
            tree = ast.parse(text)
            tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
        except SyntaxError, ValueError, MemoryError, RecursionError, tokenize.TokenError:
            return None
    return _Rewriter(text, tree).rewrite_module(tokens)


def is_replacement(node: cst.CSTNode) -> bool:
    return type(node) is cst.Call and type(node.func) is cst.List and not node.func.elements


class _Rewriter:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self._characters = list(text)
        lines = text.split("\n")
        self._line_offsets = [0, *accumulate(len(line) + 1 for line in lines)]
        # `ast` counts columns in UTF-8 bytes.
        self._get_byte_offsets = cache(lambda index: [0, *accumulate(len(char.encode()) for char in lines[index])])
        self._units = sorted(_iterate_units(tree), key=self._get_range)
        self._unit_offsets = [self._get_range(unit)[0] for unit in self._units]

    def rewrite_module(self, tokens: list[tokenize.TokenInfo]) -> str:
        start: int | None = None  # of the current logical line
        next_line: int | None = 1  # set between a line break and the next token
        for token in tokens:
            if token.type in (tokenize.INDENT, tokenize.DEDENT):
                continue
            line, column = token.start
            offset = self._line_offsets[line - 1] + column
            starts_statement = start is None and token.type not in (tokenize.COMMENT, tokenize.NL, tokenize.ENDMARKER)
            if next_line is not None and next_line < line:
                offset = self._remove_backslashes(next_line, offset, token.string if starts_statement else "")
            next_line = line + 1 if token.type in (tokenize.NEWLINE, tokenize.NL) else None
            if starts_statement:
                start = offset
            if token.type == tokenize.NEWLINE and start is not None:
                self._rewrite_line(start, offset)
                start = None
        return "".join(self._characters)

    def _remove_backslashes(self, line: int, offset: int, first_token: str) -> int:
        """Rewrite the backslash-only lines from `line` to the token at `offset`, and return where the code starts."""
        start = self._line_offsets[line - 1]
        gap = self._get_text(start, offset)
        # The first indented backslash sets the statement's indentation, so the statement has to start there.
        indented_backslash = re.search(r"(?<=[ \t])\\", gap) if first_token else None
        blank_end = indented_backslash.start() if indented_backslash else len(gap)
        self._characters[start : start + blank_end] = gap[:blank_end].replace("\\", " ")
        if indented_backslash is None:
            return offset
        start += blank_end
        index = bisect_left(self._unit_offsets, offset)
        if self._unit_offsets[index : index + 1] == [offset] and isinstance(self._units[index], ast.stmt):
            self._characters[start] = "pass;\\"
        else:
            self._characters[start] = f"{first_token}\\"
            self._characters[offset : offset + len(first_token)] = " " * len(first_token)
        return start

    def _rewrite_line(self, start: int, end: int) -> None:
        if self._is_accepted(start, end, _LINE_CONTEXTS):
            return
        units = self._units[bisect_left(self._unit_offsets, start) : bisect_left(self._unit_offsets, end)]
        for unit in units:
            if isinstance(unit, ast.stmt):
                self._rewrite_statement(unit)
            else:
                self._rewrite_expression(unit)
        if not self._is_accepted(start, end, _LINE_CONTEXTS):
            self._replace_expressions(unit for unit in units if isinstance(unit, ast.expr))

    def _rewrite_statement(self, node: ast.stmt) -> None:
        start, end = self._get_range(node)
        if self._is_accepted(start, end):
            return
        for child in _iterate_expressions(node):
            self._rewrite_expression(child)
        if not self._is_accepted(start, end):
            self._replace_expressions(_iterate_expressions(node))
        if not self._is_accepted(start, end) and isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target] if node.value else []
            prefix = "".join(f"{self._get_text(*self._get_range(target))}=" for target in targets)
            self._replace_node(node, prefix, _get_arguments(node.value) if node.value else [])

    def _rewrite_expression(self, node: ast.expr, depth: int = 0) -> None:
        start, end = self._get_range(node)
        if self._is_accepted(start, end, _EXPRESSION_CONTEXTS):
            return
        if depth < _MAX_SEARCH_DEPTH and not isinstance(node, ast.JoinedStr | ast.TemplateStr):
            for child in _iterate_expressions(node):
                self._rewrite_expression(child, depth + 1)
        if not self._is_accepted(start, end, _EXPRESSION_CONTEXTS):
            self._replace_expressions([node])

    def _replace_expressions(self, nodes: Iterable[ast.expr]) -> None:
        for node in nodes:
            if isinstance(node, ast.Starred):
                self._replace_expressions([node.value])
            elif isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                self._replace_node(node, "", _get_arguments(node))

    def _replace_node(self, node: _Node, prefix: str, arguments: list[str]) -> None:
        """Overwrite `node` with the unknown call if it fits. Otherwise the caller replaces the parent of `node`."""
        start, end = self._get_range(node)
        original = self._get_text(start, end)
        line_breaks = "\n" * (original.count("\n") - prefix.count("\n"))
        last_width = len(original.rpartition("\n")[2]) if line_breaks else 1
        first_width = len(original) - len(line_breaks) - last_width
        code = f"{prefix}[]({','.join(arguments)}"
        # The arguments that do not fit before the line breaks go after them.
        split = len(code) if len(code) <= first_width else code.rfind(",", len(prefix), first_width) + 1
        split = max(split, len(f"{prefix}[]("))
        replacement = f"{code[:split].ljust(first_width)}{line_breaks}{code[split:].ljust(last_width - 1)})"
        if len(replacement) == len(original):
            self._characters[start:end] = replacement

    def _is_accepted(self, start: int, end: int, contexts: tuple[str, ...] = ("{}",)) -> bool:
        code = self._get_text(start, end)
        return any(_can_parse(context.format(code)) for context in contexts)

    def _get_text(self, start: int, end: int) -> str:
        return "".join(self._characters[start:end])

    def _get_range(self, node: _Node) -> tuple[int, int]:
        start = self._get_offset(node.lineno, node.col_offset)
        return start, self._get_offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _get_offset(self, line: int, byte_column: int) -> int:
        return self._line_offsets[line - 1] + bisect_left(self._get_byte_offsets(line - 1), byte_column)


def _can_parse(code: str) -> bool:
    try:
        cst.parse_module(code + "\n")
    except LIBCST_ERRORS:
        return False
    return True


def _iterate_units(tree: ast.Module) -> Iterator[_Node]:
    """Yield every simple statement, and every expression in the header of a compound statement."""
    pending: list[ast.AST] = list(tree.body)
    while pending:
        node = pending.pop()
        if clauses := [child for child in ast.iter_child_nodes(node) if isinstance(child, _CLAUSES)]:
            pending += clauses
            yield from _iterate_expressions(node)
        elif isinstance(node, ast.stmt):
            yield node


def _iterate_expressions(node: ast.AST) -> Iterator[ast.expr]:
    """Yield the outermost expressions below `node`, without entering a nested clause or a pattern."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            yield child
        elif not isinstance(child, (*_CLAUSES, ast.pattern)):
            yield from _iterate_expressions(child)


def _get_arguments(root: ast.expr) -> list[str]:
    """Return arguments that read the free names of `root`, and repeat its `:=` bindings and its `yield`."""
    arguments: dict[str, None] = {}
    pending: list[tuple[ast.expr, frozenset[str], bool]] = [(root, frozenset(), False)]
    while pending:
        node, local_names, is_in_lambda = pending.pop()
        children = list(_iterate_expressions(node))
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load) and node.id not in local_names:
                arguments[node.id] = None
        elif isinstance(node, ast.Lambda):
            parameters = {child.arg for child in ast.iter_child_nodes(node.args) if isinstance(child, ast.arg)}
            pending.append((children.pop(), local_names | parameters, True))
        elif isinstance(node, _COMPREHENSIONS):
            children.remove(node.generators[0].iter)
            pending.append((node.generators[0].iter, local_names, is_in_lambda))
            targets = (target for generator in node.generators for target in ast.walk(generator.target))
            local_names |= {target.id for target in targets if isinstance(target, ast.Name)}
        elif isinstance(node, ast.NamedExpr) and not is_in_lambda:
            arguments[f"{node.target.id}:=[]()"] = None
        elif isinstance(node, ast.Yield | ast.YieldFrom) and not is_in_lambda:
            arguments["(yield)"] = None
        pending += [(child, local_names, is_in_lambda) for child in children]
    # A name is read before it is rebound.
    return sorted(arguments, key=lambda argument: (not argument.isidentifier(), argument))
