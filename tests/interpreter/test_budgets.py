"""The interpreter's limits, and its independence of libraries."""

import re

from support import REPOSITORY_ROOT, check_file, get_codes

NODE = """
from langgraph.graph import START, MessagesState, StateGraph
import client

def write(state):
{body}
    return {{"text": text}}

StateGraph(MessagesState).add_node(write).add_edge(START, "write").compile()
"""


def test_a_node_with_many_dependent_branches_is_analysed(tmp_path):
    branch = """
    if client.is_ready({0}):
        text = client.read({0}).strip()
    elif not text:
        other = text or other
    if other and len(text) > {0}:
        return {{}}"""
    body = "    text = other = None" + "".join(branch.format(index) for index in range(12))
    assert get_codes(check_file(tmp_path / "graph.py", NODE.format(body=body))) == ["SG303"]


def test_copies_in_a_long_constant_loop_leave_the_graph_analysed(tmp_path):
    text = "items = []\nfor index in range(9000):\n    items = items + [index]\n" + NODE.format(body="    text = 1")
    assert get_codes(check_file(tmp_path / "graph.py", text)) == ["SG303"]


def test_the_interpreter_names_no_library():
    paths = list((REPOSITORY_ROOT / "flake8_stategraph" / "interpreter").glob("*.py"))
    pattern = re.compile(r"(?i:langgraph|langchain|pydantic)|StateGraph|add_node|add_edge")
    assert paths
    assert [path.name for path in paths if pattern.search(path.read_text("utf-8"))] == []
