"""The recall tool, through which the agent reaches what has left its context."""

import asyncio
from itertools import islice
from typing import Annotated

import msgspec

from pi_lsp.engine import recall
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.view.view import View


class RecallArguments(msgspec.Struct, rename="camel"):
    query: Annotated[str, msgspec.Meta(description="Words that must all appear")] | None = None
    entry_id: str | None = None
    offset: Annotated[int, msgspec.Meta(ge=0, description="Character to continue from")] | None = None


class Recall(Tool[RecallArguments]):
    name = "recall"
    description = "Search the earlier conversation that was summarised or trimmed away, or fetch one entry whole."
    arguments = RecallArguments

    async def approve(self, arguments: RecallArguments, invocation: Invocation) -> None:
        """It shows only what the model has been shown before."""

    async def run(self, arguments: RecallArguments, invocation: Invocation) -> ToolResult:
        return ToolResult.of_text(await asyncio.to_thread(recalled, invocation.view, arguments, invocation.max_bytes))


TOOL = Recall()


def recalled(view: View, arguments: RecallArguments, max_bytes: int) -> str:
    """The hits as the model reads them."""
    chars = min(max_bytes // 2, recall.PAGE_CHARS)
    if entry_id := (arguments.entry_id or "").strip("[] "):
        hits = [recall.fetch(view, entry_id, arguments.offset or 0, chars)]
    else:
        most = min(max(chars // recall.SNIPPET_CHARS, 1), recall.MAX_HITS)
        hits = list(islice(recall.search(view, arguments.query or ""), most))
    text = "\n\n".join(f"[{hit.entry_id}] {hit.role}:\n{hit.text}" for hit in hits)
    return text or "Nothing matches. Try fewer words."
