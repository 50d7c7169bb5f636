"""Each fix of an SG6xx rule turns a program that fails on LangGraph into one that runs."""

import pytest

PROGRAM = """\
import sqlite3
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
def approve(state):
    try:
        interrupt("Approve?")
    except {caught_type} as error:
        print(error)
graph = StateGraph(MessagesState).add_node(approve).add_edge(START, "approve").compile({saver})
assert "__interrupt__" in graph.invoke({{"messages": []}}, {{"configurable": {{"thread_id": "1"}}}})
"""


@pytest.mark.parametrize(
    ("caught_type", "saver", "options"),
    [
        ("KeyError", "InMemorySaver", []),
        ("Exception", "InMemorySaver()", ["--unsafe-fixes"]),
        ("KeyError", 'SqliteSaver(sqlite3.connect(":memory:",))', ["--unsafe-fixes"]),
        ("KeyError", 'SqliteSaver(sqlite3.connect(":memory:", check_same_thread=True))', ["--unsafe-fixes"]),
    ],
)
def test_the_fixed_program_runs(project, run_on_langgraph, caught_type, saver, options):
    path = project.write_file("graph.py", PROGRAM.format(caught_type=caught_type, saver=saver))
    assert run_on_langgraph(path).error
    assert project.run_check("--fix", *options).exit_status == 0
    assert run_on_langgraph(path).error is None
