"""Findings whose faulty expression, graph and callers are in different files."""

import json

import pytest
from fault_injection import inject_fault
from support import GRAPH_SOURCE, HEADER, SG101_SOURCE, SG303_NODE, VALID_NODE, check_file, create_checker, get_codes

from flake8_stategraph.project import project_tree
from flake8_stategraph.project.settings import Settings

AT_NODE, AT_WIRING = ["nodes.py:2:13 SG303"], ["graph.py:8:1 SG303"]
STATE = f"{HEADER}class State(TypedDict):\n    result: int\n"
IDLE = "lambda state: None"
FACTORY = f"""{STATE}\
def build(nodes):
    builder = StateGraph(State)
    for name, node in nodes.items():
        builder.add_node(name, node)
        builder.add_edge(START, name)
    return builder.compile()
"""


def write_files(project, files):
    return [project.write_file(name, text) for name, text in files.items()]


def check_files(project, files):
    """Write `files`, check each one in this process, and return `name:line CODE` for each diagnostic."""
    return sorted(
        f"{path.relative_to(project.root).as_posix()}:{diagnostic.span.line} {diagnostic.code}"
        for path in write_files(project, files)
        for diagnostic in check_file(path)
        if not diagnostic.has_noqa
    )


@pytest.fixture
def app(project):
    write_files(project, {"graph.py": GRAPH_SOURCE, "nodes.py": SG303_NODE})
    return project


@pytest.mark.parametrize("paths", [["nodes.py"], ["graph.py", "nodes.py"]], ids=" ".join)
def test_the_finding_is_in_the_file_of_the_node(app, paths):
    assert app.run_flake8("-j2", *paths).locations == app.run_check(*paths).locations == AT_NODE


def test_the_finding_is_on_the_wiring_if_the_node_is_outside_the_run(app):
    result = app.run_check("graph.py")
    assert result.locations == app.run_flake8("-j1", "--extend-exclude=nodes.py").locations == AT_WIRING
    assert "(at nodes.py:2)" in result.stdout


def test_stdin_replaces_the_saved_text_of_the_node(app):
    arguments = ("--stdin-display-name=nodes.py", "-")
    assert app.run_flake8(*arguments, stdin=VALID_NODE.encode()).locations == []
    assert app.run_flake8(*arguments, stdin=f"\n{SG303_NODE}".encode()).locations == ["nodes.py:3:13 SG303"]


def test_sarif_relates_the_wiring_call(app):
    (result,) = json.loads(app.run_stategraph("check", "--format=sarif").stdout)["runs"][0]["results"]
    locations = [location["physicalLocation"] for location in result["locations"] + result["relatedLocations"]]
    assert [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in locations] == [
        ("nodes.py", 2),
        ("graph.py", 8),
    ]


def test_a_fix_edits_the_file_of_the_node(app):
    assert app.run_check("--fix", "--unsafe-fixes", "nodes.py").codes == []
    assert (app.root / "nodes.py").read_text() == VALID_NODE


def test_a_notebook_can_wire_a_node(project):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": GRAPH_SOURCE}]})
    write_files(project, {"graph.ipynb": notebook, "nodes.py": SG303_NODE})
    (finding,) = json.loads(project.run_stategraph("check", "--format=json").stdout)
    assert (finding["path"], finding["related"][0]["cell"], finding["related"][0]["line"]) == ("nodes.py", 1, 8)


def test_noqa_on_the_wiring_silences_only_that_graph(project):
    silenced = GRAPH_SOURCE.replace("add_node(work)", "add_node(work)  # noqa: SG303")
    assert check_files(project, {"graph.py": silenced, "nodes.py": SG303_NODE}) == []
    assert check_files(project, {"other.py": GRAPH_SOURCE, "nodes.py": SG303_NODE}) == ["nodes.py:2 SG303"]


@pytest.mark.parametrize(("comment", "expected"), [("  # noqa: SG101", []), ("\n# flake8: noqa", ["state.py:7 SG101"])])
def test_only_an_inline_noqa_in_the_graph_silences_a_detected_state(project, comment, expected):
    graph = f"{HEADER}from state import State\nStateGraph(State){comment}\n"
    assert check_files(project, {"state.py": SG101_SOURCE, "graph.py": graph}) == expected


def test_two_graphs_give_one_finding(app):
    app.write_file("other.py", GRAPH_SOURCE)
    (diagnostic,) = check_file(app.root / "nodes.py")
    assert [related.path for related in diagnostic.related] == [
        str(app.root / name) for name in ("graph.py", "other.py")
    ]


