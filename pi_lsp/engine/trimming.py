"""Context edits that shrink messages too large to keep. The originals stay in the file."""

from typing import Any

from pi_lsp.engine.excerpts import both_ends
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Block, Message, blocks_of
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.edits import EDITABLE_ROLES, edit_entry
from pi_lsp.view.request import without_images
from pi_lsp.view.view import View

_FEWEST_CHARS = 120


def trims_to_fit(meter: Meter, positions: list[int], limit: int) -> tuple[list[Entry], int]:
    """Edits that bring these entries within the limit, and the size that they reach.

    Every long text is cut to one length, so the largest give way first. Tool results give way
    before anything that was said.
    """
    ids = meter.view.log.ids
    stored = dict(meter.view.read(positions))
    messages = dict(stored)
    sizes = {position: meter.message(message) for position, message in messages.items()}
    for roles, fewest in ((("toolResult",), limit // 8), (EDITABLE_ROLES, 0)):
        chars = limit * 4
        while sum(sizes.values()) > limit and chars >= max(fewest, _FEWEST_CHARS):
            for position, message in stored.items():
                if message["role"] in roles and sizes[position] * 8 > chars:
                    shorter: Message = {**message, "content": _shortened(message, chars, ids[position])}
                    if (size := meter.message(shorter)) < sizes[position]:
                        messages[position], sizes[position] = shorter, size
            chars = chars * 3 // 4
    changed = [position for position in stored if messages[position] is not stored[position]]
    return [edit_entry(ids[position], messages[position]["content"]) for position in changed], sum(sizes.values())


def image_removals(view: View) -> list[Entry]:
    """Edits that drop the older images. The newest message keeps its own unless no others are left."""
    holders = [(position, message) for position, message in view.read(view.kept) if blocks_of(message, "image")]
    return [
        edit_entry(view.log.ids[position], without_images(message["content"], "[Image removed to make room.]"))
        for position, message in holders[:-1] or holders
    ]


def _shortened(message: Message, chars: int, entry_id: str) -> list[Block]:
    def shorten(value: Any) -> Any:
        if isinstance(value, str):
            return both_ends(value, chars // 2, chars // 2, f"; recall entry {entry_id} for the whole")
        if isinstance(value, dict):
            return {key: shorten(child) for key, child in value.items()}
        return [shorten(child) for child in value] if isinstance(value, list) else value

    content: list[Block] = []
    for block in message["content"]:
        if block["type"] == "text":
            content.append({"type": "text", "text": shorten(block["text"])})
        elif block["type"] == "toolCall":
            content.append({**block, "arguments": shorten(block["arguments"])})
        elif block["type"] == "image" and chars < 2000:
            content += without_images([block], "[Image removed to make room.]")
        else:
            content.append(block)
    return content
