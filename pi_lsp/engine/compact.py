"""Doing a compaction: from a cut and a summariser to the entries to append."""

import msgspec

from pi_lsp.engine.appendix import Appendix, appendix_of
from pi_lsp.engine.brief import Brief
from pi_lsp.engine.editing import call_of
from pi_lsp.engine.given import Given
from pi_lsp.engine.headroom import Cut, choose_cut, cut_as_planned
from pi_lsp.engine.plan import plan_before
from pi_lsp.engine.sections import fit
from pi_lsp.engine.span import Span
from pi_lsp.engine.summarizer import Summarizer
from pi_lsp.engine.summary import Summary
from pi_lsp.errors import NothingToCompact, SessionError, UsageError
from pi_lsp.session.lines import Entry
from pi_lsp.session.notes import pins_of
from pi_lsp.session.secrets import masked, without_passwords
from pi_lsp.tokens.meter import Meter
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


def cut_at(given: Given, position: int) -> Cut:
    """The cut that keeps the branch from this entry on, or from its call if it is a result."""
    view = given.view
    if position not in view.branch or (view.state(position) == "summarized" and position not in view.kept):
        where = "already summarised" if position in view.branch else "on another branch"
        raise UsageError(f"Entry {view.log.ids[position]} is {where}, so the kept part cannot start there.")
    plan = plan_before(view, call_of(view, position))
    if plan is None:
        raise NothingToCompact(f"Nothing to compact: no message is older than entry {view.log.ids[position]}.")
    return cut_as_planned(plan, given)


def write_notes(given: Given, span: Span, summarizer: Summarizer, instructions: str | None) -> "Notes":
    """Have the summariser fill the room that the engine's own blocks leave."""
    appendix, allowance = appendix_of(span, given, given.allowance.pins), given.allowance
    attached = given.meter.fragment(appendix.text)
    tokens = max(allowance.summary + allowance.pins - attached, allowance.summary // 6)
    # Notes as long as what they replace would gain nothing.
    tokens = min(tokens, _tokens_of(span, given.meter, tokens * 3 // 2) * 2 // 3)
    brief = Brief(span, appendix.task, instructions, tokens, attached, appendix.words_dropped_before)
    return Notes(span, summarizer.write(brief), summarizer, given, appendix)


def require_gain(span: Span, summary: Summary, meter: Meter) -> None:
    """Raise NothingToCompact if the summary is no smaller than what it would replace."""
    tokens = meter.text(summary.text)
    replaced = _tokens_of(span, meter, tokens)
    if replaced <= tokens:
        raise NothingToCompact(f"Nothing to gain: the summary would take {tokens:,} tokens, in place of {replaced:,}.")


def _tokens_of(span: Span, meter: Meter, enough: int) -> int:
    """What the span takes up in the view, counted only until that is more than enough."""
    tokens = meter.text(span.view.summary or "") if span.base else 0
    for message in meter.view.outlines(reversed(span.history + span.prefix)):
        if tokens > enough:
            break
        tokens += meter.message(message)
    return tokens


class Notes(msgspec.Struct):
    """What the summariser wrote. It is the slow part of a summary, so the rest is added when it is stored."""

    span: Span
    text: str
    summarizer: Summarizer
    # What the notes were written from, and the blocks that they left room for.
    given: Given
    appendix: Appendix

    def as_summary(self, given: Given, kept_tokens: int) -> Summary:
        """The notes and then the engine's own blocks, within what the kept tail leaves."""
        allowance, count = given.allowance, given.meter.text
        planned = allowance.summary + allowance.pins
        available = min(max(allowance.total - kept_tokens, planned), planned + allowance.summary)
        appendix = self.appendix
        # Only pins can use the room that a short tail leaves.
        if given is not self.given or pins_of(given.view.log):
            appendix = appendix_of(self.span, given, available - allowance.summary)
        notes = fit(self.text, available - count(appendix.text), count)
        text = without_passwords(masked(f"{notes}\n\n{appendix.text}".strip(), given.keys()))
        name, spent = self.summarizer.name, self.summarizer.spent
        return Summary(text, name, self.span.files.details, spent, working_set_ids=appendix.working_set_ids)


class Proposal(msgspec.Struct):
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
