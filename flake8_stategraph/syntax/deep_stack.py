"""Runs a callback on a large stack, since libcst and the interpreter recurse once per operand, call or `elif`."""

import sys
import threading
from collections.abc import Callable

_STACK_BYTES = 240 * 1024 * 1024  # reserved, not committed; Windows allows less than 256 MB
_RECURSION_LIMIT = 60_000


def run_with_deep_stack[T](callback: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run_callback() -> None:
        try:
            results.append(callback())
        except BaseException as error:
            errors.append(error)

    previous_limit, previous_size = sys.getrecursionlimit(), threading.stack_size(_STACK_BYTES)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        thread = threading.Thread(target=run_callback, daemon=True)
        thread.start()
        thread.join()
    finally:
        threading.stack_size(previous_size)
        sys.setrecursionlimit(previous_limit)
    if errors:
        raise errors.pop()
    return results.pop()
