"""The read tool: a bounded part of a file, an image, or a folder's listing."""

import asyncio
import codecs
import io
from itertools import islice
from typing import IO, Annotated

import msgspec

from pi_lsp.engine.tool_traits import FileUse, Material
from pi_lsp.errors import ToolError
from pi_lsp.session.messages import Block, text_block
from pi_lsp.settings.files import open_regular
from pi_lsp.tools.describing import file_material
from pi_lsp.tools.images import image_block
from pi_lsp.tools.seen import passage_in, stops_short
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.tools.workspace import Workspace
from pi_lsp.view.exchanges import Action

MAX_LINES = 2000
_MAX_LISTED = 10_000
_NOTE_BYTES = 150
_SKIP_BYTES = 1 << 20


class ReadArguments(msgspec.Struct):
    path: str
    offset: Annotated[int, msgspec.Meta(ge=0, description="First line, from 1")] | None = None
    limit: Annotated[int, msgspec.Meta(ge=0, description="Most lines to read")] | None = None


class Read(Tool[ReadArguments]):
    name = "read"
    description = "Read a text file or an image, or list a folder. Long files come in parts."
    arguments = ReadArguments

    async def approve(self, arguments: ReadArguments, invocation: Invocation) -> None:
        await invocation.workspace.approvals.path("read", arguments.path)

    async def run(self, arguments: ReadArguments, invocation: Invocation) -> ToolResult:
        workspace, first, count = invocation.workspace, arguments.offset or 1, arguments.limit or MAX_LINES
        return ToolResult([await read(workspace, arguments.path, invocation.max_bytes, first, count)])

    def file_use(self, action: Action) -> FileUse:
        limit = action.arguments.get("limit")
        at_limit = isinstance(limit, int) and action.output.count("\n") >= limit
        whole = action.arguments.get("offset") in (None, 0, 1) and not at_limit and not stops_short(action.output)
        return FileUse(action.text("path"), modifies=False, whole=whole)

    def passages(self, action: Action, earlier: list[str]) -> list[str]:
        return [*earlier, passage_in(action.output)]

    def digest(self, action: Action) -> Material:
        path, first = action.text("path"), action.arguments.get("offset")
        return file_material(f"{path} from line {first}" if first else path, path, action, action.output)


TOOL = Read()


async def read(workspace: Workspace, given: str, max_bytes: int, first: int = 1, count: int = MAX_LINES) -> Block:
    """A text block or an image block. The caller sees to approval."""
    path = workspace.resolve(given)
    if path.is_dir():
        entries = islice(path.iterdir(), _MAX_LISTED)
        names = sorted(f"{entry.name}/" if entry.is_dir() else entry.name for entry in entries)
        listing = "\n".join(names or ["[The folder is empty.]"]).encode(errors="replace")
        return text_block(_lines(io.BytesIO(listing), first, count, max_bytes))
    document = workspace.documents.load(path)
    if not document.exists:
        raise ToolError(f"{path} does not exist.")
    data = document.data
    if image := await asyncio.to_thread(image_block, path, data, workspace.store.current().images):
        return image
    if b"\0" in data[:8192]:
        raise ToolError(f"{path} is binary, or text that is not UTF-8. Inspect it with a command.")

    def excerpt() -> str:
        with open_regular(path) if document.too_large else io.BytesIO(data.removeprefix(codecs.BOM_UTF8)) as file:
            return _lines(file, first, count, max_bytes)

    return text_block(await asyncio.to_thread(excerpt) or "[The file is empty.]")


def _lines(file: IO[bytes], first: int, count: int, max_bytes: int) -> str:
    number = 1
    while number < first and (piece := file.readline(_SKIP_BYTES)):
        number += piece.endswith(b"\n")
    room = max(1, max_bytes - _NOTE_BYTES)
    shown: list[bytes] = []
    while raw := file.readline(room + 1):
        line = raw.decode(errors="replace").encode()
        if len(line) > room and not shown:
            note = f"[Line {first} is cut short; a command can show the rest. Continue with offset={first + 1}.]"
            return f"{line[:room].decode(errors='ignore')}\n\n{note}"
        if len(line) > room or len(shown) == min(count, MAX_LINES):
            following = first + len(shown)
            note = f"[Lines {first} to {following - 1}. More follows: continue with offset={following}.]"
            return f"{b''.join(shown).decode()}\n{note}"
        shown.append(line.replace(b"\r\n", b"\n"))
        room -= len(line)
    if not shown and first > 1:
        raise ToolError(f"Offset {first} is past the end, which is at line {number}.")
    return b"".join(shown).decode()