@pytest.mark.parametrize(
    ("node", "code"), [(SG303_NODE, "SG303"), ('def work(state):\n    state.get("resutl")\n', "SG307")]
)
def test_a_key_that_a_graph_in_another_file_has_is_valid(project, node, code):
    files = {"graph.py": GRAPH_SOURCE, "nodes.py": node}
    assert check_files(project, files) == [f"nodes.py:2 {code}"]
    assert check_files(project, files | {"other.py": GRAPH_SOURCE.replace("result", "resutl")}) == []
    assert project.run_check("graph.py").codes == []


def test_a_label_that_a_graph_in_another_file_maps_is_valid(project):
    graph = f"""{STATE}from nodes import route
StateGraph(State).add_node("a", {IDLE}).add_conditional_edges(START, route, {{"left": "a"}}).compile()
"""
    files = {"graph.py": graph, "nodes.py": 'def route(state):\n    return "left" if state["result"] else "right"\n'}
    assert check_files(project, files) == ["nodes.py:2 SG402"]
    assert check_files(project, files | {"other.py": graph.replace("left", "right")}) == []


@pytest.mark.parametrize(
    "caller",
    [
        'from lib import build\nfrom nodes import work\ngraph = build({"a": work})\n',
        'import lib, nodes\ndef create():\n    return lib.build({"a": nodes.work})\n',
    ],
)
def test_an_imported_factory_is_judged_with_the_nodes_of_its_caller(project, caller):
    assert check_files(project, {"lib.py": FACTORY, "nodes.py": SG303_NODE, "main.py": caller}) == ["nodes.py:2 SG303"]


OPEN_BUILDER = (
    f'{STATE}builder = StateGraph(State).add_node("a", {IDLE}).add_edge(START, "a")\nbuilder.add_edge("a", "b")\n'
)
PLUGIN = f'from base import builder\nbuilder.add_node("b", {IDLE})\n'


def test_a_builder_is_judged_where_an_importer_compiles_it(project):
    files = {"base.py": OPEN_BUILDER, "main.py": "from base import builder\ngraph = builder.compile()\n"}
    assert check_files(project, files) == ["base.py:7 SG401"]
    assert check_files(project, files | {"plugin.py": PLUGIN}) == []


@pytest.mark.parametrize(
    ("ending", "expected"),
    [("def build():\n    return builder.compile()\n", []), ("builder.compile()\n", ["base.py:7 SG401"])],
)
def test_an_importer_can_add_a_node_only_before_compile(project, ending, expected):
    assert check_files(project, {"base.py": OPEN_BUILDER + ending, "plugin.py": PLUGIN}) == expected


def test_an_importer_can_add_to_a_table_of_nodes(project):
    base = f"""{STATE}NODES = {{"a": {IDLE}}}
def build():
    builder = StateGraph(State)
    for name, node in NODES.items():
        builder.add_node(name, node)
    return builder.add_edge(START, "a").add_edge("a", "b").compile()
"""
    assert check_files(project, {"base.py": base}) == ["base.py:11 SG401"]
    assert check_files(project, {"base.py": base, "plugin.py": f'import base\nbase.NODES["b"] = {IDLE}\n'}) == []


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("graph.invoke({})", ["base.py:6 SG405"]),
        ('graph.invoke({}, interrupt_before=["a"])', []),
        ("for update in graph.stream({}):\n    break", []),
    ],
)
def test_a_caller_in_another_file_can_end_a_cycle(project, run, expected):
    base = f'{STATE}graph = StateGraph(State).add_node("a", {IDLE}).add_edge(START, "a").add_edge("a", "a").compile()\n'
    assert check_files(project, {"base.py": base, "main.py": f"from base import graph\n{run}\n"}) == expected


@pytest.mark.parametrize(
    ("caller", "is_safe"),
    [
        ('graph.invoke({"result": [0]})', True),
        ('graph.invoke({"result": [0]})\ngraph.invoke({"result": "text"})', False),
        ('graph.invoke({"result": [0]})\ndef run(app):\n    app.invoke({})', False),
        ("", False),
    ],
)
def test_fix_safety_sees_the_writers_of_every_file(project, caller, is_safe):
    state, *_ = write_files(
        project,
        {
            "state.py": f'{HEADER}class State(TypedDict):\n    result: Annotated[list, operator.add, "doc"]\n',
            "graph.py": GRAPH_SOURCE.replace("class State(TypedDict):\n    result: int", "from state import State"),
            "nodes.py": VALID_NODE.replace("1", "[1]"),
            "main.py": f"from graph import graph\n{caller}\n",
        },
    )
    assert [diagnostic.fix.is_safe for diagnostic in check_file(state)] == [is_safe]


