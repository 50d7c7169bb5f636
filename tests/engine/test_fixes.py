import shutil

import pytest
from support import ALL_FIXTURES, HEADER, check_file, get_codes

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.engine.fixes.edits import apply_fixes
from flake8_stategraph.project.settings import Settings

FIXABLE_CODES = {"sg102", "sg104", "sg106", "sg107", "sg209", "sg305", "sg306", "sg311", "sg401"}
TYPING_IMPORT = "from typing import Annotated, NotRequired, Optional, TypedDict\n"
STATE = f"""\
{TYPING_IMPORT}from langgraph.graph import StateGraph
class State(TypedDict):
    a: {{}}
StateGraph(State).add_node("n", lambda state: None).set_entry_point("n").compile().invoke(dict())
"""
WITH_OPERATOR = "import operator\n" + STATE
IGNORED_ADD = 'a: Annotated[list, operator.add, "doc"]'
MESSAGE_IMPORT = "from langchain_core.messages import AIMessage"
COMMAND_IMPORT = "from langgraph.types import Command, Send"


def get_fixes(*paths):
    checker = Checker(Settings("off"), use_cache=False)
    diagnostics = (
        diagnostic for path in paths for diagnostic in checker.check_source(str(path), path.read_text("utf-8"))
    )
    return [diagnostic.fix for diagnostic in diagnostics if diagnostic.fix]


def apply_file_fixes(path):
    """Apply the safe and the unsafe fixes of `path`, and return its new text."""
    text, _ = apply_fixes(path.read_text("utf-8"), get_fixes(path))
    path.write_text(text, "utf-8")
    return text


def make_program(field, update, graph_input, expected, *, setup="", parameters="state", wiring="", run="graph"):
    """Return a program whose node returns `update`, and which asserts that the key "a" ends as `expected`."""
    return f"""{HEADER}{setup}
class State(TypedDict):
    {field}
def write({parameters}):
    return {update}
builder = StateGraph(State).add_node(write).add_edge(START, "write")
{wiring}
graph = builder.compile()
assert {run}.invoke({graph_input}).get("a") == {expected}
"""


