"""Tests the real server process with pygls' client."""

import asyncio
import sys

import pytest
from fault_injection import inject_fault
from lsp_client import get_span, start_editor
from lsprotocol import types
from support import (
    EXAMPLE_DIRECTORY,
    GRAPH_SOURCE,
    HEADER,
    IMPORTER_SOURCE,
    INVALID_REDUCER,
    SG101_SOURCE,
    SG303_NODE,
    VALID_NODE,
    VALID_REDUCER,
)


def test_ranges_are_utf16_and_severity_follows_langgraph(tmp_path):
    async def run_session():
        async with start_editor(tmp_path) as editor:
            text = SG101_SOURCE.replace("[list,", '[list, "😀",') + '    more: Annotated[list, operator.add, ""]\n'
            editor.open_document("state.py", text.replace("return notes", "return notes  # \f").replace("\n", "\r\n"))
            return await editor.wait_for_diagnostics("state.py")

    error, warning = asyncio.run(run_session())
    assert (error.code, error.severity, get_span(error.range)) == (
        "SG101",
        types.DiagnosticSeverity.Error,
        (6, 33, 6, 37),
    )
    assert (warning.code, warning.severity) == ("SG104", types.DiagnosticSeverity.Warning)
    assert get_span(error.related_information[0].location.range) == (3, 4, 3, 8)


def test_an_unsaved_edit_updates_the_importer(project):
    project.write_file("reducers.py", VALID_REDUCER)

    async def run_session():
        async with start_editor(project.root) as editor:
            editor.open_document("graph.py", IMPORTER_SOURCE)
            yield await editor.wait_for_diagnostics("graph.py")
            editor.open_document("reducers.py", VALID_REDUCER)
            editor.change_document("reducers.py", INVALID_REDUCER)
            yield await editor.wait_for_diagnostics("graph.py")
            editor.client.text_document_did_close(
                types.DidCloseTextDocumentParams(editor.get_identifier("reducers.py"))
            )
            yield await editor.wait_for_diagnostics("graph.py")

    async def collect_codes():
        return [[diagnostic.code for diagnostic in diagnostics] async for diagnostics in run_session()]

    assert asyncio.run(collect_codes()) == [[], ["SG101"], []]


def test_quick_fixes_include_unsafe_fixes(tmp_path):
    async def run_session():
        async with start_editor(tmp_path) as editor:
            editor.open_document(
                "graph.py",
                SG101_SOURCE.replace("list, tidy]", "int, max]")
                + 'StateGraph(State).add_node("a", lambda s: {"ntoes": 1}).set_entry_point("a").compile().invoke({})',
            )
            return [
                await editor.request_code_actions("graph.py", diagnostic)
                for diagnostic in await editor.wait_for_diagnostics("graph.py")
            ]

    (safe_fix,), (unsafe_fix,) = asyncio.run(run_session())
    ((edit,),) = unsafe_fix.edit.changes.values()
    assert (safe_fix.is_preferred, unsafe_fix.is_preferred) == (True, False)
    assert (get_span(edit.range), edit.new_text) == ((7, 43, 7, 50), '"notes"')


def test_hover_shows_channel_reducer_and_writers():
    async def run_session():
        async with start_editor(EXAMPLE_DIRECTORY) as editor:
            for name in ("graph.py", "state.py"):
                editor.open_document(name, (EXAMPLE_DIRECTORY / name).read_text())
            return await editor.request_hover("state.py", 7), await editor.request_hover("state.py", 4)

    field_hover, class_hover = asyncio.run(run_session())
    assert field_hover.splitlines()[:3] == [
        "notes: BinaryOperatorAggregate",
        "reducer: operator.add",
        "written by: search_papers, review (in graph.py)",
    ]
    assert class_hover is None


def test_hover_explains_a_gap_in_a_file_of_nodes(project):
    nodes = "import vendor\ndef search(state):\n    return vendor.search(state)\n"
    project.write_file("nodes.py", nodes)
    project.write_file("graph.py", f"{HEADER}from nodes import search\nStateGraph(dict).add_node(search).compile()")

    async def run_session():
        async with start_editor(project.root) as editor:
            editor.open_document("nodes.py", nodes)
            return [await editor.request_hover("nodes.py", line) for line in range(4)]

    (hover,) = filter(None, asyncio.run(run_session()))
    explanation = project.run_stategraph("coverage").stdout.splitlines()[1:4]
    assert hover.splitlines() == ["node 'search' returns an unknown value", *map(str.strip, explanation)]


