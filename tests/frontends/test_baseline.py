import ast
import asyncio
import json
import shutil
from pathlib import Path

import pytest
from fault_injection import inject_fault
from lsp_client import start_editor
from support import GRAPH_SOURCE, SG101_SOURCE, SG303_NODE, VALID_NODE, Project

# Written by the release that introduced format version 1. Never regenerate it: users have such files.
SAMPLE_DIRECTORY = Path(__file__).with_name("baseline_v1")
SAMPLE_SOURCE = (SAMPLE_DIRECTORY / "app.py.txt").read_text("utf-8")
SETTINGS = '[tool.stategraph]\nbaseline = "baseline.json"\n'
CLEAN = (0, "", "")


@pytest.fixture
def app(project):
    files = {"pyproject.toml": SETTINGS, "lib/state.py": SG101_SOURCE, "graph.py": GRAPH_SOURCE, "nodes.py": SG303_NODE}
    for name, text in files.items():
        project.write_file(name, text)
    assert project.run_check("--update-baseline") == (0, "", "baseline.json has 2 findings: 2 added, 0 removed.\n")
    return project


def read_names(project):
    return list(json.loads((project.root / "baseline.json").read_text())["files"])


@pytest.mark.parametrize(
    "source", [SAMPLE_SOURCE, f"# moved\n\n{ast.unparse(ast.parse(SAMPLE_SOURCE))}"], ids=["same", "reformatted"]
)
def test_a_version_1_file_is_honoured_and_reproduced(project, source):
    project.write_file("app.py", source)
    shutil.copy(SAMPLE_DIRECTORY / "baseline.json", project.root)
    assert len(project.run_check().codes) == 4
    assert project.run_check("--baseline=baseline.json") == CLEAN
    assert project.run_flake8("--stategraph-baseline=baseline.json") == CLEAN
    assert project.run_check("--baseline=new.json", "--update-baseline").exit_status == 0
    assert (project.root / "new.json").read_text() == (SAMPLE_DIRECTORY / "baseline.json").read_text()


def test_an_entry_matches_wherever_the_finding_is_placed(app):
    for arguments in ([], ["graph.py"], ["nodes.py"], ["--exclude=nodes.py"]):
        assert app.run_check(*arguments) == app.run_flake8(*arguments) == CLEAN
    assert Project(app.root / "lib").run_check() == CLEAN
    assert app.run_check("--stdin-filename=nodes.py", stdin=f"\n{SG303_NODE}".encode()) == CLEAN


def test_flake8_finds_its_configured_baseline_from_a_subdirectory(app):
    (app.root / "pyproject.toml").unlink()
    app.write_file(".flake8", "[flake8]\nstategraph-baseline = baseline.json\n")
    assert Project(app.root / "lib").run_flake8() == CLEAN


def test_an_entry_survives_another_message_and_an_edit_to_its_statement(app):
    app.write_file("graph.py", GRAPH_SOURCE.replace("class State", "class Renamed").replace("(State)", "(Renamed)"))
    app.write_file("nodes.py", SG303_NODE.replace("1}", "2}"))
    assert app.run_check() == CLEAN


def test_a_second_fault_of_the_same_kind_is_reported(app):
    app.write_file(
        "nodes.py", SG303_NODE.replace("    return", '    if state:\n        return {"resutl": 0}\n    return')
    )
    app.write_file("lib/state.py", SG101_SOURCE.replace("    notes:", "    first: Annotated[list, tidy]\n    notes:"))
    app.write_file("copy.py", SG101_SOURCE)
    expected = ["copy.py:7:28 SG101", "lib/state.py:7:28 SG101", "nodes.py:3:17 SG303"]
    assert app.run_check().locations == app.run_flake8().locations == expected
    assert "3 added, 0 removed" in app.run_check("--update-baseline").stderr
    assert app.run_check() == CLEAN


def test_fix_leaves_baselined_findings_alone(app):
    assert app.run_check("--fix", "--unsafe-fixes").exit_status == 0
    assert (app.root / "nodes.py").read_text() == SG303_NODE


def test_an_update_removes_only_what_it_checked(app):
    app.write_file("nodes.py", VALID_NODE)
    (app.root / "lib/state.py").unlink()
    for arguments, expected_names in (
        (["graph.py"], ["lib/state.py", "nodes.py"]),
        (["lib"], ["nodes.py"]),
        (["--select=SG1"], ["nodes.py"]),
        (["--exclude=nodes.py"], ["nodes.py"]),
        ([], []),
    ):
        assert app.run_check("--update-baseline", *arguments).exit_status == 0
        assert read_names(app) == expected_names


def test_an_update_from_the_wiring_file_records_the_faulty_file_once(app):
    content = (app.root / "baseline.json").read_bytes()
    (app.root / "baseline.json").unlink()
    app.write_file("other.py", GRAPH_SOURCE)
    for _ in range(2):
        app.run_check("--update-baseline", "graph.py", "other.py", "lib")
        assert (app.root / "baseline.json").read_bytes() == content