SAFE_PROGRAMS = {
    "sg701": make_program("a: int", '{"a": 2}', "{}", 'int(f"{graph.invoke(dict()).a}")'),
    "sg703": make_program("a: int", '{"a": 2}', "{}", "2", setup="import asyncio")
    + 'async def get_value():\n    return graph.ainvoke({})["a"]\nassert asyncio.run(get_value()) == 2\n',
    "sg102": make_program("a: Annotated[int, max]", '{"a": 1}', '{"a": 5}', "5"),
    "sg104 order": make_program(IGNORED_ADD, '{"a": [2]}', '{"a": [1]}', "[1, 2]"),
    "sg104 optional": make_program("a: Optional[Annotated[list, operator.add]]", '{"a": [2]}', '{"a": [1]}', "[1, 2]"),
    "sg104 quotes": make_program(
        'a: Annotated[list, "add_messages"]',
        '{"a": [AIMessage("y", id="2")]}',
        '{"a": [AIMessage("x", id="1")]}',
        '[AIMessage("x", id="1"), AIMessage("y", id="2")]',
        setup=MESSAGE_IMPORT,
    ),
    "sg106": make_program("a: Annotated[dict, operator.add]", '{"a": {2: 2}}', '{"a": {1: 1}}', "{1: 1, 2: 2}"),
    "sg107": make_program(
        "a: Annotated[list, operator.iadd]",
        '{"a": [2]}',
        '{"a": [1]}',
        "[1, 2]",
        wiring='builder.add_conditional_edges("write", lambda state: END)',
    ),
    "sg209": make_program("b: int\n    a = int", '{"a": 2}', '{"b": 1}', "2"),
    "sg305": make_program(
        "a: Annotated[list, operator.add]", '{"a": AIMessage("x")}', "{}", '[AIMessage("x")]', setup=MESSAGE_IMPORT
    ),
    "sg306": make_program("a: Annotated[list, operator.add]", '{"a": [2]},', '{"a": [1]}', "[1, 2]"),
    "sg311": make_program("a: bool", '{"a": "configurable" in config}', "{}", "True", parameters="state, config: dict"),
    "sg401 edge": make_program("a: int", '{"a": 2}', "{}", "2", wiring='builder.add_edge("write", "END")'),
    "sg401 path map": make_program(
        "a: int", '{"a": 2}', "{}", "2", wiring='builder.add_conditional_edges("write", lambda state: 0, {0: "END"})'
    ),
}
# Each of these runs correctly, and fails after its fix.
WORKING_PROGRAMS = {
    "sg104 old value": make_program(IGNORED_ADD, '{"a": state["a"] + [2]}', '{"a": [1]}', "[1, 2]"),
    "sg104 mapped old value": make_program(IGNORED_ADD, '{"a": [state["a"][0], 2]}', '{"a": [1]}', "[1, 2]"),
    "sg104 whole state": make_program(IGNORED_ADD, "state", '{"a": [1]}', "[1]"),
    "sg104 reset": make_program(IGNORED_ADD, '{"a": []}', '{"a": [1]}', "[]"),
    "sg104 unknown update": make_program(IGNORED_ADD, """eval('{"a": None}')""", '{"a": [1]}', "None"),
    "sg104 input": make_program(IGNORED_ADD, '{"a": [2]}', '{"a": None}', "[2]"),
    "sg104 unknown input": make_program(IGNORED_ADD, '{"a": [2]}', """eval('{"a": None}')""", "[2]"),
    "sg104 configured run": make_program(
        IGNORED_ADD,
        '{"a": [2]}',
        '{"a": None}',
        "[2]",
        run="graph.invoke({}) and graph.with_config(tags=[])",
    ),
    "sg104 subgraph": make_program(
        IGNORED_ADD,
        "None",
        '{"a": [1]}',
        "[1]",
        wiring='inner = StateGraph(State).add_node(write).add_edge(START, "write").compile()\n'
        'builder.add_node("inner", inner).add_edge("write", "inner")',
    ),
    "sg104 tool": make_program(
        f"{IGNORED_ADD}\n    messages: list",
        '{"messages": [AIMessage("", tool_calls=[{"name": "clear", "args": {}, "id": "1"}])]}',
        '{"a": [1]}',
        "None",
        setup=f"{MESSAGE_IMPORT}, ToolMessage\n{COMMAND_IMPORT}\nfrom langgraph.prebuilt import ToolNode\n"
        'def clear():\n    """Clear the key."""\n'
        '    return Command(update={"a": None, "messages": [ToolMessage("", tool_call_id="1")]})',
        wiring='builder.add_node("tools", ToolNode([clear])).add_edge("write", "tools")',
    ),
    "sg104 second declaration": make_program(
        "a: list",
        '{"a": [2]}',
        "{}",
        "[2]",
        setup=f"class Private(TypedDict):\n    {IGNORED_ADD}",
        parameters="state: Private",
    ),
    "sg106 counter": make_program(
        "a: Annotated[Optional[dict], operator.add]",
        '{"a": Counter(x=1)}',
        '{"a": Counter(x=1)}',
        "Counter(x=2)",
        setup="from collections import Counter",
    ),
    "sg107 tuple": make_program("a: Annotated[list, operator.iadd]", '{"a": (2,)}', '{"a": [1]}', "[1, 2]"),
    "sg107 input": make_program("a: Annotated[list, operator.iadd]", '{"a": [2]}', '{"a": range(2)}', "[0, 1, 2]"),
    "sg107 pairs": make_program("a: Annotated[dict, operator.ior]", '{"a": [(1, 2)]}', "{}", "{1: 2}"),
    "sg209 parallel writes": make_program(
        "b: int\n    a = int",
        '{"a": 2}',
        '{"b": 1}',
        "None",
        wiring='builder.add_node("other", write).add_edge(START, "other")',
    ),
    "sg209 sends": make_program(
        "b: int\n    a = int",
        '{"a": 2}',
        '{"b": 1}',
        "None",
        setup=COMMAND_IMPORT,
        wiring='builder.add_conditional_edges(START, lambda state: [Send("write", {})])',
    ),
    "sg401 router": make_program(
        "a: int",
        '{"a": 2}',
        "{}",
        "2",
        setup='def route(state):\n    return "END"',
        wiring='builder.add_conditional_edges("write", route)\nassert route({}) == "END"',
    ),
}
# Each of these raises, and is still incorrect after its fix.
FAILING_PROGRAMS = {
    "sg102 negative": make_program("a: Annotated[float, max]", '{"a": -1.0}', '{"a": -5.0}', "-1.0"),
    "sg305 shared node": make_program(
        "a: Annotated[list, operator.add]",
        '{"a": AIMessage("x")}',
        "{}",
        '[AIMessage("x")]',
        setup=f"{MESSAGE_IMPORT}\nclass Other(TypedDict):\n    a: AIMessage",
        wiring='other = StateGraph(Other).add_node(write).add_edge(START, "write").compile()\n'
        'assert other.invoke({})["a"].content == "x"',
    ),
    "sg306 old value": make_program(
        "a: Annotated[list, operator.add]", '{"a": state["a"] + [2]},', '{"a": [1]}', "[1, 2]"
    ),
    "sg311 own class": make_program(
        "a: int",
        '{"a": config.limit}',
        "{}",
        "2",
        setup="class Limits:\n    limit = 2",
        parameters="state, config: Optional[Limits]",
    ),
    "sg401 label": make_program(
        "a: int", '{"a": 2}', "{}", "2", wiring='builder.add_conditional_edges("write", lambda state: "END", ["END"])'
    ),
}


