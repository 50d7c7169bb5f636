"""Measures the CPU time that the plugin adds to flake8 on whole repositories, relative to flake8-bugbear."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from measure import Measurement, build_flake8_command, measure_command, measure_interleaved


def measure_repository(directory: Path, round_count: int) -> dict[str, Measurement]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        cache_directories: list[str] = []

        def measure_plugin(*, is_cold: bool) -> Measurement:
            cache_directories.extend([tempfile.mkdtemp(dir=temporary_directory)] if is_cold else [])
            return measure_command(
                build_flake8_command("flake8-stategraph"), directory, STATEGRAPH_CACHE_DIR=cache_directories[-1]
            )

        return measure_interleaved(
            round_count,
            {
                "bare": lambda: measure_command(build_flake8_command(), directory),
                "bugbear": lambda: measure_command(build_flake8_command("flake8-bugbear"), directory),
                "cold": lambda: measure_plugin(is_cold=True),
                "cached": lambda: measure_plugin(is_cold=False),
            },
        )


def print_overhead(name: str, cpu_seconds: Counter[str], memory: float) -> None:
    bugbear, cold, cached = (cpu_seconds[variant] - cpu_seconds["bare"] for variant in ("bugbear", "cold", "cached"))
    ratios = f"cold {cold / bugbear:5.2f}x  cached {cached / bugbear:5.2f}x"
    print(f"{name[-40:]:40}  bugbear adds {bugbear:6.2f} s  {ratios}  {memory:4.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    total_cpu_seconds, peak_memory = Counter[str](), 0.0
    for directory in options.directories:
        measurements = measure_repository(directory, options.rounds)
        cpu_seconds = Counter({name: measurement.cpu_seconds for name, measurement in measurements.items()})
        print_overhead(directory.name, cpu_seconds, measurements["cold"].memory_megabytes)
        total_cpu_seconds, peak_memory = (
            total_cpu_seconds + cpu_seconds,
            max(peak_memory, measurements["cold"].memory_megabytes),
        )
    print_overhead("all", total_cpu_seconds, peak_memory)


if __name__ == "__main__":
    main()
