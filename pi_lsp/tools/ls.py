"""The ls tool: the entries of one folder."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

import msgspec

from pi_lsp.tools.searching import bounded, existing_folder, shown_name
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.view.exchanges import Action

DEFAULT_LIMIT = 500


class LsArguments(msgspec.Struct):
    path: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None


class Ls(Tool[LsArguments]):
    name = "ls"
    description = "List a folder."
    arguments = LsArguments

    async def approve(self, arguments: LsArguments, invocation: Invocation) -> None:
        await invocation.workspace.approvals.path("read", arguments.path or ".")

    async def run(self, arguments: LsArguments, invocation: Invocation) -> ToolResult:
        names = await asyncio.to_thread(entries_of, existing_folder(invocation.workspace, arguments.path or "."))
        text = bounded(map(shown_name, names), arguments.limit or DEFAULT_LIMIT, invocation.max_bytes, "entries")
        return ToolResult.of_text(text or "[The folder is empty.]")

    def subject(self, action: Action) -> str:
        return action.text("path") or "."


TOOL = Ls()


def entries_of(folder: Path) -> list[str]:
    """The names in alphabetical order. A folder's ends in a slash."""
    with os.scandir(folder) as entries:
        return sorted((f"{entry.name}/" if os.path.isdir(entry) else entry.name for entry in entries), key=str.casefold)
