"""Occurrences of a word in the code and the strings of a file."""

import re

from flake8_stategraph.syntax.masking import WORD, mask_brackets, mask_literals, remove_comments


def count_spellings(text: str, word: str) -> int:
    if word not in text:
        return 0
    return len(re.findall(rf"(?<!{WORD}){re.escape(word)}(?!{WORD})", remove_comments(text)))


def assigns_attribute(text: str, name: str) -> bool:
    """Return whether `text` assigns the attribute `name` of anything but `self`."""
    pattern = rf"\.{name}(?<!\bself\.{name})[ \t]*=(?!=)"
    return bool(re.search(pattern, text) and re.search(pattern, mask_literals(f"\n{text}\n")))


def may_read_configurable(text: str, key: str) -> bool:
    """Return whether `text` uses `configurable`, and reads `key` from a mapping or declares it as a field."""
    if key not in text or not count_spellings(text, "configurable"):
        return False
    literal = rf"""\s*["']{key}["']\s*"""
    is_read = re.search(rf"\[{literal}\](?!\s*=[^=])|\.(?:get|pop)\({literal}", remove_comments(text))
    return bool(is_read or re.search(rf"\n[ \t]+{key}[ \t]*:", mask_brackets(mask_literals(f"\n{text}\n"))))


def has_annotated_name(text: str, name: str) -> bool:
    """Return whether an indented statement annotates `name`, as the field of a class does."""
    return name in text and bool(re.search(rf"\n[ \t]+{re.escape(name)}[ \t]*:", mask_brackets(mask_literals(text))))
