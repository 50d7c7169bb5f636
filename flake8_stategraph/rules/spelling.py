"""Which known name an unknown one probably misspells."""

import re
from collections.abc import Iterable

_MIN_LENGTHS = (4, 10)  # of a name with one edit, and with two


def find_misspelled_name(name: str, known_names: Iterable[object]) -> str | None:
    """Return the only one of `known_names` that is closest to `name`, if at most one or two edits separate them."""
    spelling = _normalize_name(name)
    candidates = {
        known: _normalize_name(known) for known in known_names if isinstance(known, str) and not known.startswith("__")
    }
    for edit_count, min_length in enumerate((1, *_MIN_LENGTHS)):
        matches = [
            known
            for known, other in candidates.items()
            if max(len(spelling), len(other)) >= min_length
            and _is_within_distance(spelling, other, edit_count)
            and not _are_enumerated(name, known)
        ]
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _are_enumerated(first: str, second: str) -> bool:
    """`step_1` and `step_2`, or `node_a` and `node_b`, are different things."""
    pattern = r"\d+|(?<=_)[a-zA-Z]$"
    first_labels, second_labels = re.findall(pattern, first), re.findall(pattern, second)
    return [*map(str.casefold, first_labels)] != [*map(str.casefold, second_labels)]


def _is_within_distance(first: str, second: str, edit_count: int) -> bool:
    """An edit inserts, deletes or replaces a character, or transposes two (Damerau-Levenshtein distance)."""
    if first == second or edit_count == 0 or abs(len(first) - len(second)) > edit_count:
        return first == second
    pairs = enumerate(zip(first, second, strict=False))
    start = next((index for index, (left, right) in pairs if left != right), min(len(first), len(second)))
    first, second = first[start:], second[start:]
    remainders = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[:2][::-1]:
        remainders.append((first[2:], second[2:]))
    return any(_is_within_distance(left, right, edit_count - 1) for left, right in remainders)
