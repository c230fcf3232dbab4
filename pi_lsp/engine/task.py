"""Which request the agent is working on, known from who spoke when."""

import re
from itertools import islice

import msgspec

from pi_lsp.engine.user_message import own_words
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import Message, text_of
from pi_lsp.view.view import View

# A message this short leans on what the assistant said just before it.
SHORT_REPLY_BYTES = 60

_LIST_ITEM = re.compile(r"^\W{0,4}\s*(?:[-*•] |\d+[.)、]|#+ )", re.MULTILINE)
_MOST_MESSAGES = 40
_MOST_REPLIES_IN_A_ROW = 8


class Task(msgspec.Struct):
    """The latest request that was made of an idle agent, by positions."""

    request: int | None = None
    in_progress: bool = False
    # What the user said while the agent was at work on it.
    asides: list[int] = msgspec.field(default_factory=list)
    # If the request is a short reply: the assistant's plans that it answers, and the request that led to them.
    plans: list[int] = msgspec.field(default_factory=list)
    origin: int | None = None


def task_of(view: View) -> Task:
    spoken = list(islice(view.branch.backwards(only(EntryKind.USER)), _MOST_MESSAGES))
    starts = [position for position in spoken if _starts_a_run(view, position)] or spoken[-1:]
    if not starts:
        return Task()
    request = starts[0]
    in_progress = answered(view, view.branch.leaf + 1) is None
    task = Task(request, in_progress, sorted(position for position in spoken if position > request))
    proposals = []
    for position, message in view.archive.disclosed(starts[:_MOST_REPLIES_IN_A_ROW]):
        task.origin = position
        reply = answered(view, position)
        if reply is None or len(own_words(message).encode()) > SHORT_REPLY_BYTES:
            break
        proposals += [reply[0]] if has_list(text_of(reply[1])) else []
    # The first is the plan itself. Later lists report on it, and only the newest of those still matters.
    task.plans = sorted({*proposals[:1], *proposals[-1:]})
    return task


def answered(view: View, position: int) -> tuple[int, Message] | None:
    """The assistant's closing message just before this position, if its run had ended there."""
    previous = view.branch.last(only(EntryKind.USER, EntryKind.ASSISTANT), stop=position)
    found = next(view.archive.disclosed([] if previous is None else [previous]), None)
    return found if found and found[1].get("stopReason") == "stop" else None


def has_list(text: str) -> bool:
    """Whether the text sets out several steps or points."""
    return len(_LIST_ITEM.findall(text[:20_000])) >= 3


def is_terse(message: Message) -> bool:
    """Whether the user typed only a word or two."""
    return len(own_words(message).encode()) <= SHORT_REPLY_BYTES // 3


def _starts_a_run(view: View, position: int) -> bool:
    """Whether the agent was idle: it had finished, been stopped, or not yet been asked anything."""
    previous = view.branch.last(only(EntryKind.USER, EntryKind.ASSISTANT), stop=position)
    if previous is None:
        return True
    message = view.log.message(previous)
    if message.get("stopReason") in ("aborted", "error", "length"):
        # After an interruption, a word or two only means "go on".
        return not is_terse(view.log.message(position))
    return message.get("stopReason") == "stop"
