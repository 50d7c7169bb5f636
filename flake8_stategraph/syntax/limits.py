"""Limits of size and depth, checked before parsing: beyond them libcst overflows the native stack or takes minutes."""

import re

from flake8_stategraph.syntax.masking import mask_literals

MAX_CHARACTERS = 2_000_000
MAX_BRACKET_DEPTH = 100
MAX_CHAIN_LENGTH = 2_500
MAX_ELIFS = 2_000

_TOKEN = re.compile(
    r"""
      (?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<comma>,) | (?P<newline>[;\n])
    | (?P<operation>[-+*/%@&|^~.<>]|(?:or|and|not|if|for|lambda|await)\b|"\ *+"?)
    | \w++ | \ ++
    """,
    re.VERBOSE,
)


class ParseError(Exception):
    """The text is invalid Python or exceeds a limit."""

    def __init__(self, cause: str, line: int = 1, path: str | None = None) -> None:
        super().__init__(cause)
        self.path = path
        self.line = line


def enforce_size_limit(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise ParseError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters")


def enforce_depth_limits(text: str) -> None:
    code = mask_literals(text)
    if code.count("elif") > MAX_ELIFS:
        raise ParseError(f"it has more than the limit of {MAX_ELIFS:,} elif branches")
    chain_length = 0  # operators, calls and adjacent strings that the tree will nest above this point
    enclosing_chain_lengths: list[int] = []
    for token in _TOKEN.finditer(code):
        kind = token.lastgroup
        if kind is None:
            continue
        if kind == "newline":
            chain_length = chain_length if enclosing_chain_lengths else 0
        elif kind == "comma":
            chain_length = enclosing_chain_lengths[-1] if enclosing_chain_lengths else 0
        elif kind == "close":
            chain_length = enclosing_chain_lengths.pop() if enclosing_chain_lengths else 0
        else:
            chain_length += 1
            if kind == "open":
                enclosing_chain_lengths.append(chain_length)
            if chain_length > MAX_CHAIN_LENGTH or len(enclosing_chain_lengths) > MAX_BRACKET_DEPTH:
                limit = (
                    f"{MAX_CHAIN_LENGTH:,} chained operations"
                    if chain_length > MAX_CHAIN_LENGTH
                    else f"{MAX_BRACKET_DEPTH} nested brackets"
                )
                raise ParseError(f"an expression passes the limit of {limit}", text.count("\n", 0, token.end()) + 1)
