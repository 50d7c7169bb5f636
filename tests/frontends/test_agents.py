"""Agents in the front ends: the example app, `explain`, hovers, `coverage`, fixes and the opt-in rules."""

import json
import shutil
from functools import partial

import pytest
from support import FIXTURES_DIRECTORY, REPOSITORY_ROOT, Project

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.frontends.explain.hover import format_hover
from flake8_stategraph.project.settings import Settings

EXAMPLE = Project(REPOSITORY_ROOT / "examples" / "support_agent")
RESET_FIXTURE = "opt_in/sg902/reducer_key_reset_with_empty_list.py"


def test_the_example_agent_builds_and_has_its_five_faults(run_on_langgraph):
    assert run_on_langgraph(EXAMPLE.root / "agent.py").error is None
    assert sorted(EXAMPLE.run_flake8().codes) == ["SG303", "SG304", "SG307", "SG501", "SG503"]


def test_explain_lists_tools_middleware_and_their_keys():
    (agent,) = json.loads(EXAMPLE.run_stategraph("explain", "--format=json", "agent.py").stdout)
    assert agent["tools"] == ["list_orders", "refund_order", "cancel_refunds"]
    assert agent["middleware"] == ["refuse_card_numbers", "CallCounter"]
    refunds = next(key for key in agent["keys"] if key["name"] == "refunds")
    assert (refunds["writers"], refunds["readers"]) == (["refund_order", "cancel_refunds"], ["refund_order"])
    assert "  Middleware: refuse_card_numbers, CallCounter\n" in EXAMPLE.run_stategraph("explain", "agent.py").stdout


def test_hover_describes_the_agent():
    path = EXAMPLE.root / "agent.py"
    hover = Checker(Settings(), use_cache=False).query_model(
        str(path), path.read_text(), partial(format_hover, line=10)
    )
    assert hover.splitlines() == [
        "create_agent(SupportState)",
        "keys: messages, jump_to, structured_response, customer_id, refunds, model_call_count",
        "tools: list_orders, refund_order, cancel_refunds",
        "middleware: refuse_card_numbers, CallCounter",
    ]


def test_coverage_counts_tools_and_hooks_as_nodes():
    report = json.loads(EXAMPLE.run_stategraph("coverage", "--format=json").stdout)
    assert (report["node_count"], report["analysed_node_count"], report["gaps"]) == (5, 5, [])


@pytest.mark.parametrize(
    ("selection", "expected"),
    [("SG", []), ("SG,SG3", []), ("SG,SG901", []), ("SG9", ["SG902"]), ("SG,SG902", ["SG902"])],
)
def test_only_an_sg9_prefix_selects_an_opt_in_rule(project, selection, expected):
    shutil.copy(FIXTURES_DIRECTORY / RESET_FIXTURE, project.root)
    assert project.run_check(f"--select={selection}").codes == expected
    assert project.run_flake8(f"--select={selection}").codes == expected


def test_opt_in_rules_are_off_by_default_and_extend_select_enables_them(project):
    shutil.copy(FIXTURES_DIRECTORY / RESET_FIXTURE, project.root)
    assert project.run_check().codes == []
    assert project.run_flake8("--extend-select=SG9").codes == ["SG902"]


@pytest.mark.parametrize(
    ("fixture", "expected_text"),
    [
        ("agents/sg503/jump_to_without_can_jump_to.py", '@before_model(can_jump_to=["end"])\n'),
        ("agents/sg503/jump_target_not_declared.py", '    @hook_config(can_jump_to=["end"])\n    def before_agent'),
        ("agents/sg503/other_target_declared.py", 'can_jump_to=["model", "end"]'),
        ("agents/sg503/invalid_target.py", '{"jump_to": "end"}'),
        ("agents/sg504/middleware_class_not_instantiated.py", "middleware=[Counter()]"),
        (RESET_FIXTURE, '{"notes": Overwrite([])}'),
    ],
)
def test_a_fix_removes_the_fault(project, run_on_langgraph, fixture, expected_text):
    path = project.write_file("app.py", (FIXTURES_DIRECTORY / fixture).read_text())
    error_before = run_on_langgraph(path).error
    assert project.run_check("--select=SG,SG9", "--fix", "--unsafe-fixes").codes == []
    assert expected_text in path.read_text()
    # A fixture that runs asserts its incorrect result.
    assert run_on_langgraph(path).error == (None if error_before else "AssertionError: ")