def test_a_fix_is_unsafe_if_another_graph_needs_the_old_value(project):
    node = 'from langchain_core.messages import AIMessage\ndef work(state):\n    return {"result": AIMessage("")}\n'
    _, path = write_files(
        project, {"graph.py": GRAPH_SOURCE.replace(": int", ": Annotated[list, operator.add]"), "nodes.py": node}
    )
    assert [diagnostic.fix.is_safe for diagnostic in check_file(path)] == [True]
    project.write_file("other.py", GRAPH_SOURCE.replace(": int", ": object"))
    assert [diagnostic.fix.is_safe for diagnostic in check_file(path)] == [False]


def test_flake8_workers_analyse_a_root_once(app, monkeypatch):
    for index in range(8):
        app.write_file(f"helper{index}.py", "")
    app.write_file("nodes.py", SG303_NODE + "".join(f"import helper{index}\n" for index in range(8)))
    log = app.root / "imports.log"
    inject_fault(app, monkeypatch, "engine/analyser.py", f"print(os.getpid(), file=open({str(log)!r}, 'a'))")
    environment = {"PYTHONPYCACHEPREFIX": str(app.root / ".bytecode"), "PYTHONDONTWRITEBYTECODE": "1"}
    assert app.run_flake8("-j3", env=environment).locations == AT_NODE
    assert len(set(log.read_text().split())) == 1


def test_the_cached_index_follows_edits(app):
    for index in range(30):
        app.write_file(f"plain{index}.py", "")
    app.write_file("graph.py", "")
    assert app.run_check("nodes.py").locations == []
    app.write_file("graph.py", GRAPH_SOURCE)
    assert app.run_check("nodes.py").locations == AT_NODE


@pytest.mark.parametrize("marker", [".git/HEAD", "pyproject.toml", "main.py"])
def test_graphs_above_the_file_are_found(project, marker):
    graph = GRAPH_SOURCE.replace("from nodes", "from steps.nodes")
    *_, path = write_files(project, {marker: "", "app/graph.py": graph, "steps/nodes.py": SG303_NODE})
    assert get_codes(check_file(path)) == ["SG303"]


def test_namesakes_in_a_monorepo_are_distinct(project):
    files = {".git/HEAD": "", "a/graph.py": GRAPH_SOURCE, "a/nodes.py": SG303_NODE, "b/nodes.py": SG303_NODE}
    assert check_files(project, files) == ["a/nodes.py:2 SG303"]


def test_a_graph_beyond_the_search_reports_the_fault_itself(project, monkeypatch):
    graph = GRAPH_SOURCE.replace("from nodes", "from steps.nodes")
    files = {"pyproject.toml": "", "app/graph.py": graph, "steps/nodes.py": SG303_NODE}
    assert check_files(project, files) == ["steps/nodes.py:2 SG303"]
    with monkeypatch.context() as patch:
        patch.setattr(project_tree, "MAX_TREE_SIZE", 3)
        assert check_files(project, files) == ["app/graph.py:8 SG303"]
    monkeypatch.setenv("HOME", str(project.root))
    assert check_files(project, files) == ["app/graph.py:8 SG303"]


def test_a_caller_that_passes_no_wiring_is_not_a_root_of_the_nodes(project):
    graph = f"""{STATE}from nodes import work
def build(saver: dict[str, State]) -> Graph[int, State]:
    return StateGraph(State).add_node(work).add_edge(START, "work").compile(saver)
def build_with(node):
    return StateGraph(State).add_node(node)
"""
    caller = "from graph import build\nbuild(None).invoke({})\n"
    graph_path, nodes_path, _ = write_files(project, {"graph.py": graph, "nodes.py": VALID_NODE, "main.py": caller})
    assert create_checker(Settings()).project.find_roots(str(nodes_path)) == [str(graph_path)]


@pytest.mark.parametrize(
    "caller",
    [
        "from app.graph import graph\ngraph",
        "from app import graph\ngraph.graph",
        "from app.graph import build\nbuild()",
        "from app import graph\ngraph.build(saver)",
    ],
)
def test_the_input_of_an_imported_graph_is_checked(project, caller):
    graph = f"""{STATE}def build(saver=None):
    return StateGraph(State).add_node("a", {IDLE}).add_edge(START, "a").compile(saver)
graph = build()
"""
    files = {"app/graph.py": graph, "main.py": caller + '.invoke({"resutl": 1})\n'}
    assert check_files(project, files) == ["main.py:2 SG310"]
