"""`--unsafe-fixes`, the marking of fixable findings, and the search for fixes that can be applied."""

import json

import pytest
from support import HEADER, SG101_SOURCE

# One safe fix (SG401), one unsafe fix (SG303) and one finding without a fix (SG101).
MIXED_FIXES_SOURCE = f"""{SG101_SOURCE}\
builder = StateGraph(State).add_node("a", lambda state: {{"ntoes": []}}).add_edge(START, "a")
builder.add_edge("a", "END").compile()
"""


def get_fixable_codes(result):
    return [line.split()[1] for line in result.stdout.splitlines() if " [*] " in line]


def make_graph(valid_count, rejected_count):
    """Each rejected fix would enable a reducer whose key the node already appends to, which is SG304."""
    valid = "".join(f"    valid{index}: Annotated[dict, operator.add]\n" for index in range(valid_count))
    rejected = "".join(f'    log{index}: Annotated[list, operator.add, "doc"]\n' for index in range(rejected_count))
    updates = ", ".join(f'"log{index}": state["log{index}"] + [1]' for index in range(rejected_count))
    node = f'StateGraph(State).add_node("a", lambda state: {{{updates}}})\n'
    return f"{HEADER}class State(TypedDict):\n{rejected}{valid}{node}"


@pytest.mark.parametrize(("options", "remaining_codes"), [([], ["SG101", "SG303"]), (["--unsafe-fixes"], ["SG101"])])
def test_unsafe_fixes_need_the_option(project, options, remaining_codes):
    path = project.write_file("graph.py", MIXED_FIXES_SOURCE)
    diff = project.run_check("--diff", *options)
    assert (diff.exit_status, path.read_text()) == (1, MIXED_FIXES_SOURCE)
    assert ('"a", END' in diff.stdout, '{"notes"' in diff.stdout) == (True, bool(options))
    assert project.run_check("--fix", *options).codes == remaining_codes


def test_full_format_marks_fixable_diagnostics(project):
    project.write_file("graph.py", MIXED_FIXES_SOURCE)
    hidden_fix_note = "(1 hidden fix can be enabled with the `--unsafe-fixes` option)"
    for options, expected_codes, summary in [
        ([], ["SG401"], f"[*] 1 fixable with the `--fix` option {hidden_fix_note}."),
        (["--unsafe-fixes"], ["SG303", "SG401"], "[*] 2 fixable with the `--fix` option."),
        (["--select=SG101"], [], "1 finding in 1 file."),
        (["--fix"], [], f"No fixes available {hidden_fix_note}."),
    ]:
        result = project.run_stategraph("check", *options)
        assert (get_fixable_codes(result), result.stdout.splitlines()[-2]) == (expected_codes, summary)


def test_json_reports_fixes_and_concise_does_not(project):
    project.write_file("graph.py", MIXED_FIXES_SOURCE)
    uncached, cached = (json.loads(project.run_check("--format=json").stdout) for _ in range(2))
    assert [diagnostic["fix"] and diagnostic["fix"]["applicability"] for diagnostic in uncached] == [
        None,
        "unsafe",
        "safe",
    ]
    assert cached == uncached
    assert "[*]" not in project.run_check().stdout


def test_notebook_diagnostics_are_not_fixable(project):
    project.write_file("graph.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": MIXED_FIXES_SOURCE}]}))
    assert project.run_stategraph("check").stdout.splitlines()[-2] == "3 findings in 1 file."
    assert [diagnostic["fix"] for diagnostic in json.loads(project.run_check("--format=json").stdout)] == [None] * 3


def test_a_rejected_fix_does_not_block_others_and_is_not_offered_again(project):
    project.write_file("graph.py", make_graph(200, 1))
    result = project.run_stategraph("check", "--fix", "--unsafe-fixes")
    assert (result.codes, get_fixable_codes(result), result.stderr) == (["SG104"], [], "200 fixes applied in 1 file.\n")


def test_rejected_attempts_are_limited(project):
    project.write_file("graph.py", make_graph(3, 40))
    result = project.run_check("--fix", "--unsafe-fixes")
    assert result.codes == ["SG104"] * 40
    assert result.stderr == "graph.py: fixing stopped after 64 rejected attempts\n3 fixes applied in 1 file.\n"
