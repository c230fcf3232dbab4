"""The context edits that put stubs in the place of parts."""

from collections import defaultdict
from typing import Any, cast

from pi_lsp.engine.excerpts import one_line
from pi_lsp.engine.pruning.parts import Kind, Part, Place
from pi_lsp.engine.stubs import outline_of, size_of, stub
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Block, blocks_of, text_block
from pi_lsp.view.edits import PRUNE, edit_entry
from pi_lsp.view.request import without_images
from pi_lsp.view.view import View

_KEPT_OF_AN_ARGUMENT = 80


def edits_for(parts: list[Part], view: View, traits_of: TraitsOf) -> list[Entry]:
    """One edit for each entry that holds any of the parts."""
    by_position = defaultdict(list)
    for part in parts:
        by_position[part.position].append(part)
    entries = []
    for position, message in view.read(sorted(by_position)):
        content, entry_id = message["content"], view.log.ids[position]
        # Thinking goes last, since the other parts are found by their block's number.
        for part in sorted(by_position[position], key=lambda part: part.kind is Kind.THINKING):
            content = _without(part, content, entry_id, traits_of)
        entries.append(edit_entry(entry_id, content, PRUNE))
    return entries


def _without(part: Part, content: list[Block], entry_id: str, traits_of: TraitsOf) -> list[Block]:
    action = part.action
    if part.kind is Kind.THINKING:
        return [block for block in content if block["type"] != "thinking"]
    if action is None or action.result is None:
        return without_images(content, stub("an image.", "Ask the user for it", entry_id))
    if part.place:
        blocks = _replaced(content, part.place, part, entry_id)
        # Some versions of Pi stored the arguments a second time, as they were streamed.
        return [cast(Block, {key: value for key, value in one.items() if key != "partialJson"}) for one in blocks]
    if blocks_of(action.result, "image"):
        title = one_line(traits_of(action.tool).title(action), _KEPT_OF_AN_ARGUMENT)
        return [text_block(stub(f"an image from {title}.", "Repeat the call", entry_id))]
    return [text_block(traits_of(action.tool).stub(action, entry_id))]


def _replaced(value: Any, place: Place, part: Part, entry_id: str) -> Any:
    """A copy of the value with a stub at the place."""
    if not place:
        return _argument_stub(value, part, entry_id)
    copy = value.copy()
    copy[place[0]] = _replaced(value[place[0]], place[1:], part, entry_id)
    return copy


def _argument_stub(text: str, part: Part, entry_id: str) -> str:
    if part.kind is Kind.DEAD_ARGUMENT:
        return f"[pruned: {size_of(text)}]"
    if part.file:
        return stub(f"{size_of(text)}{outline_of(text)}.", "Read the file", entry_id)
    start = one_line(text.partition("\n")[0], _KEPT_OF_AN_ARGUMENT)
    return f"{start} [pruned: {size_of(text)} in all, entry {entry_id}]"
