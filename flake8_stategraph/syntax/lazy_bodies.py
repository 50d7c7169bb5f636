"""Removes function bodies from a long text, since only a few of them will ever need parsing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from flake8_stategraph.syntax.masking import mask_brackets, mask_literals

_FUNCTION = re.compile(
    r"""\n(?P<indent>[ \t]*+)(?:async[ \t]++)?def[ \t][^\n]*+\n(?:[ \t]*+\n)*+
    (?P<body>(?P<body_indent>(?P=indent)[ \t]++)[^\n]++(?:\n(?:(?P=indent)[ \t][^\n]*+|[ \t]*+(?=\n)))*+)""",
    re.VERBOSE,
)
_MIN_BODY_CHARACTERS = 200


class Body(NamedTuple):
    line: int
    text: str
    code: str  # `text` after `mask_literals`


def build_skeleton(text: str) -> tuple[str, dict[str, Body]]:
    """Replace each outermost function body with a placeholder name, keeping every line number.

    Return the new text, and the bodies by placeholder.
    """
    # Form feeds, mixed tabs and backslash-only lines make the indentation differ from the column.
    if "\f" in text or ("\n\t" in text and "\n " in text) or re.search(r"\n[ \t]*+\\\n", "\n" + text):
        return text, {}
    code = mask_literals(text)
    parts, bodies, position, line = [], {}, 0, 1
    for start, statement_start, end in _iterate_bodies(code):
        if end - start >= _MIN_BODY_CHARACTERS:
            line += text.count("\n", position, start)
            placeholder, line_count = f"__body_at_{line}__", text.count("\n", start, end)
            bodies[placeholder] = Body(line, text[start:end], code[start:end])
            parts += [text[position:statement_start], placeholder, "\n" * line_count]
            position, line = end, line + line_count
    return "".join([*parts, text[position:]]), bodies


def _iterate_bodies(code: str) -> Iterator[tuple[int, int, int]]:
    """Yield the offsets of each body's first line, first statement and end."""
    # The leading line break shifts every offset by one.
    for match in _FUNCTION.finditer("\n" + mask_brackets(code)):
        # A body with an unmatched bracket or quote stays in the text, so that the parser reports it.
        if not match["body"].rstrip().endswith("("):
            yield match.start("body") - 1, match.end("body_indent") - 1, min(match.end(), len(code))
