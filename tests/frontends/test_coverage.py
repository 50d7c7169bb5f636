import json
import textwrap

import pytest
from support import HEADER

PRELUDE = f"""{HEADER}\
import vendor
from langgraph.prebuilt import ToolNode
class State(TypedDict):
    topic: str
"""
# The add_node calls are on lines 13 and 14.
GRAPH_SOURCE = f"""{PRELUDE}\
def ask(state):
    return {{"topic": vendor.model.invoke(state["topic"])}}
def search(state):
    return vendor.search(state["topic"])
builder = StateGraph(State).add_edge(START, "ask").add_edge("ask", "search")
builder.add_node(ask)
builder.add_node(search)
graph = builder.compile()
"""
EXPLANATION = [
    "cause: the result is unknown: it is returned by vendor.search, and vendor is neither in the project nor installed",
    "checks off: SG301-SG306, SG309, SG401, SG404, SG407",
    "remedy: if vendor is your code, add the directory that contains it to `source-roots`; "
    'otherwise return a dict with literal keys, such as {"key": result["key"]}',
]


def read_coverage(project, *arguments):
    result = project.run_stategraph("coverage", "--format=json", *arguments)
    assert (result.exit_status, result.stderr) == (0, "")
    return json.loads(result.stdout)


def get_counts(report):
    return len(report["graphs"]), report["analysed_node_count"], report["node_count"]


def write_graph(project, definitions, action="work", wiring=""):
    graph = f"StateGraph(State).add_node('work', {action}).add_edge(START, 'work'){wiring}.compile()"
    project.write_file("graph.py", f"{PRELUDE}{textwrap.dedent(definitions)}\ngraph = {graph}\n")


def test_text_format(project):
    project.write_file("graph.py", GRAPH_SOURCE)
    result = project.run_stategraph("coverage")
    assert (result.exit_status, result.stdout.splitlines()) == (
        0,
        [
            "graph.py:14:1: node 'search' returns an unknown value (graph.py:11:12)",
            *(f"  {line}" for line in EXPLANATION),
            "",
            "graph.py:12:11: StateGraph(State): 1 of 2 nodes, 1 gap",
            "Checked 1 graph: 1 of 2 nodes fully analysed (50%).",
        ],
    )


def test_json_format(project):
    project.write_file("graph.py", GRAPH_SOURCE)
    report = read_coverage(project)
    (graph,), (gap,) = report["graphs"], report["gaps"]
    assert (report["percent"], graph["incomplete_nodes"], graph["line"]) == (50, ["search"], 12)
    assert (gap["scope"], gap["subject"], gap["path"], gap["line"]) == ("node", "node 'search'", "graph.py", 14)
    assert (gap["cause"]["line"], gap["disabled_checks"][:3]) == (11, ["SG301", "SG302", "SG303"])


def test_explain_gives_the_same_explanation(project):
    project.write_file("graph.py", GRAPH_SOURCE)
    assert [line.strip() for line in project.run_stategraph("explain").stdout.splitlines()[-3:]] == EXPLANATION
    (description,) = json.loads(project.run_stategraph("explain", "--format=json").stdout)
    assert description["gaps"] == read_coverage(project)["gaps"]


def test_check_ends_with_the_same_summary_from_workers_and_from_the_cache(project):
    for index in range(3):  # large enough for workers
        project.write_file(f"graph{index}.py", GRAPH_SOURCE + "# padding\n" * 10_000)
    expected = "No findings.\nChecked 3 graphs: 3 of 6 nodes fully analysed; `stategraph coverage` lists 3 gaps.\n"
    assert [project.run_stategraph("check").stdout for _ in range(2)] == [expected, expected]
    assert read_coverage(project) == read_coverage(project, "--no-cache")


def test_the_graphs_of_importers_count_only_if_the_files_build_none(project):
    project.write_file("nodes.py", "def work(state): pass")
    write_graph(project, "from nodes import work")
    project.write_file("test_graph.py", f"{HEADER}from graph import State, work\nStateGraph(State).add_node(work)")
    assert [get_counts(read_coverage(project, path))[0] for path in ("graph.py", "nodes.py", ".")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("threshold", "exit_status"), [("0", 0), ("50", 0), ("50.1", 1), ("100%", 1), ("101", 2), ("nan", 2), ("all", 2)]
)
def test_fail_under(project, threshold, exit_status):
    project.write_file("graph.py", GRAPH_SOURCE)
    result = project.run_stategraph("coverage", f"--fail-under={threshold}")
    assert (result.exit_status, "--fail-under" in result.stderr) == (exit_status, exit_status > 0)


def test_fail_under_is_not_met_without_nodes_or_with_an_unchecked_file(project):
    assert project.run_stategraph("coverage") == (0, "Checked 0 graphs.\n", "")
    assert project.run_stategraph("coverage", "--fail-under=1").exit_status == 1
    project.write_file("graph.py", GRAPH_SOURCE)
    project.write_file("invalid.py", f"{HEADER}StateGraph(")
    assert [file["path"] for file in read_coverage(project)["unchecked_files"]] == ["invalid.py"]
    assert project.run_stategraph("coverage", "--fail-under=1").exit_status == 1


