"""How a provider's bill relates to our counts, learnt from the usage that a session records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median
from weakref import WeakKeyDictionary

from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import MESSAGES, EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, is_unfinished
from pi_lsp.tokens.counters import estimate, message_tokens
from pi_lsp.view.edits import edited

Count = Callable[[Message], int]

_SAMPLE_TOKENS = 24_000
_SAMPLE_ENTRIES = 400
# Little evidence moves the scale only part of the way from 1.
_PRIOR_TOKENS = 100
_PLAUSIBLE = (0.4, 3.5)
_BREAKS = only(EntryKind.COMPACTION, EntryKind.EDIT)
# Less hidden reasoning than this is lost in the noise of a step.
_TELLING_TOKENS = 150

_habits: WeakKeyDictionary[Log, tuple[int, tuple[bool, bool]]] = WeakKeyDictionary()


def is_billed(message: Message) -> bool:
    return message["role"] == "assistant" and not is_unfinished(message) and message["usage"]["totalTokens"] > 0


def prompt_tokens(message: Message) -> int:
    usage = message["usage"]
    return usage["input"] + usage["cacheRead"] + usage["cacheWrite"]


@dataclass(frozen=True)
class Step:
    """From the reply at `position` to the next: how the bill grew, and the messages added, that reply first."""

    position: int
    growth: int
    added: list[Message]

    @property
    def starts_turn(self) -> bool:
        return any(message["role"] == "user" for message in self.added)

    def counted(self, count: Count) -> int:
        return sum(count(message) for message in self.added if message["role"] != "system")


@dataclass(frozen=True)
class Calibration:
    """Billed tokens per counted token, and for how long reasoning that we cannot see is billed again as input."""

    scale: float = 1.0
    resent_in_turn: bool = False
    resent_later: bool = False


def hidden_tokens(reply: Message, count: Count, scale: float) -> int:
    """The reasoning in a reply's bill that its text does not show."""
    if reply["role"] != "assistant" or not reasons(reply):
        return 0
    return max(reply["usage"]["output"] - round(count(reply) * scale), 0)


def reasons(reply: Message) -> bool:
    return any(block["type"] == "thinking" or "thoughtSignature" in block for block in reply["content"])


def calibration_of(branch: Branch, count: Count) -> Calibration:
    """From the newest stretch of requests to one model."""
    steps, counted = [], 0
    for step in steps_back(branch, _SAMPLE_ENTRIES):
        steps.append((step, step.counted(count)))
        counted += steps[-1][1]
        if counted >= _SAMPLE_TOKENS:
            break
    rough = _scale([(step.growth, size) for step, size in steps if not reasons(step.added[0]) or size > 500])
    if not any(reasons(step.added[0]) for step, _ in steps):
        return Calibration(rough)
    in_turn, later = _habits_of(branch)
    usable = [
        (step.growth - in_turn * hidden_tokens(step.added[0], count, rough), size)
        for step, size in steps
        if later or not in_turn or not step.starts_turn
    ]
    return Calibration(_scale(usable), in_turn, later)


def quick_count(message: Message) -> int:
    return message_tokens(message, estimate)


def _habits_of(branch: Branch) -> tuple[bool, bool]:
    """Whether reasoning is billed again within its turn, and after it. It is slow to tell, and seldom changes."""
    leaf, habits = _habits.get(branch.log, (0, (False, False)))
    if leaf in branch and branch.leaf - leaf < min(leaf // 4, _SAMPLE_ENTRIES // 8):
        return habits
    steps = [(step, step.counted(quick_count)) for step in steps_back(branch, _SAMPLE_ENTRIES)][::-1]
    scale = _scale([(step.growth, size) for step, size in steps if not reasons(step.added[0]) or size > 500])
    # Each share is near 1 if the reasoning was billed again, and near 0 if not.
    within, between, in_turn = [], [], 0
    for step, size in steps:
        hidden = hidden_tokens(step.added[0], quick_count, scale)
        unexplained, in_turn = step.growth - size * scale, in_turn + hidden
        if step.starts_turn:
            between += [1 + (unexplained - hidden) / in_turn] if in_turn > 2 * _TELLING_TOKENS else []
            in_turn = 0
        elif hidden > _TELLING_TOKENS + size // 5:
            within.append(unexplained / hidden)
    resent = median(within or between or [0]) > 0.5
    _habits[branch.log] = branch.leaf, (resent, resent and median(between or [1]) > 0.5)
    return _habits[branch.log][1]


def steps_back(branch: Branch, most_entries: int, *, start: int = 0) -> Iterator[Step]:
    """Newest first, for as long as the model is the same. No step spans an edit or a compaction."""
    newest: Message | None = None
    later: Message | None = None
    between: list[Message] = []
    suspect = False
    recent = islice(branch.backwards(MESSAGES + _BREAKS, start), most_entries + 5000)
    for position, message in edited(branch.log, islice(_one_break_a_run(branch, recent), most_entries), {}):
        if branch.log.kinds[position] in _BREAKS:
            # Inside Pi, an edit may have been sent with the request before it.
            later, suspect = None, branch.log.kinds[position] == EntryKind.EDIT
        elif not is_unfinished(message):
            between.append(message)
        if is_billed(message):
            newest = newest or message
            if (message["provider"], message["model"]) != (newest["provider"], newest["model"]):
                return
            if later is not None:
                yield Step(position, prompt_tokens(later) - prompt_tokens(message), between[::-1])
            later, between, suspect = None if suspect else message, [], False


def _one_break_a_run(branch: Branch, positions: Iterator[int]) -> Iterator[int]:
    """A batch of edits may be hundreds long, and one of them says enough."""
    was_break = False
    for position in positions:
        is_break = branch.log.kinds[position] in _BREAKS
        if not (is_break and was_break):
            yield position
        was_break = is_break


def _scale(pairs: list[tuple[int, int]]) -> float:
    """From the newest pairs of billed and counted tokens. A step that also changed the tools is passed over."""
    plausible = [(a, b) for a, b in pairs if _PLAUSIBLE[0] * b <= a <= _PLAUSIBLE[1] * b + 50]
    usual = median([a / b for a, b in plausible if b > 100] or [0])
    billed = counted = _PRIOR_TOKENS
    for growth, size in plausible:
        if counted < _SAMPLE_TOKENS and (not usual or abs(growth - size * usual) < 500 + size * usual * 0.4):
            billed, counted = billed + growth, counted + size
    return billed / counted
