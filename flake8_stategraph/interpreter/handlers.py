"""The constructs that can catch an exception. Each event records those that enclose it, outermost first."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from flake8_stategraph.syntax.locations import Location

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.scopes import Scope
    from flake8_stategraph.interpreter.values import Value


class TryHandler(NamedTuple):
    """The `except` clauses of `node`, whose types can be evaluated in `scope`."""

    node: cst.Try | cst.TryStar
    scope: Scope


class LibraryHandler(NamedTuple):
    """A context manager or decorator, written at `location`, that never re-raises an exception of `caught_types`."""

    location: Location
    caught_types: Sequence[Value]
    block: Location | None = None  # the `with` statement; None for a decorator, which retries the call


type ExceptionHandler = TryHandler | LibraryHandler