@pytest.mark.parametrize("name", ["graph.py", "nodes.py"])
def test_a_syntax_error_loses_no_entry(app, name):
    path = app.root / name
    path.write_text(f"def broken(:\n{path.read_text()}")
    app.run_check("--update-baseline")
    assert "resutl" in (app.root / "baseline.json").read_text()


def test_an_invalid_file_that_no_graph_uses_does_not_prevent_removal(app):
    app.write_file("template.py", "def {{ name }}(): ...")
    app.write_file("nodes.py", VALID_NODE)
    assert "0 added, 1 removed" in app.run_check("--update-baseline").stderr


def test_a_file_that_cannot_be_checked_can_be_baselined(app):
    app.write_file("broken.py", f"{SG101_SOURCE}StateGraph(")
    assert app.run_check().codes == ["SG001"]
    assert "No entry was removed, because broken.py" in app.run_check("--update-baseline").stderr
    assert app.run_check() == CLEAN


def test_each_project_of_a_monorepo_has_its_own_baseline(project):
    for name in "ab":
        project.write_file(f"{name}/pyproject.toml", SETTINGS)
        project.write_file(f"{name}/state.py", SG101_SOURCE)
    project.run_check("--update-baseline")
    assert read_names(Project(project.root / "a")) == read_names(Project(project.root / "b")) == ["state.py"]
    assert project.run_check() == CLEAN


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        (b"", "is damaged"),
        (b"<<<<<<< HEAD\n\xff", "is damaged"),
        (b'{"name": "another file"}', "is damaged"),
        (b'{"version": 1, "files": {"a.py": [{"code": 1}]}}', "'a.py' must have"),
        (b'{"version": 1, "files": {"a.py": [], "a.py": []}}', "is repeated"),
        (b'{"version": 2}', "upgrade flake8-stategraph"),
    ],
)
def test_a_damaged_or_newer_file_is_an_error_and_is_preserved(project, content, expected_text):
    path = project.write_file("baseline.json", content)
    project.write_file("pyproject.toml", SETTINGS)
    project.write_file("state.py", SG101_SOURCE)
    for result in (
        project.run_check(),
        project.run_check("--update-baseline"),
        project.run_flake8("--stategraph-baseline=baseline.json"),
    ):
        assert (result.exit_status, expected_text in result.stderr) == (2, True)
    result = project.run_flake8()
    assert (result.codes, expected_text in result.stdout, path.read_bytes()) == (["SG001"], True, content)


def test_a_missing_file_or_setting_is_an_error(project):
    project.write_file("plain.py", "")
    for option, expected_text in (("--baseline=gone.json", "does not exist"), ("--update-baseline", "pass --baseline")):
        result = project.run_check(option)
        assert (result.exit_status, expected_text in result.stderr) == (2, True)


def test_a_failed_write_leaves_the_old_file(app, monkeypatch):
    old_content, old_paths = (app.root / "baseline.json").read_bytes(), set(app.root.iterdir())
    app.write_file("nodes.py", VALID_NODE)
    inject_fault(app, monkeypatch, ".stategraph-", "raise OSError(28, 'No space left on device')")
    result = app.run_check("--update-baseline")
    assert (result.exit_status, "baseline.json was not written: No space" in result.stderr) == (2, True)
    assert (app.root / "baseline.json").read_bytes() == old_content
    assert set(app.root.iterdir()) - old_paths == {app.root / "site-packages"}


def test_git_merges_updates_for_different_files(app):
    def commit_update(name, text):
        app.write_file(name, text)
        app.run_check("--update-baseline")
        app.run_git("add", ".")
        app.run_git("commit", "-m", name)

    app.run_git("init", "--initial-branch=main")
    commit_update("nodes.py", SG303_NODE)
    app.run_git("branch", "other")
    commit_update("lib/state.py", f"{SG101_SOURCE}    more: Annotated[list, tidy]\n")
    app.run_git("switch", "other")
    commit_update("nodes.py", SG303_NODE.replace("resutl", "reslut"))
    assert app.run_git("merge", "main", "-m", "merge").exit_status == 0
    assert app.run_check() == CLEAN


def test_the_server_reports_only_new_findings_and_watches_the_file(app):
    async def run_session():
        async with start_editor(app.root) as editor, asyncio.timeout(60):
            editor.open_document("lib/state.py", f"\n\n{SG101_SOURCE}")
            assert await editor.wait_for_codes("lib/state.py") == []
            editor.change_document("lib/state.py", f"{SG101_SOURCE}    more: Annotated[list, tidy]\n")
            assert await editor.wait_for_codes("lib/state.py") == ["SG101"]
            while "baseline.json" not in str(await editor.registrations.get()):
                pass
            app.write_file("baseline.json", "")
            editor.report_file_change("baseline.json")
            (diagnostic,) = await editor.wait_for_diagnostics("lib/state.py")
            assert (diagnostic.code, "is damaged" in diagnostic.message) == ("SG001", True)

    asyncio.run(run_session())


def test_a_run_without_a_baseline_does_not_import_it(project):
    project.write_file("state.py", SG101_SOURCE)
    for run in (project.run_check, project.run_flake8):
        result = run(env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert ("frontends.selection" in result.stderr, "frontends.baseline" in result.stderr) == (True, False)
