"""The one answer to what the model will be sent."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal
from weakref import WeakKeyDictionary

from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import CONVERSATION, MESSAGES, EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_text, normalize, now_ms, text_of
from pi_lsp.view.archive import Archive
from pi_lsp.view.edits import DROP, PRUNE, RANGE, ContextEdit, edited, edits_at
from pi_lsp.view.request import request_messages

State = Literal["context", "pruned", "summarized", "dropped", "hidden", "otherBranch"]
_STATES: dict[str, State] = {PRUNE: "pruned", DROP: "dropped", RANGE: "summarized"}

# Most views only add messages to the one before, and share its edits.
_last_edits: WeakKeyDictionary[Log, tuple[object, dict[int, ContextEdit]]] = WeakKeyDictionary()


class View:
    """What the model sees of a branch: the newest summary, then the entries from `start` on, with their edits.

    A view never changes, so worker threads may read it while the session grows.
    """

    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.log = branch.log
        self.compaction = branch.last(only(EntryKind.COMPACTION))
        self.compaction_entry: Entry = {}
        self.start = 0
        if self.compaction is not None:
            self.compaction_entry = self.log.entry(self.compaction)
            self.start = min(self._first_kept(), self.compaction)

    def _first_kept(self) -> int:
        entry_id = as_text(self.compaction_entry.get("firstKeptEntryId"))
        if entry_id in self.log.index.lost:
            return self.log.index.lost[entry_id] + 1
        kept = self.branch.find(entry_id)
        return len(self.log) if kept is None else kept

    @property
    def summary(self) -> str | None:
        return None if self.compaction is None else as_text(self.compaction_entry.get("summary"))

    @cached_property
    def edits(self) -> dict[int, ContextEdit]:
        """The edit in force for each edited position."""
        basis = self.start, self.branch.last(only(EntryKind.EDIT), self.start)
        known = _last_edits.get(self.log)
        if known is None or known[0] != basis:
            edits = edits_at(self.log, self.branch.positions(only(EntryKind.EDIT), self.start))
            known = _last_edits[self.log] = basis, {edit.target: edit for edit in edits}
        return known[1]

    @cached_property
    def archive(self) -> Archive:
        """What the model may be shown again, though it is not in the view."""
        return Archive(self.branch)

    @cached_property
    def kept(self) -> list[int]:
        """The entries after the summary that give the model a message."""
        silent = {target for target, edit in self.edits.items() if edit.content is None}
        silent.update(self.branch.positions(only(EntryKind.SYSTEM), self.start, self.compaction or 0))
        summaries = self.branch.positions(only(EntryKind.BRANCH_SUMMARY), self.start)
        silent.update(position for position, message in self.read(summaries) if not message["summary"])
        positions = self.branch.positions(MESSAGES, self.start)
        return [position for position in positions if position not in silent] if silent else positions

    @property
    def positions(self) -> list[int]:
        """Every entry that gives the model a message, in the order sent."""
        omitted = self.compaction in self.edits and self.edits[self.compaction].content is None
        return self.kept if self.compaction is None or omitted else [self.compaction, *self.kept]

    def read(self, positions: Iterable[int]) -> Iterator[tuple[int, Message]]:
        """Each position with its message as the model sees it."""
        return edited(self.log, positions, self.edits)

    def messages(self, positions: Iterable[int] | None = None) -> Iterator[Message]:
        return (message for _, message in self.read(self.positions if positions is None else positions))

    def outlines(self, positions: Iterable[int]) -> Iterator[Message]:
        """Like `messages`, but only to be measured: images may lack their data."""
        return (message for _, message in edited(self.log, positions, self.edits, image_data=False))

    def request(self, *, images: bool) -> list[Message]:
        """The messages of the next request."""
        return request_messages(self.messages(), images=images)

    def state(self, position: int) -> State:
        """How the model stands to an entry."""
        kind = self.log.kinds[position]
        if position not in self.branch:
            return "otherBranch"
        if position < self.start or (kind == EntryKind.COMPACTION and position != self.compaction):
            return "summarized"
        if (edit := self.edits.get(position)) and edit.why in _STATES:
            return _STATES[edit.why]
        if edit and edit.content is None:
            return "hidden"
        if kind == EntryKind.BASH and self.log.message(position).get("excludeFromContext"):
            return "hidden"
        return "context" if kind in CONVERSATION or kind == EntryKind.COMPACTION else "hidden"

    @cached_property
    def last_change(self) -> int:
        """The newest compaction or edit, or -1."""
        return self.branch.last(only(EntryKind.COMPACTION, EntryKind.EDIT)) or -1

    def leads_to(self, branch: Branch) -> bool:
        """Whether that branch is this one, with no edit or compaction among whatever was added."""
        leaf = self.branch.leaf
        if branch.log is not self.log and branch.log.ids[: leaf + 1] != self.log.ids[: leaf + 1]:
            return False
        return leaf in branch and branch.last(only(EntryKind.EDIT, EntryKind.COMPACTION), leaf + 1) is None

    def shows_whole(self, position: int) -> bool:
        """Whether the entry is sent as it was stored."""
        edit = self.edits.get(position)
        return position >= self.start and position in self.branch and (edit is None or edit.restores)

    @cached_property
    def in_ranges(self) -> list[int]:
        """The entries after the summary for which the summary of a range stands."""
        return sorted(target for target, edit in self.edits.items() if edit.why == RANGE and target >= self.start)

    @property
    def checkpoint(self) -> Message | None:
        """The system message that the compaction holds for Pi."""
        stored = self.compaction_entry.get("systemMessage")
        return normalize(stored) if stored else None

    def system_state(self) -> Entry | None:
        """Pi's system messages replayed into one, as a compaction must store it for Pi."""
        later = self.branch.positions(only(EntryKind.SYSTEM), self.compaction or 0)
        messages = [*filter(None, [self.checkpoint]), *self.messages(later)]
        if not messages:
            return None
        sections: dict[str, str | None] = {}
        tools: dict[str, dict[str, Any]] = {}
        for message in messages:
            sections |= message.get("sections", {})
            sections = {name: text for name, text in sections.items() if text is not None}
            for tool in message.get("toolsRemoved", []):
                tools.pop(as_text(tool.get("name")), None)
            tools |= {as_text(tool.get("name")): tool for tool in message.get("toolsAdded", [])}
        state: Entry = {"role": "system", "content": "\n\n".join(filter(None, map(text_of, messages)))}
        if sections:
            state["sections"] = sections
        if tools:
            state["toolsAdded"] = list(tools.values())
        state["timestamp"] = now_ms()
        return state
