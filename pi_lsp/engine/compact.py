"""Doing a compaction: from a cut and a summariser to the entries to append."""

from dataclasses import dataclass, field
from typing import Any

from pi_lsp.engine.appendix import appendix_of
from pi_lsp.engine.brief import Brief
from pi_lsp.engine.given import Given
from pi_lsp.engine.headroom import Cut, choose_cut
from pi_lsp.engine.sections import fit
from pi_lsp.engine.span import Span
from pi_lsp.engine.summarizer import Summarizer
from pi_lsp.errors import NothingToCompact, SessionError
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Usage, sum_usage, text_of
from pi_lsp.session.secrets import masked, without_passwords
from pi_lsp.tokens.counters import estimate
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
    """Have the summariser fill the room that the engine's own blocks leave."""
    appendix, allowance = appendix_of(span, given, given.allowance.pins), given.allowance
    attached = given.meter.fragment(appendix.text)
    tokens = max(allowance.summary + allowance.pins - attached, allowance.summary // 6)
    # Notes as long as what they replace would gain nothing.
    tokens = min(tokens, _estimated_tokens(span) // 2 + estimate(span.previous))
    brief = Brief(span, appendix.task, instructions, tokens, attached, appendix.words_dropped_before)
    return Notes(span, summarizer.write(brief), summarizer)


def require_gain(proposal: "Proposal") -> None:
    """Raise NothingToCompact if the proposal would not shrink the view."""
    meter, plan = proposal.given.meter, proposal.cut.plan
    summary = meter.text(proposal.summary.text)
    replaced = meter.text(plan.view.summary or "")
    for position in reversed(plan.history + plan.prefix):
        if replaced > summary:
            break
        replaced += meter.sum([position])
    if replaced <= summary and not proposal.cut.trims:
        raise NothingToCompact(f"Nothing to gain: the summary would take {summary:,} tokens, in place of {replaced:,}.")


def _estimated_tokens(span: Span) -> int:
    texts = (text for step in span.exchanges for text in (text_of(step.message), *(one.output for one in step.actions)))
    calls = sum(len(step.actions) for step in span.exchanges)
    return sum(map(len, texts)) // 3 + 30 * calls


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
    working_set_ids: list[str] = field(default_factory=list)

    def fields(self) -> Entry:
        """The fields that compactions and branch summaries share."""
        fields = {"summary": self.text, "usage": sum_usage(*self.spent), "summarizer": self.summarizer}
        marks = {"fromHook": self.from_hook, "userNotes": self.user_notes, "workingSet": self.working_set_ids}
        details = {} if self.details is None else {"details": self.details}
        return fields | details | {name: value for name, value in marks.items() if value}


@dataclass
class Notes:
    """What the summariser wrote. It is the slow part of a summary, so the rest is added when it is stored."""

    span: Span
    text: str
    summarizer: Summarizer

    def as_summary(self, given: Given, kept_tokens: int) -> Summary:
        """The notes and then the engine's own blocks, within what the kept tail leaves."""
        allowance, count = given.allowance, given.meter.text
        planned = allowance.summary + allowance.pins
        available = min(max(allowance.total - kept_tokens, planned), planned + allowance.summary)
        appendix = appendix_of(self.span, given, available - allowance.summary)
        notes = fit(self.text, available - count(appendix.text), count)
        text = without_passwords(masked(f"{notes}\n\n{appendix.text}".strip(), given.keys()))
        name, spent = self.summarizer.name, self.summarizer.spent
        return Summary(text, name, self.span.files.details, spent, working_set_ids=appendix.working_set_ids)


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
