"""The command's standard streams, set up so that a failed write always raises OSError."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator

from flake8_stategraph.diagnostics import escape_control_characters


@contextlib.contextmanager
def open_streams() -> Iterator[None]:
    """Replace `sys.stdout` for the block, and flush it at the end."""
    if sys.stderr is None:  # `print` would fall back to stdout
        sys.stderr = open(os.devnull, "w", errors="backslashreplace")  # noqa: SIM115
    if sys.stdout is None:
        raise OSError(errno.EBADF, "standard output is closed")
    # Under PYTHONUNBUFFERED, Python's own stream discards the rest of a partial write, as on a full disk.
    with (
        open(
            sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, errors="backslashreplace", closefd=False
        ) as output,
        contextlib.redirect_stdout(output),
    ):
        try:
            yield
            if not output.closed:  # the language server closes it
                output.flush()
        except KeyboardInterrupt:
            # Closing flushes again, which would block on a pipe that nothing reads.
            os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())
            raise


def print_message(message: str) -> None:
    print(escape_control_characters(message), file=sys.stderr, flush=True)
