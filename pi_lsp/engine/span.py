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
from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.messages import Message, as_text
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import searchable_text
from pi_lsp.view.edits import edited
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
    # The notes that it builds on.
    previous: str
    # The positions on the branch whose user messages the summary answers for.
    covers: range
    abandoned: bool = False

    @classmethod
    def compacted_by(cls, plan: Plan, traits_of: TraitsOf) -> "Span":
        view, base = plan.view, _last_sound_view(plan.view)
        history = view.branch.positions(CONVERSATION, base.start, view.start) + plan.history
        return cls(view, traits_of, history, plan.prefix, prose_of(base.summary or ""), range(plan.cut))

    @classmethod
    def abandoned_after(cls, view: View, ancestor: int, traits_of: TraitsOf) -> "Span":
        """The branch from just after `ancestor`. A compaction on it stands in for what it summarised."""
        base = _last_sound_view(view)
        seen = view.branch.positions(CONVERSATION, max(base.start, ancestor + 1), view.start)
        seen += [position for position in view.kept if position > ancestor and view.log.kinds[position] in CONVERSATION]
        previous = prose_of(base.summary or "") if base.start > ancestor + 1 else ""
        return cls(view, traits_of, seen, [], previous, range(ancestor + 1, view.branch.leaf + 1), abandoned=True)

    @cached_property
    def files(self) -> FileLists:
        files, view = FileLists(), self.view
        if self.abandoned:
            messages = view.archive.disclosed(view.branch.positions(CONVERSATION, self.covers.start))
        else:
            files.inherit(view.compaction_entry)
            messages = view.read(position for position in self.history + self.prefix if position >= view.start)
        files.collect(view.log, messages, self.traits_of)
        return files

    def read(self, positions: list[int]) -> Iterator[tuple[int, Message]]:
        edits = self.view.archive.withheld | self.view.edits
        return edited(self.view.log, positions, edits)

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
        notes = {
            position: text
            for position, entry in log.notes(EntryKind.COMPACTION)
            if position in branch and not self.abandoned and (text := as_text(entry.get("userNotes")))
        }
        said = []
        for position, message in archive.disclosed(sorted(pins.union(spoken, notes))):
            role = message["role"]
            text = notes.get(position) or (
                own_words(message) if role == "user" else f"({role}) {searchable_text(message)}"
            )
            said.append(Said(log.ids[position], text, position in pins, position == current, position not in branch))
        return said


def _last_sound_view(view: View) -> View:
    """The view under the newest summary that covers no text which has since been kept from the model."""
    withheld = view.archive.withheld.values()
    while view.compaction is not None and any(e.position > view.compaction and e.target < view.start for e in withheld):
        view = View(Branch(view.log, view.log.parent(view.compaction)))
    return view


def pins_block(given: Given, pins: list[int]) -> str:
    """The block that carries only these pins, or nothing if there are none."""
    log = given.view.log
    said = [Said(log.ids[pin], searchable_text(message), True) for pin, message in given.view.archive.disclosed(pins)]
    return history_block(said, 0, given.allowance.summary, given.meter.fragment) if said else ""
