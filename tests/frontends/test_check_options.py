"""`--statistics`, `--exit-zero`, standard input, `--watch`, and the paths in the CI formats."""

import json
import os
import re
import signal
import subprocess
import sys
import threading

import pytest
from support import GRAPH_SOURCE, REPOSITORY_ROOT, SG101_SOURCE, SG303_NODE, VALID_NODE, Project


def test_statistics(project):
    for name, text in {
        "a.py": SG101_SOURCE,
        "b.py": SG101_SOURCE,
        "graph.py": GRAPH_SOURCE,
        "nodes.py": SG303_NODE,
    }.items():
        project.write_file(name, text)
    result = project.run_check("--statistics", "--unsafe-fixes")
    rows = json.loads(project.run_check("--statistics", "--format=json").stdout)
    assert [(row["code"], row["count"], row["fixable_count"]) for row in rows] == [("SG101", 2, 0), ("SG303", 1, 0)]
    assert result == (1, f"2\tSG101\t[ ] {rows[0]['name']}\n1\tSG303\t[*] {rows[1]['name']}\n", "")


def test_exit_zero_does_not_hide_an_error(project):
    project.write_file("state.py", SG101_SOURCE)
    result = project.run_check("--exit-zero")
    assert (result.exit_status, result.codes) == (0, ["SG101"])
    assert project.run_check("--exit-zero", "gone.py").exit_status == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "--statistics --format=sarif",
        "--watch -",
        "--update-baseline -",
        "--update-baseline --watch",
        "--update-baseline --fix",
        "- a.py",
    ],
)
def test_conflicting_options_are_rejected(project, arguments):
    result = project.run_check("--baseline=b.json", *arguments.split(), stdin=b"")
    assert (result.exit_status, bool(re.search("cannot|not allowed", result.stderr))) == (2, True)


def test_standard_input_replaces_the_named_file(project):
    project.write_file("app/graph.py", GRAPH_SOURCE)
    nodes = project.write_file("app/nodes.py", VALID_NODE)
    content, option = SG303_NODE.replace("\n", "\r\n").encode("utf-8-sig"), "--stdin-filename=app/nodes.py"
    assert project.run_check(option, stdin=content).locations == ["app/nodes.py:2:13 SG303"]
    assert '+    return {"result": 1}' in project.run_check(option, "--diff", "--unsafe-fixes", stdin=content).stdout
    fixed = project.run_check(option, "-", "--fix", "--unsafe-fixes", stdin=content)
    assert fixed[:2] == (0, content.decode().replace("resutl", "result"))
    unfixed = project.run_check(option, "--fix", stdin=content)
    assert (unfixed[:2], "SG303" in unfixed.stderr) == ((1, content.decode()), True)
    assert nodes.read_text() == VALID_NODE


def test_standard_input_without_a_file(project):
    assert project.run_check("-", stdin=SG101_SOURCE.encode()).locations == ["-:7:28 SG101"]
    assert project.run_check("-", stdin=b"\xff").codes == ["SG001"]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": SG101_SOURCE}]}).encode()
    assert project.run_check("--stdin-filename=a.ipynb", stdin=notebook).locations == ["a.ipynb:cell 1:7:28 SG101"]


def test_watch_follows_imports_new_files_and_settings(project, tmp_path_factory):
    project.write_file("app/graph.py", GRAPH_SOURCE)
    project.write_file("nodes.py", VALID_NODE)
    staging = Project(tmp_path_factory.mktemp("staging"))
    command = [sys.executable, "-m", "flake8_stategraph", "check", "--watch", "--format=concise", "app"]
    with subprocess.Popen(
        command, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:

        def read_report():
            lines = []
            while (line := process.stdout.readline()) and "Watching" not in line:
                lines.append(line)
            return re.findall(r"SG\d+|unknown setting", "".join(lines))

        timeout = threading.Timer(120, process.kill)
        timeout.start()
        reports = [read_report()]
        for name, text in (
            ("nodes.py", SG303_NODE),
            ("app/state.py", SG101_SOURCE),
            ("pyproject.toml", "[tool.stategraph]\nignor = []"),
            ("pyproject.toml", '[tool.stategraph]\nignore = ["SG3"]'),
        ):
            staging.write_file(name, text).replace(project.root / name)  # atomically, so that it is one change
            reports.append(read_report())
        process.send_signal(signal.SIGTERM)
        timeout.cancel()
    assert reports == [[], ["SG303"], ["SG303", "SG101"], ["unknown setting"], ["SG101"]]
    assert process.returncode == 143


def test_gitlab_fingerprints_are_unique_and_survive_moved_lines(project):
    source = SG101_SOURCE + "class State(TypedDict):\n    notes: Annotated[list, tidy]\nStateGraph(State)\n"
    source = source.replace("tidy]\nclass", "tidy]\nStateGraph(State)\nclass")
    project.write_file("state.py", source)
    first, second = json.loads(project.run_check("--format=gitlab").stdout)
    location = {"path": "state.py", "lines": {"begin": 7, "end": 7}}
    assert first.items() >= {"check_name": "SG101", "severity": "major", "location": location}.items()
    assert first["description"].startswith("SG101 reducer")
    project.write_file("state.py", f"\n\n{source}")
    moved = json.loads(project.run_check("--format=gitlab").stdout)
    assert moved[0]["fingerprint"] == first["fingerprint"] != second["fingerprint"] == moved[1]["fingerprint"]


@pytest.mark.parametrize(
    ("directory", "path"), [("repository/app", "."), ("repository/docs", "../app"), (".", "repository"), ("link", ".")]
)
def test_ci_paths_are_relative_to_the_repository_root(project, directory, path):
    project.write_file("repository/app/state.py", SG101_SOURCE)
    project.write_file("repository/docs/index.md", "")
    (project.root / "link").symlink_to("repository/app")
    project.run_git("init", "repository")
    github, gitlab, sarif = (
        Project(project.root / directory).run_check(f"--format={name}", path).stdout
        for name in ("github", "gitlab", "sarif")
    )
    assert "file=app/state.py," in github
    assert json.loads(gitlab)[0]["location"]["path"] == "app/state.py"
    assert set(re.findall(r'"uri": "(.*)"', sarif)) == {"app/state.py"}


def test_the_documented_agent_hook_returns_findings_on_stderr(project):
    (settings,) = re.findall(r"```json\n(.*?)```", (REPOSITORY_ROOT / "docs/ci.md").read_text(), re.S)
    command = json.loads(settings)["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    environment = {
        "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"],
        "CLAUDE_PROJECT_DIR": str(project.root),
    }
    assert project.run_command("sh", "-c", command, env=environment) == (0, "", "")
    project.write_file("state.py", SG101_SOURCE)
    result = project.run_command("sh", "-c", command, env=environment)
    assert (result.exit_status, "SG101" in result.stderr) == (2, True)
