import sys

import pytest
from run_on_releases import get_program_path

from flake8_stategraph.project.environment import Environment
from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.settings import Settings
from flake8_stategraph.project.targets import Change
from flake8_stategraph.project.version_evidence import VersionEvidence
from flake8_stategraph.project.version_ranges import parse_specifier

SITE = ".venv/lib/python3.11/site-packages"
VIRTUAL_ENVIRONMENT = {
    ".venv/pyvenv.cfg": "version_info = 3.11.4\n",
    f"{SITE}/langgraph/version.py": "",
    f"{SITE}/langgraph-0.5.4.dist-info/RECORD": "",
    f"{SITE}/langgraph_sdk-0.1.0.dist-info/RECORD": "",
}
LOCK = """
[[package]]
name = "app"
dependencies = [{ name = "langgraph", specifier = ">=0.1" }]

[[package]]
name = "langgraph"
version = "0.6.11"

[[package]]
name = "langgraph-sdk"
version = "0.2.0"
"""


def collect_evidence(project, files, *, is_repository=True):
    if is_repository:
        project.write_file(".git", "")
    for name, content in files.items():
        project.write_file(name, content)
    file_system = FileSystem()
    directories = file_system.get_ancestor_directories(str(project.root / "app" / "graph.py"))
    return VersionEvidence(Settings(), Environment(Settings(), directories, file_system), directories, file_system)


@pytest.mark.parametrize(
    ("specifier", "start", "stop"),
    [
        ("==0.5", (0, 5, 0), (0, 5, 1)),
        ("==0.5.*", (0, 5, 0), (0, 6, 0)),
        ("==1.0.0a4", (1, 0, 0), (1, 0, 1)),
        ("=0.5", (0, 5, 0), (0, 6, 0)),
        (">0.2.3, !=0.3.0, <=0.4", (0, 2, 4), (0, 4, 1)),
        ("<1", (0, 0, 0), (1, 0, 0)),
        ("~=0.5.2", (0, 5, 2), (0, 6, 0)),
        ("~=0.5", (0, 5, 0), (1, 0, 0)),
        ("~1.2", (1, 2, 0), (1, 3, 0)),
        ("^0.2.6", (0, 2, 6), (0, 3, 0)),
        ("^0.2 || ^1.1", (0, 2, 0), (2, 0, 0)),
    ],
)
def test_specifiers(specifier, start, stop):
    assert parse_specifier(specifier) == (start, stop)


@pytest.mark.parametrize("specifier", ["", "*", "!=0.3.0", ">1,<0.5"])
def test_a_specifier_that_allows_everything_or_nothing_is_no_evidence(specifier):
    assert parse_specifier(specifier) is None


