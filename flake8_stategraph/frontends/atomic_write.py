"""Replaces a user's file, so that a reader or a crash sees either the old content or the new."""

import contextlib
import os
import stat
import tempfile


def replace_file(path: str, old_content: bytes | None, new_content: bytes) -> None:
    """Raise OSError unless `path` still has `old_content`, which is None for a file that does not exist."""
    path = os.path.realpath(path)
    status = None if old_content is None else os.stat(path)
    if status and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError("it is read-only")
    descriptor, temporary_path = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".stategraph-")
    try:
        with open(descriptor, "wb") as file:
            file.write(new_content)
            file.flush()
            os.fsync(descriptor)
        if status:
            with contextlib.suppress(OSError, AttributeError):
                os.chown(temporary_path, status.st_uid, status.st_gid)
        os.chmod(temporary_path, stat.S_IMODE(status.st_mode) if status else _get_default_mode())
        if _read_content(path) != old_content:
            raise OSError("it was changed meanwhile")
        os.replace(temporary_path, path)
    except BaseException:
        os.remove(temporary_path)
        raise


def _get_default_mode() -> int:
    os.umask(mask := os.umask(0o077))
    return 0o666 & ~mask


def _read_content(path: str) -> bytes | None:
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        return file.read()
    return None
