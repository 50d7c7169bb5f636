"""The fixture programs, and temporary projects that are checked through the real front ends."""

import os
import re
import subprocess
import sys
import textwrap
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.project.settings import Settings

REPOSITORY_ROOT = Path(__file__).parents[2]
FIXTURES_DIRECTORY = REPOSITORY_ROOT / "fixtures"
EXAMPLE_DIRECTORY = REPOSITORY_ROOT / "examples" / "research_app"

HEADER = """\
import operator
from typing import Annotated, Optional, TypedDict
from langgraph.graph import END, START, StateGraph
"""
# One SG101, on line 7 and in column 28.
SG101_SOURCE = f"""{HEADER}\
def tidy(notes):
    return notes
class State(TypedDict):
    notes: Annotated[list, tidy]
"""
VALID_REDUCER = "def merge(current, update):\n    return current + update\n"
INVALID_REDUCER = "def merge(current_or_update):\n    return current_or_update\n"
IMPORTER_SOURCE = f"""{HEADER}\
from reducers import merge
class State(TypedDict):
    notes: Annotated[list, merge]
StateGraph(State)
"""
# The graph wires `work` from nodes.py on line 8.
GRAPH_SOURCE = f"""{HEADER}\
from nodes import work
class State(TypedDict):
    result: int
builder = StateGraph(State)
builder.add_node(work)
graph = builder.add_edge(START, "work").compile()
"""
VALID_NODE = 'def work(state):\n    return {"result": 1}\n'
SG303_NODE = VALID_NODE.replace("result", "resutl")


class Fixture(NamedTuple):
    path: Path

    def __str__(self):
        return self.path.relative_to(FIXTURES_DIRECTORY).as_posix().removesuffix(".py")

    @property
    def entry_path(self):
        return self.path / "main.py" if self.path.is_dir() else self.path

    @property
    def files(self):
        return sorted(self.path.rglob("*.py")) if self.path.is_dir() else [self.path]

    @property
    def expected_behaviour(self):
        """The kind and the text of the `# truth:` comment."""
        return re.search(r"^# truth: (\w+) ?(.*)$", self.entry_path.read_text("utf-8"), re.M).groups()

    def get_markers(self, kind):
        """Return the path, line number and code of each `# <kind>: SGnnn` marker."""
        return {
            (path, line_number, code)
            for path in self.files
            for line_number, line in enumerate(path.read_text("utf-8").split("\n"), 1)
            for codes in re.findall(rf"# {kind}:((?: SG\d+)+)", line)
            for code in codes.split()
        }


ALL_FIXTURES = [Fixture(path) for path in sorted(FIXTURES_DIRECTORY.glob("*/*/*")) if path.name != "__pycache__"]


def check_file(path, text=None, **settings):
    """Return the diagnostics of `path` in a run that checks its whole project."""
    text = Path(path).read_text("utf-8") if text is None else text
    if Path(path).is_relative_to(FIXTURES_DIRECTORY):
        return _get_fixture_checker(Settings(**settings), os.getcwd()).check_source(str(path), text)
    return create_checker(Settings(**settings)).check_source(str(path), text)


def create_checker(settings):
    return Checker(settings, use_cache=False, is_checked=lambda path: True)


@lru_cache(2)
def _get_fixture_checker(settings, working_directory):
    """The fixtures do not change, so their import index is reused. Messages depend on `working_directory`."""
    return create_checker(settings)


def get_codes(diagnostics):
    return [diagnostic.code for diagnostic in diagnostics]


class CommandResult(NamedTuple):
    exit_status: int
    stdout: str
    stderr: str

    @property
    def locations(self):
        """The location and code of each diagnostic, as `path:line:column CODE`."""
        return sorted(
            f"{location} {code}" for location, code in re.findall(r"^(?:\./)?(\S.*?:\d+): (SG\d+) ", self.stdout, re.M)
        )

    @property
    def codes(self):
        return [location.split()[-1] for location in self.locations]


class Project:
    def __init__(self, root):
        self.root = root

    def write_file(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def run_command(self, *command, stdin=None, env=None):
        process = subprocess.run(
            [str(part) for part in command],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            env={**os.environ, "PYTHONUTF8": "1", **(env or {})},
            timeout=300,
        )
        return CommandResult(
            process.returncode, process.stdout.decode(errors="replace"), process.stderr.decode(errors="replace")
        )

    def run_flake8(self, *arguments, **options):
        return self.run_command(sys.executable, "-P", "-m", "flake8", "--select=SG", *arguments, **options)

    def run_stategraph(self, *arguments, **options):
        return self.run_command(sys.executable, "-P", "-m", "flake8_stategraph", *arguments, **options)

    def run_check(self, *arguments, **options):
        return self.run_stategraph("check", "--format=concise", *arguments, **options)

    def run_git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
        return self.run_command("git", *identity, *arguments)
