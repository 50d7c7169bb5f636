"""Confines an internal error to the file that was being checked."""

import os
from collections.abc import Callable

from flake8_stategraph.diagnostics import Diagnostic, create_unchecked_diagnostic
from flake8_stategraph.project.settings import SettingError


def catch_internal_errors[T](callback: Callable[[], T]) -> T | list[Diagnostic]:
    """Return the result of `callback`, or one SG001 if it raises. SettingError is a user error, and propagates."""
    try:
        return callback()
    except SettingError:
        raise
    except Exception as error:
        if os.environ.get("STATEGRAPH_DEBUG"):
            raise
        return [create_internal_error_diagnostic(format_internal_error(error))]


def format_internal_error(error: Exception) -> str:
    return f"internal error ({error!r:.200}); set STATEGRAPH_DEBUG=1 for a traceback"


def create_internal_error_diagnostic(cause: str) -> Diagnostic:
    return create_unchecked_diagnostic(cause)._replace(is_internal_error=True)
