"""The agent's front end, played by an LSP client."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from pi_lsp.buffers import Buffers, Standing
from pi_lsp.display.wording import printable
from pi_lsp.events import RunEvent
from pi_lsp.frontend import Frontend
from pi_lsp.server.positions import range_of
from pi_lsp.server.progress import report_progress

_MESSAGE_TYPES = {
    "info": types.MessageType.Info,
    "warning": types.MessageType.Warning,
    "error": types.MessageType.Error,
}
_CHANGE_DELAY = 0.03


class ClientOptions(msgspec.Struct, rename="camel"):
    """`initializationOptions`. Only our own clients send them."""

    restricted: bool = False
    handles_ask: bool = False
    handles_save: bool = False
    handles_load: bool = False


class Question(msgspec.Struct, omit_defaults=True):
    """The request `pi-lsp/ask`."""

    folder: str
    question: str
    choices: list[str]
    # The change that is asked about.
    diff: str | None = None


class Editor(Frontend):
    """The editor, as one workspace folder sees it."""

    def __init__(self, server: LanguageServer, root: Path, options: ClientOptions, buffers: Buffers) -> None:
        self.saves = options.handles_save
        self.has_chat = options.handles_ask
        self._buffers = buffers
        self._server = server
        self._folder = os.path.realpath(root)
        self._options = options
        self._change_pending = False

    def emit(self, event: RunEvent) -> None:
        fields = msgspec.to_builtins(event).items()
        shown = {key: printable(value) if isinstance(value, str) else value for key, value in fields}
        self._server.protocol.notify("pi-lsp/event", {"folder": self._folder, **shown})

    def changed(self) -> None:
        if not self._change_pending:
            self._change_pending = True
            asyncio.get_running_loop().call_later(_CHANGE_DELAY, self._announce_change)

    def tell(self, level: Literal["info", "warning", "error"], text: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(_MESSAGE_TYPES[level], printable(text)))

    def progress(self, text: str) -> None:
        report_progress(printable(text))

    async def ask(self, question: str, choices: Sequence[str]) -> str | None:
        if self._options.handles_ask:
            return await self._ask_in_chat(Question(self._folder, question, list(choices)))
        actions = [types.MessageActionItem(choice) for choice in choices]
        params = types.ShowMessageRequestParams(types.MessageType.Warning, question, actions)
        answer = getattr(await self.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params), "title", None)
        return answer if isinstance(answer, str) and answer in choices else None

    async def ask_about_change(self, question: str, choices: Sequence[str], diff: str) -> str | None:
        if self._options.handles_ask:
            return await self._ask_in_chat(Question(self._folder, question, list(choices), diff))
        return await super().ask_about_change(question, choices, diff)

    async def load_buffer(self, path: Path) -> None:
        wanted = self._options.handles_load and self.buffer(path) is None
        if wanted and await self.request("pi-lsp/load", {"uri": path.as_uri()}) is True:
            await self._reported_change(path, None)

    def buffer(self, path: Path) -> str | None:
        document = self._document(path)
        return document.source if document else None

    async def edit_buffer(self, path: Path, old: str, new: str) -> bool:
        document = self._document(path)
        if document is None or document.source != old:
            return False
        start, old_end, new_end = _changed_lines(old, new)
        edit = types.TextEdit(range_of(document, start, old_end), new[start:new_end])
        capabilities = self._server.client_capabilities.workspace
        if capabilities and capabilities.workspace_edit and capabilities.workspace_edit.document_changes:
            # The version makes the editor refuse the edit if the user has typed since.
            target = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
            change = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, [edit])])
        else:
            change = types.WorkspaceEdit(changes={document.uri: [edit]})
        result = await self.request(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(change, "pi-lsp"))
        if not getattr(result, "applied", False):
            return False
        await self._reported_change(path, old)
        return True

    def standing(self, path: Path, disk: bytes | None) -> Standing:
        document = self._document(path)
        return self._buffers.standing(path_of(document.uri) or path, document.source, disk) if document else "same"

    async def save_buffer(self, path: Path) -> bool:
        document = self._document(path)
        return document is not None and await self.request("pi-lsp/save", {"uri": document.uri}) is True

    async def request(self, method: str, params: object) -> Any:
        """None if the client refuses. If we stop waiting, the client is told."""
        request_id = os.urandom(8).hex()
        try:
            return await self._server.protocol.send_request_async(method, params, request_id)
        except JsonRpcException:
            return None
        except asyncio.CancelledError:
            self._server.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(request_id))
            raise

    async def _ask_in_chat(self, asked: Question) -> str | None:
        answer = await self.request("pi-lsp/ask", msgspec.to_builtins(asked))
        return answer if isinstance(answer, str) and answer in asked.choices else None

    async def _reported_change(self, path: Path, old: str | None) -> None:
        """An editor may answer before it reports the new text, and the next tool must not see the old."""
        for _ in range(100):
            if self.buffer(path) != old:
                break
            await asyncio.sleep(0.01)

    def _document(self, path: Path) -> TextDocument | None:
        documents: Iterable[TextDocument] = self._server.workspace.text_documents.values()
        return next((document for document in documents if _is_same_file(path_of(document.uri), path)), None)

    def _announce_change(self) -> None:
        self._change_pending = False
        self._server.protocol.notify("pi-lsp/changed", {"folder": self._folder})


def path_of(uri: str) -> Path | None:
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(os.path.realpath(name)) if name else None


def _is_same_file(one: Path | None, other: Path) -> bool:
    """Whether two resolved paths name one file. On macOS they can differ in letter case."""
    if one is None or one == other:
        return one is not None
    with suppress(OSError):
        return str(one).casefold() == str(other).casefold() and one.samefile(other)
    return False


def _changed_lines(old: str, new: str) -> tuple[int, int, int]:
    """Where the texts start to differ and where each stops, widened to whole lines."""
    start = old.rfind("\n", 0, _shared_start(old, new)) + 1
    shared = _shared_start(old[start:][::-1], new[start:][::-1])
    line_end = old.find("\n", len(old) - shared)
    shared = len(old) - line_end - 1 if line_end >= 0 else 0
    return start, len(old) - shared, len(new) - shared


def _shared_start(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071
