"""The recall tool, through which the agent reaches what has left its context."""

import asyncio
from typing import Annotated

import msgspec

from pi_lsp.engine.recall import MAX_HITS, PAGE_CHARS, RECALL_TOOL, SNIPPET_CHARS, Recall
from pi_lsp.session.messages import Block, text_block
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.view.exchanges import Action


class RecallArguments(msgspec.Struct, rename="camel"):
    query: Annotated[str, msgspec.Meta(description="Words to look for, or a file's path")] | None = None
    entry_id: str | None = None
    offset: Annotated[int, msgspec.Meta(ge=0, description="Character to continue from")] | None = None


class RecallTool(Tool[RecallArguments]):
    name = RECALL_TOOL
    description = "Search the earlier conversation that has left your context, or fetch one entry whole."
    arguments = RecallArguments

    async def approve(self, arguments: RecallArguments, invocation: Invocation) -> None:
        """It shows only what the model has been shown before."""

    async def run(self, arguments: RecallArguments, invocation: Invocation) -> ToolResult:
        recall = Recall(invocation.view, invocation.traits_of)
        return ToolResult(await asyncio.to_thread(recalled, recall, arguments, invocation.max_bytes))

    def subject(self, action: Action) -> str:
        return action.text("entryId") or action.text("query")


TOOL = RecallTool()


def recalled(recall: Recall, arguments: RecallArguments, max_bytes: int) -> list[Block]:
    """The hits as the model reads them."""
    chars = min(max_bytes // 2, PAGE_CHARS)
    images: list[Block] = []
    if entry_id := (arguments.entry_id or "").strip("[] "):
        hit, images = recall.fetch(entry_id, arguments.offset or 0, chars)
        hits = [hit]
    else:
        hits = recall.search(arguments.query or "", min(max(chars // SNIPPET_CHARS, 1), MAX_HITS), chars)
    text = "\n\n".join(f"[{hit.entry_id}] {hit.heading}:\n{hit.text}" for hit in hits)
    return [text_block(text or "Nothing matches. Try other words."), *([] if arguments.offset else images)]
