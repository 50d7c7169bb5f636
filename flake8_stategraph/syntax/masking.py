"""Replaces parts of Python source with spaces, so that regular expressions match only code. Offsets are preserved."""

import re
from collections.abc import Iterator

# A character of an identifier. Outside literals and comments, every non-ASCII character is one.
WORD = r"[^\x00-/:-@\[-^`{-\x7f]"

# The closing quote is optional, so that an unterminated string is scanned only once. `[^"]` is a fast path for
# docstrings: `re` scans it several times faster than a class of two characters.
_LITERAL = r"""
      \#[^\n]*+
    | "(?: ""(?:[^"]*+(?<!\\)(?="{3})|(?:[^"\\]++|\\.|"(?!""))*+)("{3})? | (?:[^"\\\n]++|\\.)*+(")? )
    | '(?: ''(?:[^'\\]++|\\.|'(?!''))*+('{3})? | (?:[^'\\\n]++|\\.)*+(')? )
    | \\\n(?:[ \t]*+\\\n)*+
"""
_MODULE_TOKEN = re.compile(_LITERAL, re.VERBOSE | re.DOTALL)
_FIELD_TOKEN = re.compile(r"""[\#"'()\[\]{}:]|!\s*+[rsa]|\\\n""")
_TEMPLATE_TOKEN = re.compile(r"""\\N\{[\w -]*+\}|\\[^{}]|[{}"'\n]""")
_PREFIX = re.compile(rf"(?<!{WORD})(?:[bft]r?|r[bft]?|u)\Z", re.IGNORECASE)
_PREFIX_LETTERS = frozenset("bfrtuBFRTU")
_BRACKET = re.compile(r"[()\[\]{}]")
# A group of up to three levels, which is most of them.
_SHALLOW_GROUP = re.compile(r"[(\[{](?:[^()\[\]{}]++|" * 2 + r"[(\[{][^()\[\]{}]*+[)\]}]" + r")*+[)\]}]" * 2)
_BRACKET_CLASSES = bytes.maketrans(b"[{", b"((")
_NON_BRACKETS = bytes(range(256)).translate(None, b"()[]{}")
_MAX_TEMPLATE_DEPTH = 150  # CPython's limit


class _UnterminatedStringError(Exception):
    pass


def remove_comments(text: str) -> str:
    return _MODULE_TOKEN.sub(lambda token: "" if token[0].startswith("#") else token[0], text)


def mask_literals(text: str) -> str:
    """Blank the comments, line continuations and string contents of `text`.

    A string keeps a `"` at each end, and an f-string or t-string also keeps the `{expression}` of each field. Line
    breaks inside strings are blanked too. The result ends with `(` and spaces from an unterminated string onwards.
    """
    parts: list[str] = []
    position = 0
    while token := _MODULE_TOKEN.search(text, position):
        start, end = token.span()
        if token.lastindex and text[start - 1] not in _PREFIX_LETTERS:  # inlined, since most tokens are plain strings
            parts += text[position:start], '"'.ljust(end - start - 1), '"'
            position = end
            continue
        part_count = len(parts)
        try:
            position = _mask_token(text, position, token, parts, 0)
        except _UnterminatedStringError:
            parts[part_count:] = text[position:start], "(".ljust(len(text) - start)
            position = len(text)
    parts.append(text[position:])
    code = "".join(parts)
    if "\f" in code:  # it resets the indentation of its line
        code = re.sub(r"(?m)^[ \t\f]*\f", lambda match: "\n" * len(match[0]), code).replace("\f", " ")
    return code


def _mask_token(text: str, position: int, token: re.Match[str], parts: list[str], depth: int) -> int:
    """Append the code from `position` and the masked `token` to `parts`, and return the offset after the token."""
    start, end = token.span()
    first_character = text[start]
    if first_character == "#":
        parts += text[position:start], " " * (end - start)
        return end
    if first_character == "\\":
        # At the start of a line it joins nothing, and the next line must keep its own indentation.
        starts_line = not text[text.rfind("\n", 0, start) + 1 : start].strip()
        parts += text[position:start], ("\n" if starts_line else "").rjust(end - start)
        return end
    if text[start - 1] in _PREFIX_LETTERS and (prefix := _PREFIX.search(text, max(start - 2, position), start)):
        letters = prefix[0].lower()
        if "f" in letters or "t" in letters:
            quote = first_character * 3 if text.startswith(first_character * 3, start) else first_character
            parts += text[position : prefix.start()], '"'.ljust(len(letters) + len(quote))
            return _mask_template(text, start + len(quote), quote, "r" in letters, parts, depth + 1)
        start = prefix.start()
    if token.lastindex is None:
        raise _UnterminatedStringError
    parts += text[position:start], '"'.ljust(end - start - 1), '"'
    return end


