"""What the model sees of a branch."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from pi_lsp.session.branch import Branch, Edit, edited
from pi_lsp.session.kinds import MESSAGES, Kind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Message, as_text, normalize, now_ms, text_of


class Context:
    """The newest compaction's summary, then the entries from `start` on, with their edits applied."""

    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.log = branch.log
        self.compaction = branch.last(only(Kind.COMPACTION))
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
    def edits(self) -> dict[int, Edit]:
        return {edit.target: edit for edit in self.branch.edits if edit.position >= self.start}

    @cached_property
    def kept(self) -> list[int]:
        """The entries after the summary that give the model a message."""
        silent = {target for target, edit in self.edits.items() if edit.content is None}
        silent.update(self.branch.positions(only(Kind.SYSTEM), self.start, self.compaction or 0))
        summaries = self.branch.positions(only(Kind.BRANCH_SUMMARY), self.start)
        silent.update(at for at, message in self.read(summaries) if not message["summary"])
        positions = self.branch.positions(MESSAGES, self.start)
        return [position for position in positions if position not in silent] if silent else positions

    @property
    def positions(self) -> list[int]:
        omitted = self.compaction in self.edits and self.edits[self.compaction].content is None
        return self.kept if self.compaction is None or omitted else [self.compaction, *self.kept]

    def read(self, positions: Iterable[int]) -> Iterator[tuple[int, Message]]:
        return edited(self.log, positions, self.edits)

    def messages(self, positions: Iterable[int] | None = None) -> Iterator[Message]:
        return (message for _, message in self.read(self.positions if positions is None else positions))

    @property
    def checkpoint(self) -> Message | None:
        stored = self.compaction_entry.get("systemMessage")
        return normalize(stored) if stored else None

    def system_state(self) -> Entry | None:
        """Pi's system messages replayed into one, as a compaction must store it for Pi."""
        later = self.branch.positions(only(Kind.SYSTEM), self.compaction or 0)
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