def test_a_graph_that_several_files_reach_is_counted_once(project):
    project.write_file(
        "factory.py",
        f"{PRELUDE}def build(action):\n    return StateGraph(State).add_node('work', action).add_edge(START, 'work')",
    )
    assert get_counts(read_coverage(project)) == (1, 0, 1)
    for name in ("first", "second"):
        project.write_file(f"{name}.py", f"{HEADER}from factory import build\nbuild(lambda state: None).compile()")
    report = read_coverage(project)
    assert (get_counts(report), report["gaps"]) == ((1, 1, 1), [])
    project.write_file("third.py", f"{HEADER}import factory, vendor\nfactory.build(vendor.work).compile()")
    assert get_counts(read_coverage(project)) == (1, 0, 1)


def test_nodes_with_unknown_names_count_as_one(project):
    write_graph(project, "def work(state): pass", wiring=".add_node(vendor.NAME, work).add_node(vendor.OTHER, work)")
    assert get_counts(read_coverage(project)) == (1, 1, 2)


def test_an_unknown_schema_makes_every_node_incomplete(project):
    write_graph(project, "class State(vendor.Base): pass\ndef work(state): pass")
    report = read_coverage(project)
    assert (get_counts(report), [gap["scope"] for gap in report["gaps"]]) == ((1, 0, 1), ["schema"])


def test_an_unresolved_schema_is_listed_once(project):
    write_graph(project, "from vendor import State\ndef work(state: State): pass")
    assert [gap["subject"] for gap in read_coverage(project)["gaps"]] == ["schema 'State'"]


def test_an_item_of_an_installed_table_is_an_unknown_path_map(project):
    router = ".add_conditional_edges('work', lambda state: 'done', vendor.PATH_MAPS['work'])"
    write_graph(project, "def work(state): pass", wiring=router)
    assert [gap["problem"] for gap in read_coverage(project)["gaps"]] == ["has a path map that is not fully known"]
    assert project.run_check().codes == []


def test_agents_are_counted_apart(project):
    project.write_file("agent.py", "from langchain.agents import create_agent\ncreate_agent('a')\ncreate_agent('b')")
    assert project.run_stategraph("coverage").stdout.endswith("Checked 0 graphs and 2 agents.\n")


@pytest.mark.parametrize(
    ("definitions", "action", "wiring", "remedy", "replacement"),
    [
        (
            "def work(state): pass\ndef route(state):\n    return state['topic']",
            "work",
            ".add_conditional_edges('work', route)",
            "Literal[...]",
            ("def route(state):", "from typing import Literal\ndef route(state) -> Literal['work', '__end__']:"),
        ),
        (
            "def search(query):\n    return vendor.search(query)",
            "ToolNode([search])",
            "",
            "annotate its return type",
            ("search(query):", "search(query) -> str:"),
        ),
        (
            "",
            "vendor.chain",
            "",
            "a function of your own",
            ("vendor.chain", "lambda state: {'topic': vendor.chain.invoke(state)}"),
        ),
    ],
)
def test_a_remedy_in_code_closes_the_gap(project, definitions, action, wiring, remedy, replacement):
    write_graph(project, definitions, action, wiring)
    report = read_coverage(project)
    assert (get_counts(report), remedy in report["gaps"][0]["remedy"]) == ((1, 0, 1), True)
    project.write_file("graph.py", (project.root / "graph.py").read_text().replace(*replacement))
    assert get_counts(read_coverage(project)) == (1, 1, 1)


@pytest.mark.parametrize(
    ("definitions", "option"),
    [
        ("from vendor import work", "--source-roots=libraries"),
        ("from generated import State\ndef work(state): pass", "--runtime=all"),
    ],
)
def test_a_remedy_in_the_settings_closes_the_gap(project, definitions, option):
    project.write_file("libraries/vendor.py", "def work(state): pass")
    project.write_file("generated.py", "State = type('State', (), {'__annotations__': {'topic': str}})")
    write_graph(project, definitions)
    (gap,) = read_coverage(project)["gaps"]
    assert option.removeprefix("--").partition("=")[0] in gap["remedy"]
    assert read_coverage(project, option)["gaps"] == []


@pytest.mark.parametrize(
    ("definitions", "name", "cause", "remedy"),
    [
        ("@vendor.trace(name='a')", "vendor.trace", "the decorator vendor.trace", "add vendor.trace to"),
        ("from tracing import trace\n@trace", "tracing.trace", "the decorator @trace", "add its qualified name to"),
    ],
)
def test_an_unknown_decorator_is_named(project, definitions, name, cause, remedy):
    project.write_file(
        "tracing.py",
        "import vendor\ndef trace(function):\n    return (vendor.first @ vendor.second)(function)",
    )
    write_graph(project, f"{definitions}\ndef work(state): pass")
    (gap,) = read_coverage(project)["gaps"]
    assert cause in gap["cause"]["message"]
    assert f"{remedy} `transparent-decorators`" in gap["remedy"]
    project.write_file("pyproject.toml", f"[tool.stategraph]\ntransparent-decorators = [{name!r}]")
    assert read_coverage(project)["gaps"] == []


def test_a_notebook_location_names_the_cell(project):
    cells = [{"cell_type": "markdown", "source": "Title"}, {"cell_type": "code", "source": GRAPH_SOURCE}]
    project.write_file("graph.ipynb", json.dumps({"cells": cells}))
    assert project.run_stategraph("coverage").stdout.startswith("graph.ipynb:cell 2:14:1: node 'search'")
    assert [(gap["cell"], gap["line"]) for gap in read_coverage(project)["gaps"]] == [(2, 14)]


def test_control_characters_are_escaped(project):
    project.write_file("graph\x1b[2J.py", GRAPH_SOURCE)
    assert project.run_stategraph("coverage").stdout.startswith("graph\\x1b[2J.py:14:1")
