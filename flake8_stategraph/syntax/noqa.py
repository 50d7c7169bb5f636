"""`# noqa` comments, read as flake8 reads them."""

import contextlib
import io
import re
import tokenize
from functools import lru_cache

lazy from flake8 import defaults

# Each diagnostic looks up its own text and those of imported files, which must not be scanned again.
_CACHED_TEXT_COUNT = 32


def is_suppressed(text: str, line: int, code: str) -> bool:
    return is_file_ignored(text) or has_inline_noqa(text, line, code)


def has_inline_noqa(text: str, line: int, code: str) -> bool:
    return code.startswith(_read_inline_comments(text).get(line, ()))


@lru_cache(_CACHED_TEXT_COUNT)
def is_file_ignored(text: str) -> bool:
    """Return whether a line starts with flake8's file-level comment. flake8 disregards any codes that follow it."""
    return "noqa" in text.lower() and any(map(defaults.NOQA_FILE.match, text.split("\n")))


@lru_cache(_CACHED_TEXT_COUNT)
def _read_inline_comments(text: str) -> dict[int, tuple[str, ...]]:
    """Map line numbers to the code prefixes suppressed there. A bare comment gives the empty prefix."""
    if "noqa" not in text.lower():
        return {}
    lines = text.split("\n")
    return {
        line: prefixes
        for line_range in _group_lines(text, len(lines))
        if (prefixes := _parse_prefixes("\n".join(lines[line_range.start - 1 : line_range.stop - 1])))
        for line in line_range
    }


def _group_lines(text: str, line_count: int) -> list[range]:
    """Return the ranges of line numbers that share a comment, as a backslash or a multiline string joins them."""
    ranges, start = [], 1
    with contextlib.suppress(tokenize.TokenError, SyntaxError, UnicodeError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                ranges.append(range(start, token.end[0] + 1))
                start = token.end[0] + 1
    return ranges + [range(line, line + 1) for line in range(start, line_count + 1)]


def _parse_prefixes(text: str) -> tuple[str, ...]:
    if (comment := defaults.NOQA_INLINE_REGEXP.search(text)) is None:
        return ()
    return tuple(re.findall(r"\w+", comment["codes"])) if comment["codes"] else ("",)