@pytest.mark.parametrize("name", SAFE_PROGRAMS)
def test_safe_fix_corrects_program(project, run_on_langgraph, name):
    path = project.write_file("graph.py", SAFE_PROGRAMS[name])
    assert run_on_langgraph(path).error
    assert project.run_check("--fix").exit_status == 0
    assert run_on_langgraph(path).error is None


@pytest.mark.parametrize("name", WORKING_PROGRAMS | FAILING_PROGRAMS)
def test_fix_that_breaks_program_is_unsafe(project, run_on_langgraph, name):
    path = project.write_file("graph.py", (WORKING_PROGRAMS | FAILING_PROGRAMS)[name])
    assert (run_on_langgraph(path).error is None) == (name in WORKING_PROGRAMS)
    assert [fix.is_safe for fix in get_fixes(path)] == [False]
    apply_file_fixes(path)
    error = run_on_langgraph(path).error
    assert error
    assert not error.startswith(("SyntaxError", "NameError"))


@pytest.mark.parametrize(
    "usage",
    [
        "",
        'graph = StateGraph(State).add_node("n", lambda state: None).add_edge(START, "n").compile()',
        'graph = StateGraph(State).add_node("n", lambda state: None).add_edge(START, "n").compile(saver)\n'
        "graph.invoke({})",
    ],
    ids=["no graph", "no run", "checkpointer"],
)
def test_fix_is_unsafe_if_writers_are_in_other_files(project, usage):
    path = project.write_file(
        "state.py", f"{HEADER}from db import saver\nclass State(TypedDict):\n    {IGNORED_ADD}\n{usage}"
    )
    assert [fix.is_safe for fix in get_fixes(path)] == [False]


@pytest.mark.parametrize(
    "fixture",
    [
        fixture
        for fixture in ALL_FIXTURES
        if fixture.path.parent.name in FIXABLE_CODES and any(fix.is_safe for fix in get_fixes(*fixture.files))
    ],
    ids=str,
)
def test_safe_fix_removes_fixture_diagnostic(fixture, project, run_on_langgraph):
    copy = fixture._replace(path=project.root / fixture.path.name)
    (shutil.copytree if fixture.path.is_dir() else shutil.copy)(fixture.path, copy.path)
    before, fix_count = run_on_langgraph(copy.entry_path), sum(fix.is_safe for fix in get_fixes(*copy.files))
    diagnostic_count = len(project.run_check().codes)

    remaining_codes = project.run_check("--fix").codes
    assert len(remaining_codes) <= diagnostic_count - fix_count
    assert project.run_check("--diff")[:2] == (0, "")

    after = run_on_langgraph(copy.entry_path)
    if not remaining_codes:
        # A fixture that runs asserts its incorrect result, so its assertions fail after the fix.
        assert after.error is None if before.error else after.error is None or after.error.startswith("AssertionError")
        assert (after.error, after.channels) != (before.error, before.channels)
    assert not any(name in (after.error or "") for name in ("SyntaxError", "NameError"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('Annotated[list, operator.add, "a", "b"]  # why', 'Annotated[list, "a", "b", operator.add]  # why'),
        ("Optional[Annotated[list, operator.add]]", "Annotated[Optional[list], operator.add]"),
        ("None | Annotated[list, operator.add]", "Annotated[None | list, operator.add]"),
        (
            "NotRequired[Optional[Annotated[list, 1, operator.add]]]",
            "NotRequired[Annotated[Optional[list], 1, operator.add]]",
        ),
        ('Annotated[list, "operator.add"]', "Annotated[list, operator.add]"),
        ('Annotated[dict, "é😀", operator.add]', 'Annotated[dict, "é😀", operator.or_]'),
        ("Annotated[int, (max)]", "Annotated[int, (lambda current, update: max(current, update))]"),
        (
            'Annotated[\n        list,\n        operator.add,  # merges\n        "notes",  # shown\n    ]',
            'Annotated[\n        list,\n        "notes",  # shown\n        operator.add,  # merges\n    ]',
        ),
    ],
)
def test_rewrites_preserve_comments_and_formatting(project, before, after):
    path = project.write_file("state.py", WITH_OPERATOR.format(before))
    assert project.run_check("--fix").exit_status == 0
    assert path.read_text("utf-8") == WITH_OPERATOR.format(after)


