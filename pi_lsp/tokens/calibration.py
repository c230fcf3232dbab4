"""How a provider's bill relates to our counts, learnt from the usage that a session records."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from weakref import WeakKeyDictionary

import msgspec

from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import MESSAGES, EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, is_unfinished
from pi_lsp.tokens.counters import quick_count
from pi_lsp.view.edits import edited

Count = Callable[[Message], int]

_SAMPLE_TOKENS = 24_000
_SAMPLE_ENTRIES = 400
_STEPS_FOR_A_SCALE = 40
# Little evidence moves the scale only part of the way from 1.
_PRIOR_TOKENS = 100
_PLAUSIBLE = (0.4, 3.5)
_BREAKS = only(EntryKind.COMPACTION, EntryKind.EDIT)
# Less hidden reasoning than this is lost in the noise of a step.
_TELLING_TOKENS = 150

_sizes: WeakKeyDictionary[Log, dict[tuple[int, int, Count], int]] = WeakKeyDictionary()
_habits: WeakKeyDictionary[Log, tuple[int, tuple[bool, bool]]] = WeakKeyDictionary()


def is_billed(message: Message) -> bool:
    return message["role"] == "assistant" and not is_unfinished(message) and message["usage"]["totalTokens"] > 0


def prompt_tokens(message: Message) -> int:
    usage = message["usage"]
    return usage["input"] + usage["cacheRead"] + usage["cacheWrite"]


class Step(msgspec.Struct, frozen=True):
    """From the reply at `position` to the next: how the bill grew, and the messages added, that reply first."""

    position: int
    next_position: int
    growth: int
    added: list[Message]
    # The sizes found so far for the steps of this log. Each request looks at much the same steps as the last.
    sizes: dict[tuple[int, int, Count], int]

    @property
    def starts_turn(self) -> bool:
        return any(message["role"] == "user" for message in self.added)

    def counted(self, count: Count) -> int:
        key = self.position, self.next_position, count
        if key not in self.sizes:
            self.sizes[key] = sum(count(message) for message in self.added if message["role"] != "system")
        return self.sizes[key]


class Calibration(msgspec.Struct, frozen=True):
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
    if not any(reasons(step.added[0]) for step, _ in steps):
        return Calibration(_scale([(step.growth, size) for step, size in steps]))
    rough = _rough_scale(steps, count)
    in_turn, later = _habits_of(branch)
    usable = [
        (step.growth - in_turn * hidden_tokens(step.added[0], count, rough), size)
        for step, size in steps
        if later or not in_turn or not step.starts_turn
    ]
    return Calibration(_scale(usable), in_turn, later)


def _habits_of(branch: Branch) -> tuple[bool, bool]:
    """Whether reasoning is billed again within its turn, and after it. It is slow to tell, and seldom changes."""
    leaf, habits = _habits.get(branch.log, (0, (False, False)))
    if leaf in branch and branch.leaf - leaf < min(leaf // 4, _SAMPLE_ENTRIES // 8):
        return habits
    steps = list(steps_back(branch, _SAMPLE_ENTRIES))
    scale = _rough_scale([(step, step.counted(quick_count)) for step in steps[:_STEPS_FOR_A_SCALE]], quick_count)
    # Each share is near 1 if the reasoning was billed again, and near 0 if not.
    within, between, in_turn = [], [], 0
    for step in reversed(steps):
        hidden = hidden_tokens(step.added[0], quick_count, scale)
        in_turn += hidden
        if step.starts_turn and in_turn > 2 * _TELLING_TOKENS:
            between.append(1 + (step.growth - step.counted(quick_count) * scale - hidden) / in_turn)
        elif not step.starts_turn and hidden > _TELLING_TOKENS + abs(step.growth) // 5:
            within.append((step.growth - step.counted(quick_count) * scale) / hidden)
        in_turn = 0 if step.starts_turn else in_turn
    resent = median(within or between or [0]) > 0.5
    _habits[branch.log] = branch.leaf, (resent, resent and median(between or [1]) > 0.5)
    return _habits[branch.log][1]


def steps_back(branch: Branch, most_entries: int, *, start: int = 0) -> Iterator[Step]:
    """Newest first, for as long as the model is the same. No step spans an edit or a compaction."""
    newest: Message | None = None
    later: Message | None = None
    between: list[Message] = []
    later_position, sizes = 0, _sizes.setdefault(branch.log, {})
    recent = islice(branch.backwards(MESSAGES + _BREAKS, start), most_entries + 5000)
    for position, message in edited(
        branch.log, islice(_one_break_a_run(branch, recent), most_entries), {}, image_data=False
    ):
        if branch.log.kinds[position] in _BREAKS:
            later = None
        elif not is_unfinished(message):
            between.append(message)
        if is_billed(message):
            newest = newest or message
            if (message["provider"], message["model"]) != (newest["provider"], newest["model"]):
                return
            if later is not None:
                yield Step(
                    position, later_position, prompt_tokens(later) - prompt_tokens(message), between[::-1], sizes
                )
            later, later_position, between = message, position, []


def _one_break_a_run(branch: Branch, positions: Iterator[int]) -> Iterator[int]:
    """A batch of edits may be hundreds long, and one of them says enough."""
    was_break = False
    for position in positions:
        is_break = branch.log.kinds[position] in _BREAKS
        if not (is_break and was_break):
            yield position
        was_break = is_break


def _rough_scale(sized: list[tuple[Step, int]], count: Count) -> float:
    """From the steps in which hidden reasoning, whether or not it is billed again, is too little to matter."""
    clear = [(step.growth, size) for step, size in sized if hidden_tokens(step.added[0], count, 1.5) <= size // 10]
    return _scale(clear)


def _scale(pairs: list[tuple[int, int]]) -> float:
    """From the newest pairs of billed and counted tokens. A step that also changed the tools is passed over."""
    plausible = [(a, b) for a, b in pairs if _PLAUSIBLE[0] * b <= a <= _PLAUSIBLE[1] * b + 50]
    usual = median([a / b for a, b in plausible if b > 100] or [0])
    billed = counted = _PRIOR_TOKENS
    for growth, size in plausible:
        if counted < _SAMPLE_TOKENS and (not usual or abs(growth - size * usual) < 500 + size * usual * 0.4):
            billed, counted = billed + growth, counted + size
    return billed / counted


def median(values: Sequence[float]) -> float:
    """The standard library's takes longer to import than a session takes to open."""
    return sorted(values)[len(values) // 2]
