"""Cooperative cancellation of an analysis. A process runs one analysis at a time, so the state is global."""

from collections.abc import Callable

_is_cancelled: Callable[[], bool] | None = None


class AnalysisCancelled(BaseException):
    """Not an Exception, so that no handler turns it into a diagnostic or a cached result."""


def run_cancellable[T](callback: Callable[[], T], is_cancelled: Callable[[], bool]) -> T:
    """Return `callback()`, or raise AnalysisCancelled at the first checkpoint at which `is_cancelled()` is true."""
    global _is_cancelled
    _is_cancelled = is_cancelled
    try:
        raise_if_cancelled()
        return callback()
    finally:
        _is_cancelled = None


def raise_if_cancelled() -> None:
    """A checkpoint. Call it only where no cache that outlives the analysis is partly updated."""
    if _is_cancelled and _is_cancelled():
        raise AnalysisCancelled
