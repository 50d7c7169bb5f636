"""Analyses roots in worker processes.

ProcessPoolExecutor is unsuitable: when one worker dies it fails every pending task, and cannot say which was running.
"""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator
from itertools import batched
from multiprocessing.connection import Connection, wait

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.engine.internal_errors import create_internal_error_diagnostic
from flake8_stategraph.engine.results import RootResult, create_failed_result
from flake8_stategraph.project.settings import SettingError, Settings

_MAX_CHUNK_SIZE = 8


class _Worker:
    """One process, which is replaced if it dies. It gets one path at a time, so that a crash fails only that file."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self.paths: deque[str] = deque()
        self._start_process()

    def _start_process(self) -> None:
        # Unlike forkserver, spawn needs no temporary directory and no server process that could be killed.
        context = multiprocessing.get_context("spawn")
        self.connection, child_connection = context.Pipe()
        arguments = (child_connection, self._checker.settings, self._checker.use_cache)
        self._process = context.Process(target=_serve_requests, args=arguments, daemon=True)
        with child_connection:
            self._process.start()

    def send_path(self) -> None:
        if self.connection.closed:
            self._start_process()
        with contextlib.suppress(ConnectionError):  # receive_result reports the crash
            self.connection.send(self.paths[0])

    def receive_result(self) -> tuple[str, RootResult]:
        """Raises SettingError."""
        path = self.paths.popleft()
        try:
            result: RootResult | SettingError = self.connection.recv()
        except EOFError, OSError:
            self._process.join()
            self.connection.close()
            cause = f"its worker process terminated with exit code {self._process.exitcode}"
            return path, create_failed_result(create_internal_error_diagnostic(cause))
        if isinstance(result, SettingError):
            raise result
        return path, result

    def kill_process(self) -> None:
        self._process.kill()
        self.connection.close()


def analyse_in_workers(paths: list[str], checker: Checker, worker_count: int) -> Generator[tuple[str, RootResult]]:
    """Yield each of `paths` with its result, in order of completion. Closing the generator kills the workers."""
    # Workers start by `python -c`, which would import a project's own `types.py` from the working directory.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Adjacent files import the same modules, which a worker then parses once.
    chunk_size = max(1, min(_MAX_CHUNK_SIZE, len(paths) // (4 * worker_count)))
    chunks = batched(paths, chunk_size, strict=False)
    busy_workers: dict[object, _Worker] = {}

    def assign_path(worker: _Worker) -> None:
        worker.paths = worker.paths or deque(next(chunks, ()))
        if worker.paths:
            worker.send_path()
            busy_workers[worker.connection] = worker

    with contextlib.ExitStack() as cleanup:
        for _ in range(worker_count):
            worker = _Worker(checker)
            cleanup.callback(worker.kill_process)
            assign_path(worker)
        while busy_workers:
            for connection in wait([worker.connection for worker in busy_workers.values()]):
                worker = busy_workers.pop(connection)
                yield worker.receive_result()
                assign_path(worker)


def _serve_requests(connection: Connection, settings: Settings, use_cache: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the parent handles it
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    checker = Checker(settings, use_cache=use_cache)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            try:
                connection.send(checker.project.results.get_result(connection.recv()))
            except SettingError as error:
                connection.send(error)


def _exit_with_parent() -> None:
    """A parent that gets SIGKILL cannot kill its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
