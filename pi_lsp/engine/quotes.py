"""The built-in summariser's record of what was said: quotations with their entry ids, the newest in most detail."""

import re

import msgspec

from pi_lsp.engine.excerpts import sentences, shares, whole_sentences, without_folder
from pi_lsp.engine.sections import prose_of
from pi_lsp.engine.span import Span
from pi_lsp.engine.task import has_list
from pi_lsp.engine.user_message import UserMessage
from pi_lsp.engine.working_set import file_name
from pi_lsp.session.messages import blocks_of, is_unfinished, text_of
from pi_lsp.session.notes import pins_of
from pi_lsp.view.exchanges import Exchange

_REQUEST_CHARS = 110
# A quotation with less room than this is left out, since it would say nothing.
_SHORTEST_QUOTE = 90
_SHORTEST_REMARK_BYTES = 24
_RECORD_LINE = re.compile(r"(?:- |  - )\[([^\]\s]+)\] ([^:]{1,80}): (.*)")
_DECORATION = re.compile(r"\*\*|^ *```\w*|^#+ |^\|?[-| :]{4,}$", re.MULTILINE)

# The weight of each speaker's lines. A closing reply holds the conclusions, and a remark on the way may be a guess.
_ASKED, _CONCLUDED, _REMARKED, _CHANGED = "User", "Assistant", "Assistant, on the way", "Changed"
_WEIGHTS = {_ASKED: 1.0, _CONCLUDED: 4.0, _REMARKED: 1.0, _CHANGED: 1.0}
_REPORT_WEIGHT = 4.0


class Quote(msgspec.Struct):
    entry_id: str
    speaker: str
    text: str

    def size(self, chars: int) -> int:
        return len(self.entry_id) + len(self.speaker) + 10 + min(len(self.text), chars)

    def line(self, chars: int) -> str:
        indent = "" if self.speaker == _ASKED else "  "
        return f"{indent}- [{self.entry_id}] {self.speaker}: {whole_sentences(self.text, chars)}"


def quotes_in(lines: list[str]) -> list[Quote]:
    """The quotations in an earlier record."""
    return [Quote(*found.groups()) for line in lines if (found := _RECORD_LINE.match(line))]


def quotes_of(span: Span) -> list[Quote]:
    ids = span.view.log.ids
    quotes: list[Quote] = []
    changed: dict[str, int] = {}
    # The summary carries a pinned entry whole.
    pinned = set(pins_of(span.view.log))

    def add(position: int | None, speaker: str, text: str) -> None:
        if position is None or position in pinned:
            return
        if text := without_folder(_DECORATION.sub("", text[:30_000]), span.cwd).strip():
            quotes.append(Quote(ids[position], speaker, text))

    def close_turn() -> None:
        add(next(reversed(changed.values()), None), _CHANGED, ", ".join(changed))
        changed.clear()

    for step in span.exchanges:
        if step.message["role"] == "user":
            close_turn()
        add(step.position, *_speech(step))
        for action in step.actions:
            traits = span.traits_of(action.tool)
            if action.result and not action.failed and (use := traits.file_use(action)) and use.modifies:
                changed[file_name(use.path)] = step.position
            elif traits.purpose(action) == "delegation":
                add(action.result_position, f"The {action.tool[:40].replace(':', ' ')} tool", action.output)
    close_turn()
    return quotes


def _speech(step: Exchange) -> tuple[str, str]:
    """The step's speaker, and what is worth quoting of it."""
    message, role = step.message, step.message["role"]
    if role == "user":
        # It is only a signpost here, since the user's words are attached whole.
        return _ASKED, whole_sentences(typed_in(UserMessage(message)), _REQUEST_CHARS)
    if role == "custom":
        return "An extension, not the user", text_of(message)
    if role == "branchSummary":
        return "Notes on an abandoned path", prose_of(message["summary"])
    text = text_of(message).strip() if role == "assistant" else ""
    if not step.actions and not is_unfinished(message):
        return _CONCLUDED, text
    if not text and role == "assistant":
        thinking = "\n".join(block["thinking"] for block in blocks_of(message, "thinking"))
        return _REMARKED, f"(thinking) {thinking}" if has_list(thinking) else ""
    # A last sentence that ends in a colon only announces the call.
    remark = " ".join(sentences(text)[:-1]) if text.endswith((":", "：")) else text
    return _REMARKED, remark if len(remark.encode()) >= _SHORTEST_REMARK_BYTES else ""


def typed_in(parts: UserMessage) -> str:
    typed = " ".join("(a paste)" if passage.pasted else passage.text for passage in parts.passages)
    return typed.strip() or f"({', '.join(parts.attached)})"


def lines_within(quotes: list[Quote], chars: int) -> list[str]:
    """The lines, the newest in most detail. If they cannot all be useful, remarks go first and then the oldest."""
    weights = [
        _WEIGHTS.get(quote.speaker, _REPORT_WEIGHT) * (1 + 2 * (number / len(quotes)) ** 3)
        for number, quote in enumerate(quotes, 1)
    ]
    remarks = [number for number, quote in enumerate(quotes) if quote.speaker == _REMARKED]
    # Short remarks say least, and the last few say where the work stands.
    expendable = sorted(remarks[:-4], key=lambda number: min(len(quotes[number].text), 400) * weights[number])
    sizes = {n: quote.size(_SHORTEST_QUOTE * int(weights[n])) for n, quote in enumerate(quotes)}
    kept = _less(sizes, expendable, chars)
    kept = _less({n: quotes[n].size(2 * _SHORTEST_QUOTE) for n in kept}, kept[:-1], chars)
    room = chars - sum(quotes[number].size(0) for number in kept)
    allowed = shares([len(quotes[number].text) for number in kept], [weights[number] for number in kept], room)
    return [quotes[number].line(max(share, _SHORTEST_QUOTE)) for number, share in zip(kept, allowed, strict=True)]


def _less(sizes: dict[int, int], expendable: list[int], chars: int) -> list[int]:
    """The keys that are left when just enough of the expendable ones have gone, in their order, for the rest to fit."""
    surplus = sum(sizes.values()) - chars
    for number in expendable:
        if surplus > 0:
            surplus -= sizes.pop(number)
    return list(sizes)
