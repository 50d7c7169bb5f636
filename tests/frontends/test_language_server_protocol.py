"""The server's life cycle, cancellation, notebooks, and other duties under the specification."""

import asyncio
import json
import re

import pytest
from fault_injection import inject_fault
from lsp_client import get_span, start_editor
from lsprotocol import types
from support import GRAPH_SOURCE, HEADER, SG101_SOURCE, SG303_NODE, VALID_NODE, VALID_REDUCER

INITIALIZE = {"id": 1, "method": "initialize", "params": {"capabilities": {}}}
SHUTDOWN = {"id": 2, "method": "shutdown"}
HOVER = {
    "id": 3,
    "method": "textDocument/hover",
    "params": {"textDocument": {"uri": "file:///a.py"}, "position": {"line": 0, "character": 0}},
}
OPEN = {
    "method": "textDocument/didOpen",
    "params": {"textDocument": {"uri": "untitled:a", "languageId": "python", "version": 1, "text": SG101_SOURCE}},
}
EXIT = {"method": "exit"}


@pytest.mark.parametrize(
    ("messages", "expected_responses", "expected_status"),
    [
        ([INITIALIZE, SHUTDOWN, OPEN, HOVER, EXIT], [(1, None), (2, None), (3, -32600)], 0),
        ([INITIALIZE, EXIT], [(1, None)], 1),
        ([OPEN, HOVER, EXIT], [(3, -32002)], 1),
        ([INITIALIZE], [(1, None)], 1),
    ],
)
def test_life_cycle(project, messages, expected_responses, expected_status):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    result = project.run_stategraph(
        "lsp", stdin=b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)
    )
    responses = map(json.loads, re.split(r"Content-Length.*\r\n.*\r\n\r\n", result.stdout)[1:])
    assert [(response.get("id"), response.get("error", {}).get("code")) for response in responses] == expected_responses
    assert (result.exit_status, result.stderr) == (expected_status, "")


def test_an_edit_cancels_the_running_analysis(project, monkeypatch):
    """The analysis of version 0 blocks when it reads the first reducer, and must never read the second."""
    for name in ("first", "second"):
        project.write_file(f"app/{name}_reducer.py", VALID_REDUCER)
        project.write_file(f"app/{name}.py", f"from {name}_reducer import merge\n")
    log, release = project.write_file("log", ""), project.root / "release"
    statement = f"""
            if sys.modules['threading'].current_thread().daemon:
                print(os.path.basename(arguments[0]), file=open({str(log)!r}, 'a'), flush=True)
                while not os.path.exists({str(release)!r}): sys.modules['time'].sleep(0.01)"""
    inject_fault(project, monkeypatch, "_reducer.py", f"if True:{statement}")
    graphs = "".join(
        f"def build_{name}():\n    from {name} import merge\n"
        "    class State(TypedDict):\n        notes: Annotated[list, merge]\n    return StateGraph(State)\n"
        for name in ("first", "second")
    )

    async def run_session():
        async with start_editor(project.root) as editor, asyncio.timeout(60):
            editor.open_document("app/graph.py", HEADER + graphs)
            while not log.read_text():
                await asyncio.sleep(0.01)
            editor.change_document("app/graph.py", SG101_SOURCE)
            assert await editor.request_hover("unopened.py", 0) is None  # the server has read the edit
            log.write_text("")
            release.touch()
            return await editor.wait_for_publication("app/graph.py")

    published = asyncio.run(run_session())
    assert (published.version, [diagnostic.code for diagnostic in published.diagnostics]) == (1, ["SG101"])
    assert "second_reducer.py" not in log.read_text()


def test_code_actions_honour_the_requested_kinds(project):
    project.write_file("graph.py", GRAPH_SOURCE)

    async def count_actions():
        async with start_editor(project.root) as editor:
            editor.open_document("nodes.py", SG303_NODE)
            (diagnostic,) = await editor.wait_for_diagnostics("nodes.py")
            filters = (None, ["quickfix"], ["refactor", ""], ["source.fixAll"], ["quickfix.other"])
            return [len(await editor.request_code_actions("nodes.py", diagnostic, only)) for only in filters]

    assert asyncio.run(count_actions()) == [1, 1, 1, 0, 0]


@pytest.mark.parametrize(("prefix", "expected_column"), [("", 25), ("\ufeff", 26)])
def test_a_byte_order_mark_counts_in_positions(project, prefix, expected_column):
    project.write_file("graph.py", GRAPH_SOURCE)

    async def run_session():
        async with start_editor(project.root) as editor:
            editor.open_document("nodes.py", prefix + 'def work(state): return {"resutl": 1}\n')
            (diagnostic,) = await editor.wait_for_diagnostics("nodes.py")
            (action,) = await editor.request_code_actions("nodes.py", diagnostic)
            ((edit,),) = action.edit.changes.values()
            return get_span(diagnostic.range), get_span(edit.range)

    assert asyncio.run(run_session()) == ((0, expected_column, 0, expected_column + 8),) * 2


def test_notebook_cells_are_checked_as_one_program(project):
    project.write_file("nodes.py", VALID_NODE)
    state = "  class State(TypedDict):\n      notes: Annotated[list, tidy]\n"
    sources = {
        "text": "# StateGraph(None)",
        "imports": f"%pip install x\n{HEADER}",
        "tidy": "# \f😀\ndef tidy(a): return a + b",
        "state": state,
    }

    async def run_session():
        async with start_editor(project.root) as editor:
            client, uri = editor.client, editor.get_identifier("tour.ipynb").uri
            uris = {name: editor.get_identifier(name).uri for name in sources}

            def change_cells(version, **changes):
                event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
                identifier = types.VersionedNotebookDocumentIdentifier(version, uri)
                client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(identifier, event))

            assert editor.server_capabilities.notebook_document_sync
            cells = [
                types.NotebookCell(types.NotebookCellKind(1 if name == "text" else 2), uris[name]) for name in sources
            ]
            items = [
                types.TextDocumentItem(uris[name], "markdown" if name == "text" else "python", 0, text)
                for name, text in sources.items()
            ]
            notebook = types.NotebookDocument(uri, "jupyter-notebook", 0, cells)
            client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
            (diagnostic,) = await editor.wait_for_diagnostics("state")
            (related,) = diagnostic.related_information
            assert (diagnostic.code, get_span(diagnostic.range)) == ("SG101", (1, 29, 1, 33))
            assert (related.location.uri, get_span(related.location.range)) == (uris["tidy"], (1, 4, 1, 8))
            assert (await editor.request_hover("state", 1)).startswith("notes: ")

            position = types.Position(1, 10)
            insertion = types.TextDocumentContentChangePartial(types.Range(position, position), ", b")
            cell = types.VersionedTextDocumentIdentifier(1, uris["tidy"])
            change_cells(1, text_content=[types.NotebookDocumentCellContentChanges(cell, [insertion])])
            assert await editor.wait_for_codes("state") == []

            invalid_text = types.TextDocumentContentChangeWholeDocument("\nStateGraph(")
            change_cells(2, text_content=[types.NotebookDocumentCellContentChanges(cell, [invalid_text])])
            assert await editor.wait_for_codes("tidy") == ["SG001"]

            deletion = types.NotebookCellArrayChange(start=2, delete_count=1)
            structure = types.NotebookDocumentCellChangeStructure(deletion, did_close=[editor.get_identifier("tidy")])
            change_cells(3, structure=structure)
            assert await editor.wait_for_codes("tidy") == []

    asyncio.run(run_session())
