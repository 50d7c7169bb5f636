import os
from pathlib import Path

import pytest
from support import HEADER, IMPORTER_SOURCE, INVALID_REDUCER, check_file, get_codes

SITE = ".venv/lib/python3.15/site-packages"


@pytest.fixture
def importer_project(project):
    project.run_git("init")
    project.write_file("services/app/graph.py", IMPORTER_SOURCE)
    return project


@pytest.mark.parametrize("layout", ["src/reducers/__init__.py", "reducers.py"])
@pytest.mark.parametrize(
    ("table", "expected_codes"),
    [
        ('[tool.uv.workspace]\nmembers = ["libs/*"]', ["SG101"]),
        ('[tool.uv.workspace]\nmembers = ["**/sha*"]', ["SG101"]),
        ('[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/shared"]', []),
        ('[tool.uv.sources]\nshared = { path = "libs/shared", editable = true }', ["SG101"]),
        ('[tool.stategraph]\nsource-roots = ["libs/*", "libs/**/"]', ["SG101"]),
        ("[tool.uv]\nworkspace = 1\nsources = { shared = [] }", []),
        ("[tool.uv.workspace", []),
    ],
)
def test_workspace_members_and_globs(importer_project, layout, table, expected_codes):
    importer_project.write_file("pyproject.toml", table)
    importer_project.write_file("libs/shared/pyproject.toml", "")
    importer_project.write_file(f"libs/shared/{layout}", INVALID_REDUCER)
    assert get_codes(check_file(importer_project.root / "services/app/graph.py")) == expected_codes


def test_a_new_workspace_member_invalidates_the_cache(importer_project):
    importer_project.write_file("pyproject.toml", '[tool.uv.workspace]\nmembers = ["libs/*"]')
    importer_project.write_file("libs/other/pyproject.toml", "")
    assert importer_project.run_check("services").codes == []
    importer_project.write_file("libs/shared/pyproject.toml", "")
    importer_project.write_file("libs/shared/reducers.py", INVALID_REDUCER)
    assert importer_project.run_check("services").codes == ["SG101"]


def test_a_glob_in_the_flake8_configuration(importer_project):
    importer_project.write_file("libs/shared/src/reducers.py", INVALID_REDUCER)
    importer_project.write_file(".flake8", "[flake8]\nstategraph-source-roots = libs/*/src\n")
    assert importer_project.run_flake8("services").codes == ["SG101"]


def test_pythonpath(importer_project):
    importer_project.write_file("libs/reducers.py", INVALID_REDUCER)
    assert importer_project.run_check("services").codes == []
    assert importer_project.run_check("services", env={"PYTHONPATH": f"missing{os.pathsep}libs"}).codes == ["SG101"]


@pytest.mark.parametrize(
    ("statement", "reducer"),
    [
        ("from toolkit.reducers import merge", "merge"),
        ("import toolkit.reducers", "toolkit.reducers.merge"),
        ("from single import merge", "merge"),
    ],
)
def test_the_editable_finder_of_setuptools(project, statement, reducer):
    """`package-dir` gives the package another name than its directory."""
    project.write_file("shared/code/__init__.py", "")
    reducers_path = project.write_file("shared/code/reducers.py", INVALID_REDUCER)
    mapping = {"toolkit": str(reducers_path.parent), "single": str(reducers_path.with_suffix(""))}
    project.write_file(".venv/pyvenv.cfg", "")
    project.write_file(f"{SITE}/__editable___toolkit_1_0_finder.py", f"MAPPING: dict[str, str] = {mapping!r}\n")
    text = f"{HEADER}{statement}\nclass State(TypedDict):\n    notes: Annotated[list, {reducer}]\n"
    assert get_codes(check_file(project.write_file("app/graph.py", text))) == ["SG101"]


@pytest.mark.parametrize("prefix", ["env", ".conda", ".pixi/envs/default"])
def test_a_conda_prefix_in_the_project(importer_project, prefix):
    importer_project.write_file(f"{prefix}/conda-meta/python-3.12.4-0.json", "{}")
    importer_project.write_file(f"{prefix}/lib/python3.12/site-packages/reducers.py", INVALID_REDUCER)
    assert get_codes(check_file(importer_project.root / "services/app/graph.py")) == ["SG101"]


def test_imports_are_case_sensitive_on_a_case_insensitive_file_system(project, monkeypatch):
    """`from agent import State` must not find state.py. Linux has no such file system, so `os.stat` folds case."""
    project.write_file("agent/__init__.py", "from .state import *\n")
    project.write_file(
        "agent/state.py", f"{HEADER}{INVALID_REDUCER}class State(TypedDict):\n    notes: Annotated[list, merge]\n"
    )
    path = project.write_file("graph.py", f"{HEADER}from agent import State\nStateGraph(State)\n")
    expected_diagnostics, real_stat = check_file(path), os.stat

    def stat_ignoring_case(path, **options):
        is_in_project = str(path).startswith(str(project.root))
        return real_stat(Path(path).with_name(Path(path).name.lower()) if is_in_project else path, **options)

    monkeypatch.setattr(os, "stat", stat_ignoring_case)
    assert (check_file(path), "SG201" in get_codes(expected_diagnostics)) == (expected_diagnostics, False)
