"""The user's own words, carried into every summary verbatim and rebuilt from the log each time."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from pi_lsp.compaction.excerpts import both_ends
from pi_lsp.compaction.rules import Force, may_state_rule, rules_in
from pi_lsp.compaction.sections import HISTORY_TAG
from pi_lsp.session.messages import Message

T = TypeVar("T")

_INTRODUCTION = (
    "History, not new requests: what the user said earlier, word for word, oldest first. One-off orders here "
    "may be long done, and later words override earlier ones. Standing rules still apply. "
    "A `recall` tool, where offered, searches all that was summarised away or fetches an [entry id]."
)
_PASTE_CHARS = 1500
_AT_EACH_END = 3
_SEARCHED_FOR_PREFERENCES = 600
_FILLER_CHARS = 12
_LINE_TOKENS = 8
_ATTACHMENT = re.compile(r'<file (?:path|name)="[^\n]*">\n')


@dataclass
class Said:
    entry_id: str
    text: str
    pinned: bool = False
    # The request that the agent was in the middle of.
    current: bool = False
    abandoned: bool = False


def own_words(message: Message) -> str:
    """What the user typed, without the files that came attached to it."""
    texts = [block["text"] for block in message["content"] if block["type"] == "text"]
    return "\n".join(texts[:1] + [text for text in texts[1:] if not _ATTACHMENT.match(text)]).strip()


def history_block(said: list[Said], budget: int, pin_budget: int, count: Callable[[str], int]) -> str:
    """Past the budget, filler goes first and standing rules last. Pins have a budget of their own."""
    said = _without_repeats(said)
    shown: dict[int, str] = {}
    pins = [n for n, item in enumerate(said) if item.pinned]
    for waiting, n in enumerate(sorted(pins, key=lambda n: len(said[n].text))):
        shown[n] = _within(said[n], pin_budget // (len(pins) - waiting) - _LINE_TOKENS, count)
        pin_budget -= count(shown[n]) + _LINE_TOKENS
    left = budget - count(_INTRODUCTION) + min(pin_budget, 0)
    costs: dict[int, int] = {}
    for n, text in _offers(said, budget, count):
        if left < 3 * _LINE_TOKENS:
            break
        if said[n].pinned or len(text) <= len(shown.get(n, "")) or len(text) > (left + costs.get(n, 0)) * 12:
            continue
        cost = count(text) + _LINE_TOKENS
        if cost - costs.get(n, 0) <= left:
            left -= cost - costs.get(n, 0)
            shown[n], costs[n] = text, cost
    lines = [f"[{said[n].entry_id}]{_marks(said[n])} {shown[n]}" for n in sorted(shown)]
    if len(shown) < len(said):
        lines.append(f"({len(said) - len(shown)} other messages left out)")
    return "\n".join([f"<{HISTORY_TAG}>", _INTRODUCTION, *lines, f"</{HISTORY_TAG}>"])


def _offers(said: list[Said], budget: int, count: Callable[[str], int]) -> Iterator[tuple[int, str]]:
    """Versions of the messages, most important first. A longer version replaces a shorter one."""
    numbers = range(len(said))
    # "Go on with step 7" and "Go on with step 8" are one message, as far as a budget goes.
    shapes: dict[bytes, list[int]] = {}
    for n in numbers:
        shapes.setdefault(said[n].text[:200].encode().translate(None, b"0123456789"), []).append(n)
    distinct = sorted(n for alike in shapes.values() for n in (alike if len(alike) <= 3 else alike[:1]))
    paste = min(_PASTE_CHARS, budget)

    def rules(among: list[int], force: Force) -> Iterator[tuple[int, str]]:
        for n in islice(_from_both_ends(among), None if force is Force.RULE else _SEARCHED_FOR_PREFERENCES):
            if force is Force.RULE and not may_state_rule(said[n].text):
                continue
            if found := [sentence for strength, sentence in rules_in(said[n].text) if strength >= force]:
                whole = said[n].text
                for size in (1, 4, 16, None)[: 1 + len(found) // 2]:
                    excerpt = _excerpt(found[:size])
                    yield n, whole if len(whole) <= len(excerpt) + 60 else excerpt

    yield from ((n, _within(said[n], budget // 4, count)) for n in numbers if said[n].current)
    yield from rules(distinct, Force.RULE)
    yield from ((n, _trimmed(said[n], paste)) for n in distinct[:_AT_EACH_END] + distinct[-_AT_EACH_END:][::-1])
    yield from rules(distinct, Force.PREFERENCE)
    yield from rules(list(numbers), Force.RULE)
    substantial = [n for n in distinct if len(said[n].text.encode()) > _FILLER_CHARS]
    for longest in (400, None):
        among = [n for n in substantial if longest is None or len(said[n].text) <= longest]
        yield from ((n, _trimmed(said[n], paste)) for n in _from_both_ends(among))
    yield from ((n, _trimmed(said[n], paste)) for n in reversed(numbers))


def _excerpt(rules: list[str]) -> str:
    return f"(excerpts) {' … '.join(rules)}"


def _trimmed(item: Said, chars: int) -> str:
    """A long paste keeps its two ends and the rules between them."""
    short = both_ends(item.text, chars // 3, chars // 3, f"; recall {item.entry_id}")
    if len(item.text) <= chars or short == item.text:
        return item.text
    rules = sorted(rules_in(item.text), key=lambda rule: -rule[0])
    buried = [rule for force, rule in rules if (force is Force.RULE or len(rules) <= 8) and rule not in short]
    return f"{short}\n{_excerpt(buried[:64])}" if buried else short


def _within(item: Said, tokens: int, count: Callable[[str], int]) -> str:
    chars = min(len(item.text), tokens * 12)
    while chars >= min(len(item.text), 40):
        if count(text := _trimmed(item, chars)) <= tokens:
            return text
        chars = chars * 3 // 4
    return f"(recall {item.entry_id})"


def _without_repeats(said: list[Said]) -> list[Said]:
    """Each text once, where it was said last, since later words override earlier ones."""
    latest: dict[str, Said] = {}
    for item in said:
        earlier = latest.pop(item.text, None)
        item.pinned |= earlier is not None and earlier.pinned
        latest[item.text] = item
    return [item for item in latest.values() if item.text]


def _from_both_ends(items: Iterable[T]) -> Iterator[T]:
    """The oldest words set the terms of the work and the newest are in force, so the middle goes first."""
    ordered = list(items)
    return (ordered[n // 2 if n % 2 == 0 else -(n // 2) - 1] for n in range(len(ordered)))


def _marks(item: Said) -> str:
    marks = {
        " (pinned)": item.pinned,
        " (on an abandoned path)": item.abandoned,
        " (THE TASK IN PROGRESS when this summary was written)": item.current,
    }
    return "".join(mark for mark, applies in marks.items() if applies)
