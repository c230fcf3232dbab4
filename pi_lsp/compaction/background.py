"""Writing a summary ahead of time, so that a compaction only has to be appended."""

import asyncio
from contextlib import suppress

import msgspec

from pi_lsp.compaction.ledger import Ledger
from pi_lsp.compaction.pruner import instead_of_summary
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.compaction.summarizers import Summarizers
from pi_lsp.engine.compact import Notes, Proposal
from pi_lsp.engine.headroom import Cut
from pi_lsp.engine.plan import Plan
from pi_lsp.engine.span import Span
from pi_lsp.engine.triggers import is_near, plan_ahead
from pi_lsp.errors import PiLspError
from pi_lsp.models.model import Model


class _Job(msgspec.Struct):
    began: Snapshot
    plan: Plan
    task: asyncio.Task[Notes | None]

    def applies_to(self, now: Snapshot) -> bool:
        same_terms = (self.began.settings, self.began.model) == (now.settings, now.model)
        return same_terms and self.plan.holds_in(now.view)

    def is_outgrown_in(self, now: Snapshot) -> bool:
        was_pruned = any(edit.position > self.plan.view.branch.leaf for edit in now.view.edits.values())
        return was_pruned and now.meter.sum(self.plan.kept_in(now.view)) >= now.allowance.total


class Background:
    """The summary that is being written ahead. At most one is started between two compactions."""

    def __init__(self, summarizers: Summarizers, ledger: Ledger) -> None:
        self._summarizers = summarizers
        self._ledger = ledger
        self._job: _Job | None = None
        # The id of the compaction that was in force when the last job began.
        self._cycle: tuple[object] | None = None

    async def consider(self, now: Snapshot) -> None:
        """Start a summary if the next compaction is near."""
        if self._job and not self._job.applies_to(now):
            await self.discard()
        elif self._job and is_near(now) and await asyncio.to_thread(self._job.is_outgrown_in, now):
            # Pruning put the compaction off for so long that it needs a later cut.
            await self.discard()
            self._cycle = None
        cycle = (now.view.compaction_entry.get("id"),)
        wanted = now.settings.compaction.enabled and now.settings.language_server.background_compaction
        if not wanted or cycle == self._cycle or not is_near(now):
            return
        try:
            model = await self._summarizers.model_for(now)
        except PiLspError:
            return  # The compaction itself reports it.
        # The built-in summariser is quick, and a one-slot server would only make the agent queue.
        if model is None or (model.serial and now.model and model.provider == now.model.provider):
            return
        if not await asyncio.to_thread(instead_of_summary, now) and (plan := await asyncio.to_thread(plan_ahead, now)):
            self._cycle = cycle
            self._job = _Job(now, plan, asyncio.create_task(self._write(now, plan, model)))

    async def take(self, now: Snapshot) -> Proposal | None:
        """The summary under way, once it is ready, if it still applies and leaves headroom."""
        job, meter = self._job, now.meter
        if job and job.applies_to(now):
            kept = await asyncio.to_thread(meter.sum, job.plan.kept_in(now.view))
            if kept < now.allowance.total and (notes := await asyncio.shield(job.task)):
                summary = await asyncio.to_thread(notes.as_summary, now, kept)
                if kept + meter.text(summary.text) <= now.allowance.total:
                    self._job = None
                    return Proposal(now, Cut(job.plan, kept), summary)
        await self.discard()
        return None

    async def discard(self) -> bool:
        """Drop the summary and record its cost. Returns whether there was one."""
        job, self._job = self._job, None
        if job is None:
            return False
        if not job.task.done():
            job.task.cancel()
            await asyncio.wait([job.task])
        if not job.task.cancelled() and (notes := job.task.result()):
            self._ledger.record_unused(notes.summarizer.name, notes.summarizer.spent)
        return True

    async def _write(self, now: Snapshot, plan: Plan, model: Model) -> Notes | None:
        with suppress(PiLspError):
            return await self._summarizers.write_with(model, now, Span.compacted_by(plan, now.traits_of), None)
        return None
