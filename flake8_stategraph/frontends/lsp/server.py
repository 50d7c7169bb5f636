"""Handles the editor's messages. Analysis runs on a worker thread, so that a new edit can cancel it."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from flake8_stategraph import __version__
from flake8_stategraph.frontends.lsp.documents import Buffer, OpenDocument, convert_uri_to_path
from flake8_stategraph.frontends.lsp.protocol import Protocol
from flake8_stategraph.frontends.lsp.session import Session
from flake8_stategraph.syntax.cancellation import AnalysisCancelled, run_cancellable

_WATCHED_PATTERNS = ("**/*.py", "**/*.ipynb", "**/pyproject.toml", "**/langgraph.json")
# Kinds are hierarchical, and the empty one is their root.
_QUICK_FIX_KINDS = (types.CodeActionKind.Empty, types.CodeActionKind.QuickFix)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, session: Session) -> None:
        # All cells are synchronised, since Markdown cells count in the cell numbers of messages.
        notebook_sync = types.NotebookDocumentSyncOptions([types.NotebookDocumentFilterWithNotebook("*")], save=True)
        super().__init__(
            "stategraph", __version__, types.TextDocumentSyncKind.Full, notebook_sync, protocol_cls=Protocol
        )
        self._session = session
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._documents: dict[str, OpenDocument] = {}  # by path
        self._published_diagnostics: dict[str, dict[str, list[types.Diagnostic]]] = {}  # by path, then by URI
        self._watched_patterns: set[str] = set()
        self._is_stale = threading.Event()  # replaced at each change, after it is set for the earlier work
        self._task: asyncio.Task[None] | None = None
        self._register_features()

    def serve_client(self) -> int:
        """Return the exit status, once the client has sent `exit` or closed standard input."""
        try:
            self.start_io()
        finally:
            self._is_stale.set()
            self._worker.shutdown(cancel_futures=True)
        return self.protocol.exit_status

    def _register_features(self) -> None:
        # pygls sets attributes on a handler, so it cannot be a bound method.
        for method in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_SAVE, types.TEXT_DOCUMENT_DID_CHANGE):
            self.feature(method)(lambda params: self._update_file(params))
        for method in (
            types.NOTEBOOK_DOCUMENT_DID_OPEN,
            types.NOTEBOOK_DOCUMENT_DID_SAVE,
            types.NOTEBOOK_DOCUMENT_DID_CHANGE,
        ):
            self.feature(method)(lambda params: self._update_notebook(params))
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(lambda params: self._close_document(params.text_document.uri))
        self.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)(
            lambda params: self._close_document(params.notebook_document.uri)
        )
        self.feature(types.INITIALIZED)(lambda params: self._watch_files(*_WATCHED_PATTERNS))
        self.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(lambda params: self._schedule_check())
        self.feature(types.SHUTDOWN)(lambda params: self._cancel_work())

        @self.feature(types.TEXT_DOCUMENT_HOVER)
        async def handle_hover(params: types.HoverParams) -> types.Hover | None:
            return await self._answer_request(
                params.text_document.uri, partial(self._session.compute_hover, params=params)
            )

        @self.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
        async def handle_code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
            if params.context.only and not any(kind in _QUICK_FIX_KINDS for kind in params.context.only):
                return []
            compute_actions = partial(self._session.compute_code_actions, params=params)
            return await self._answer_request(params.text_document.uri, compute_actions) or []

    def _watch_files(self, *patterns: str) -> None:
        """A closed file can change too, for example in a git checkout."""
        workspace = self.client_capabilities.workspace
        capability = workspace and workspace.did_change_watched_files
        if capability and capability.dynamic_registration and not self._watched_patterns.issuperset(patterns):
            self._watched_patterns.update(patterns)
            options = types.DidChangeWatchedFilesRegistrationOptions(list(map(types.FileSystemWatcher, patterns)))
            registration = types.Registration(" ".join(patterns), types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self.client_register_capability(types.RegistrationParams([registration]))

    def _update_file(self, params: types.DidChangeTextDocumentParams | types.DidSaveTextDocumentParams) -> None:
        uri = params.text_document.uri
        file = self.workspace.get_text_document(uri)
        document = OpenDocument([Buffer(uri, file.version, file.source)])
        self._put_document(uri, document, rescan_disk=not isinstance(params, types.DidChangeTextDocumentParams))

    def _update_notebook(
        self, params: types.DidChangeNotebookDocumentParams | types.DidSaveNotebookDocumentParams
    ) -> None:
        uri, buffers = params.notebook_document.uri, []
        notebook = self.workspace.get_notebook_document(notebook_uri=uri)
        for cell in notebook.cells if notebook else ():
            file = self.workspace.get_text_document(cell.document)
            is_python = cell.kind == types.NotebookCellKind.Code and file.language_id == "python"
            buffers.append(Buffer(cell.document, file.version, file.source if is_python else "", is_python))
        rescan_disk = not isinstance(params, types.DidChangeNotebookDocumentParams)
        if buffers:
            self._put_document(uri, OpenDocument(buffers, is_notebook=True), rescan_disk=rescan_disk)
        else:
            self._close_document(uri)

    def _put_document(self, uri: str, document: OpenDocument, *, rescan_disk: bool) -> None:
        path = convert_uri_to_path(uri)
        self._clear_diagnostics(path, retained_uris={buffer.uri for buffer in document.buffers})
        self._documents[path] = document
        self._schedule_check(path, rescan_disk=rescan_disk)

    def _close_document(self, uri: str) -> None:
        path = convert_uri_to_path(uri)
        self._clear_diagnostics(path, retained_uris=set())
        self._documents.pop(path, None)
        self._schedule_check()

    def _clear_diagnostics(self, path: str, retained_uris: set[str]) -> None:
        """The next check of `path` publishes the diagnostics of `retained_uris` again, even if they are the same."""
        self._published_diagnostics.pop(path, None)
        for buffer in self._documents[path].buffers if path in self._documents else ():
            if buffer.uri not in retained_uris:
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(buffer.uri, []))

    def _cancel_work(self) -> None:
        self._is_stale.set()
        if self._task:
            self._task.cancel()

    def _schedule_check(self, priority_path: str | None = None, *, rescan_disk: bool = True) -> None:
        """Any open file may share a graph with the one that changed, so all are checked."""
        self._cancel_work()
        self._is_stale = threading.Event()
        self._session.position_codec = self.workspace.position_codec
        self._worker.submit(self._session.load_documents, dict(self._documents), rescan_disk=rescan_disk)
        paths = sorted(self._documents, key=lambda path: path != priority_path)
        self._task = asyncio.get_running_loop().create_task(self._publish_diagnostics(paths))

    async def _publish_diagnostics(self, paths: list[str]) -> None:
        for path in paths:
            diagnostics = await self._run_in_worker(partial(self._session.compute_diagnostics, path))
            old_diagnostics, self._published_diagnostics[path] = self._published_diagnostics.get(path, {}), diagnostics
            for uri, version, *_ in self._documents[path].buffers:
                if diagnostics[uri] != old_diagnostics.get(uri):
                    self.text_document_publish_diagnostics(
                        types.PublishDiagnosticsParams(uri, diagnostics[uri], version)
                    )
            if baseline_path := await self._run_in_worker(partial(self._session.find_baseline_path, path)):
                self._watch_files(f"**/{os.path.basename(baseline_path)}")

    async def _answer_request[T](self, uri: str, compute_response: Callable[[str], T]) -> T | None:
        """Call `compute_response` with the path of the open document that has the buffer `uri`."""
        notebook = self.workspace.get_notebook_document(cell_uri=uri)
        path = convert_uri_to_path(notebook.uri if notebook else uri)
        old_document = self._documents.get(path)
        while old_document:
            try:
                return await self._run_in_worker(partial(compute_response, path))
            except AnalysisCancelled:
                # After a change to another file, the request's positions are still valid.
                if self._documents.get(path) is not old_document:
                    raise JsonRpcException("the document has changed", types.LSPErrorCodes.ContentModified) from None
        return None

    async def _run_in_worker[T](self, callback: Callable[[], T]) -> T:
        """Raises AnalysisCancelled if a document changes first."""
        return await asyncio.wrap_future(self._worker.submit(run_cancellable, callback, self._is_stale.is_set))
