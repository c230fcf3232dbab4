"""What the tools that change a file share."""

import asyncio
from abc import abstractmethod
from contextlib import suppress
from typing import TypeVar

import msgspec

from pi_lsp.engine.tool_traits import FileUse
from pi_lsp.errors import ToolError
from pi_lsp.session.messages import text_block
from pi_lsp.session.secrets import masked
from pi_lsp.tools.approval import visible_lines
from pi_lsp.tools.diff import unified_diff
from pi_lsp.tools.documents import Document
from pi_lsp.tools.output import clip
from pi_lsp.tools.paths import is_foreign_share
from pi_lsp.tools.replacements import with_ending
from pi_lsp.tools.seen import Seen
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.view.exchanges import Action

MAX_DIFF_BYTES = 100_000
UNCHANGED = "Nothing was changed."


class PathArguments(msgspec.Struct):
    path: str


A = TypeVar("A", bound=PathArguments)


class ChangingTool(Tool[A]):
    """Works out a file's new text, and stores it through the editor or on disk."""

    @abstractmethod
    def new_text(self, arguments: A, document: Document, seen: Seen) -> str:
        """The text that the file should hold. Raises ToolError if that would replace what the model has not seen."""

    async def approve(self, arguments: A, invocation: Invocation) -> None:
        workspace = invocation.workspace
        path = workspace.resolve(arguments.path)
        await workspace.frontend.load_buffer(path)
        # Read only to notice a change made while the question is open. The model learns nothing of it.
        before = None if is_foreign_share(path, workspace.store.project) else workspace.documents.peek(path)
        await workspace.approvals.path("change", arguments.path, lambda: self._preview(arguments, before, invocation))
        if before and before.data != workspace.documents.load(path).data:
            raise ToolError(f"{arguments.path} has changes that you have not seen. Read it again.")

    async def run(self, arguments: A, invocation: Invocation) -> ToolResult:
        workspace = invocation.workspace
        document = workspace.documents.load(workspace.resolve(arguments.path))
        old, seen = document.text(), Seen(document.path, invocation)
        new = self.new_text(arguments, document, seen)
        if document.exists and new == old:
            return ToolResult.of_text(f"{arguments.path} already holds this text. {UNCHANGED}")
        diff = await asyncio.to_thread(unified_diff, workspace.name_of(document.path), old, new)
        await workspace.documents.store(document, new)
        text = f"{'Changed' if document.exists else 'Created'} {arguments.path}."
        if has_unread_changes(document, seen):
            text += " It also has changes that you have not read."
        return ToolResult([text_block(text)], details={"diff": clip(diff, MAX_DIFF_BYTES)})

    async def _preview(self, arguments: A, document: Document | None, invocation: Invocation) -> str:
        """Empty if the change cannot be made. Why not is told only after approval, since it reveals the file's text."""
        workspace = invocation.workspace
        with suppress(ToolError):
            if document:
                old, new = document.text(), self.new_text(arguments, document, Seen(document.path, invocation))
                diff = await asyncio.to_thread(unified_diff, workspace.name_of(document.path), old, new)
                return visible_lines(clip(masked(diff, workspace.keys()), MAX_DIFF_BYTES))
        return ""

    def file_use(self, action: Action) -> FileUse:
        return FileUse(action.text("path"), modifies=True)


def has_unread_changes(document: Document, seen: Seen) -> bool:
    """Whether the file is no longer as the model read it, or as a command would show it."""
    text = with_ending(document.text(), "\n")
    return (document.standing == "unsaved" or seen.is_outdated_by(text)) and not seen.covers(text)