def test_incomplete_source_never_stops_the_server(tmp_path):
    async def run_session():
        async with start_editor(tmp_path) as editor:
            editor.open_document("state.py", "")
            for length in range(0, len(SG101_SOURCE), 3):
                await editor.wait_for_diagnostics("state.py")
                editor.change_document("state.py", SG101_SOURCE[:length])
                await editor.request_hover("state.py", SG101_SOURCE[:length].count("\n"))
            await editor.wait_for_diagnostics("state.py")
            editor.change_document("state.py", SG101_SOURCE)
            return await editor.wait_for_diagnostics("state.py")

    assert [diagnostic.code for diagnostic in asyncio.run(run_session())] == ["SG101"]


def test_a_change_on_disk_to_a_closed_file_updates_the_importer(project):
    async def run_session():
        reducers = project.write_file("reducers.py", VALID_REDUCER)
        async with start_editor(project.root) as editor:
            (registration,) = (await asyncio.wait_for(editor.registrations.get(), 60)).registrations
            editor.open_document("graph.py", IMPORTER_SOURCE)
            before = await editor.wait_for_diagnostics("graph.py")
            project.write_file("reducers.py", INVALID_REDUCER)
            event = types.FileEvent(reducers.as_uri(), types.FileChangeType.Changed)
            editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
            return (
                registration.method,
                before,
                [diagnostic.code for diagnostic in await editor.wait_for_diagnostics("graph.py")],
            )

    assert asyncio.run(run_session()) == (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, [], ["SG101"])


def test_file_level_noqa_clears_only_that_file(tmp_path):
    async def collect_diagnostics():
        async with start_editor(tmp_path) as editor:
            editor.open_document("ignored.py", f"# flake8: noqa\n{SG101_SOURCE}")
            ignored = await editor.wait_for_diagnostics("ignored.py")
            editor.open_document("other.py", SG101_SOURCE)
            return ignored, [diagnostic.code for diagnostic in await editor.wait_for_diagnostics("other.py")]

    assert asyncio.run(collect_diagnostics()) == ([], ["SG101"])


@pytest.mark.parametrize("debug", ["", "1"])
def test_an_internal_error_does_not_stop_the_server(project, monkeypatch, debug):
    project.write_file("reducers.py", VALID_REDUCER)
    # Like a panic in libcst, it is raised in the thread of the analysis.
    statement = "if sys.modules['threading'].current_thread().daemon: raise BaseException('injected')"
    inject_fault(project, monkeypatch, str(project.root / "reducers.py"), statement)
    monkeypatch.setenv("STATEGRAPH_DEBUG", debug)

    async def collect_diagnostics():
        async with start_editor(project.root) as editor:
            editor.open_document("graph.py", IMPORTER_SOURCE)
            failed = await editor.wait_for_diagnostics("graph.py")
            editor.open_document("other.py", SG101_SOURCE)
            return failed + await editor.wait_for_diagnostics("other.py")

    error, other = asyncio.run(collect_diagnostics())
    assert (error.code, "injected" in error.message, other.code) == ("SG001", True, "SG101")


def test_the_error_without_pygls_names_the_lsp_extra(project):
    script = "import sys; sys.modules['pygls'] = None\n"
    script += "from flake8_stategraph.frontends.cli import main; sys.exit(main(['lsp']))"
    result = project.run_command(sys.executable, "-c", script)
    assert (result.exit_status, "[lsp]" in result.stderr) == (2, True)


def test_a_node_file_gets_findings_and_quick_fixes_while_its_graph_is_closed(project):
    project.write_file("graph.py", GRAPH_SOURCE)
    project.write_file("nodes.py", VALID_NODE)

    async def edit_node():
        async with start_editor(project.root) as editor:
            editor.open_document("nodes.py", VALID_NODE)
            assert await editor.wait_for_diagnostics("nodes.py") == []
            editor.change_document("nodes.py", SG303_NODE)
            (diagnostic,) = await editor.wait_for_diagnostics("nodes.py")
            (action,) = await editor.request_code_actions("nodes.py", diagnostic)
            editor.open_document("graph.py", GRAPH_SOURCE)
            assert await editor.wait_for_diagnostics("graph.py") == []
            return diagnostic, action

    diagnostic, action = asyncio.run(edit_node())
    assert (diagnostic.code, get_span(diagnostic.range), action.title) == (
        "SG303",
        (1, 12, 1, 20),
        "Change to 'result'",
    )
    assert [related.location.uri for related in diagnostic.related_information] == [
        (project.root / "graph.py").as_uri()
    ]