def _mask_template(text: str, position: int, quote: str, is_raw: bool, parts: list[str], depth: int) -> int:
    """Mask an f-string or t-string from `position`, and return the offset after its closing `quote`."""
    open_field_count = 0  # fields whose format specification is being scanned
    cursor = position
    while depth <= _MAX_TEMPLATE_DEPTH and (token := _TEMPLATE_TOKEN.search(text, cursor)):
        start, cursor = token.span()
        lexeme = token[0]
        if text.startswith(quote, start):
            parts.append('"'.rjust(start + len(quote) - position))
            return start + len(quote)
        if lexeme == "\n" and len(quote) == 1 and not open_field_count:
            break
        if is_raw and lexeme.startswith("\\N{"):
            cursor = start + 2
        elif lexeme == "{" and not open_field_count and text.startswith("{", cursor):
            cursor += 1
        elif lexeme == "{":
            parts.append("{".rjust(cursor - position))
            position = cursor = _mask_field(text, cursor, parts, depth)
            open_field_count += 1
        elif lexeme == "}" and open_field_count:
            parts.append("}".rjust(cursor - position))
            position = cursor
            open_field_count -= 1
    raise _UnterminatedStringError


def _mask_field(text: str, position: int, parts: list[str], depth: int) -> int:
    """Mask the expression that starts at `position`, and return the offset of the `!`, `:` or `}` that ends it."""
    bracket_depth = 0
    cursor = position
    while token := _FIELD_TOKEN.search(text, cursor):
        start, cursor = token.span()
        first_character = text[start]
        if literal := _MODULE_TOKEN.match(text, start):
            position = cursor = _mask_token(text, position, literal, parts, depth)
        elif first_character in "([{":
            bracket_depth += 1
        elif not bracket_depth:
            parts.append(text[position:start])
            return start
        elif first_character in ")]}":
            bracket_depth -= 1
    raise _UnterminatedStringError


def mask_brackets(code: str) -> str:
    """Blank the contents of the outermost brackets in the result of `mask_literals`, so that each line is logical.

    The result ends with `(` and spaces from an unmatched bracket onwards.
    """
    parts: list[str] = []
    position = 0
    while bracket := _BRACKET.search(code, position):
        start = bracket.start()
        if (end := find_group_end(code, start)) is None:
            return "".join([*parts, code[position:start], "(".ljust(len(code) - start)])
        parts += code[position : start + 1], code[end - 1].rjust(end - start - 1)
        position = end
    return "".join([*parts, code[position:]])


def find_group_end(code: str, start: int) -> int | None:
    """Return the offset after the bracket that closes the one at `start`, or None if it is unmatched."""
    if group := _SHALLOW_GROUP.match(code, start):
        return group.end()
    depth = 0
    for bracket in _BRACKET.finditer(code, start):
        depth += 1 if bracket[0] in "([{" else -1
        if depth <= 0:
            return bracket.end() if depth == 0 else None
    return None


def iterate_unbracketed(pattern: re.Pattern[str], code: str) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern` that start outside brackets. If they are few, this is faster than masking."""
    depth = position = 0
    for match in pattern.finditer(code):
        brackets = code[position : match.start()].encode(errors="ignore").translate(_BRACKET_CLASSES, _NON_BRACKETS)
        depth += 2 * brackets.count(b"(") - len(brackets)
        position = match.start()
        if not depth:
            yield match


def find_names(code: str) -> frozenset[str]:
    """Return the identifiers and keywords in the result of `mask_literals`."""
    # The first alternative consumes the `e5` of `1.e5` and the `j` of `1.j`.
    words = set(re.findall(rf"[0-9][0-9_]*+\.(?:[eE][-+]?[0-9]++|[jJ])|{WORD}++", code))
    return frozenset(word for word in words if not word[0].isdigit())
