"""Measures how time and memory scale with ten times the files, fields, nodes or import depth."""

import tempfile
from functools import partial
from pathlib import Path

from apps import write_app
from measure import STATEGRAPH, measure_command, measure_interleaved

BASE_SIZES = {"file_count": 100, "field_count": 1000, "node_count": 200, "import_depth": 100}


def main() -> None:
    for dimension, size in BASE_SIZES.items():
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            write_app(Path(small), **{dimension: size})
            write_app(Path(large), **{dimension: 10 * size})
            command = [STATEGRAPH, "check", "--no-cache", "--format=concise"]
            measurements = measure_interleaved(
                3, {directory: partial(measure_command, command, Path(directory)) for directory in (small, large)}
            )
            before, after = measurements[small], measurements[large]
            cpu_ratio = after.cpu_seconds / before.cpu_seconds
            memory_ratio = after.memory_megabytes / before.memory_megabytes
            ratios = f"CPU {cpu_ratio:4.1f}x  memory {memory_ratio:4.1f}x"
            totals = f"{after.cpu_seconds:.2f} s, {after.memory_megabytes:.0f} MB"
            print(f"{dimension:12} {size:4} to {10 * size:5}  {ratios}  ({totals})")


if __name__ == "__main__":
    main()
