import pytest
from support import ALL_FIXTURES, FIXTURES_DIRECTORY, Project, check_file


def collect_diagnostics(fixture):
    return {
        (path, diagnostic.span, diagnostic.code, diagnostic.message)
        for path in fixture.files
        for diagnostic in check_file(path)
        if not diagnostic.has_noqa
    }


@pytest.mark.parametrize("fixture", ALL_FIXTURES, ids=str)
def test_diagnostics_match_the_markers(fixture):
    actual = {(path, span.line, code) for path, span, code, _ in collect_diagnostics(fixture)}
    assert actual - (fixture.get_markers("allow") - fixture.get_markers("expect")) == fixture.get_markers("expect")


@pytest.mark.parametrize("fixture", ALL_FIXTURES, ids=str)
def test_langgraph_behaviour_matches_the_truth_comment(fixture, run_on_langgraph):
    execution = run_on_langgraph(fixture.entry_path)
    assert execution.matches_expectation(*fixture.expected_behaviour), execution


def test_front_ends_prefilter_cache_and_workers_give_equal_output():
    project, paths = (
        Project(FIXTURES_DIRECTORY),
        [fixture.path.relative_to(FIXTURES_DIRECTORY) for fixture in ALL_FIXTURES],
    )
    results = [
        project.run_flake8("--isolated", "--extend-select=SG9", "-j2", *paths),
        project.run_flake8("--isolated", "--extend-select=SG9", "-j1", *paths),
        project.run_check("--select=SG,SG9", *paths),
        project.run_check("--select=SG,SG9", "--no-cache", *paths, env={"STATEGRAPH_NO_PREFILTER": "1"}),
    ]
    first_output, *other_outputs = (sorted(result.stdout.splitlines()) for result in results)
    assert len(first_output) >= sum(len(fixture.get_markers("expect")) for fixture in ALL_FIXTURES)
    assert other_outputs == [first_output] * 3
