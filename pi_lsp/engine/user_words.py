"""The user's own words, carried into every summary and rebuilt from the log each time.

Nothing here judges what a message means. Pastes give way first. Then the oldest words go, so that a rule is never
kept while its later reversal is dropped.
"""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from pi_lsp.engine.excerpts import both_ends, one_line
from pi_lsp.engine.sections import HISTORY_TAG
from pi_lsp.engine.user_message import Passage

_INTRODUCTION = (
    "What the user said earlier, word for word, oldest first. It is history: one-off orders may be long done, "
    "and later words override earlier ones. A `recall` tool, where offered, finds all else, or an [entry id]."
)
TASK_MARK = "THE TASK IN PROGRESS when this summary was written"

_LINE_TOKENS = 2
_LATEST_MESSAGES = 3
_SHORT_PASTE_CHARS = 160

Count = Callable[[str], int]


class Detail(msgspec.Struct, frozen=True):
    """The most characters shown of each paste, and of a whole message."""

    paste: int
    message: int


# Few people type more than 2,000 characters, so a longer message is the first prose to give way.
_FULL = Detail(700, 8000)
_DETAILS = (Detail(200, 8000), Detail(100, 2000), Detail(0, 2000))


class Said(msgspec.Struct):
    """One thing that the user said, pinned or answered."""

    entry_id: str
    passages: list[Passage]
    # What the reader should know of it, such as the question that it answers.
    marks: list[str] = msgspec.field(default_factory=list)
    # Whether the entry holds more than these passages, such as an attachment.
    has_more: bool = False

    def line(self, detail: Detail) -> str:
        """Its line in the block, or nothing if this much detail leaves nothing of it."""
        note = f"; recall {self.entry_id}"
        if not detail.paste and not self.has_more and all(passage.pasted for passage in self.passages):
            return ""
        parts = [_shown_paste(one.text, detail.paste, note) if one.pasted else one.text for one in self.passages]
        text = both_ends("\n".join(parts).strip(), detail.message * 2 // 3, detail.message // 3, note)
        lead = f"- [{self.entry_id}]" if self.has_more else "-"
        return " ".join(filter(None, [lead, *(f"({mark})" for mark in self.marks), text]))

    def line_within(self, tokens: int, count: Count) -> str:
        """Its line with as much as fits, pastes and all."""
        chars = min(sum(len(passage.text) + 1 for passage in self.passages), tokens * 12)
        while count(line := self.line(Detail(max(chars, 1), chars))) > tokens and chars > 40:
            chars = chars * 3 // 4
        return line


class History(msgspec.Struct, frozen=True):
    """The block, and the position before which the user's words no longer fitted in it."""

    text: str
    dropped_before: int = 0


def history_block(
    newest_first: Iterable[tuple[int, Said]],
    task: dict[int, Said],
    pins: dict[int, Said],
    budget: int,
    pin_budget: int,
    count: Count,
) -> History:
    """The block of these messages by position. The task comes first, and pins have a budget of their own."""
    lines = _lines_sharing(pins, pin_budget, count)
    lines |= _lines_sharing({key: said for key, said in task.items() if key not in pins}, budget * 2 // 3, count)
    left = budget - count(_INTRODUCTION) - sum(count(lines[key]) for key in task.keys() - pins.keys())
    others = _without_repeats((position, said) for position, said in newest_first if position not in lines)
    fitting, dropped_before = _newest_that_fit(others, left, count)
    lines |= _in_most_detail(fitting, left, count)
    shown = [lines[position] for position in sorted(lines) if lines[position]]
    if dropped_before:
        shown.insert(0, "(Earlier messages no longer fit. The notes above and `recall` have what is left of them.)")
    text = "\n".join([f"<{HISTORY_TAG}>", _INTRODUCTION, *shown, f"</{HISTORY_TAG}>"])
    return History(text if shown else "", dropped_before)


def _lines_sharing(said: dict[int, Said], budget: int, count: Count) -> dict[int, str]:
    """Each whole if the budget allows. The short ones leave their share to the long ones."""
    lines = {}
    by_length = sorted(said, key=lambda position: sum(len(passage.text) for passage in said[position].passages))
    for done, position in enumerate(by_length):
        lines[position] = said[position].line_within(budget // (len(said) - done), count)
        budget -= count(lines[position]) + _LINE_TOKENS
    return lines


def _without_repeats(newest_first: Iterable[tuple[int, Said]]) -> Iterator[tuple[int, Said]]:
    """Each text once, where it was said last."""
    seen = set()
    for position, said in newest_first:
        key = (*said.marks, *said.passages)
        if key not in seen or said.has_more:
            seen.add(key)
            yield position, said


def _newest_that_fit(
    newest_first: Iterable[tuple[int, Said]], budget: int, count: Count
) -> tuple[dict[int, Said], int]:
    """Those that fit in the least detail, with no gap, and the position before which the rest lie."""
    fitting: dict[int, Said] = {}
    for position, said in newest_first:
        budget -= _cost(said.line(_DETAILS[-1]), count)
        if budget < 0:
            return fitting, position + 1
        fitting[position] = said
    return fitting, 0


def _in_most_detail(newest_first: dict[int, Said], budget: int, count: Count) -> dict[int, str]:
    """The lines in the least detail, then in more for as long as the budget lasts, newest first."""
    lines = {position: said.line(_DETAILS[-1]) for position, said in newest_first.items()}
    budget -= sum(_cost(line, count) for line in lines.values())
    latest = list(newest_first)[:_LATEST_MESSAGES]
    for detail, positions in ((_FULL, latest), *((one, list(newest_first)) for one in reversed(_DETAILS[:-1]))):
        for position in positions:
            line = newest_first[position].line(detail)
            if len(line) > len(lines[position]):
                extra = _cost(line, count) - _cost(lines[position], count)
                if extra > budget:
                    break
                lines[position], budget = line, budget - extra
    return lines


def _cost(line: str, count: Count) -> int:
    return count(line) + _LINE_TOKENS if line else 0


def _shown_paste(text: str, chars: int, note: str) -> str:
    if len(text) <= (chars and max(chars, _SHORT_PASTE_CHARS)):
        return text
    if chars > _SHORT_PASTE_CHARS:
        return both_ends(text, chars // 2, chars // 2, note)
    last_line = one_line(text.rstrip("`\n ").rpartition("\n")[2], chars) if chars else ""
    return f"[a paste{note}{f'; it ends: {last_line}' if last_line else ''}]"
