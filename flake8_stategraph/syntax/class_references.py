"""Finds the names in base classes and field annotations in masked source (see `masking`)."""

import re
from collections.abc import Iterator

from flake8_stategraph.syntax.masking import WORD, find_group_end, iterate_unbracketed, mask_literals

_CLASS = re.compile(rf"class(?<!{WORD}class)[ \t]++{WORD}++[ \t]*+")
# An indented statement that starts with a name and a colon.
_FIELD = re.compile(rf"\n[ \t]++(?!(?:else|try|except|finally|lambda)\b){WORD}++[ \t]*+:")
_NEXT_FIELD = re.compile(rf"[ \t]*+{WORD}++[ \t]*+:")
_DELIMITER = re.compile(r"[(\[{=;\n]")
_SPACES = re.compile(r"[ \t]*+")
_DOTTED_NAME = re.compile(rf"(?<!{WORD})(?![0-9]){WORD}++(?:\s*+\.\s*+{WORD}++)*+")
_TOKEN = re.compile(rf"""{WORD}++|" *+"|[()\[\]{{}},]""")


def find_class_references(text: str, code: str) -> set[str]:
    """Return the dotted names in bases and annotations. `code` is `mask_literals(text)`."""
    spans: list[tuple[int, int]] = []
    headers = list(iterate_unbracketed(_CLASS, code))
    for header in headers:
        position = header.end()
        for opening in "[(":  # type parameters, then bases
            if code.startswith(opening, position) and (end := find_group_end(code, position)):
                spans += [(position, end)] if opening == "(" else []
                position = spaces.end() if (spaces := _SPACES.match(code, end)) else end
        if code.startswith(":", position):
            spans += _iterate_annotations(code, position + 1)
    for field in iterate_unbracketed(_FIELD, code) if headers else ():
        spans += _iterate_annotations(code, field.start() + 1)
    expressions = [code[start:end] for start, end in spans]
    for start, end in spans:
        if code.find('"', start, end) >= 0:
            expressions += _find_quoted_types(text[start:end], code[start:end])
    return {"".join(name.split()) for name in set(_DOTTED_NAME.findall(",".join(expressions)))}


def _iterate_annotations(code: str, position: int) -> Iterator[tuple[int, int]]:
    """Yield the span of the annotation of each `name: annotation` statement from `position` to the end of the line."""
    while True:
        if field := _NEXT_FIELD.match(code, position):
            position = _find_delimiter(code, field.end(), "=;\n")
            yield field.end(), position
        position = _find_delimiter(code, position, ";\n")
        if not code.startswith(";", position):
            return
        position += 1


def _find_delimiter(code: str, position: int, delimiters: str) -> int:
    """Return the offset of the next of `delimiters` outside brackets, or the length of `code`."""
    while match := _DELIMITER.search(code, position):
        if match[0] in delimiters:
            return match.start()
        position = (find_group_end(code, match.start()) or len(code)) if match[0] in "([{" else match.end()
    return len(code)


def _find_quoted_types(text: str, code: str) -> list[str]:
    """Return the masked contents of the forward references in one annotation; other strings are only data."""
    types: list[str] = []
    # For each open bracket: whether a string here is a type, and whether one still is after a comma.
    contexts = [(True, True)]
    previous_lexeme = ""
    for token in _TOKEN.finditer(code):
        lexeme = token[0]
        is_type, is_type_after_comma = contexts[-1]
        if lexeme in ("(", "[", "{"):
            is_call = lexeme == "(" and previous_lexeme.isidentifier()
            is_type = is_type and not is_call and lexeme != "{" and previous_lexeme != "Literal"
            contexts.append((is_type, is_type and previous_lexeme != "Annotated"))
        elif lexeme in (")", "]", "}") and len(contexts) > 1:
            contexts.pop()
        elif lexeme == ",":
            contexts[-1] = is_type_after_comma, is_type_after_comma
        elif lexeme[0] == '"' and is_type:
            literal = text[token.start() : token.end()].lstrip("rRuU")
            content = literal.strip(literal[0])
            types.append(masked := mask_literals(content))
            if literal[0] in "\"'":
                types += _find_quoted_types(content, masked)
        previous_lexeme = lexeme
    return types
