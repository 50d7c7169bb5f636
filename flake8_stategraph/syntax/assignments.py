"""Finds assignment statements and their targets in masked source (see `masking`)."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from flake8_stategraph.syntax.masking import WORD, mask_brackets

_MAX_TARGET_DEPTH = 200  # CPython's limit of nested brackets

_HEADER = (
    rf"(?:(?:if|elif|else|while|for|try|except|finally|with|def|class|async)(?!{WORD})"
    rf"|case(?!{WORD})(?![ \t]*+[:.,=]))(?:[^:;\n]++|:=)*+:"
)
# Matches up to the first token of a simple statement.
_STATEMENT_START = rf"[\n;][ \t]*+(?:{_HEADER}[ \t]*+)?+"
_TARGETS = rf"""(?:{WORD}++|[ \t.,()\[\]{{}}"]++|\*(?!\*?=))++"""
_ASSIGNMENT = re.compile(
    rf"""{_STATEMENT_START}(?:
          del(?!{WORD})(?P<deleted>{_TARGETS})
        | type[ \t]++(?P<alias>{WORD}++)(?=[ \t]*+[\[=])
        | (?P<assigned>(?:{_TARGETS}=(?!=))++)
        | (?P<augmented>{_TARGETS})(?:[-+*/%@&|^]|\*\*|//|<<|>>)=
        | (?P<annotated>{_TARGETS}):[^=;\n]*+=
        | (?P<declared>{_TARGETS}):(?![ \t]*+\n)
    )""",
    re.VERBOSE,
)
_LOOP_OR_WITH = re.compile(
    rf"\n[ \t]*+(?:async[ \t]++)?(?:for(?!{WORD})(?P<loop>[^\n]*?)(?<!{WORD})in(?!{WORD})"
    rf"|with(?!{WORD})(?P<items>[^:\n]*+))"
)
_WITH_TARGET = re.compile(rf"(?<!{WORD})as(?!{WORD})([^,]*+)")
_LAMBDA_HEADER = re.compile(rf"lambda(?<!{WORD}lambda)(?!{WORD})[^:\n]*+:?")
# Applied to the reversed target, whose end decides its kind.
_TARGET_END = re.compile(rf"\s*+(?P<subscripts>(?:\]\s*+\[\s*+)*+)(?P<name>{WORD}++)\s*+(?P<dot>\.)?")
_GROUP = re.compile(r"[\s*]*+[(\[](\s*+)[)\]]\s*+")


class AssignmentKind(Enum):
    PLAIN = auto()  # also `type`, `for` and `with`
    AUGMENTED = auto()
    DECLARATION = auto()  # an annotation without a value
    DELETION = auto()


_KIND_BY_GROUP = {
    "augmented": AssignmentKind.AUGMENTED,
    "declared": AssignmentKind.DECLARATION,
    "deleted": AssignmentKind.DELETION,
}


class Target(NamedTuple):
    """`name`, `owner.name`, `name[key]` or `owner.name[key]`, in the statement at `offset`."""

    name: str
    is_attribute: bool
    is_subscripted: bool
    kind: AssignmentKind
    offset: int


def iterate_targets(code: str, outline: str) -> Iterator[Target]:
    """Yield the targets of the statements in `outline`, which is `mask_brackets(code)` and starts with a line break."""
    # The `=` and `:` of a lambda's parameters belong to no statement.
    outline = _LAMBDA_HEADER.sub(lambda match: "~".ljust(len(match[0])), outline)
    for match in _ASSIGNMENT.finditer(outline):
        group = match.lastgroup or ""
        yield from _split_targets(code, outline, *match.span(group), _KIND_BY_GROUP.get(group, AssignmentKind.PLAIN))
    for match in _LOOP_OR_WITH.finditer(outline):
        if match["loop"] is not None:
            yield from _split_targets(code, outline, *match.span("loop"), AssignmentKind.PLAIN)
            continue
        start, end = match.span("items")
        if group_match := _GROUP.fullmatch(outline, start, end):
            start, end = group_match.span(1)
        for item in _WITH_TARGET.finditer(mask_brackets(code[start:end])):
            yield from _split_targets(code, None, start + item.start(1), start + item.end(1), AssignmentKind.PLAIN)


def _split_targets(
    code: str, outline: str | None, start: int, end: int, kind: AssignmentKind, depth: int = 0
) -> Iterator[Target]:
    """Yield the targets in `code[start:end]`. `outline` is None if that range may be inside brackets."""
    targets = mask_brackets(code[start:end]) if outline is None else outline[start:end]
    for part in targets.replace("=", ",").split(","):
        if match := _TARGET_END.match(part[::-1]):
            yield Target(match["name"][::-1], bool(match["dot"]), bool(match["subscripts"]), kind, start)
        elif (match := _GROUP.fullmatch(part)) and depth < _MAX_TARGET_DEPTH:
            yield from _split_targets(code, None, start + match.start(1), start + match.end(1), kind, depth + 1)
        start += len(part) + 1
