import shutil
import site
import sys
import venv

from support import IMPORTER_SOURCE, INVALID_REDUCER, REPOSITORY_ROOT, SG101_SOURCE, VALID_REDUCER, Project


def test_a_commit_that_changes_only_the_reducer_is_rejected(project, tmp_path_factory, monkeypatch):
    """pre-commit installs the hook from a git repository, into an environment without LangGraph."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("pre-commit")))
    hook = Project(tmp_path_factory.mktemp("hook"))
    shutil.copytree(
        REPOSITORY_ROOT / "flake8_stategraph", hook.root / "flake8_stategraph", ignore=shutil.ignore_patterns("*.pyc")
    )
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY_ROOT / name, hook.root)
    for command in (["init"], ["add", "."], ["commit", "-m", "hook"]):
        hook.run_git(*command)
    revision = hook.run_git("rev-parse", "HEAD").stdout.strip()

    project.run_git("init")
    # The manifest's `language_version` takes precedence over the default, which names no interpreter.
    configuration = "default_language_version:\n  python: python0\n"
    configuration += f"repos:\n- repo: {hook.root}\n  rev: {revision}\n  hooks:\n  - id: stategraph\n"
    project.write_file(".pre-commit-config.yaml", configuration)
    project.write_file("reducers.py", VALID_REDUCER)
    project.write_file("graph.py", IMPORTER_SOURCE)
    project.run_git("add", ".")
    project.write_file("untracked.py", SG101_SOURCE)
    project.run_command(sys.executable, "-m", "pre_commit", "install")
    valid_commit = project.run_git("commit", "-m", "good")
    assert valid_commit.exit_status == 0, valid_commit

    project.write_file("reducers.py", INVALID_REDUCER)
    invalid_commit = project.run_git("commit", "-am", "bad")
    assert (invalid_commit.exit_status, "graph.py:6:28: SG101" in invalid_commit.stderr) == (1, True)
    settings = project.write_file("pyproject.toml", '[tool.stategraph]\nexclude = ["graph.py"]\n')
    assert project.run_command(sys.executable, "-m", "pre_commit", "run").exit_status == 0
    settings.unlink()

    # Only the fallback can decide this reducer, and only the project's environment has LangGraph.
    venv.create(project.root / ".venv")
    (site_directory,) = project.root.glob(".venv/lib/*/site-packages")
    (site_directory / "langgraph.pth").write_text("\n".join(site.getsitepackages()))
    (site_directory / "reducers.py").write_text(f"exec({INVALID_REDUCER!r})\n")
    project.run_git("rm", "--force", "reducers.py")
    assert project.run_git("commit", "-m", "unknown").exit_status == 0
    project.write_file(".pre-commit-config.yaml", f"{configuration}    args: [--python=.venv]\n")
    assert "graph.py:6:28: SG101" in project.run_git("commit", "-am", "inspected").stderr
