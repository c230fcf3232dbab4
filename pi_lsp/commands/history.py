"""What the user has done to a context by hand, so that each change can be undone exactly, newest first.

Like an editor's undo, it lasts while the session is open. After that, `restore` and `undoCompaction` serve.
"""

import secrets
from weakref import WeakKeyDictionary

import msgspec

from pi_lsp.agent.agent import Agent
from pi_lsp.display.selection import summary_to_undo
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.view.edits import DROP, UNDO, ContextEdit, edit_entry, edited
from pi_lsp.view.view import View

_MOST_CHANGES = 100
_RANGE_MARKS = ("range", "summarizer", "userNotes")


class HandEdit(msgspec.Struct):
    """A prune, a drop or a restore. By the id of each entry that it touched: the edit in force before, and after."""

    what: str
    edits: dict[str, tuple[ContextEdit | None, ContextEdit | None]]
    # The copies that it added, of entries that had been summarised.
    copies: list[str]
    # The entries that it kept from summaries and recall.
    withheld: set[str]
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(4))

    def stands_in(self, view: View) -> bool:
        """Whether all that it did is still in force. Undoing only some could part a call from its results."""
        for entry_id, (_, written) in self.edits.items():
            position = view.branch.find(entry_id)
            if position is None or position < view.start or _effect(view.edits.get(position)) != _effect(written):
                return False
        return True

    def reversal(self, view: View) -> list[Entry]:
        """The edits that give each entry what it had before."""
        log, entries = view.log, []
        for entry_id, (earlier, _) in self.edits.items():
            if entry_id in self.copies:
                entries.append(edit_entry(entry_id, None, DROP))
                continue
            ours = earlier if earlier and earlier.ours else None
            # Only putting the content back lets a dropped entry into summaries and recall again.
            if ours is None or entry_id in self.withheld:
                for _, message in edited(log, [log.position(entry_id)], view.archive.redacted):
                    entries.append(edit_entry(entry_id, message["content"], UNDO))
            if ours:
                stored = log.entry(ours.position)
                marks = {name: stored[name] for name in _RANGE_MARKS if name in stored}
                entries.append(edit_entry(entry_id, ours.content, ours.why) | marks)
        return entries


class HandSummary(msgspec.Struct):
    """A compaction or a summarised range. `id` is that of the entry which holds the summary."""

    what: str
    id: str

    def stands_in(self, view: View) -> bool:
        newest = summary_to_undo(view)
        return newest is not None and view.log.ids[newest] == self.id


class History:
    def __init__(self) -> None:
        self._changes: list[HandEdit | HandSummary] = []

    def note_edit(self, what: str, before: View, after: View, entries: list[Entry]) -> str:
        """`entries` made the one view into the other. Returns the change's id."""
        log = after.log
        targets = [log.position(entry["targetId"]) for entry in entries if "targetId" in entry]
        added = after.branch.positions(only(EntryKind.CUSTOM_MESSAGE), before.branch.leaf + 1)
        copies = added[: len(entries) - len(targets)]
        edits = {log.ids[one]: (before.edits.get(one), after.edits.get(one)) for one in [*targets, *copies]}
        withheld = _dropped_in(after).difference(_dropped_in(before))
        change = HandEdit(what, edits, [log.ids[one] for one in copies], withheld)
        self._add(change)
        return change.id

    def note_summary(self, after: View) -> None:
        if (holder := summary_to_undo(after)) is not None:
            what = "the compaction" if holder == after.compaction else "the summary of a range"
            self._add(HandSummary(what, after.log.ids[holder]))

    def newest(self, view: View) -> HandEdit | HandSummary | None:
        """The last change that nothing has overtaken."""
        return next((change for change in reversed(self._changes) if change.stands_in(view)), None)

    def forget(self, undone: HandEdit | HandSummary) -> None:
        self._changes = [change for change in self._changes if change is not undone]

    def _add(self, change: HandEdit | HandSummary) -> None:
        self._changes = [*self._changes, change][-_MOST_CHANGES:]


_histories: WeakKeyDictionary[Agent, History] = WeakKeyDictionary()


def history_of(agent: Agent) -> History:
    return _histories.setdefault(agent, History())


def _dropped_in(view: View) -> set[str]:
    return {view.log.ids[target] for target, edit in view.archive.withheld.items() if edit.why == DROP}


def _effect(edit: ContextEdit | None) -> object:
    return None if edit is None or edit.why == UNDO else (edit.why, edit.content)
