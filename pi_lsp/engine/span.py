"""The stretch of a session that one summary replaces, whether by compaction or by leaving a branch."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pi_lsp.engine.files import FileLists
from pi_lsp.engine.given import Given
from pi_lsp.engine.plan import Plan
from pi_lsp.engine.sections import fit, prose_of
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.engine.user_words import Said, history_block, own_words
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.messages import Message
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import searchable_text
from pi_lsp.view.view import View

# Shares of the room planned for a summary. The prose has the rest, and whatever these leave unused.
_WORDS_SHARE = 0.5
_FILES_SHARE = 0.15
PROSE_SHARE = 1 - _WORDS_SHARE - _FILES_SHARE


@dataclass(frozen=True)
class Span:
    """The entries that one summary replaces, and the notes that it builds on."""

    view: View
    traits_of: TraitsOf
    history: list[int]
    prefix: list[int]
    previous: str
    # The positions on the branch whose user messages the summary answers for.
    covers: range
    abandoned: bool = False

    @classmethod
    def compacted_by(cls, plan: Plan, traits_of: TraitsOf) -> "Span":
        previous = prose_of(plan.view.summary or "")
        return cls(plan.view, traits_of, plan.history, plan.prefix, previous, range(plan.cut))

    @classmethod
    def abandoned_after(cls, view: View, ancestor: int, traits_of: TraitsOf) -> "Span":
        """The branch from just after `ancestor`. A compaction on it stands in for what it summarised."""
        seen = [position for position in view.kept if position > ancestor and view.log.kinds[position] in CONVERSATION]
        previous = prose_of(view.summary or "") if view.start > ancestor + 1 else ""
        return cls(view, traits_of, seen, [], previous, range(ancestor + 1, view.branch.leaf + 1), abandoned=True)

    @cached_property
    def files(self) -> FileLists:
        files, view = FileLists(), self.view
        if self.abandoned:
            messages = view.archive.disclosed(view.branch.positions(CONVERSATION, self.covers.start))
        else:
            files.inherit(view.compaction_entry)
            messages = view.read(self.history + self.prefix)
        files.collect(view.log, messages, self.traits_of)
        return files

    def read(self, positions: list[int]) -> Iterator[tuple[int, Message]]:
        return self.view.read(positions)

    def summary(self, prose: str, given: Given, kept_tokens: int) -> str:
        """The prose, then the user's words and the file lists, within what the kept tail leaves."""
        now, allowance = given.meter, given.allowance
        count = now.text
        planned = allowance.summary + allowance.pins
        available = min(max(allowance.total - kept_tokens, planned), planned + allowance.summary)
        words_budget, pin_budget = int(allowance.summary * _WORDS_SHARE), available - allowance.summary
        words = history_block(self._said(now.view), words_budget, pin_budget, now.fragment)
        files = self.files.render(int(allowance.summary * _FILES_SHARE), now.fragment)
        prose = fit(prose_of(prose), available - count(words) - count(files), count)
        return "\n\n".join(filter(None, [prose, words, files]))

    def _said(self, now: View) -> list[Said]:
        log, branch, archive = now.log, now.branch, now.archive
        spoken = [
            position
            for position in archive.positions(only(EntryKind.USER), self.covers.stop)
            if position in self.covers
        ]
        pins = (
            set()
            if self.abandoned
            else {position for position in pins_of(log) if position in self.covers or position not in branch}
        )
        last = branch.last(only(EntryKind.USER, EntryKind.ASSISTANT))
        finished = self.abandoned or (last is not None and log.message(last).get("stopReason") == "stop")
        current = None if finished else branch.last(only(EntryKind.USER))
        said = []
        for position, message in archive.disclosed(sorted(pins.union(spoken))):
            role = message["role"]
            text = own_words(message) if role == "user" else f"({role}) {searchable_text(message)}"
            said.append(Said(log.ids[position], text, position in pins, position == current, position not in branch))
        return said
