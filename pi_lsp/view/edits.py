"""Context edits: entries that replace or omit an earlier message."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Block, Message, as_dict, as_text, normalize_content

# The `by` field of the context edits that we write.
AUTHOR = "pi-lsp"
EDITABLE_ROLES = ("user", "assistant", "toolResult", "custom")

# Why we made an edit. A trim and the omission of a failed attempt give no reason.
PRUNE, DROP, RANGE = "prune", "drop", "range"
# Both put the content back. What the user restores is also kept from automatic pruning.
RESTORE, UNDO = "restore", "undo"


class ContextEdit(NamedTuple):
    """The edit at `position` gives the entry at `target` this content."""

    position: int
    target: int
    # None omits the target.
    content: list[Block] | None
    ours: bool
    why: str = ""
    # What the edits of one summarised range have in common.
    range_key: str = ""

    @property
    def restores(self) -> bool:
        return self.why in (RESTORE, UNDO)

    def apply(self, message: Message) -> Message | None:
        if self.content is None:
            return None
        return {**message, "content": self.content} if message["role"] in EDITABLE_ROLES else message


# Every new view of a log needs its edits, so each is decoded once.
_decoded: WeakKeyDictionary[Log, dict[int, ContextEdit | None]] = WeakKeyDictionary()


def edit_entry(target_id: str, content: list[Block] | None, why: str = "") -> Entry:
    """An edit of ours. With no content it omits the target."""
    replacement = None if content is None else {"content": content}
    entry = {"type": "context_edit", "targetId": target_id, "replacement": replacement, "by": AUTHOR}
    return entry | {"why": why} if why else entry


def edits_at(log: Log, positions: list[int]) -> list[ContextEdit]:
    """The edits at these positions, less any whose target does not exist."""
    known = _decoded.setdefault(log, {})
    unread = [position for position in positions if position not in known]
    for position, entry in zip(unread, log.entries(unread), strict=True):
        known[position] = _edit_of(log, position, entry)
    return [edit for position in positions if (edit := known[position])]


def edited(
    log: Log, positions: Iterable[int], edits: dict[int, ContextEdit], *, image_data: bool = True
) -> Iterator[tuple[int, Message]]:
    """Each position with its message, after the edit that `edits` holds for it. Omitted ones are skipped."""
    wanted, read = tee(positions)
    for position, stored in zip(wanted, log.messages(read, image_data=image_data), strict=True):
        message = edits[position].apply(stored) if position in edits else stored
        if message is not None:
            yield position, message


def _edit_of(log: Log, position: int, entry: Entry) -> ContextEdit | None:
    target = log.by_id.get(as_text(entry.get("targetId")))
    if target is None:
        return None
    replacement = entry.get("replacement")
    content = None if replacement is None else normalize_content(as_dict(replacement).get("content"))
    if entry.get("by") != AUTHOR:
        return ContextEdit(position, target, content, ours=False)
    return ContextEdit(position, target, content, True, as_text(entry.get("why")), as_text(entry.get("range")))
