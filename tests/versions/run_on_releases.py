"""Verifies the table of version changes: runs each program on the versions on both sides of its change.

Usage: python tests/versions/run_on_releases.py
It needs python3.12 to python3.14 on PATH, and installs about twenty releases of LangGraph into temporary environments.
"""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from flake8_stategraph.project.targets import LANGGRAPH, Change

PROGRAMS_DIRECTORY = Path(__file__).parent / "programs"


def get_program_path(change):
    return PROGRAMS_DIRECTORY / f"{change.name.lower()}.py"


def get_expected_codes(change, *, has_change):
    """A program starts with `# with: CODES` or `# without: CODES`: the side on which it fails, and its findings."""
    _, side, *codes = get_program_path(change).read_text("utf-8").partition("\n")[0].split()
    return codes if has_change == (side == "with:") else []


@cache
def create_environment(parent_directory, python, requirement):
    prefix = tempfile.mkdtemp(dir=parent_directory)
    subprocess.run([python, "-m", "venv", "--without-pip", prefix], check=True)
    interpreter = f"{prefix}/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", interpreter]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", requirement], check=True)
    return interpreter


def select_versions(change, *, has_change):
    """Return the interpreter and the requirement next to `change`."""
    if change.product == LANGGRAPH:
        return "python3.12", f"langgraph{'==' if has_change else '<'}{'.'.join(map(str, change.first_version))}"
    return f"python3.{change.first_version[1] - (not has_change)}", "langgraph"


def main():
    mismatch_count = 0
    with tempfile.TemporaryDirectory() as directory:
        for change in Change:
            for has_change in (False, True):
                versions = select_versions(change, has_change=has_change)
                command = [create_environment(directory, *versions), get_program_path(change)]
                has_failed = subprocess.run(command, capture_output=True).returncode != 0
                is_expected = has_failed == bool(get_expected_codes(change, has_change=has_change))
                mismatch_count += not is_expected
                print("ok" if is_expected else "MISMATCH", change.name, *versions, flush=True)
    return mismatch_count


if __name__ == "__main__":
    sys.exit(main())
