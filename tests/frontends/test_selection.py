"""`select`, `extend-select`, `ignore`, `exclude` and `per-file-ignores`."""

import asyncio
import json
import re
import sys

import pytest
from lsp_client import start_editor
from support import GRAPH_SOURCE, REPOSITORY_ROOT, SG101_SOURCE, SG303_NODE, Project

from flake8_stategraph.frontends.report_settings import ReportSettings


@pytest.fixture
def app(project):
    for name, text in {"state.py": SG101_SOURCE, "graph.py": GRAPH_SOURCE, "nodes.py": SG303_NODE}.items():
        project.write_file(name, text)
    return project


def write_settings(project, settings, directory="."):
    project.write_file(f"{directory}/pyproject.toml", f"[tool.stategraph]\n{settings}\n")


def get_paths(result):
    return [location.split(":")[0] for location in result.locations]


@pytest.mark.parametrize(
    ("settings", "options", "expected_codes"),
    [
        ('select = ["SG1"]', [], "SG101"),
        ("select = []", [], ""),
        ('select = ["SG1"]\nextend-select = ["SG303"]\nignore = ["SG3"]', [], "SG101 SG303"),
        ('select = ["ALL"]\nignore = ["SG1"]', [], "SG303"),
        ('select = ["SG1"]', ["--extend-select=SG3"], "SG101 SG303"),
        ('ignore = ["SG101"]', ["--select=SG1"], "SG101"),
        ('ignore = ["SG101"]', ["--extend-select=SG1"], "SG101 SG303"),
        ('ignore = ["SG101"]', ["--ignore=SG3"], ""),
        ('per-file-ignores = { "state.py" = ["SG1"], "nodes.py" = ["SG1"] }', ["--select=SG"], "SG303"),
        ('per-file-ignores = { "!state.py" = ["ALL"] }', [], "SG101"),
    ],
)
def test_options_are_applied_after_settings(app, settings, options, expected_codes):
    write_settings(app, settings)
    result = app.run_check(*options)
    assert (sorted(result.codes), result.stderr) == (expected_codes.split(), "")


@pytest.mark.parametrize(("prefix", "expected"), [("SG", False), ("ALL", False), ("SG9", True), ("SG901", True)])
def test_only_its_own_prefix_enables_an_opt_in_code(prefix, expected):
    settings = ReportSettings.parse_values({"extend-select": [prefix]}, "/")
    assert ("SG901" in settings.update_codes(frozenset())) is expected


@pytest.mark.parametrize(
    "pattern",
    ["old", "a/old", "./a/old/", "*.py", "a/*.py", "a/**/one.py", "**/old/**", "{one,two}.py", "t?[n-p].py", "ld"],
)
def test_exclude_matches_the_same_files_as_ruff(project, pattern):
    pytest.importorskip("ruff")
    for name in ("one.py", "a/one.py", "a/old/two.py", "a/old/b/one.py", "b/a/old/three.py"):
        project.write_file(name, SG101_SOURCE)
    write_settings(project, f'exclude = ["{pattern}"]\n[tool.ruff]\nexclude = ["{pattern}"]')
    listing = project.run_command(sys.executable, "-m", "ruff", "check", "--no-cache", "--show-files").stdout
    assert get_paths(project.run_check()) == sorted(
        re.findall(rf"{re.escape(str(project.root))}/(.*\.py)$", listing, re.M)
    )


def test_exclude_in_a_repository(project):
    project.run_git("init")
    for name in ("app/kept.py", "app/old/one.py", "lib/two.py", "lib/three.py"):
        project.write_file(name, SG101_SOURCE)
    project.write_file("app/old/pyproject.toml", "[tool.stategraph]\ninvalid")
    write_settings(project, 'exclude = ["app/old"]')
    write_settings(project, 'exclude = ["two.py"]', "lib")
    project.run_git("add", ".")
    assert get_paths(project.run_check("--tracked")) == ["app/kept.py", "lib/three.py"]
    assert get_paths(Project(project.root / "app").run_check()) == ["kept.py"]
    assert get_paths(project.run_check("lib/two.py")) == ["lib/two.py"]
    assert get_paths(project.run_check("--exclude={app,x},three.py")) == ["lib/two.py"]


def test_a_fault_in_an_excluded_file_is_reported_on_its_wiring(app):
    write_settings(app, 'exclude = ["nodes.py", "state.py"]')
    result = app.run_check()
    assert (get_paths(result), "(at nodes.py:2)" in result.stdout) == (["graph.py"], True)
    assert json.loads(app.run_stategraph("coverage", "--format=json", "--exclude=*.py").stdout)["graphs"] == []


@pytest.mark.parametrize(("name", "expected_paths"), [("nodes.py", []), ("graph.py", ["nodes.py"])])
def test_per_file_ignores_cover_the_faulty_file_and_the_reporting_file(app, name, expected_paths):
    write_settings(app, f'per-file-ignores = {{ "{name}" = ["SG303"] }}')
    assert get_paths(app.run_check("graph.py", "nodes.py")) == expected_paths
    assert app.run_check("graph.py") == (0, "", "")


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [
        ('select = "SG1"', "list of"),
        ('ignore = ["E501"]', "'E501'"),
        ('exclude = ["{a"]', "not a valid glob"),
        ('per-file-ignores = ["a.py"]', "must be a table"),
        ('per-file-ignores = { "a.py" = ["SG77"] }', "'SG77'"),
        ("baseline = true", "must be a path"),
    ],
)
def test_an_invalid_setting_is_an_error(project, settings, expected_text):
    write_settings(project, settings)
    result = project.run_check()
    assert (result.exit_status, "pyproject.toml" in result.stderr, expected_text in result.stderr) == (2, True, True)


def test_flake8_keeps_its_own_selection(app):
    write_settings(app, 'ignore = ["SG"]\nexclude = ["*.py"]')
    assert app.run_flake8().codes == ["SG303", "SG101"]


def test_the_server_follows_the_settings_as_they_change(app):
    write_settings(app, 'exclude = ["nodes.py", "old"]')

    async def run_session():
        async with start_editor(app.root, "--ignore=SG4") as editor:
            for name, text, expected_codes in (
                ("old/state.py", SG101_SOURCE, []),
                ("nodes.py", SG303_NODE, []),
                ("graph.py", GRAPH_SOURCE, ["SG303"]),
            ):
                editor.open_document(name, text)
                assert await editor.wait_for_codes(name) == expected_codes
            write_settings(app, 'per-file-ignores = { "nodes.py" = ["SG3"] }')
            editor.report_file_change("pyproject.toml")
            assert await editor.wait_for_codes("old/state.py") == ["SG101"]
            assert await editor.wait_for_codes("graph.py") == []

    asyncio.run(run_session())


def test_the_documented_ruff_setting_preserves_noqa_comments(project):
    pytest.importorskip("ruff")
    (settings,) = re.findall(r"```toml\n(\[tool.ruff\].*?)```", (REPOSITORY_ROOT / "docs/ci.md").read_text(), re.S)
    for text, is_preserved in (("", False), (settings, True)):
        project.write_file("pyproject.toml", text)
        path = project.write_file("a.py", "size = 1  # noqa: SG101\n")
        project.run_command(sys.executable, "-m", "ruff", "check", "--no-cache", "--select=RUF100,RUF102", "--fix")
        assert ("noqa" in path.read_text()) is is_preserved
