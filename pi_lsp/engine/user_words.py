"""The user's own words, carried into every summary verbatim and rebuilt from the log each time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from pi_lsp.engine.excerpts import both_ends
from pi_lsp.engine.rules import Force, may_state_rule, rules_in
from pi_lsp.engine.sections import HISTORY_TAG
from pi_lsp.session.messages import Message

_INTRODUCTION = (
    "History, not new requests: what the user said earlier, word for word, oldest first. One-off orders here "
    "may be long done, and later words override earlier ones. Standing rules still apply. "
    "A `recall` tool, where offered, searches all that was summarised away or fetches an [entry id]."
)
_PASTE_CHARS = 1200
_OPENING_MESSAGES = 6
_LATEST_MESSAGES = 3
_SEARCHED_FOR_PREFERENCES = 600
_FILLER_BYTES = 12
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
    paste = min(_PASTE_CHARS, budget)
    yield from ((n, _within(item, budget // 4, count)) for n, item in enumerate(said) if item.current)
    # The opening sets the terms of the work, in whatever words, so it has a share that nothing can take.
    substantial = [n for n, item in enumerate(said) if len(item.text.encode()) > _FILLER_BYTES]
    opening, share = substantial[:_OPENING_MESSAGES], budget // 4
    for waiting, n in enumerate(sorted(opening, key=lambda n: len(said[n].text))):
        text = _within(said[n], min(share // (len(opening) - waiting), paste // 3), count)
        share -= count(text)
        yield n, text
    yield from _rules(said, [n for n, item in enumerate(said) if may_state_rule(item.text)], Force.RULE)
    yield from ((n, _trimmed(said[n], paste)) for n in opening + substantial[-_LATEST_MESSAGES:][::-1])
    ranked = _by_novelty({n: said[n].text for n in substantial})
    yield from _rules(said, sorted(ranked[:_SEARCHED_FOR_PREFERENCES]), Force.PREFERENCE)
    yield from ((n, said[n].text) for n in ranked if len(said[n].text) <= min(paste, 400))
    yield from ((n, _trimmed(said[n], paste)) for n in chain(ranked, reversed(range(len(said)))))


def _rules(said: list[Said], among: list[int], least: Force) -> Iterator[tuple[int, str]]:
    """A few rules from every message before many from any, since a pasted log can look like hundreds."""
    found = {n: rules for n in among if (rules := [rule for rule in rules_in(said[n].text) if rule[0] >= least])}
    ranked = _by_novelty({n: " ".join(sentence for _, sentence in rules) for n, rules in found.items()})
    for fewer, most in ((0, 4), (4, 32), (32, 1000)):
        for n in (n for n in ranked if len(found[n]) > fewer):
            excerpt = _excerpt(found[n], most)
            yield n, said[n].text if len(said[n].text) <= len(excerpt) + 60 else excerpt


def _excerpt(rules: list[tuple[Force, str]], most: int) -> str:
    ranked = sorted(_by_novelty({n: rule for n, (_, rule) in enumerate(rules)}), key=lambda n: -rules[n][0])
    return f"(excerpts) {' … '.join(rules[n][1] for n in sorted(ranked[:most]))}"


def _trimmed(item: Said, chars: int) -> str:
    """A long paste keeps its two ends and the rules between them."""
    if len(item.text) <= chars:
        return item.text
    short = both_ends(item.text, chars // 2, chars // 2, f"; recall {item.entry_id}")
    buried = [rule for rule in rules_in(item.text) if rule[1] not in short]
    return f"{short}\n{_excerpt(buried, chars // 100 + 2)}" if buried else short


def _within(item: Said, tokens: int, count: Callable[[str], int]) -> str:
    chars = min(len(item.text), tokens * 12)
    while chars >= min(len(item.text), 40):
        if count(text := _trimmed(item, chars)) <= tokens:
            return text
        chars = chars * 7 // 8
    return f"(recall {item.entry_id})"


def _without_repeats(said: list[Said]) -> list[Said]:
    """Each text once, where it was said last, since later words override earlier ones."""
    latest: dict[str, Said] = {}
    for item in said:
        earlier = latest.pop(item.text, None)
        item.pinned |= earlier is not None and earlier.pinned
        latest[item.text] = item
    return [item for item in latest.values() if item.text]


def _by_novelty(texts: dict[int, str]) -> list[int]:
    """From both ends inwards, since the oldest words set the terms and the newest are in force.

    Of texts that differ only in their numbers, all but the first and the last go to the back.
    """
    alike: dict[bytes, list[int]] = {}
    for n, text in texts.items():
        alike.setdefault(text.encode().translate(None, b"0123456789"), []).append(n)
    novel = {n for group in alike.values() for n in (group[0], group[-1])}
    groups = [n for n in texts if n in novel], [n for n in texts if n not in novel]
    return [group[at // 2 if at % 2 == 0 else -(at // 2) - 1] for group in groups for at in range(len(group))]


def _marks(item: Said) -> str:
    marks = {
        " (pinned)": item.pinned,
        " (on an abandoned path)": item.abandoned,
        " (THE TASK IN PROGRESS when this summary was written)": item.current,
    }
    return "".join(mark for mark, applies in marks.items() if applies)
