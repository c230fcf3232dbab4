"""The stretch of a session that one summary replaces, whether by compaction or by leaving a branch."""

from collections.abc import Iterator
from dataclasses import dataclass

from pi_lsp.compaction.files import FileLists
from pi_lsp.compaction.plan import Plan, Room
from pi_lsp.compaction.reach import Reach
from pi_lsp.compaction.sections import fit, prose_of
from pi_lsp.compaction.user_words import Said, history_block, own_words
from pi_lsp.session.context import Context
from pi_lsp.session.kinds import CONVERSATION, Kind, only
from pi_lsp.session.messages import Message
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import searchable_text
from pi_lsp.tokens.meter import Meter

# Shares of the room planned for a summary. The prose has the rest, and whatever these leave unused.
_WORDS_SHARE = 0.5
_FILES_SHARE = 0.15
PROSE_SHARE = 1 - _WORDS_SHARE - _FILES_SHARE
_PIN_MARK_TOKENS = 30


@dataclass(frozen=True)
class Span:
    context: Context
    history: list[int]
    prefix: list[int]
    previous: str
    files: FileLists
    # The positions on the branch whose user messages the summary answers for.
    covers: range
    abandoned: bool = False

    @classmethod
    def compacted_by(cls, plan: Plan) -> "Span":
        previous = prose_of(plan.context.summary or "")
        return cls(plan.context, plan.history, plan.prefix, previous, plan.files, range(plan.cut))

    @classmethod
    def abandoned_after(cls, context: Context, ancestor: int) -> "Span":
        """A compaction on the abandoned path stands in for the entries that it summarised."""
        log, branch = context.log, context.branch
        files = FileLists()
        files.collect(log, Reach(branch).disclosed(branch.positions(CONVERSATION, ancestor + 1)))
        seen = [at for at in context.kept if at > ancestor and log.kinds[at] in CONVERSATION]
        previous = prose_of(context.summary or "") if context.start > ancestor + 1 else ""
        return cls(context, seen, [], previous, files, range(ancestor + 1, branch.leaf + 1), abandoned=True)

    def read(self, positions: list[int]) -> Iterator[tuple[int, Message]]:
        return self.context.read(positions)

    def summary(self, prose: str, now: Meter, room: Room, kept_tokens: int) -> str:
        """The prose, then the user's words and the file lists, within what the kept tail leaves."""
        count = now.text
        planned = room.summary + room.pins
        available = min(max(room.total - kept_tokens, planned), planned + room.summary)
        words_budget, pin_budget = int(room.summary * _WORDS_SHARE), available - room.summary
        words = history_block(self._said(now.context), words_budget, pin_budget, now.fragment)
        files = self.files.render(int(room.summary * _FILES_SHARE), now.fragment)
        prose = fit(prose_of(prose), available - count(words) - count(files), count)
        return "\n\n".join(filter(None, [prose, words, files]))

    def _said(self, now: Context) -> list[Said]:
        log, branch, reach = now.log, now.branch, Reach(now.branch)
        spoken = [at for at in reach.positions(only(Kind.USER), self.covers.stop) if at in self.covers]
        pins = set() if self.abandoned else {at for at in pins_of(log) if at in self.covers or at not in branch}
        last = branch.last(only(Kind.USER, Kind.ASSISTANT))
        finished = self.abandoned or (last is not None and log.message(last).get("stopReason") == "stop")
        current = None if finished else branch.last(only(Kind.USER))
        said = []
        for position, message in reach.disclosed(sorted(pins.union(spoken))):
            role = message["role"]
            text = own_words(message) if role == "user" else f"({role}) {searchable_text(message)}"
            said.append(Said(log.ids[position], text, position in pins, position == current, position not in branch))
        return said


def pinned_tokens(meter: Meter) -> int:
    log = meter.context.log
    return sum(meter.text(searchable_text(message)) + _PIN_MARK_TOKENS for message in log.messages(pins_of(log)))
