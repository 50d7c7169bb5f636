"""Internal errors, killed workers and failed writes: exit status 2, and no loss of other files' findings."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from fault_injection import inject_fault
from support import HEADER, IMPORTER_SOURCE, REPOSITORY_ROOT, SG101_SOURCE, VALID_REDUCER

COMMAND = Path(sys.executable).with_name("stategraph")
PADDING = "# padding\n" * 8000  # enough text for the command to start workers
FIXABLE_SOURCE = f"{HEADER}class State(TypedDict):\n    best: Annotated[int, max]\n"
OTHER_DIAGNOSTIC = "other.py:7:28 SG101"


def run_shell(project, script, **environment):
    search_path = f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
    return project.run_command("bash", "-ec", script, env={"PATH": search_path, **environment})


@pytest.mark.parametrize(
    "text",
    [IMPORTER_SOURCE, "from reducers import Base\nclass Derived(Base): ...\n"],
    ids=["analysis", "prefilter"],
)
def test_an_internal_error_fails_one_file(project, monkeypatch, text):
    project.write_file("reducers.py", VALID_REDUCER)
    project.write_file("failing.py", text)
    project.write_file("other.py", SG101_SOURCE)
    inject_fault(project, monkeypatch, str(project.root / "reducers.py"))
    result = project.run_check("failing.py", "other.py")
    assert (result.exit_status, result.locations) == (2, ["failing.py:1:1 SG001", OTHER_DIAGNOSTIC])
    assert result.stderr.startswith("failing.py: this file was not checked: internal error (RuntimeError('injected'))")
    assert project.run_flake8("failing.py", "other.py").locations == result.locations


def test_an_internal_error_in_the_cache_fails_one_file(project, monkeypatch):
    project.write_file("failing.py", SG101_SOURCE)
    inject_fault(project, monkeypatch, "no such file")  # sets PYTHONPATH, which is part of the cache key
    project.run_check()
    (entry,) = (path for path in Path(os.environ["STATEGRAPH_CACHE_DIR"], "results").rglob("*") if path.is_file())
    project.write_file("other.py", SG101_SOURCE)
    inject_fault(project, monkeypatch, entry.name)
    result = project.run_check()
    assert (result.exit_status, result.locations) == (2, ["failing.py:1:1 SG001", OTHER_DIAGNOSTIC])
    assert project.run_flake8().locations == result.locations


def test_an_internal_error_in_noqa_handling_fails_one_file(project, monkeypatch):
    project.write_file("failing.py", f"{SG101_SOURCE}# noqa\n")
    project.write_file("other.py", SG101_SOURCE)
    inject_fault(project, monkeypatch, "flake8/defaults.py")
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(project.root / "__pycache__"))  # so that the source file is opened
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    result = project.run_check()
    assert (result.exit_status, result.locations) == (2, ["failing.py:1:1 SG001", OTHER_DIAGNOSTIC])


def test_only_file_level_noqa_hides_an_internal_error(project, monkeypatch):
    project.write_file("reducers.py", VALID_REDUCER)
    project.write_file("failing.py", f"# noqa\n{IMPORTER_SOURCE}")
    inject_fault(project, monkeypatch, str(project.root / "reducers.py"))
    for option in ("--ignore=SG001", "--select=SG3", "--diff", "--fix"):
        result = project.run_check("failing.py", option)
        assert (result.exit_status, result.stderr.count("injected")) == (2, 1)
    result = project.run_check("failing.py", env={"STATEGRAPH_DEBUG": "1"})
    assert (result.exit_status, "Traceback" in result.stderr) == (2, True)
    project.write_file("failing.py", f"# flake8: noqa\n{IMPORTER_SOURCE}")
    assert project.run_check("failing.py") == (0, "", "")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("os.kill(os.getpid(), signal.SIGKILL)", "exit code -9"), ("os._exit(0)", "exit code 0"), ("1 / 0", "Zero")],
)
def test_a_failed_worker_fails_one_file(project, monkeypatch, statement, cause):
    for index in range(16):
        project.write_file(f"state{index:02}.py", SG101_SOURCE + PADDING)
    inject_fault(project, monkeypatch, "state02.py", f"if multiprocessing.parent_process(): {statement}")
    result = project.run_check(env={"PYTHON_CPU_COUNT": "2"})
    assert (result.exit_status, result.codes) == (2, ["SG101"] * 2 + ["SG001"] + ["SG101"] * 13)
    assert cause in result.stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "script",
    [
        "stategraph check > /dev/full",
        "stategraph check >&-",
        "stategraph check 1< state.py",
        "stategraph check --diff --unsafe-fixes > /dev/full",
        "stategraph explain state.py > /dev/full",
        "stategraph --version > /dev/full",
        "ulimit -f 1; stategraph check --format sarif > partial.sarif",
    ],
)
def test_unwritable_output_exits_with_2(project, script, unbuffered):
    project.write_file("state.py", FIXABLE_SOURCE + "StateGraph(State)\n")
    result = run_shell(project, script, PYTHONUNBUFFERED=unbuffered, PYTHONDONTWRITEBYTECODE="1")
    assert result.exit_status == 2
    assert re.fullmatch(r"stategraph: \[Errno \d+\] .*\n", result.stderr)


def test_a_broken_pipe_exits_with_2_and_no_message(project):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor, "wb") as output:
        result = subprocess.run([COMMAND, "check"], cwd=project.root, stdout=output, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (2, b"")


@pytest.mark.parametrize(("redirection", "expected_status"), [("2>&-", 1), ("2> /dev/full", 2)])
def test_unwritable_stderr_loses_no_diagnostics(project, redirection, expected_status):
    project.write_file("other.py", SG101_SOURCE)
    result = run_shell(project, f"stategraph check --fix --format json {redirection}")
    assert (result.exit_status, [diagnostic["code"] for diagnostic in json.loads(result.stdout)]) == (
        expected_status,
        ["SG101"],
    )


def test_a_fix_that_cannot_be_written_fails_one_file(project):
    large, small = (
        project.write_file("large.py", FIXABLE_SOURCE + PADDING),
        project.write_file("small.py", FIXABLE_SOURCE),
    )
    script = "ulimit -f 8; stategraph check --fix --unsafe-fixes --no-cache"
    result = run_shell(project, script, PYTHONDONTWRITEBYTECODE="1")
    assert (result.exit_status, result.locations) == (2, ["large.py:5:26 SG102"])
    assert "large.py: not fixed: " in result.stderr
    assert (large.read_text(), "lambda" in small.read_text()) == (FIXABLE_SOURCE + PADDING, True)
    assert sorted(project.root.iterdir()) == [large, small]


def test_the_documented_sarif_step_fails_only_on_errors(project, monkeypatch):
    script = textwrap.dedent(re.search(r"- run: \|\n((?:    .*\n)+)", (REPOSITORY_ROOT / "docs/ci.md").read_text())[1])
    project.write_file("other.py", SG101_SOURCE)
    assert run_shell(project, script).exit_status == 0
    assert len(json.loads((project.root / "stategraph.sarif").read_text())["runs"][0]["results"]) == 1
    inject_fault(project, monkeypatch, "other.py")
    assert run_shell(project, script).exit_status != 0
    project.write_file("site-packages/sitecustomize.py", "import os; os._exit(1)")
    assert run_shell(project, script).exit_status != 0
