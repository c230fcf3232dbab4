"""From the wish to compact or to leave a branch, to a summary that is ready to append."""

import asyncio

from pi_lsp.compaction.background import Background
from pi_lsp.compaction.ledger import Ledger
from pi_lsp.compaction.scope import USUAL, Scope
from pi_lsp.compaction.session_hooks import SessionHooks
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.compaction.summarizers import Summarizers
from pi_lsp.engine.compact import Proposal, require_gain
from pi_lsp.engine.ranges import RangeProposal
from pi_lsp.engine.span import Span
from pi_lsp.engine.summary import Summary
from pi_lsp.errors import NothingToCompact, PiLspError
from pi_lsp.events import CompactionReason
from pi_lsp.hooks.events import Cancel


class Compactor:
    """Proposes one session's summaries: the hooks have their say, and then the summariser."""

    def __init__(self, summarizers: Summarizers, hooks: SessionHooks, ledger: Ledger) -> None:
        self.summarizers = summarizers
        self.hooks = hooks
        self.background = Background(summarizers, ledger)
        self._ledger = ledger
        self._hook_took_over = False

    async def propose(
        self,
        now: Snapshot,
        reason: CompactionReason,
        instructions: str | None = None,
        summarizer: str | None = None,
        scope: Scope = USUAL,
    ) -> Proposal | None:
        """A compaction, or None if a hook cancels it. Raises NothingToCompact."""
        automatic = reason != "manual"
        ahead = await self.background.take(now) if automatic else None
        cut = ahead.cut if ahead else await asyncio.to_thread(scope.cut_in, now, automatic=automatic)
        span = Span.compacted_by(cut.plan, now.traits_of)
        proposal: Proposal | Cancel | None = None
        try:
            proposal = await self.hooks.before_compact(now, cut, span, reason, instructions)
            self._hook_took_over = proposal is not None
            proposal = proposal or ahead
            if proposal is None:
                notes = await self.summarizers.write(now, span, instructions, summarizer, automatic=automatic)
                proposal = Proposal(now, cut, await asyncio.to_thread(notes.as_summary, now, cut.kept_tokens))
                if not automatic and not cut.trims:
                    await self._require_gain(now, span, proposal.summary)
        except (PiLspError, asyncio.CancelledError) as error:
            await self.hooks.compaction_failed(reason, error)
            raise
        finally:
            if ahead and proposal is not ahead:
                self.write_off(ahead.summary)
        if isinstance(proposal, Cancel):
            await self.hooks.compaction_failed(reason, None)
            return None
        return proposal

    async def propose_range(
        self, now: Snapshot, positions: list[int], instructions: str | None, summarizer: str | None
    ) -> RangeProposal:
        span = Span.of_range(now.view, positions, now.traits_of)
        notes = await self.summarizers.write(now, span, instructions, summarizer, automatic=False)
        summary = await asyncio.to_thread(lambda: notes.as_summary(now, now.allowance.tail))
        await self._require_gain(now, span, summary)
        return RangeProposal(now, positions, summary)

    async def summarize_branch(
        self, now: Snapshot, ancestor: int, instructions: str | None, summarizer: str | None
    ) -> Summary:
        """A summary of the active branch from just after `ancestor`."""
        span = await asyncio.to_thread(Span.abandoned_after, now.view, ancestor, now.traits_of)
        notes = await self.summarizers.write(now, span, instructions, summarizer, automatic=False)
        return await asyncio.to_thread(lambda: notes.as_summary(now, now.allowance.tail))

    async def prepare_ahead(self, now: Snapshot) -> None:
        """Start the next summary in the background, if it is near."""
        # A hook that wrote or refused the last summary will probably do so again.
        if not self._hook_took_over:
            await self.background.consider(now)

    async def _require_gain(self, now: Snapshot, span: Span, summary: Summary) -> None:
        try:
            await asyncio.to_thread(require_gain, span, summary, now.meter)
        except NothingToCompact:
            self.write_off(summary)
            raise

    def write_off(self, summary: Summary) -> None:
        """Record the cost of a summary that will not be stored."""
        self._ledger.record_unused(summary.summarizer, summary.spent)

    def record_cost(self, proposal: RangeProposal) -> None:
        """Pi adds up no usage on a context edit, so a range's goes in an entry of its own."""
        self._ledger.record("range_summary", proposal.summary.summarizer, proposal.summary.spent)
