import pytest
from run_on_releases import get_expected_codes, get_program_path
from support import HEADER, check_file, get_codes

from flake8_stategraph.project.targets import LANGGRAPH, Change

for_each_change = pytest.mark.parametrize("change", Change, ids=lambda change: change.name.lower())


def check_program(project, change, operator):
    """Check the program of `change` in a project that requires `operator` and the first version with `change`."""
    specifier = operator + ".".join(map(str, change.first_version))
    line = (
        f'dependencies = ["langgraph{specifier}"]'
        if change.product == LANGGRAPH
        else f'requires-python = "{specifier}"'
    )
    project.write_file("pyproject.toml", f"[project]\n{line}\n")
    return get_codes(check_file(project.write_file("graph.py", get_program_path(change).read_text("utf-8"))))


@for_each_change
def test_the_installed_versions_have_the_change(change, run_on_langgraph):
    has_failed = run_on_langgraph(get_program_path(change)).error is not None
    assert has_failed == bool(get_expected_codes(change, has_change=True))


@for_each_change
def test_findings_follow_the_target_version(project, change):
    assert check_program(project, change, "<") == get_expected_codes(change, has_change=False)
    assert check_program(project, change, ">=") == get_expected_codes(change, has_change=True)


@for_each_change
def test_a_range_around_a_change_gives_no_finding(project, change):
    assert check_program(project, change, "<=") == []


@pytest.mark.parametrize(("version", "expected_codes"), [((0, 3, 5), []), ((0, 3), []), ((0, 3, 6), ["SG204"])])
def test_an_unresolved_router_annotation_raises_only_where_it_is_read(project, version, expected_codes):
    text = f"{HEADER}def route(state) -> 'Missing': ...\nStateGraph(dict).add_conditional_edges(START, route)\n"
    assert get_codes(check_file(project.write_file("graph.py", text), langgraph_version=version)) == expected_codes


@pytest.mark.parametrize(("specifier", "expected_codes"), [("==3.13.*", []), (">=3.12", []), (">=3.14", ["SG203"])])
def test_an_inherited_reducer_factory_is_called_again_only_by_lazy_annotations(project, specifier, expected_codes):
    project.write_file("pyproject.toml", f'[project]\nrequires-python = "{specifier}"\n')
    text = f"""{HEADER}
def create_reducer():
    def merge(current, update):
        return current + update
    return merge
class Input(TypedDict):
    items: Annotated[list, create_reducer()]
class State(Input):
    text: str
StateGraph(State, input_schema=Input)
"""
    assert get_codes(check_file(project.write_file("graph.py", text))) == expected_codes


def test_a_range_keeps_the_findings_that_hold_for_all_of_it(project):
    project.write_file("pyproject.toml", '[project]\nrequires-python = ">=3.9"\ndependencies = ["langgraph>=0.2"]\n')
    text = f"""{HEADER}
from typing import NotRequired
class State(TypedDict):
    notes: NotRequired[Annotated[list, operator.add, "all notes"]]
def route(state: State):
    return END if state["missing"] else "work"
builder = StateGraph(State).add_node("work", lambda state: {{"undeclared": 1}})
builder.add_edge(START, "work").add_conditional_edges("work", route).compile()
"""
    assert sorted(get_codes(check_file(project.write_file("graph.py", text)))) == ["SG104", "SG303", "SG307"]
