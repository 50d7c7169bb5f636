import pytest
from support import IMPORTER_SOURCE, INVALID_REDUCER, SG101_SOURCE, Project


@pytest.fixture
def split_project(project):
    """The reducer is in a directory that import resolution does not search by default."""
    project.write_file("shared/lib/reducers.py", INVALID_REDUCER)
    project.write_file("app/graph.py", IMPORTER_SOURCE)
    assert project.run_check().codes == []
    return project


@pytest.mark.parametrize("directory", ["", "app/", "src/"])
def test_ordinary_layouts_need_no_setting(project, directory):
    project.write_file(f"{directory}reducers.py", INVALID_REDUCER)
    project.write_file("app/graph.py", IMPORTER_SOURCE)
    assert project.run_check().codes == ["SG101"]


def test_source_roots_as_options(split_project):
    assert split_project.run_check("--source-roots=shared/lib").codes == ["SG101"]
    assert split_project.run_flake8("--stategraph-source-roots=app,shared/lib").codes == ["SG101"]
    split_project.write_file(".flake8", "[flake8]\nstategraph-source-roots = shared/lib\n")
    assert split_project.run_flake8().codes == ["SG101"]


def test_source_roots_in_the_flake8_configuration_of_a_parent_directory(project):
    project.write_file("lib/reducers.py", INVALID_REDUCER)
    project.write_file("app/graph.py", IMPORTER_SOURCE)
    project.write_file(".flake8", "[flake8]\nstategraph-source-roots = lib\n")
    assert Project(project.root / "app").run_flake8().codes == ["SG101"]


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_source_roots_in_pyproject(split_project, encode):
    split_project.write_file("pyproject.toml", encode('# Café\n[tool.stategraph]\nsource-roots = ["shared/lib"]\n'))
    assert split_project.run_check().codes == split_project.run_flake8().codes == ["SG101"]
    assert split_project.run_check("--source-roots=app").codes == []


@pytest.mark.parametrize(
    ("setting", "expected_text"),
    [
        ('runtime = "all"', "--stategraph-runtime"),
        ('python = "./evil"', "--stategraph-python"),
        ('runtime = "some"', "'some'"),
        ("source_roots = []", "'source_roots'"),
        ('source-roots = "src"', "list of directories"),
        ('source-roots = ["gone"]', "'gone'"),
        ('source-roots = ["gone/*"]', "'gone/*'"),
        ('transparent-decorators = ["traced"]', "qualified name"),
        ("langgraph-version = 0.6", 'such as "0.6"'),
        ('target-version = "3.12"', 'such as "py312"'),
        ("runtime = ", "not valid TOML"),
    ],
)
def test_an_invalid_setting_is_reported(project, setting, expected_text):
    project.write_file("state.py", SG101_SOURCE)
    project.write_file("pyproject.toml", f"[tool.stategraph]\n{setting}\n")
    command, plugin = project.run_check(), project.run_flake8()
    assert (command.exit_status, expected_text in command.stderr) == (2, True)
    assert (plugin.codes, expected_text in plugin.stdout) == (["SG001"], True)


def test_an_invalid_pyproject_without_the_stategraph_table_is_ignored(project):
    project.write_file("state.py", SG101_SOURCE)
    project.write_file("pyproject.toml", "[project\nname = 'café'".encode("latin-1"))
    assert project.run_check().codes == ["SG101"]


@pytest.mark.parametrize("option", ["runtime=never", "python=./missing", "python=true", "source-roots=gone"])
def test_an_invalid_option_is_reported(project, option):
    for result in (project.run_check(f"--{option}"), project.run_flake8(f"--stategraph-{option}")):
        assert (result.exit_status, option.rpartition("=")[2].lstrip("./") in result.stderr) == (2, True)
