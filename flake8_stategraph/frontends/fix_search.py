"""Chooses the fixes to apply: only those after which the file has fewer diagnostics, and none of a new kind."""

from collections import Counter, deque
from typing import NamedTuple

from flake8_stategraph.diagnostics import Fix
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.engine.fixes.edits import apply_fixes, normalize_newlines
from flake8_stategraph.frontends.selection import Selection

_MAX_FOLLOW_UP_ROUNDS = 3
# Each attempt analyses the whole file, so without a limit a file full of rejected fixes takes quadratic time.
MAX_REJECTED_ATTEMPTS = 64

type _Batch = list[tuple[str, Fix]]  # each fix with its diagnostic's code


class FixError(Exception):
    """An internal error prevented the verification of a fix."""


class _Version(NamedTuple):
    text: str
    code_counts: Counter[str]  # of all its diagnostics
    fixes: _Batch  # the selected and applicable ones
    applied_count: int  # cumulative


class Fixer:
    def __init__(self, checker: Checker, selection: Selection, path: str, *, unsafe_fixes: bool) -> None:
        self._checker = checker
        self._selection = selection
        self._path = path
        self._unsafe_fixes = unsafe_fixes
        self._rejected_count = 0

    @property
    def is_limit_reached(self) -> bool:
        return self._rejected_count >= MAX_REJECTED_ATTEMPTS

    def fix_text(self, text: str) -> tuple[str, int]:
        """Return the new text, and the number of fixes in it. Raises FixError."""
        version = self._check_version(text, 0)
        while (improved := self._apply_valid_fixes(version)) is not version:
            version = improved
        return version.text, version.applied_count

    def _apply_valid_fixes(self, original: _Version) -> _Version:
        """Try all fixes of `original` at once, and bisect each batch that is rejected."""
        best = original
        accepted: _Batch = []
        batches = deque([original.fixes] if original.fixes else [])
        while batches and not self.is_limit_reached:
            batch = batches.popleft()
            candidate = self._apply_batch(original, accepted + batch)
            if candidate.code_counts < best.code_counts:
                best = candidate
                accepted += batch
            else:
                self._rejected_count += 1
                batches += _split_batch(batch)
        return best

    def _apply_batch(self, before: _Version, batch: _Batch) -> _Version:
        """Apply `batch`, and then the fixes of the diagnostics that it uncovers."""
        after = before
        for _ in range(1 + _MAX_FOLLOW_UP_ROUNDS):
            if not batch:
                break
            text, batch_count = apply_fixes(after.text, [fix for _, fix in batch])
            after = self._check_version(text, after.applied_count + batch_count)
            batch = [(code, fix) for code, fix in after.fixes if after.code_counts[code] > before.code_counts[code]]
        return after

    def _check_version(self, text: str, applied_count: int) -> _Version:
        normalized_text = normalize_newlines(text)
        diagnostics = self._checker.check_source(self._path, normalized_text)
        selected = self._selection.filter_diagnostics(self._path, normalized_text, diagnostics)
        if error := next((diagnostic for diagnostic in selected if diagnostic.is_internal_error), None):
            raise FixError(error.message)
        fixes = [
            (diagnostic.code, diagnostic.fix)
            for diagnostic in selected
            if diagnostic.fix and diagnostic.fix.is_enabled(self._unsafe_fixes)
        ]
        return _Version(text, Counter(diagnostic.code for diagnostic in diagnostics), fixes, applied_count)


def _split_batch(batch: _Batch) -> list[_Batch]:
    """Split by code first, so that many rejected fixes of one rule cannot use up the attempts of another."""
    by_code: dict[str, _Batch] = {}
    for code, fix in batch:
        by_code.setdefault(code, []).append((code, fix))
    if len(by_code) > 1:
        return list(by_code.values())
    middle = len(batch) // 2
    return [batch[:middle], batch[middle:]] if middle else []