@pytest.mark.parametrize(
    "annotation",
    [
        "Annotated[int, min]",
        "Optional[Annotated[list, operator.add]] = None",
        "list[Annotated[int, operator.add]]",
        '"Annotated[int, max]"',
        "Annotated[int, max]  # noqa",
    ],
)
def test_annotation_without_safe_fix_is_unchanged(project, annotation):
    path = project.write_file("state.py", WITH_OPERATOR.format(annotation))
    project.run_check("--fix")
    assert path.read_text() == WITH_OPERATOR.format(annotation)


def make_edge_program(prefix, target, suffix=""):
    return f"""{prefix}
builder = StateGraph(dict).add_node("n", lambda state: None).set_entry_point("n")
builder.add_edge("n", {target}).compile(){suffix}
"""


GRAPH_IMPORT = "from langgraph.graph import StateGraph"
END_IMPORT = "from langgraph.graph import END"


@pytest.mark.parametrize(
    ("prefix", "expression"),
    [
        (f"{GRAPH_IMPORT}, END as FINISH", "FINISH"),
        (f"{GRAPH_IMPORT}\nfrom langgraph.constants import END", "END"),
        (f"{GRAPH_IMPORT}\nimport langgraph.graph", "langgraph.graph.END"),
        (f"from os.path import *\n{GRAPH_IMPORT}, END", "END"),
        (f"{GRAPH_IMPORT}, END\nclass Range:\n    END: int", "END"),
    ],
)
def test_import_is_reused(project, run_on_langgraph, prefix, expression):
    path = project.write_file("graph.py", make_edge_program(prefix, '"END"'))
    assert run_on_langgraph(path).error
    assert apply_file_fixes(path) == make_edge_program(prefix, expression)
    assert run_on_langgraph(path).error is None


@pytest.mark.parametrize(
    ("prefix", "suffix", "expected_prefix"),
    [
        (GRAPH_IMPORT, "", f"{GRAPH_IMPORT}\n{END_IMPORT}"),
        (GRAPH_IMPORT, f"\n{END_IMPORT}", f"{GRAPH_IMPORT}\n{END_IMPORT}"),
        (
            f"{GRAPH_IMPORT}\nif False:\n    {END_IMPORT}",
            "",
            f"{GRAPH_IMPORT}\n{END_IMPORT}\nif False:\n    {END_IMPORT}",
        ),
        (f"import os\nos.getcwd()\n{GRAPH_IMPORT}", "", f"import os\nos.getcwd()\n{GRAPH_IMPORT}\n{END_IMPORT}"),
        (f"#!/bin/python\n{GRAPH_IMPORT}; x = 1", "", f"#!/bin/python\n{END_IMPORT}\n{GRAPH_IMPORT}; x = 1"),
        (f'"""Doc."""\n{GRAPH_IMPORT}; x = 1', "", f'"""Doc."""\n{END_IMPORT}\n{GRAPH_IMPORT}; x = 1'),
    ],
)
def test_import_is_added_before_use(project, run_on_langgraph, prefix, suffix, expected_prefix):
    path = project.write_file("graph.py", make_edge_program(prefix, '"END"', suffix))
    assert run_on_langgraph(path).error
    assert apply_file_fixes(path) == make_edge_program(expected_prefix, "END", suffix)
    assert run_on_langgraph(path).error is None


