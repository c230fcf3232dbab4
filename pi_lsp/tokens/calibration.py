"""How a provider's bill relates to our counts, learnt from the usage that a session records."""

from collections.abc import Callable, Iterator
from itertools import islice

from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import MESSAGES, EntryKind, only
from pi_lsp.session.messages import Message, is_unfinished
from pi_lsp.view.edits import edited

Count = Callable[[Message], int]

_SAMPLE_TOKENS = 24_000
_SAMPLE_ENTRIES = 400
# Little evidence moves the scale only part of the way from 1.
_PRIOR_TOKENS = 100
_PLAUSIBLE = (0.4, 3.5)
_BREAKS = only(EntryKind.COMPACTION, EntryKind.EDIT, EntryKind.SYSTEM)
_FIRST_REQUEST_ENTRIES = 40


def is_billed(message: Message) -> bool:
    return message["role"] == "assistant" and not is_unfinished(message) and message["usage"]["totalTokens"] > 0


def prompt_tokens(message: Message) -> int:
    usage = message["usage"]
    return usage["input"] + usage["cacheRead"] + usage["cacheWrite"]


def scale_of(branch: Branch, count: Count) -> float:
    """Billed tokens per counted token, over the newest stretch of requests to one model."""
    billed = counted = 0
    for growth, added in _steps(branch, count):
        if _PLAUSIBLE[0] * added <= growth <= _PLAUSIBLE[1] * added + 50:
            billed += growth
            counted += added
        if counted >= _SAMPLE_TOKENS:
            break
    return (billed + _PRIOR_TOKENS) / (counted + _PRIOR_TOKENS)


def overhead_of(branch: Branch, count: Count, scale: float) -> int | None:
    """What the first request was billed beyond its messages: the system prompt and the tools."""
    counted = 0
    stop = branch.runs[0].start + _FIRST_REQUEST_ENTRIES if branch.runs else 0
    for position, message in edited(branch.log, branch.positions(MESSAGES + _BREAKS, stop=stop), {}):
        if is_billed(message):
            return max(prompt_tokens(message) - round(counted * scale), 0)
        if branch.log.kinds[position] in (EntryKind.COMPACTION, EntryKind.EDIT):
            break
        if message["role"] != "system" and not is_unfinished(message):
            counted += count(message)
    return None


def _steps(branch: Branch, count: Count) -> Iterator[tuple[int, int]]:
    """From one request to the next, newest first: the growth of the bill, and what was added."""
    newest: Message | None = None
    later: Message | None = None
    between: list[Message] = []
    recent = islice(branch.backwards(MESSAGES + _BREAKS), _SAMPLE_ENTRIES)
    for position, message in edited(branch.log, recent, {}):
        if branch.log.kinds[position] in _BREAKS:
            later = None
        elif not is_unfinished(message):
            between.append(message)
        if is_billed(message):
            newest = newest or message
            if (message["provider"], message["model"]) != (newest["provider"], newest["model"]):
                return
            if later is not None:
                yield prompt_tokens(later) - prompt_tokens(message), sum(map(count, between))
            later, between = message, []
