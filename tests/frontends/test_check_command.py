import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from support import EXAMPLE_DIRECTORY, HEADER, SG101_SOURCE, Project

CONTROL_SEQUENCE_SOURCE = f"""{HEADER}\
class State(TypedDict):
    text: str
StateGraph(State).add_node("a", lambda state: {{"%0A::stop-commands::\\n\\x1b[2J##[x](y)": 1}})  # \x1b[2J
"""


def test_exit_codes(project):
    assert project.run_stategraph("check") == (0, "No findings.\nChecked 0 graphs.\n", "")
    project.write_file("state.py", SG101_SOURCE)
    assert project.run_check().exit_status == 1
    for argument in ("gone.py", "--select=SG77", "--ignore=E501", "--format=xml"):
        result = project.run_check(argument)
        assert (result.exit_status, argument.rpartition("=")[2] in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("options", "expected_codes"),
    [
        (["--select=SG3"], "SG301 SG303 SG304"),
        (["--ignore=SG3,SG104"], "SG402"),
        (["--select=SG1,SG303", "--ignore=SG3"], "SG104 SG303"),
    ],
)
def test_select_and_ignore(options, expected_codes):
    assert sorted(Project(EXAMPLE_DIRECTORY).run_check(*options).codes) == expected_codes.split()


def test_full_format_shows_the_line_and_the_related_location(project):
    project.write_file("state.py", SG101_SOURCE.replace("    notes: Annotated", "\t笔记: Annotated"))
    assert project.run_stategraph("check").stdout.splitlines()[1:] == [
        "     7 |     笔记: Annotated[list, tidy]",
        "       |                           ^^^^",
        "  note: the reducer is defined here: state.py:4:5",
        "     4 | def tidy(notes):",
        "       |     ----",
        "",
        "1 finding in 1 file.",
        "Checked 0 graphs.",
    ]


def test_terminal_output_has_colour_but_no_escape_sequences_from_the_source(project):
    project.write_file("graph.py", CONTROL_SEQUENCE_SOURCE)
    master_descriptor, slave_descriptor = pty.openpty()
    command = [sys.executable, "-m", "flake8_stategraph", "check"]
    subprocess.run(
        command, cwd=project.root, stdout=slave_descriptor, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    )
    output = os.read(master_descriptor, 65536)
    assert (b"\x1b[1;33mSG303" in output, b"\x1b[2J" in output) == (True, False)


def test_ignored_files_and_environments_are_skipped(project):
    for name in ("kept.py", "build/ignored.py", "tools/lib/in_venv.py", "inner/nested.py", "inner/secret.py"):
        project.write_file(name, SG101_SOURCE)
    project.write_file("tools/pyvenv.cfg", "")
    project.write_file(".gitignore", "build/\n")
    project.write_file("inner/.gitignore", "secret.py\n")
    project.run_git("init", "inner")
    assert [location.split(":")[0] for location in project.run_check().locations] == [
        "build/ignored.py",
        "inner/nested.py",
        "kept.py",
    ]
    project.run_git("init")
    assert [location.split(":")[0] for location in project.run_check().locations] == ["inner/nested.py", "kept.py"]
    assert len(project.run_check("build").locations) == len(project.run_check("build/ignored.py").locations) == 1
    assert project.run_check("--tracked").locations == []
    project.write_file("only/build/ignored.py", SG101_SOURCE)
    assert project.run_check("only").locations == []


def test_a_repository_cannot_make_git_run_a_program(project):
    project.run_git("init")
    project.write_file("monitor", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    project.run_git("config", "core.fsmonitor", "./monitor")
    assert (project.run_check().exit_status, (project.root / "ran").exists()) == (0, False)


def test_workers_give_the_same_diagnostics_in_order(project):
    for index in range(6):
        project.write_file(f"state{index}.py", SG101_SOURCE + "# padding\n" * 8000)
    assert [line.split(": ")[0] for line in project.run_check().stdout.splitlines()] == [
        f"state{n}.py:7:28" for n in range(6)
    ]


def test_workers_import_nothing_from_the_working_directory(project):
    for index in range(6):
        project.write_file(f"state{index}.py", SG101_SOURCE + "# padding\n" * 8000)
    for module_name in ("types", "multiprocessing"):
        project.write_file(f"{module_name}.py", "open('ran', 'w').close()")
    # The installed script, since `python -P` would pass its flag to the workers.
    result = project.run_command(Path(sys.executable).with_name("stategraph"), "check", "--format=concise")
    assert (len(result.stdout.splitlines()), (project.root / "ran").exists()) == (6, False)


def test_json_format(project):
    project.write_file("state.py", SG101_SOURCE)
    (diagnostic,) = json.loads(project.run_check("--format=json").stdout)
    location = {"path": "state.py", "cell": None, "line": 7, "column": 28, "end_line": 7, "end_column": 32}
    assert diagnostic.items() >= {"code": "SG101", "severity": "error", **location}.items()
    assert [(related["line"], related["column"]) for related in diagnostic["related"]] == [(4, 5)]


def test_github_annotations_are_escaped(project):
    project.write_file("a,b:c.py", CONTROL_SEQUENCE_SOURCE)
    (line,) = project.run_check("--format=github").stdout.splitlines()
    assert line.startswith("::warning title=SG303,file=a%2Cb%3Ac.py,line=6,endLine=6,col=48,")
    assert ("%250A::stop" in line, "##[" in line, "\x1b" in line) == (True, False, False)


def test_sarif_format(project):
    project.write_file("my state.py", SG101_SOURCE)
    project.write_file("z.py", CONTROL_SEQUENCE_SOURCE)
    log = json.loads(project.run_check("--format=sarif").stdout)
    (run,) = log["runs"]
    result, escaped_result = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (log["version"], rule["id"], result["ruleId"], result["level"]) == ("2.1.0", "SG101", "SG101", "error")
    assert "```diff" in rule["help"]["markdown"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20state.py"},
        "region": {"startLine": 7, "startColumn": 28, "endLine": 7, "endColumn": 32},
    }
    assert result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 4
    assert r"\[x\](y)" in escaped_result["message"]["text"]