def test_import_precedes_use_on_import_line(project, run_on_langgraph):
    text = make_edge_program(GRAPH_IMPORT, '"END"').strip().replace("\n", "; ") + "\n"
    path = project.write_file("graph.py", text)
    assert run_on_langgraph(path).error
    assert apply_file_fixes(path) == f"{END_IMPORT}\n" + text.replace('"END"', "END")
    assert run_on_langgraph(path).error is None


def test_stdlib_import_is_added_after_future_import(project):
    header = '"""Doc."""\nfrom __future__ import annotations\n'
    path = project.write_file("state.py", f"{header}from operator import add\n" + STATE.format("Annotated[dict, add]"))
    expected_imports = f"{header}import operator\nfrom operator import add\n"
    assert apply_file_fixes(path) == expected_imports + STATE.format("Annotated[dict, operator.or_]")


@pytest.mark.parametrize(
    "binding",
    [
        "from os.path import *",
        f"{END_IMPORT}\nfrom os.path import *",
        f"{END_IMPORT}\ndel END",
        "from os import sep as END",
        "END, _ = 1, 2",
        "with open(__file__) as END: pass",
        "try: pass\nexcept OSError as END: pass",
        "match 1:\n    case END: pass",
        "type END = int",
        "def f[END](): pass",
        "[END for END in ()]",
        f"def f():\n    {END_IMPORT}",
    ],
)
def test_no_fix_if_import_could_shadow_or_be_shadowed(project, binding):
    path = project.write_file("graph.py", make_edge_program(f"{GRAPH_IMPORT}\n{binding}", '"END"'))
    assert (get_codes(check_file(path)), get_fixes(path)) == (["SG401"], [])


@pytest.mark.parametrize(("encoding", "header"), [("utf-8-sig", "# é"), ("latin-1", "# coding: latin-1\n# é")])
def test_encoding_line_endings_mode_and_symlink_are_preserved(project, encoding, header):
    def encode_source(text):
        return f"{header}\n{text}".rstrip().replace("\n", "\r\n").encode(encoding)

    target = project.write_file("target.txt", encode_source(STATE.format('Annotated[list, "add_messages"]')))
    target.chmod(0o751)
    (link := project.root / "state.py").symlink_to(target)
    assert project.run_check("--fix").exit_status == 0
    with_import = STATE.replace("class ", "from langgraph.graph.message import add_messages\nclass ")
    assert target.read_bytes() == encode_source(with_import.format("Annotated[list, add_messages]"))
    assert (link.is_symlink(), target.stat().st_mode & 0o777, len(list(project.root.iterdir()))) == (True, 0o751, 2)


def test_unsafe_fix_is_skipped_beside_safe_fix(project):
    text = f"""{HEADER}class State(TypedDict):
    log: Annotated[list, operator.add, "the node appends by itself"]
    best: Annotated[int, max]
builder = StateGraph(State).add_node("note", lambda state: {{"log": state["log"] + [1]}})
builder.set_entry_point("note").compile().invoke({{}})
"""
    path = project.write_file("graph.py", text)
    assert project.run_check("--fix").codes == ["SG104"]
    assert path.read_text() == text.replace("max]", "lambda current, update: max(current, update)]")


def test_annotation_evaluated_with_two_types_is_unchanged(project):
    text = f"""{HEADER}def build(kind):
    class State(TypedDict):
        data: Annotated[kind, operator.add]
    StateGraph(State).add_node("n", lambda state: None).set_entry_point("n").compile().invoke({{}})
build(list), build(dict)
"""
    path = project.write_file("graph.py", text)
    assert (project.run_check("--fix").codes, path.read_text()) == (["SG106"], text)


def test_diff_prints_applicable_patch_without_writing(project):
    path = project.write_file("state.py", text := STATE.format("Annotated[int, max]").rstrip())
    diff = project.run_check("--diff")
    assert (diff.exit_status, path.read_text()) == (1, text)
    assert project.run_command("git", "apply", stdin=diff.stdout.encode()).exit_status == 0
    assert check_file(path) == []


def test_read_only_file_is_reported_and_unchanged(project):
    path = project.write_file("state.py", STATE.format("Annotated[int, max]"))
    path.chmod(0o444)
    assert "read-only" in project.run_check("--fix").stderr
    assert get_codes(check_file(path)) == ["SG102"]
