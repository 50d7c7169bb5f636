"""Runs commands in interleaved rounds and measures their time and memory, on Linux."""

import contextlib
import ctypes
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

STATEGRAPH = str(Path(sys.executable).with_name("stategraph"))
DEFAULT_PLUGINS = ("pyflakes", "pycodestyle", "mccabe")
_FLAKE8 = str(Path(__file__).with_name("limited_flake8.py"))
_PR_SET_CHILD_SUBREAPER = 36


class Measurement(NamedTuple):
    cpu_seconds: float  # includes workers and child processes
    wall_seconds: float
    memory_megabytes: float  # peak RSS of the largest process


def build_flake8_command(*plugins: str) -> list[str]:
    """Return the command that runs flake8 with only the checkers of `plugins`."""
    return ["env", f"ENABLED_PLUGINS={','.join(plugins)}", sys.executable, "-P", _FLAKE8, "--isolated"]


def measure_command(command: list[str], directory: Path, **environment: str) -> Measurement:
    # Workers are children of a fork server, which outlives the command. A subreaper can wait for it.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=directory, stdout=subprocess.DEVNULL, env=os.environ | environment, process_group=0
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall_seconds, usages = time.perf_counter() - start, [usage]
    with contextlib.suppress(ChildProcessError):
        while True:
            usages.append(os.wait4(-process.pid, 0)[2])
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} failed in {directory} with status {process.returncode}")
    cpu_seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Measurement(cpu_seconds, wall_seconds, max(usage.ru_maxrss for usage in usages) / 1024)


def measure_interleaved(round_count: int, benchmarks: dict[str, Callable[[], Measurement]]) -> dict[str, Measurement]:
    """Run each of `benchmarks` once per round, and return its median measurement."""
    samples: dict[str, list[Measurement]] = {name: [] for name in benchmarks}
    for _ in range(round_count):
        for name, benchmark in benchmarks.items():
            samples[name].append(benchmark())
    return {name: Measurement(*map(statistics.median, zip(*values, strict=True))) for name, values in samples.items()}
