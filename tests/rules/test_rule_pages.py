import re

import pytest
from support import ALL_FIXTURES, EXAMPLE_DIRECTORY, REPOSITORY_ROOT, Project, check_file, get_codes

from flake8_stategraph.frontends.rule_documentation import format_rule_reference
from flake8_stategraph.rules.codes import CODES
from flake8_stategraph.rules.registry import RULES

IMPORTS = """\
import asyncio
import operator
import sqlite3
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Optional, TypedDict
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, before_model
from langchain.tools import InjectedToolArg, ToolRuntime, tool
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.channels import Topic
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.errors import GraphBubbleUp
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.managed import RemainingSteps
from langgraph.prebuilt import ToolNode, create_react_agent
from langgraph.runtime import Runtime
from langgraph.types import Command, Overwrite, Send, interrupt
"""
for_each_langgraph_rule = pytest.mark.parametrize("rule", RULES[1:], ids=lambda rule: rule.code)


def write_example(project, rule, diff_prefix):
    """An example that needs a langgraph.json shows its content in the text."""
    if config := re.search(r"`langgraph.json` has `(.*?)`", rule.documentation):
        project.write_file("langgraph.json", config[1])
    return project.write_file("graph.py", extract_example(rule, diff_prefix))


def extract_example(rule, diff_prefix):
    lines = re.search(r"```diff\n(.*?)```", rule.documentation, re.S)[1].split("\n")
    return IMPORTS + "\n".join(line[1:] for line in lines if line[:1] in ("", " ", diff_prefix))


@for_each_langgraph_rule
def test_the_incorrect_example_is_reported_and_fails(rule, project, run_on_langgraph):
    path = write_example(project, rule, "-")
    assert set(get_codes(check_file(path))) == {rule.code}
    assert run_on_langgraph(path).error


@for_each_langgraph_rule
def test_the_corrected_example_has_no_diagnostics_and_runs(rule, project, run_on_langgraph):
    path = write_example(project, rule, "+")
    assert check_file(path) == []
    assert run_on_langgraph(path).error is None


def test_registry_modules_and_fixtures_have_the_same_codes():
    modules = (REPOSITORY_ROOT / "flake8_stategraph" / "rules").rglob("*.py")
    declared_codes = sorted(
        code for path in modules for code in re.findall(r'Rule\(\s*"(SG\d+)"', path.read_text("utf-8"))
    )
    assert [rule.code for rule in RULES] == declared_codes == list(CODES)
    assert {code for fixture in ALL_FIXTURES for _, _, code in fixture.get_markers("expect")} == set(CODES[1:])


def test_rules_do_not_import_libcst():
    assert [
        path
        for path in (REPOSITORY_ROOT / "flake8_stategraph" / "rules").rglob("*.py")
        if "import libcst" in path.read_text("utf-8")
    ] == []


def test_the_rules_page_is_current():
    assert (REPOSITORY_ROOT / "docs" / "rules.md").read_text("utf-8") == format_rule_reference() + "\n"


def test_rule_command(project):
    assert [line.split()[0] for line in project.run_stategraph("rule").stdout.splitlines()] == list(CODES)
    assert "exactly two positional parameters" in project.run_stategraph("rule", "sg101").stdout
    unknown_rule_result = project.run_stategraph("rule", "SG999")
    assert (unknown_rule_result.exit_status, "SG999" in unknown_rule_result.stderr) == (2, True)


def test_the_readme_shows_a_real_diagnostic(project):
    readme = (REPOSITORY_ROOT / "README.md").read_text("utf-8")
    project.write_file("graph.py", re.search(r"```python\n(.*?)```", readme, re.S)[1])
    assert project.run_flake8("graph.py").stdout == re.search(r"```text\n(.*?)```", readme, re.S)[1]


def test_the_example_app_compiles_and_has_its_five_faults(run_on_langgraph):
    assert run_on_langgraph(EXAMPLE_DIRECTORY / "graph.py").error is None
    assert sorted(Project(EXAMPLE_DIRECTORY).run_flake8().codes) == ["SG104", "SG301", "SG303", "SG304", "SG402"]
