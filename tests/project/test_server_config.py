"""langgraph.json, through the command line."""

import json

import pytest
from support import check_file, get_codes

SERVED_MODULE = """
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
graph = builder.compile(checkpointer=InMemorySaver())
"""


def format_config(reference):
    return json.dumps({"graphs": {"chat": reference}})


@pytest.mark.parametrize(
    "reference",
    ["./src/app/chat.py:graph", "src/app/../app/chat.py:graph", "app.chat:graph", {"path": "./src/app/chat.py:graph"}],
)
def test_each_form_of_reference_names_the_module(project, reference):
    project.write_file("langgraph.json", format_config(reference))
    assert get_codes(check_file(project.write_file("src/app/chat.py", SERVED_MODULE))) == ["SG608"]


@pytest.mark.parametrize(
    "content",
    [
        "",
        "{",
        "[]",
        "null",
        pytest.param("[" * 100_000, id="deep"),
        pytest.param("1" * 5_000, id="long number"),
        b"\xff\xfe\x00",
        '{"graphs": ["./chat.py:graph"]}',
        *map(format_config, [None, 1, {}, {"path": []}, "", ":", "./chat.py", "./chat.py:", "./chat.ts:graph"]),
        *map(format_config, ["./\0.py:graph", "./\ud800.py:graph", "./missing.py:graph", "./chat.py:graph.attribute"]),
    ],
)
def test_a_malformed_config_gives_no_finding(project, content):
    project.write_file("langgraph.json", content)
    assert check_file(project.write_file("chat.py", SERVED_MODULE)) == []


def test_a_module_without_graph_code_is_checked_for_its_variable(project):
    project.write_file("langgraph.json", format_config("./chat.py:graph"))
    project.write_file("chat.py", "application = None\n")
    assert project.run_check().locations == project.run_flake8().locations == ["chat.py:1:1 SG608"]


def test_the_file_that_builds_a_reexported_graph_gets_the_finding(project):
    project.write_file("langgraph.json", format_config("./server.py:graph"))
    project.write_file("server.py", "from chat import graph\n")
    project.write_file("chat.py", SERVED_MODULE)
    assert project.run_check("chat.py").locations == project.run_check().locations == ["chat.py:5:38 SG608"]
    assert project.run_check("server.py").locations == ["server.py:1:1 SG608"]


def test_the_cache_follows_the_config(project):
    project.write_file("app/chat.py", SERVED_MODULE)
    assert project.run_check().codes == []
    config_path = project.write_file("langgraph.json", format_config("./app/chat.py:graph"))
    assert project.run_check().codes == ["SG608"]
    project.write_file("langgraph.json", format_config("./app/chat.py:builder"))
    assert project.run_check().codes == []
    project.write_file("langgraph.json", format_config("./app/chat.py:missing"))
    assert project.run_check().codes == ["SG608"]
    config_path.unlink()
    assert project.run_check().codes == []


@pytest.mark.parametrize(
    ("name", "content"),
    [("pyproject.toml", '[project]\ndependencies = ["uipath-langchain"]\n'), ("requirements.txt", "aegra-cli\n")],
)
def test_another_runtime_allows_an_own_checkpointer(project, name, content):
    project.write_file(name, content)
    project.write_file("langgraph.json", format_config("./chat.py:graph"))
    assert check_file(project.write_file("chat.py", SERVED_MODULE)) == []
