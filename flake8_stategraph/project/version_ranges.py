"""Ranges of versions, and the specifiers of pip, Poetry and conda that denote them."""

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

type Version = tuple[int, ...]  # major, minor, patch

_CLAUSE = re.compile(r"([<>=!~^]*) *([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})(\.\*)?[\w.+]*")
_LOWEST, _HIGHEST = (0, 0, 0), (sys.maxsize, 0, 0)


class VersionRange(NamedTuple):
    start: Version  # inclusive
    stop: Version  # exclusive

    @classmethod
    def from_prefix(cls, prefix: Version) -> VersionRange:
        """Return the versions that start with `prefix`."""
        return cls(_pad_version(prefix), _pad_version((*prefix[:-1], prefix[-1] + 1)))

    def contains(self, other: VersionRange) -> bool:
        return self.start <= other.start and other.stop <= self.stop

    def is_at_least(self, version: Version) -> bool | None:
        """Return whether all or none of the range is `version` or later, or None if only a part is."""
        version = _pad_version(version)
        return True if self.start >= version else False if self.stop <= version else None


NEWEST = VersionRange((sys.maxsize - 1, 0, 0), _HIGHEST)


def _pad_version(version: Version) -> Version:
    return (*version, 0, 0)[:3]


def parse_specifier(text: str) -> VersionRange | None:
    """Return the smallest range that covers the specifier `text`, or None if it allows every version or none."""
    alternatives = []
    for alternative in text.split("|"):
        if clauses := [_parse_clause(*groups) for groups in _CLAUSE.findall(alternative)]:
            start, stop = max(clause.start for clause in clauses), min(clause.stop for clause in clauses)
            if start < stop and (start, stop) != (_LOWEST, _HIGHEST):
                alternatives.append(VersionRange(start, stop))
    return _compute_hull(alternatives) if alternatives else None


def _parse_clause(operator: str, number: str, wildcard: str) -> VersionRange:
    prefix = tuple(map(int, number.split(".")))
    start, stop = VersionRange.from_prefix(prefix if wildcard else _pad_version(prefix))
    match operator:
        case "==" | "===":
            return VersionRange(start, stop)
        case "" | "=":
            return VersionRange.from_prefix(prefix)
        case ">=" | ">":
            return VersionRange(start if operator == ">=" else stop, _HIGHEST)
        case "<=" | "<":
            return VersionRange(_LOWEST, stop if operator == "<=" else start)
        case "~=" | "~":
            fixed = (prefix[:-1] or prefix) if operator == "~=" else prefix[:2]
            return VersionRange(start, VersionRange.from_prefix(fixed).stop)
        case "^":
            length = next((index + 1 for index, part in enumerate(prefix) if part), len(prefix))
            return VersionRange(start, VersionRange.from_prefix(prefix[:length]).stop)
    return VersionRange(_LOWEST, _HIGHEST)


def combine_ranges(ranges: Sequence[VersionRange]) -> VersionRange:
    """A range refines those that contain it, as a lock file refines a requirement. Those that disagree are joined."""
    distinct = set(ranges)
    return _compute_hull([outer for outer in distinct if not any(map(outer.contains, distinct - {outer}))])


def _compute_hull(ranges: Sequence[VersionRange]) -> VersionRange:
    return VersionRange(min(entry.start for entry in ranges), max(entry.stop for entry in ranges))
