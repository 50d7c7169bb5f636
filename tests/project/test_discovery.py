import os
import shutil

import pytest
from support import SG101_SOURCE, Project

with_and_without_tracked = pytest.mark.parametrize("options", [[], ["--tracked"]])


def commit_files(project):
    project.write_file("graph.py", SG101_SOURCE)
    project.write_file(".gitignore", "ignored.py\n")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "initial"]):
        assert project.run_git(*arguments).exit_status == 0


def run_submodule_command(project, *arguments):
    assert project.run_git("-c", "protocol.file.allow=always", "submodule", *arguments).exit_status == 0


def list_reported_files(project, *arguments, **options):
    result = project.run_check(*arguments, **options)
    assert result.stderr == ""
    return [location.partition(":")[0] for location in result.locations]


@pytest.fixture
def superproject(project, tmp_path_factory):
    """A repository with the submodule `agents`, which has the submodule `tools`."""
    agents, tools = (Project(tmp_path_factory.mktemp(name)) for name in ("agents", "tools"))
    commit_files(tools)
    agents.run_git("init")
    run_submodule_command(agents, "add", tools.root, "tools")
    commit_files(agents)
    commit_files(project)
    run_submodule_command(project, "add", agents.root, "agents")
    run_submodule_command(project, "update", "--init", "--recursive")
    return project


def test_submodules_are_checked_with_their_own_index_and_ignore_rules(superproject):
    superproject.write_file("agents/ignored.py", SG101_SOURCE)
    superproject.write_file("agents/untracked.py", SG101_SOURCE)
    tracked_files = ["agents/graph.py", "agents/tools/graph.py", "graph.py"]
    assert list_reported_files(superproject) == sorted([*tracked_files, "agents/untracked.py"])
    assert list_reported_files(superproject, "--tracked") == tracked_files
    hook_variables = {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index", "GIT_WORK_TREE": str(superproject.root)}
    assert list_reported_files(superproject, "--tracked", env=hook_variables) == tracked_files


@with_and_without_tracked
def test_an_uninitialised_submodule_is_an_ordinary_directory(superproject, options):
    run_submodule_command(superproject, "deinit", "--force", "agents")
    assert list_reported_files(superproject, *options) == ["graph.py"]
    superproject.write_file("agents/source/copied.py", SG101_SOURCE)
    assert list_reported_files(superproject, *options) == ["agents/source/copied.py", "graph.py"]
    assert list_reported_files(superproject, "agents", *options) == ["agents/source/copied.py"]
    assert list_reported_files(superproject, "agents/source") == ["agents/source/copied.py"]


@with_and_without_tracked
@pytest.mark.parametrize("name", [".git/index", ".git/HEAD", ".git/config", "agents/.git", ".git/modules/agents/index"])
def test_a_corrupt_repository_is_an_error(superproject, options, name):
    superproject.write_file(name, "[damaged")
    result = superproject.run_check(*options)
    assert (result.exit_status, result.stdout) == (2, "")
    assert result.stderr.startswith(f"stategraph: git cannot list the files in {superproject.root}")
    assert "fatal:" in result.stderr


def test_a_corrupt_repository_is_not_replaced_by_the_enclosing_one(project):
    commit_files(project)
    commit_files(Project(project.write_file("inner/graph.py", SG101_SOURCE).parent))
    project.write_file("inner/.git/HEAD", "damaged")
    assert project.run_check("--tracked", "inner").exit_status == 2


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="chown needs root")
def test_dubious_ownership_is_an_error(project):
    commit_files(project)
    shutil.chown(project.root, 1234)
    result = project.run_check(env={"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"})
    assert (result.exit_status, "safe.directory" in result.stderr) == (2, True)


def test_git_is_required_only_for_directories_in_a_repository(project):
    without_git = {"PATH": str(project.root)}
    project.write_file("graph.py", SG101_SOURCE)
    assert list_reported_files(project, env=without_git) == ["graph.py"]
    commit_files(project)
    result = project.run_check(env=without_git)
    assert (result.exit_status, "install git" in result.stderr) == (2, True)
    assert list_reported_files(project, "graph.py", env=without_git) == ["graph.py"]


def test_an_empty_git_directory_or_one_above_the_ceiling_is_not_a_repository(project):
    project.write_file("app/ignored.py", SG101_SOURCE)
    (project.root / ".git").mkdir()
    assert list_reported_files(project) == ["app/ignored.py"]
    commit_files(project)
    ceiling = {"GIT_CEILING_DIRECTORIES": str(project.root)}
    assert list_reported_files(project, "app", env=ceiling) == ["app/ignored.py"]
