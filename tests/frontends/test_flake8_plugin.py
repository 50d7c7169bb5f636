import sys

import pytest
from support import HEADER, IMPORTER_SOURCE, INVALID_REDUCER, SG101_SOURCE, VALID_REDUCER


def test_the_diagnostic_is_at_the_reducer_column(project):
    project.write_file("state.py", SG101_SOURCE)
    assert project.run_command(sys.executable, "-m", "flake8", "--extend-ignore=E,F").locations == [
        "state.py:7:28 SG101"
    ]


@pytest.mark.parametrize(
    ("comment", "expected_count"), [("# noqa", 0), ("# NOQA:E1,SG101", 0), ("# noqa: SG1", 0), ("# noqa: SG102", 1)]
)
def test_noqa_is_equivalent_in_both_front_ends(project, comment, expected_count):
    project.write_file("state.py", SG101_SOURCE.replace("tidy]", f"tidy]  {comment}"))
    assert project.run_flake8().codes == project.run_check().codes == ["SG101"] * expected_count


def test_noqa_at_the_origin_suppresses_diagnostics_in_importers(project):
    project.write_file("state.py", SG101_SOURCE.replace("tidy]", "tidy]  # noqa: SG101"))
    project.write_file("graph.py", f"{HEADER}from state import State\nStateGraph(State)\n")
    assert project.run_flake8().codes == project.run_check().codes == []
    assert project.run_flake8("graph.py").codes == project.run_check("graph.py").codes == []
    result = project.run_flake8("--disable-noqa", "graph.py")
    assert result.locations == ["graph.py:5:12 SG101"]
    assert "(at state.py:7)" in result.stdout


@pytest.mark.parametrize(
    ("comment", "is_ignored"),
    [
        ("# flake8: noqa", True),
        ("# flake8: noqa: SG101", True),
        ("# flake8: noqa: E501", True),
        ("    # FLAKE8=NOQA", True),
        ('"""\n# flake8: noqa\n"""', True),
        ("size = 1  # flake8: noqa", False),
        ("#flake8: noqa", False),
    ],
)
def test_file_level_noqa_matches_flake8_in_checked_and_imported_files(project, comment, is_ignored):
    project.write_file("state.py", f"{SG101_SOURCE}{comment}\n")
    project.write_file("graph.py", f"{HEADER}from state import State\nStateGraph(State)\n")
    project.write_file("other.py", SG101_SOURCE)
    all_locations = ["other.py:7:28 SG101", "state.py:7:28 SG101"]
    expected = ["other.py:7:28 SG101"] if is_ignored else all_locations
    assert project.run_flake8().locations == project.run_check().locations == expected
    assert project.run_flake8("--disable-noqa").locations == all_locations
    assert project.run_flake8("graph.py").locations == ([] if is_ignored else ["graph.py:5:12 SG101"])


@pytest.mark.parametrize(("continuation", "expected"), [('"""\n"""]', []), ("\\\n1]", []), ("\n1]", ["SG104"])])
def test_noqa_covers_the_lines_that_flake8_joins(project, continuation, expected):
    project.write_file("state.py", SG101_SOURCE.replace("tidy]", f"operator.add, {continuation}  # noqa: SG104"))
    assert project.run_flake8().codes == project.run_check().codes == expected


def test_stdin_resolves_imports_from_its_display_name(project):
    project.write_file("app/reducers.py", INVALID_REDUCER)
    project.write_file("app/graph.py", "")
    for name in ("app/graph.py", "app/new.py"):
        assert project.run_flake8("--stdin-display-name", name, "-", stdin=IMPORTER_SOURCE.encode()).locations == [
            f"{name}:6:28 SG101"
        ]


def test_results_are_not_stale_in_a_long_lived_process(project):
    project.write_file("reducers.py", VALID_REDUCER)
    project.write_file("graph.py", IMPORTER_SOURCE)
    script = f"""
from pathlib import Path
from flake8.api.legacy import get_style_guide
from flake8.main.cli import main
guide = get_style_guide(select=["SG"])
for reducer in {[VALID_REDUCER, INVALID_REDUCER, VALID_REDUCER]!r}:
    Path("reducers.py").write_text(reducer)
    guide.check_files(["graph.py"])
    main(["--select=SG", "graph.py"])
"""
    assert project.run_command(sys.executable, "-c", script).codes == ["SG101", "SG101"]


def test_a_file_without_graph_code_imports_no_parser(project):
    project.write_file("plain.py", "from typing import Annotated\nclass Row:\n    size: Annotated[int, len]\n")
    script = "import sys; from flake8.main.cli import main; main(['--select=SG']); print('libcst' in sys.modules)"
    assert project.run_command(sys.executable, "-c", script).stdout == "False\n"


def test_an_internal_error_fails_one_file(project):
    for name in ("failing.py", "other.py"):
        project.write_file(name, SG101_SOURCE)
    script = """
from flake8.main.cli import main
from flake8_stategraph.model import file_model
original = file_model.evaluate_file
file_model.evaluate_file = lambda source, *rest: 1 / 0 if "failing" in source.path else original(source, *rest)
main(["--select=SG", "-j1"])
"""
    result = project.run_command(sys.executable, "-c", script, env={"STATEGRAPH_DEBUG": ""})
    assert result.locations == ["failing.py:1:1 SG001", "other.py:7:28 SG101"]
    assert "ZeroDivisionError" in result.stdout
