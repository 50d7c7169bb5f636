"""Applies edits to a text, preserving its line endings."""

import re
from bisect import bisect_left, insort

from flake8_stategraph.diagnostics import Edit, Fix

_LINE_END = re.compile(r"\r\n|\r|\n")


def normalize_newlines(text: str) -> str:
    return _LINE_END.sub("\n", text)


def detect_newline(text: str) -> str:
    return match[0] if (match := _LINE_END.search(text)) else "\n"


def apply_fixes(text: str, fixes: list[Fix]) -> tuple[str, int]:
    """Apply the fixes that do not overlap an earlier one, and return the new text and their count."""
    line_offsets = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]

    def get_offset_range(edit: Edit) -> tuple[int, int]:
        return line_offsets[edit.span.line - 1] + edit.span.column, line_offsets[
            edit.span.end_line - 1
        ] + edit.span.end_column

    accepted_edits: dict[Edit, tuple[int, int]] = {}
    ranges: list[tuple[int, int]] = []  # the values of `accepted_edits`, sorted
    applied_count = 0
    for fix in fixes:
        new_edits = {
            edit: get_offset_range(edit) for edit in fix.edits if edit not in accepted_edits
        }  # two fixes may add the same import
        if new_edits and not any(_has_overlap(ranges, start, end) for start, end in new_edits.values()):
            accepted_edits |= new_edits
            for offset_range in new_edits.values():
                insort(ranges, offset_range)
            applied_count += 1
    newline, parts, position = detect_newline(text), [], 0
    for edit, (start, end) in sorted(accepted_edits.items(), key=lambda pair: pair[1]):
        parts += [text[position:start], edit.text.replace("\n", newline)]
        position = end
    return "".join([*parts, text[position:]]), applied_count


def _has_overlap(ranges: list[tuple[int, int]], start: int, end: int) -> bool:
    """`ranges` is sorted and disjoint, so only the last one that starts before `end` can extend past `start`."""
    index = bisect_left(ranges, (end,))
    return index > 0 and ranges[index - 1][1] > start
