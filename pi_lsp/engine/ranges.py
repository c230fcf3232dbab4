"""Summarising a stretch of the context. One of its messages holds the summary, and the rest are omitted."""

import secrets
from bisect import bisect_left, bisect_right

import msgspec

from pi_lsp.engine.editing import call_of, results_of
from pi_lsp.engine.given import Given
from pi_lsp.engine.summary import Summary
from pi_lsp.errors import SessionError, UsageError
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.messages import is_unfinished, text_block
from pi_lsp.view.edits import RANGE, UNDO, ContextEdit, edit_entry, edits_at
from pi_lsp.view.view import View

_HOLDERS = only(EntryKind.USER, EntryKind.ASSISTANT, EntryKind.CUSTOM_MESSAGE)
_OPENING = "[The user had a stretch of the conversation replaced here by this summary.]"


def range_between(view: View, first: int, last: int) -> list[int]:
    """The entries of the context between these two, widened so that no call is parted from its results."""
    ids = view.log.ids
    for position in (first, last):
        if position not in view.branch or position < view.start:
            where = "already summarised" if position in view.branch else "on another branch"
            raise UsageError(f"Entry {ids[position]} is {where}, so a range cannot include it.")
    if first > last:
        raise UsageError(f"Entry {ids[first]} comes after {ids[last]}. Give the earlier one as the range's start.")
    kept = [position for position in view.kept if view.log.kinds[position] in CONVERSATION]
    inside = kept[bisect_left(kept, call_of(view, first)) : bisect_right(kept, last)]
    calls = [position for position in inside if view.log.kinds[position] == EntryKind.ASSISTANT]
    stop = bisect_right(kept, max([last, *(results_of(view, calls[-1]) if calls else [])]))
    inside = kept[bisect_left(kept, inside[0]) : stop] if inside else []
    if not any(_can_hold(view, position) for position in inside):
        raise UsageError("The range holds no message of yours or the assistant's. Widen it, or drop its entries.")
    keys = {edit.range_key for position in inside if (edit := view.edits.get(position)) and edit.why == RANGE}
    return sorted({*inside, *(position for position in view.in_ranges if view.edits[position].range_key in keys)})


class RangeProposal(msgspec.Struct):
    """The summary of a range, ready to append."""

    given: Given
    positions: list[int]
    summary: Summary

    def entries(self, view: View) -> list[Entry]:
        """The edits, with the one that holds the summary last."""
        planned, ids = self.given.view, view.log.ids
        same_entries = ids[: planned.branch.leaf + 1] == planned.log.ids[: planned.branch.leaf + 1]
        if not same_entries or planned.branch.leaf not in view.branch or view.compaction != planned.compaction:
            raise SessionError("The session moved or was compacted meanwhile. Nothing was written. Summarise again.")
        if any(view.edits.get(position) != planned.edits.get(position) for position in self.positions):
            raise SessionError("The range was edited meanwhile. Nothing was written. Summarise again.")
        kept = set(view.kept)
        holder = next(one for one in self.positions if one in kept and _can_hold(view, one))
        mark = {"range": secrets.token_hex(3)}
        omissions = [edit_entry(ids[one], None, RANGE) | mark for one in self.positions if one != holder]
        entry = edit_entry(ids[holder], [text_block(f"{_OPENING}\n\n{self.summary.text}")], RANGE) | mark
        notes = {"userNotes": self.summary.user_notes} if self.summary.user_notes else {}
        return [*omissions, entry | {"summarizer": self.summary.summarizer} | notes]


def newest_range(view: View) -> ContextEdit | None:
    """The edit that holds the summary of the last range, if that is newer than the compaction."""
    holders = [view.edits[position] for position in view.in_ranges if view.edits[position].content is not None]
    if not holders:
        return None
    # An undo may write a range's edits again, so its age is that of its first.
    edits = edits_at(view.log, view.branch.positions(only(EntryKind.EDIT), view.start))
    made_at = {edit.range_key: edit.position for edit in reversed(edits)}
    newest = max(holders, key=lambda holder: made_at[holder.range_key])
    return newest if made_at[newest.range_key] > (view.compaction or 0) else None


def range_undone(view: View, holder: ContextEdit) -> list[Entry]:
    """The edits that give each entry of the range the content that it had before."""
    log = view.log
    members = [position for position in view.in_ranges if view.edits[position].range_key == holder.range_key]
    before: dict[int, ContextEdit] = {}
    reached = set()
    for edit in edits_at(log, view.branch.positions(only(EntryKind.EDIT), members[0])):
        if edit.range_key == holder.range_key:
            reached.add(edit.target)
        elif edit.target not in reached:
            before[edit.target] = edit
    entries = []
    for position, message in zip(members, log.messages(members), strict=True):
        earlier = before.get(position)
        if earlier and earlier.ours:
            entries.append(edit_again(log, earlier))
        else:
            entries.append(edit_entry(log.ids[position], earlier.content if earlier else message["content"], UNDO))
    return entries


def edit_again(log: Log, edit: ContextEdit) -> Entry:
    """An entry that repeats an edit of ours, with the marks of its range."""
    stored = log.entry(edit.position)
    marks = {name: stored[name] for name in ("range", "summarizer", "userNotes") if name in stored}
    return edit_entry(log.ids[edit.target], edit.content, edit.why) | marks


def _can_hold(view: View, position: int) -> bool:
    """Whether an edit can give the entry a text that is then sent."""
    return view.log.kinds[position] in _HOLDERS and not is_unfinished(view.log.message(position))
