"""The server process: its features, its watch on the outside world, and its end."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NoReturn
from urllib.parse import unquote

import msgspec
from lsprotocol import types
from pygls.io_ import StdoutWriter
from pygls.lsp.server import LanguageServer

from pi_lsp import __version__
from pi_lsp.commands.declared import COMMANDS
from pi_lsp.commands.registry import PREFIX
from pi_lsp.server.dispatch import Dispatcher
from pi_lsp.server.editor import ClientOptions, path_of
from pi_lsp.server.folders import Folders
from pi_lsp.server.protocol import Protocol, read_messages, unexpected
from pi_lsp.server.settings_features import SettingsFeatures
from pi_lsp.streams import private_streams
from pi_lsp.tokens import vocabulary

# Polling costs a few stats, and unlike change notifications it works on every file system.
_WATCH_SECONDS = 0.5
_CLOSING_SECONDS = 5


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # Full sync: pygls's incremental sync corrupts text that holds a form feed or U+2028.
        super().__init__(
            "pi-lsp",
            __version__,
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
            protocol_cls=Protocol,
        )
        self.ended = asyncio.Event()
        self.exit_code = 1
        self._folders = Folders(self)
        self._settings = SettingsFeatures(self, self._folders)
        self._dispatcher = self.protocol.run_command = Dispatcher(self, self._folders)
        self._checks: set[asyncio.Task[None]] = set()
        self._watcher: asyncio.Task[None] | None = None
        # pygls advertises these names. `Protocol` runs them.
        self.protocol.fm.commands.update({PREFIX + name: self._dispatcher for name in COMMANDS})
        self.protocol.fm.builtin_features[types.EXIT] = lambda _: self.ended.set()
        self._add_features()

    def _add_features(self) -> None:
        settings, buffers = self._settings, self._folders.buffers

        @self.feature(types.INITIALIZE)
        def initialize(params: types.InitializeParams) -> None:
            try:
                self._folders.options = msgspec.convert(params.initialization_options or {}, ClientOptions)
            except msgspec.ValidationError as error:
                self._folders.options = ClientOptions(restricted=True)
                text = f"pi-lsp trusts no project until its initializationOptions are mended. {error}."
                self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, text))
            self._watcher = asyncio.create_task(self._watch())

        @self.feature(types.SHUTDOWN)
        async def shutdown(_: None) -> None:
            self.exit_code = 0
            await self._folders.close()

        @self.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
        async def folders_changed(_: types.DidChangeWorkspaceFoldersParams) -> None:
            await self._folders.close(only_removed=True)

        @self.feature(types.TEXT_DOCUMENT_DID_OPEN)
        def opened(params: types.DidOpenTextDocumentParams) -> None:
            self._follow(params.text_document.uri, buffers.in_step)

        @self.feature(types.TEXT_DOCUMENT_DID_SAVE)
        def saved(params: types.DidSaveTextDocumentParams) -> None:
            self._follow(params.text_document.uri, buffers.in_step)

        @self.feature(types.TEXT_DOCUMENT_DID_CHANGE)
        def changed(params: types.DidChangeTextDocumentParams) -> None:
            self._follow(params.text_document.uri, buffers.changed)

        @self.feature(types.TEXT_DOCUMENT_DID_CLOSE)
        def closed(params: types.DidCloseTextDocumentParams) -> None:
            if path := path_of(params.text_document.uri):
                buffers.closed(path)
            settings.forget(params.text_document.uri)

        @self.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=['"']))
        async def completion(params: types.CompletionParams) -> list[types.CompletionItem] | None:
            return await settings.complete(params)

        @self.feature(types.TEXT_DOCUMENT_HOVER)
        async def hover(params: types.HoverParams) -> types.Hover | None:
            return await settings.hover(params)

        @self.feature(types.TEXT_DOCUMENT_CODE_ACTION)
        def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
            document = self.workspace.get_text_document(params.text_document.uri)
            return self._dispatcher.plain.pages.code_actions(document, params.range)

    def _follow(self, uri: str, note: Callable[[Path, str], None]) -> None:
        """Take in a document's text at once, before any later message is handled, and then check it."""
        document, path = self.workspace.text_documents.get(unquote(uri)), path_of(uri)
        if document and path:
            note(path, document.source)
            self._dispatcher.plain.pages.keep_edits(path, document.source)
            check = asyncio.create_task(self._settings.diagnose(uri))
            self._checks.add(check)
            check.add_done_callback(self._checks.discard)

    def report_server_error(self, error: Exception, source: Any) -> None:
        """pygls would pop each one up, and the request's own answer already says it."""
        logging.getLogger(__name__).warning("%s: %s", type(error).__name__, error)

    async def serve(self, requests: BinaryIO, responses: BinaryIO) -> None:
        loop = asyncio.get_running_loop()
        self.protocol.set_writer(StdoutWriter(responses))
        for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: loop.call_soon_threadsafe(self.ended.set))
        threading.Thread(target=read_messages, args=(requests, loop, self.protocol, self.ended), daemon=True).start()
        await self.ended.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._folders.close(), _CLOSING_SECONDS)

    async def _watch(self) -> None:
        await asyncio.sleep(_WATCH_SECONDS)
        vocabulary.fetch_in_background()
        while True:
            try:
                for folder in list(self._folders.open.values()):
                    await folder.poll()
                    if folder.take_change():
                        await self._dispatcher.plain.pages.refresh(folder)
                        for document in list(self.workspace.text_documents.values()):
                            await self._settings.diagnose(document.uri)
            except Exception as error:
                unexpected(error)
            await asyncio.sleep(_WATCH_SECONDS)


def serve_stdio() -> NoReturn:
    requests, responses = private_streams()
    logging.basicConfig(level=logging.WARNING, stream=sys.stderr)
    # Below this level, pygls logs the text of documents and messages.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    server = Server()
    asyncio.new_event_loop().run_until_complete(server.serve(requests, responses))
    sys.stdout.flush()
    # A plain hook or a search may still be running in a thread, and nothing should wait for it.
    os._exit(server.exit_code)