@pytest.mark.parametrize(
    ("files", "expected_specifier"),
    [
        ({"requirements.txt": "# langgraph==0.1\nlanggraph-cli==0.4\nLangGraph==0.5.4  # pinned\n"}, "==0.5.4"),
        ({"requirements.txt": "langgraph==0.5.4\r\n".encode("utf-16")}, "==0.5.4"),
        ({"requirements/base.txt": 'langgraph[extra] >= 0.3, < 0.5 ; python_version < "3.12"'}, ">=0.3,<0.5"),
        ({"dev-requirements.in": "langgraph~=0.5.1"}, "~=0.5.1"),
        ({"pyproject.toml": 'description = "A langgraph 2 demo"\ndependencies = ["langgraph (>=0.3)"]'}, ">=0.3"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nlanggraph = "^0.2.6"'}, "^0.2.6"),
        ({"Pipfile": 'langgraph = {extras = ["a"], version = "==0.4.1"}'}, "==0.4.1"),
        ({"setup.py": "setup(install_requires=['langgraph<1'])"}, "<1"),
        ({"environment.yml": "dependencies:\n  - langgraph=0.5\n"}, "==0.5.*"),
        *(({name: LOCK}, "==0.6.11") for name in ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")),
        ({"Pipfile.lock": '{"langgraph": {\n"hashes": [],\n"version": "==0.4.1"\n}}'}, "==0.4.1"),
        (VIRTUAL_ENVIRONMENT, "==0.5.4"),
        ({"uv.lock": LOCK, "app/requirements.txt": "langgraph>=0.2"}, "==0.6.11"),
        ({"uv.lock": LOCK, "app/requirements.txt": "langgraph==0.2.76"}, ">=0.2.76,<=0.6.11"),
        ({"uv.lock": LOCK, **VIRTUAL_ENVIRONMENT}, ">=0.5.4,<=0.6.11"),
        ({"requirements.txt": "langgraph==1.0.1", "app/requirements.txt": "langgraph==0.4.1"}, "==0.4.1"),
    ],
)
def test_evidence_for_langgraph(project, files, expected_specifier):
    assert collect_evidence(project, files).infer_langgraph_range() == parse_specifier(expected_specifier)


@pytest.mark.parametrize(
    ("files", "expected_specifier"),
    [
        ({}, f"==3.{sys.version_info.minor}.*"),
        ({"pyproject.toml": 'requires-python = ">=3.10,<3.14"'}, ">=3.10,<3.14"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.11"'}, "^3.11"),
        ({"pyproject.toml": 'requires-python = ">=3.10"\n[tool.mypy]\npython_version = "3.14"'}, ">=3.10"),
        ({"setup.cfg": "python_requires = >=3.9"}, ">=3.9"),
        ({"environment.yml": "dependencies:\n  - python=3.11\n"}, "==3.11.*"),
        ({"langgraph.json": '{"python_version": "3.12"}'}, "==3.12.*"),
        ({".python-version": "3.12.4\n", "pyproject.toml": 'requires-python = ">=3.10"'}, "==3.12.*"),
        ({".python-version": "3.12\n", "pyproject.toml": 'requires-python = ">=3.12.4"'}, ">=3.12"),
        ({".python-version": "3.14\n", **VIRTUAL_ENVIRONMENT}, ">=3.11,<3.15"),
    ],
)
def test_evidence_for_python(project, files, expected_specifier):
    assert collect_evidence(project, files).infer_python_range() == parse_specifier(expected_specifier)


@pytest.fixture
def config_project(project):
    """A project with one SG311 from LangGraph 0.6 on."""
    project.write_file("graph.py", get_program_path(Change.CHECKS_CONFIG_ANNOTATION).read_text("utf-8"))
    return project


def test_new_evidence_invalidates_the_cache(config_project):
    assert config_project.run_check().codes == ["SG311"]
    config_project.write_file("requirements-app.txt", "langgraph>=0.2")
    assert config_project.run_check().codes == []
    config_project.write_file("uv.lock", LOCK)
    assert config_project.run_check().codes == ["SG311"]
    config_project.write_file("uv.lock", LOCK.replace("0.6.11", "0.4.10"))
    assert config_project.run_check().codes == []


def test_settings_override_the_evidence(config_project):
    config_project.write_file("uv.lock", LOCK)
    config_project.write_file("pyproject.toml", '[tool.stategraph]\nlanggraph-version = "0.5"\n')
    assert config_project.run_check().codes == []
    assert config_project.run_check("--langgraph-version=1").codes == ["SG311"]
    config_project.write_file("graph.py", get_program_path(Change.GIVES_MORE_BUILTINS_SIGNATURES).read_text("utf-8"))
    assert config_project.run_flake8("--stategraph-target-version=py312").codes == ["SG102"]


def test_an_activated_environment_is_evidence(config_project, tmp_path_factory):
    other = type(config_project)(tmp_path_factory.mktemp("other"))
    for name, content in VIRTUAL_ENVIRONMENT.items():
        other.write_file(name, content)
    assert config_project.run_check().codes == ["SG311"]
    assert config_project.run_check(env={"VIRTUAL_ENV": str(other.root / ".venv")}).codes == []


def test_an_environment_above_a_project_without_a_repository_is_no_evidence(project):
    files = {**VIRTUAL_ENVIRONMENT, "app/requirements.txt": "langgraph>=0.2"}
    assert collect_evidence(project, files, is_repository=False).infer_langgraph_range() == parse_specifier(">=0.2")
    assert collect_evidence(project, files).infer_langgraph_range() == parse_specifier("==0.5.4")
