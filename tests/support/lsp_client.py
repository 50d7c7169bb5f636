"""Drives the real language server process with pygls' client."""

import asyncio
import contextlib
import sys

from lsprotocol import types
from pygls.lsp.client import LanguageClient


class Editor:
    def __init__(self, root):
        self._root = root
        self._version = 0
        self._published = asyncio.Queue()
        self.client = LanguageClient("test", "1")
        self.registrations = asyncio.Queue()
        self.client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: self.registrations.put_nowait(params))
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self._published.put_nowait(params))

    def get_identifier(self, name):
        return types.TextDocumentIdentifier((self._root / name).as_uri())

    def open_document(self, name, text):
        item = types.TextDocumentItem(self.get_identifier(name).uri, "python", 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change_document(self, name, text):
        self._version += 1
        document = types.VersionedTextDocumentIdentifier(self._version, self.get_identifier(name).uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def wait_for_publication(self, name):
        while (published := await asyncio.wait_for(self._published.get(), 60)).uri != self.get_identifier(name).uri:
            pass
        return published

    async def wait_for_diagnostics(self, name):
        return list((await self.wait_for_publication(name)).diagnostics)

    async def wait_for_codes(self, name):
        return [diagnostic.code for diagnostic in await self.wait_for_diagnostics(name)]

    def report_file_change(self, name):
        event = types.FileEvent(self.get_identifier(name).uri, types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def request_hover(self, name, line):
        response = await self.client.text_document_hover_async(
            types.HoverParams(self.get_identifier(name), types.Position(line, 5))
        )
        return response and response.contents.value

    async def request_code_actions(self, name, diagnostic, only=None):
        params = types.CodeActionParams(
            self.get_identifier(name), diagnostic.range, types.CodeActionContext([diagnostic], only)
        )
        return await self.client.text_document_code_action_async(params)


@contextlib.asynccontextmanager
async def start_editor(root, *arguments):
    editor = Editor(root)
    await editor.client.start_io(sys.executable, "-m", "flake8_stategraph", "lsp", *arguments)
    watch_capability = types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
    capabilities = types.ClientCapabilities(
        types.WorkspaceClientCapabilities(did_change_watched_files=watch_capability),
        notebook_document=types.NotebookDocumentClientCapabilities(types.NotebookDocumentSyncClientCapabilities()),
    )
    result = await editor.client.initialize_async(types.InitializeParams(capabilities, root_uri=root.as_uri()))
    editor.server_capabilities = result.capabilities
    editor.client.initialized(types.InitializedParams())
    try:
        yield editor
    finally:
        await editor.client.shutdown_async(None)
        editor.client.exit(None)
        await editor.client.stop()
    assert editor.client._server.returncode == 0


def get_span(lsp_range):
    return lsp_range.start.line, lsp_range.start.character, lsp_range.end.line, lsp_range.end.character
