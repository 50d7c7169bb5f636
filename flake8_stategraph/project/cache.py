"""Results on disk, each stored with the file system reads that it depends on."""

import contextlib
import json
import os
import sys
import time
from _blake2 import blake2b  # hashlib exports the same object, but also loads OpenSSL, which takes 5 ms
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple
lazy import fcntl

lazy import platformdirs

from flake8_stategraph.project.files import FileSystem, get_change_stamp

# Entries are spread over 256 directories, each of which keeps its newest entries.
ENTRIES_PER_DIRECTORY = 40
_LOCK_TIMEOUT_SECONDS = 30  # the holder may be suspended
_LOCK_POLL_SECONDS = 0.005


@lru_cache(64)  # many roots depend on the same texts
def compute_digest(text: str | None) -> str:
    return "" if text is None else blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def get_default_cache_directory() -> str:
    if configured_directory := os.environ.get("STATEGRAPH_CACHE_DIR"):
        return configured_directory
    return platformdirs.user_cache_dir("flake8-stategraph")


@cache
def _get_installation_digest() -> str:
    """Identify the linter and its dependencies, so that a reinstall of the same version invalidates every entry."""
    package = os.path.dirname(os.path.dirname(__file__))
    stamps: dict[tuple[str, str], object] = {}
    for directory, subdirectories, names in os.walk(package):
        subdirectories[:] = set(subdirectories) - {"__pycache__"}
        stamps |= {(directory, name): get_change_stamp(os.path.join(directory, name)) for name in names}
    sites = [(site, FileSystem().get_distribution_stamp(site)) for site in sys.path if site.endswith("-packages")]
    return compute_digest(repr((sorted(stamps.items()), sys.version, sites)))


class Dependencies(NamedTuple):
    """The file system reads of one computation, by path. `texts`, `listings` and `sites` hold digests."""

    path_kinds: dict[str, str]
    texts: dict[str, str]
    listings: dict[str, str]
    sites: dict[str, str]
    stamps: dict[str, Any]
    name_matches: dict[str, dict[str, list[str]]]  # then by pattern

    def is_current(self, file_system: FileSystem) -> bool:
        return (
            all(file_system.get_path_kind(path) == kind for path, kind in self.path_kinds.items())
            and all(compute_digest(file_system.read_text(path)) == text for path, text in self.texts.items())
            and all(
                compute_digest(repr(file_system.list_directory(path))) == names for path, names in self.listings.items()
            )
            and all(
                compute_digest(file_system.get_distribution_stamp(site)) == stamp for site, stamp in self.sites.items()
            )
            and all(file_system.get_file_stamp(path) == stamp for path, stamp in self.stamps.items())
            and all(
                file_system.match_names(path, pattern) == names
                for path, names_by_pattern in self.name_matches.items()
                for pattern, names in names_by_pattern.items()
            )
        )


def collect_dependencies(*file_systems: FileSystem) -> Dependencies:
    dependencies = Dependencies({}, {}, {}, {}, {}, {})
    for reads in file_systems:
        dependencies.path_kinds.update(reads.path_kinds)
        dependencies.texts.update((path, compute_digest(text)) for path, text in reads.texts.items())
        dependencies.listings.update((path, compute_digest(repr(names))) for path, names in reads.listings.items())
        dependencies.sites.update((site, compute_digest(stamp)) for site, stamp in reads.distribution_stamps.items())
        dependencies.stamps.update(reads.file_stamps)
        for path, names_by_pattern in reads.name_matches.items():
            dependencies.name_matches.setdefault(path, {}).update(names_by_pattern)
    return dependencies


class Cache:
    def __init__(self, directory: str | None, get_producer: Callable[[], object] = _get_installation_digest) -> None:
        """If `directory` is None, nothing is loaded or stored. `get_producer` identifies the computing code."""
        self._directory = directory
        self._get_producer = get_producer

    def load(self, key: object, version: str, file_system: FileSystem) -> Any | None:
        entry = self.load_entry(key, version, file_system)
        return entry and entry[0]

    def store(self, key: object, version: str, file_system: FileSystem, result: object) -> None:
        self.store_entry(key, version, collect_dependencies(file_system), result)

    def load_entry(self, key: object, version: str, file_system: FileSystem) -> tuple[Any, Dependencies] | None:
        """Return the result and its dependencies, if none of them has changed."""
        if self._directory is None:
            return None
        try:
            with open(self._get_entry_path(key), encoding="ascii") as file:
                checksum, _, body = file.read().partition("\n")
        except OSError, ValueError:
            return None
        if checksum != self._compute_checksum(key, version, body):
            return None
        result, fields = json.loads(body)
        dependencies = Dependencies(*fields)
        return (result, dependencies) if dependencies.is_current(file_system) else None

    def store_entry(self, key: object, version: str, dependencies: Dependencies, result: object) -> None:
        if self._directory is None:
            return
        body = json.dumps([result, dependencies])
        path = self._get_entry_path(key)
        temporary_path = f"{path}.{os.getpid()}"
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(temporary_path, "w", encoding="ascii") as file:
                file.write(f"{self._compute_checksum(key, version, body)}\n{body}")
            os.replace(temporary_path, path)
            _evict_oldest_entries(os.path.dirname(path))

    @contextlib.contextmanager
    def lock_entry(self, key: object) -> Iterator[None]:
        """Exclude other processes that lock `key`. It only saves work, so a failure is ignored. Not reentrant."""
        with contextlib.ExitStack() as cleanup:
            if self._directory is not None and sys.platform != "win32":
                with contextlib.suppress(OSError):
                    os.makedirs(directory := os.path.dirname(self._get_entry_path(key)), exist_ok=True)
                    cleanup.callback(os.close, descriptor := os.open(directory, os.O_RDONLY))
                    _wait_for_lock(descriptor)
            yield

    def _get_entry_path(self, key: object) -> str:
        name = compute_digest(repr(key))
        return os.path.join(self._directory or "", "results", name[:2], name[2:])

    def _compute_checksum(self, key: object, version: str, body: str) -> str:
        """Hash the producer, `key`, `version` and `body`; `load` rejects an entry whose checksum differs."""
        return compute_digest(f"{self._get_producer()}{key!r}{version}{body}")


def _wait_for_lock(descriptor: int) -> None:
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(_LOCK_POLL_SECONDS)
    return None


def _evict_oldest_entries(directory: str) -> None:
    entries = list(os.scandir(directory))
    if len(entries) > ENTRIES_PER_DIRECTORY:
        for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime_ns)[:-ENTRIES_PER_DIRECTORY]:
            os.remove(entry)
