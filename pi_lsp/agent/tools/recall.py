"""The tool through which the agent reaches what compaction took away."""

from itertools import islice

from pi_lsp.compaction import recall
from pi_lsp.errors import UsageError
from pi_lsp.models.model import ToolSpec
from pi_lsp.session.context import Context
from pi_lsp.session.messages import Block, Message, as_number, as_text, text_block, tool_result

RECALL = ToolSpec(
    "recall",
    "Search the earlier conversation that was summarised or trimmed away, or fetch one entry whole.",
    {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "Words that must all appear"},
            "entryId": {"type": "string"},
            "offset": {"type": "integer", "description": "Character to continue from"},
        },
    },
)


def run_recall(context: Context, call: Block, max_bytes: int) -> Message:
    arguments = call["arguments"]
    chars = min(max_bytes // 2, recall.PAGE_CHARS)
    try:
        if entry_id := as_text(arguments.get("entryId")).strip("[] "):
            hits = [recall.fetch(context, entry_id, int(as_number(arguments.get("offset"))), chars)]
        else:
            most = min(max(chars // recall.SNIPPET_CHARS, 1), recall.MAX_HITS)
            hits = list(islice(recall.search(context, as_text(arguments.get("query"))), most))
    except UsageError as error:
        return tool_result(call, [text_block(str(error))], failed=True)
    text = "\n\n".join(f"[{hit.entry_id}] {hit.role}:\n{hit.text}" for hit in hits)
    return tool_result(call, [text_block(text or "Nothing matches. Try fewer words.")], failed=False)
