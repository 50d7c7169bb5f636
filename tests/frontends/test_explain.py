import json
import re

import pytest
from support import ALL_FIXTURES, EXAMPLE_DIRECTORY, HEADER, Project

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.frontends.explain.description import describe_model
from flake8_stategraph.project.settings import Settings


def test_every_table_matches_the_real_channels(run_on_langgraph, subtests):
    compared_count = unknown_count = 0
    checker = Checker(Settings(), use_cache=False)
    for fixture in ALL_FIXTURES:
        execution = run_on_langgraph(fixture.entry_path)
        if execution.error and not re.match("InvalidUpdateError|KeyError|GraphRecursionError", execution.error):
            continue  # the error may have interrupted graph construction
        graphs = checker.query_model(str(fixture.entry_path), fixture.entry_path.read_text("utf-8"), describe_model)
        for line in {line for file, line, _ in execution.channels if file == str(fixture.entry_path)}:
            real_channel_tables = [
                real_channels
                for file, call_line, real_channels in execution.channels
                if (file, call_line) == (str(fixture.entry_path), line)
            ]
            described_graphs = [
                graph
                for graph in graphs
                if graph.kind == "StateGraph" and graph.place.endswith(f"{fixture.entry_path.name}:{line}")
            ]
            with subtests.test(str(fixture)):
                assert not described_graphs or all(
                    any(matches_channels(graph, real_channels) for graph in described_graphs)
                    for real_channels in real_channel_tables
                )
            compared_count += bool(described_graphs)
            unknown_count += not any(
                graph.all_keys_known and all(key.channel != "unknown" for key in graph.keys)
                for graph in described_graphs
            )
    assert unknown_count < compared_count / 10


def matches_channels(graph, real_channels):
    known_channels = {key.name: key.channel for key in graph.keys if key.channel != "unknown"}
    return known_channels.items() <= real_channels.items() and (
        not graph.all_keys_known or {key.name for key in graph.keys} == real_channels.keys()
    )


def test_table_format():
    readers = "review, write, after_review"
    lines = Project(EXAMPLE_DIRECTORY).run_stategraph("explain", "graph.py").stdout.splitlines()
    assert [re.split(" {2,}", line.strip()) for line in lines if line] == [
        ["StateGraph(State) at graph.py:8"],
        ["key", "channel", "reducer", "decided by", "written by", "read by"],
        ["topic", "LastValue", "-", "source", "-", "search_web, search_papers"],
        ["sources", "LastValue", "-", "source", "search_web", "-"],
        ["notes", "BinaryOperatorAggregate", "operator.add", "source", "search_papers, review", readers],
        ["status", "LastValue", "-", "source", "search_web, search_papers", "-"],
        ["report", "LastValue", "-", "source", "-", "-"],
        ["Can share a step: search_web, search_papers"],
        ["Clash on status: search_web and search_papers"],
    ]


def test_json_includes_the_reason_for_an_unknown_channel(project):
    project.write_file(
        "graph.py",
        f"{HEADER}from absent import merge\nclass State(TypedDict):\n    a: Annotated[list, merge]\nStateGraph(State)",
    )
    ((key,),) = (
        graph["keys"] for graph in json.loads(project.run_stategraph("explain", "--format=json", "graph.py").stdout)
    )
    assert (key["channel"], key["reason"]) == ("unknown", "absent.merge could not be read")


def test_mermaid_marks_write_conflicts_and_escapes_names(project):
    assert (
        Project(EXAMPLE_DIRECTORY)
        .run_stategraph("explain", "--format=mermaid", "graph.py")
        .stdout.count("clash on status")
        == 2
    )
    project.write_file(
        "graph.py", f"""{HEADER}StateGraph(dict).add_node('"]\\nclick <b>`', print).add_edge(START, "end")"""
    )
    chart = project.run_stategraph("explain", "--format=mermaid", "graph.py").stdout
    assert '["#34;#93;#92;nclick #60;b#62;#96;"]' in chart


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("search_web", "search_web"),
        ("re-rank (v2)", "re-rank (v2)"),
        ("résumé_검색", "résumé_검색"),
        ("1. plan", "1#46; plan"),
        ("_draft_", "#95;draft#95;"),
        ("a __b__ *c*", "a #95;#95;b#95;#95; #42;c#42;"),
        ("- fa;b #35; %%", "#45; fa#59;b #35;35#59; #37;#37;"),
    ],
)
def test_mermaid_escapes_only_what_could_be_markup(project, name, label):
    project.write_file("graph.py", f"{HEADER}StateGraph(dict).add_node({name!r}, print)")
    assert f'["{label}"]' in project.run_stategraph("explain", "--format=mermaid", "graph.py").stdout


def test_a_directory_gives_each_graph_once_and_names_the_invalid_files(project):
    project.write_file("app/first.py", f"{HEADER}builder = StateGraph(dict).add_node('a', print)")
    project.write_file("app/second.py", f"{HEADER}import first\nStateGraph(dict).add_node('b', print)")
    project.write_file("app/invalid.py", f"{HEADER}StateGraph(")
    project.write_file("app/unrelated.py", "def (")
    result = project.run_stategraph("explain", "--format=json", "app", "app/first.py")
    assert [graph["place"] for graph in json.loads(result.stdout)] == ["app/first.py:4", "app/second.py:5"]
    assert (result.exit_status, re.findall(r"\w+\.py", result.stderr)) == (2, ["invalid.py"])


@pytest.mark.parametrize(("name", "cause"), [("gone.py", "no such file"), ("broken.py", "parse")])
def test_a_missing_or_invalid_file_is_an_error(project, name, cause):
    project.write_file("broken.py", "def (")
    result = project.run_stategraph("explain", name)
    assert (result.exit_status, cause in result.stderr) == (2, True)
