"""A check ends with the correct diagnostics for any encoding, invalid import or oversized input."""

import os
import random
import re
import resource
import subprocess
import sys
from contextlib import suppress

import pytest
from support import ALL_FIXTURES, HEADER, IMPORTER_SOURCE, INVALID_REDUCER, SG101_SOURCE, check_file, get_codes

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.frontends.explain.description import describe_model
from flake8_stategraph.project.settings import Settings
from flake8_stategraph.syntax import limits
from flake8_stategraph.syntax.limits import ParseError

PADDING = "".join(f"def helper{n}():\n" + "    text = 'def no():'  # (\n" * 20 for n in range(40))
ENCODERS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "cookie": lambda text: (
        text.replace("import operator", "# coding: latin-1").replace("tidy", "tídy").encode("latin-1")
    ),
    "form feed": lambda text: (
        text.replace("def tidy", "\fdef tidy").replace("return notes", "return notes  # \f\x1c\u2028").encode()
    ),
    "no last newline": lambda text: text.rstrip().encode(),
    "non-ascii": lambda text: text.replace("notes: Annotated[list", 'nøtés: Annotated["😀😀"').encode(),
    "long": lambda text: (text + PADDING).encode(),
}
OVERSIZED_CODE = {
    "or": "x = " + " or ".join(["a"] * 10_000),
    "calls": "x = a" + ".b()" * 10_000,
    "brackets": "x = " + "[" * 150 + "]" * 150,
    "strings": "x = (" + " 'a'" * 6_000 + ")",
    "elif": "if a: pass\n" + "elif a: pass\n" * 2_500,
    "f-string": 'x = f"{' + " or ".join(["a"] * 10_000) + '}"',
    "size": "# " + "x" * limits.MAX_CHARACTERS,
}


@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
def test_encoding_and_line_endings_do_not_change_locations(project, encode):
    project.write_file("dönér 状態/state.py", encode(SG101_SOURCE))
    assert project.run_flake8().locations == project.run_check().locations == ["dönér 状態/state.py:7:28 SG101"]


def test_a_tab_is_one_column(project):
    project.write_file("state.py", SG101_SOURCE.replace("    ", "\t"))
    assert project.run_flake8().locations == project.run_check().locations == ["state.py:7:25 SG101"]


def test_locations_in_a_lazily_parsed_file(project):
    graph = (
        "def build():\n    '''" + "Builds. " * 40 + "'''\n    class State(TypedDict):\n        n: Annotated[int, max]\n"
    )
    project.write_file("state.py", f"{HEADER}{PADDING}{graph}    return StateGraph(State)\n{PADDING}")
    assert project.run_check().locations == [f"state.py:{(HEADER + PADDING + graph).count(chr(10))}:27 SG102"]


def test_a_syntax_error_is_reported_on_its_line(project):
    project.write_file("state.py", 'from langgraph.graph import StateGraph\n\nname = "open\nother = 1\n')
    assert project.run_check().stdout.startswith("state.py:3:1: SG001")


@pytest.mark.parametrize(
    ("content", "cause"), [(SG101_SOURCE.encode("utf-16"), "decoded"), (SG101_SOURCE + "def (", "parse")]
)
def test_an_unreadable_graph_file_is_reported_with_the_cause(project, content, cause):
    project.write_file("state.py", content)
    project.write_file("other.py", b"\xff\xfe not about graphs")
    result = project.run_check()
    assert (result.codes, cause in result.stdout) == (["SG001"], True)


@pytest.mark.parametrize(
    "content",
    [
        b"\x00\xff",
        INVALID_REDUCER + "def (",
        "from graph import merge",
        "from reducers import *",
        PADDING + "def merge(a, b):\n" + "    = = =\n" * 40,
        *(f"{INVALID_REDUCER}{code}\n" for code in OVERSIZED_CODE.values()),
    ],
    ids=["binary", "syntax error", "cycle", "star import of itself", "long with syntax error", *OVERSIZED_CODE],
)
def test_an_invalid_imported_module_is_unknown(project, content):
    project.write_file("reducers.py", content)
    path = project.write_file("graph.py", IMPORTER_SOURCE.replace("StateGraph(State)", "    best: Annotated[int, max]"))
    assert get_codes(check_file(path, runtime="off")) == ["SG102"]


def test_symlink_loops_and_fifos_are_skipped(project):
    project.write_file("graph.py", IMPORTER_SOURCE.replace("StateGraph(State)", "    best: Annotated[int, max]"))
    (project.root / "reducers.py").symlink_to("reducers.py")
    (project.root / "loop").symlink_to(".")
    os.mkfifo(project.root / "pipe.py")
    assert project.run_check().codes == ["SG102"]


@pytest.mark.parametrize("code", OVERSIZED_CODE.values(), ids=OVERSIZED_CODE)
def test_exceeding_a_size_limit_fails_one_file(project, code):
    project.write_file("deep.py", f"{SG101_SOURCE}{code}\n")
    project.write_file("other.py", SG101_SOURCE)
    process = subprocess.run(
        [sys.executable, "-m", "flake8_stategraph", "check", "--format=concise"],
        cwd=project.root,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
    )
    assert re.findall(r"SG\d+|limit", process.stdout) == ["SG001", "limit", "SG101"]


def test_within_the_limits_a_long_chain_is_checked(project):
    chain = "".join(f".add_node('n{n}', lambda state: None).add_edge('n{n}', 'n{n + 1}')\n" for n in range(300))
    project.write_file("graph.py", f"{HEADER}(StateGraph(dict).add_edge(START, 'n0')\n{chain}.compile())\n")
    assert project.run_check().locations == ["graph.py:304:56 SG401"]


def mutate_source(text, other_text, rng):
    lines, words = text.split("\n"), re.findall(r"\w+|\"[^\"\n]*\"", text + other_text)
    for _ in range(rng.randint(1, 4)):
        index, action = rng.randrange(len(lines)), rng.random()
        if action < 0.2:
            del lines[index]
        elif action < 0.4:
            lines.insert(index, rng.choice((text + other_text).split("\n")))
        elif spans := [
            word.span()
            for word in re.finditer(r"(?<![.\w])(?!def|class|return|from|import)\w+|\"[^\"\n]*\"", lines[index])
        ]:
            start, end = rng.choice(spans)
            replacement = rng.choice([*words, *["None", "[]", "()", "{}", "...", "1", "''", "*x", "(lambda: 0)"] * 12])
            lines[index] = lines[index][:start] + replacement + lines[index][end:]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(int(os.environ.get("STATEGRAPH_FUZZ_ROUNDS", "1"))))
def test_mutated_fixtures_raise_no_exception(seed):
    rng, checker = random.Random(seed), Checker(Settings("off"), use_cache=False)
    for fixture in ALL_FIXTURES:
        text = mutate_source(
            fixture.entry_path.read_text("utf-8"), rng.choice(ALL_FIXTURES).entry_path.read_text("utf-8"), rng
        )
        diagnostics = checker.check_source(str(fixture.entry_path), text)
        assert all(
            1 <= diagnostic.span.line <= text.count("\n") + 1 and diagnostic.message.isprintable()
            for diagnostic in diagnostics
        ), text
        with suppress(ParseError):
            checker.query_model(str(fixture.entry_path), text, describe_model)
