"""Doing a compaction: from a cut and a summariser to the entries to append."""

from dataclasses import dataclass, field
from typing import Any

from pi_lsp.engine.given import Given
from pi_lsp.engine.headroom import Cut, choose_cut
from pi_lsp.engine.span import PROSE_SHARE, Span
from pi_lsp.engine.summarizer import Summarizer
from pi_lsp.errors import NothingToCompact, SessionError
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Usage, sum_usage
from pi_lsp.session.secrets import masked, without_passwords
from pi_lsp.view.view import View


def compact(
    given: Given, summarizer: Summarizer, instructions: str | None = None, *, automatic: bool = False
) -> list[Entry]:
    """The entries that compact the view. A host that asks hooks or writes ahead takes these steps one by one."""
    cut = require_cut(given, automatic=automatic)
    notes = write_notes(given, Span.compacted_by(cut.plan, given.traits_of), summarizer, instructions)
    return Proposal(given, cut, notes.as_summary(given, cut.kept_tokens)).entries(given.view)


def require_cut(given: Given, *, automatic: bool) -> Cut:
    """Like `choose_cut`, but raises NothingToCompact with the reason."""
    if cut := choose_cut(given, automatic=automatic):
        return cut
    if given.view.compaction == given.view.branch.leaf:
        raise NothingToCompact("Nothing to compact: the session was just compacted.")
    kept = f"the part that is kept (keepRecentTokens is {given.budgets.keep:,})"
    raise NothingToCompact(f"Nothing to compact: no message is older than {kept}.")


def write_notes(given: Given, span: Span, summarizer: Summarizer, instructions: str | None) -> "Notes":
    return Notes(span, summarizer.write(span, instructions, int(given.allowance.summary * PROSE_SHARE)), summarizer)


@dataclass
class Summary:
    """A whole summary, with who wrote it and what it cost."""

    text: str
    summarizer: str
    details: Any
    spent: list[Usage] = field(default_factory=list)
    from_hook: bool = False
    # The lines that the user wrote into it.
    user_notes: str = ""

    def fields(self) -> Entry:
        """The fields that compactions and branch summaries share."""
        fields = {"summary": self.text, "usage": sum_usage(*self.spent), "summarizer": self.summarizer}
        details = {} if self.details is None else {"details": self.details}
        notes = {"userNotes": self.user_notes} if self.user_notes else {}
        return fields | details | notes | ({"fromHook": True} if self.from_hook else {})


@dataclass
class Notes:
    """What the summariser wrote. It is the slow part of a summary, so the rest is added when it is stored."""

    span: Span
    text: str
    summarizer: Summarizer

    def as_summary(self, given: Given, kept_tokens: int) -> Summary:
        text = without_passwords(masked(self.span.summary(self.text, given, kept_tokens), given.keys()))
        return Summary(text, self.summarizer.name, self.span.files.details, self.summarizer.spent)


@dataclass
class Proposal:
    """A compaction that is ready to append."""

    given: Given
    cut: Cut
    summary: Summary
    # A hook's own figure, in place of the meter's.
    tokens_before: int | None = None

    @property
    def tokens_after(self) -> int:
        meter = self.given.meter
        return meter.overhead + meter.text(self.summary.text) + self.cut.kept_tokens

    def entries(self, view: View) -> list[Entry]:
        """The trims and then the compaction, for a view that may have grown since the plan was made."""
        plan = self.cut.plan
        if not plan.holds_in(view):
            raise SessionError(
                "The session moved to another branch, or was compacted or edited, while the summary "
                "was being written. Nothing was written. Compact again."
            )
        # A trim made from older text would bring back what someone has removed since.
        edited = {view.log.ids[edit.target] for edit in view.edits.values() if edit.position > plan.view.branch.leaf}
        trims = [trim for trim in self.cut.trims if trim["targetId"] not in edited]
        entry: Entry = {"type": "compaction", **self.summary.fields()}
        entry |= {
            "firstKeptEntryId": plan.first_kept_id,
            "tokensBefore": self.given.meter.total if self.tokens_before is None else self.tokens_before,
            "tokensAfter": self.tokens_after,
            "threshold": self.given.budgets.threshold,
        }
        if trims:
            entry["trims"] = len(trims)
        if checkpoint := view.system_state():
            entry["systemMessage"] = checkpoint
        return [*trims, entry]
