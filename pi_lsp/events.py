"""The steps of a run, as front ends hear of them."""

from typing import Literal

import msgspec

CompactionReason = Literal["manual", "threshold", "overflow"]


class _Event(msgspec.Struct, rename="camel", tag_field="event", frozen=True):
    pass


class TextDelta(_Event, tag="text", frozen=True):
    """More of the reply."""

    text: str


class ThinkingDelta(_Event, tag="thinking", frozen=True):
    """More of the model's thinking."""

    text: str


class CallBegun(_Event, tag="toolCall", frozen=True):
    """The model has begun a call to the tool that `text` names."""

    text: str


class Retrying(_Event, tag="retry", frozen=True):
    """The request failed and is being repeated, so the partial reply is void."""

    text: str


class Rejoined(_Event, tag="rejoin", frozen=True):
    """The message under way, if there is one, is about to be reported again from its start."""


class ToolStarted(_Event, tag="toolStart", frozen=True):
    """A tool, or the user's own command, is running."""

    call_id: str
    title: str


class ToolPrinted(_Event, tag="toolOutput", frozen=True):
    """More of a running tool's output."""

    call_id: str
    text: str


class Stored(_Event, tag="stored", frozen=True):
    """What was streaming is now an entry."""

    entry_id: str


class CompactionStarted(_Event, tag="compacting", frozen=True):
    """An automatic compaction has begun."""

    reason: CompactionReason


class CompactionEnded(_Event, tag="compacted", frozen=True):
    """It has ended. There is no entry if nothing was summarised."""

    reason: CompactionReason
    entry_id: str | None
    tokens_before: int = 0
    tokens_after: int = 0


RunEvent = (
    TextDelta
    | ThinkingDelta
    | CallBegun
    | Retrying
    | Rejoined
    | ToolStarted
    | ToolPrinted
    | Stored
    | CompactionStarted
    | CompactionEnded
)
