import json
import sys

import pytest
from support import HEADER, SG101_SOURCE


def build_notebook(*cells):
    json_cells = [{"cell_type": "markdown", "source": ["# StateGraph(None)"]}]
    json_cells += [{"cell_type": "code", "source": cell.splitlines(True), "outputs": []} for cell in cells]
    return json.dumps({"cells": json_cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def test_diagnostics_are_located_by_cell_and_line(project):
    magics = (
        "%%capture\n%pip install langgraph \\\n  langchain\n!echo it's\nfiles = !ls\nStateGraph?\nif files:\n    !ls"
    )
    project.write_file(
        "tour.ipynb", build_notebook(magics, "%%bash\nStateGraph(None)", "x = (5\n% 2)\n%time y = 1", SG101_SOURCE)
    )
    assert project.run_check().locations == ["tour.ipynb:cell 5:7:28 SG101"]
    assert "     7 |     notes: Annotated[list, tidy]" in project.run_stategraph("check").stdout
    (diagnostic,) = json.loads(project.run_check("--format=json").stdout)
    assert (diagnostic["cell"], diagnostic["line"], diagnostic["related"][0]["line"]) == (5, 7, 4)


def test_later_cells_redefine_earlier_names(project):
    state = "class State(TypedDict):\n    {}: str\n"
    graph = (
        'builder = StateGraph(State).add_node("a", lambda state: {"text": "a"})\nawait builder.compile().ainvoke({})'
    )
    graph = graph.replace("\nawait", '.add_edge(START, "a")\nawait')
    project.write_file("tour.ipynb", build_notebook(HEADER, state.format("text"), graph, state.format("other"), graph))
    assert project.run_check().locations == ["tour.ipynb:cell 6:1:58 SG303"]


def test_time_magics_indented_cells_and_infinite_loops(project):
    cells = (
        HEADER + 'builder = StateGraph(dict).add_node("a", print).add_node("b", print)',
        '  builder.add_edge(START, "a")\n  for _ in [1]:\n    %time builder.add_edge("a", "b")',
        "graph = %time builder.compile()",
        "while True:\n    graph.invoke({})",
        'builder.add_edge("b", "a")',
    )
    project.write_file("tour.ipynb", build_notebook(*cells))
    assert project.run_check().locations == ["tour.ipynb:cell 6:1:1 SG408"]


def test_a_message_names_the_other_cell(project):
    nodes = [f'builder.add_node("{name}", lambda state: {{}}).add_edge(START, "{name}")' for name in "ab"]
    project.write_file("tour.ipynb", build_notebook(HEADER + "builder = StateGraph(dict)", *nodes))
    assert "node 'a' (tour.ipynb:cell 3:1)" in project.run_check().stdout


def test_noqa_and_an_invalid_cell_without_graph_code(project):
    project.write_file(
        "tour.ipynb", build_notebook("this is prose", SG101_SOURCE.replace("tidy]", "tidy]  # noqa"), SG101_SOURCE)
    )
    assert project.run_check().locations == ["tour.ipynb:cell 4:7:28 SG101"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (build_notebook(SG101_SOURCE).encode("utf-16"), "decoded"),
        ("<<<<<<< HEAD\n" + build_notebook(SG101_SOURCE), "not valid JSON"),
        (json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": SG101_SOURCE}]}]}), "format 4"),
        (build_notebook("g = StateGraph(\n"), "not valid Python"),
        (build_notebook("from app import builder", "builder.add_edge(", "builder.compile()"), "not valid Python"),
    ],
)
def test_an_invalid_notebook_with_graph_code_is_reported(project, content, cause):
    project.write_file("tour.ipynb", content)
    result = project.run_check()
    assert (result.codes, cause in result.stdout) == (["SG001"], True)


def test_fix_reports_that_notebooks_are_not_fixed(project):
    path = project.write_file("tour.ipynb", content := build_notebook(SG101_SOURCE.replace("list, tidy", "int, max")))
    assert "notebooks are not fixed" in project.run_check("--fix").stderr
    assert path.read_text() == content


def test_notebooks_without_graph_code_pass(project):
    deno_notebook = json.loads(build_notebook("const graph = new StateGraph(State);"))
    contents = {
        "format3": json.dumps({"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": "print(1)"}]}]}),
        "lfs_pointer": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
        "conflict": '<<<<<<< HEAD\n{"cells": []}',
        "binary": b"\xff\xfe\0",
        "array": "[]",
        "networkx": build_notebook("import networkx", "graph.add_edge(1, 2)\nprint graph").replace("StateGraph", ""),
        "deno": json.dumps(deno_notebook | {"metadata": {"kernelspec": {"language": "typescript"}}}),
    }
    for name, content in contents.items():
        project.write_file(f"{name}.ipynb", content)
    assert project.run_check() == (0, "", "")


@pytest.mark.parametrize(
    "code",
    [
        "x = (5\n\n# comment\n% 2\n!= 1)",
        "x = 5 \\\n% 2",
        'x = """\n!echo """',
        "x = f'''({5\n% 2}\n%s'''",
        "ls = [\n1]\ncat += (\n1)\ncd , pip = (\n1, 2)",
        "!echo (\n\n# it's\n!echo '''\npip install x>=1\ncd ..",
        "if x:\n    !ls \\\n  -l\nelse:\n\n    x = !ls",
        "%time x = [\n5\n% 2]",
    ],
)
def test_magics_are_distinguished_from_python(project, code):
    project.write_file("tour.ipynb", build_notebook(f"!ls\n{code}\n!ls\n{SG101_SOURCE}"))
    assert project.run_check().locations == [f"tour.ipynb:cell 2:{code.count('\n') + 10}:28 SG101"]


def test_the_parse_count_is_independent_of_the_magic_count(project):
    script = """
import sys
from flake8_stategraph.frontends.cli import main
sys.addaudithook(lambda event, arguments: event == "compile" and "sentinel_0" in str(arguments[0]) and print("parsed"))
main(["check", "--format=concise"])
"""
    parse_counts = []
    for magic_count in (2, 200):
        cell = "".join(f"sentinel_{index} = 1\n!echo {index}\n" for index in range(magic_count))
        project.write_file("tour.ipynb", build_notebook(cell, SG101_SOURCE))
        result = project.run_command(sys.executable, "-c", script)
        assert result.codes == ["SG101"]
        parse_counts.append(result.stdout.count("parsed"))
    assert parse_counts[0] == parse_counts[1] > 0
