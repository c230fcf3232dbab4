"""Writing a summary ahead of time, so that a compaction only has to be appended."""

import asyncio
from dataclasses import dataclass

from pi_lsp.agent.host import Host, Situation
from pi_lsp.agent.summaries import Prose, Summary, write_prose
from pi_lsp.compaction.headroom import Cut
from pi_lsp.compaction.plan import Plan, plan_compaction
from pi_lsp.compaction.span import Span
from pi_lsp.compaction.summarizer import Summarizer
from pi_lsp.errors import PiLspError


@dataclass
class _Job:
    began: Situation
    plan: Plan
    summarizer: Summarizer
    task: asyncio.Task[Prose | None]


class Background:
    """At most one summary is started between two compactions."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._job: _Job | None = None
        self._cycle: tuple[object] | None = None

    async def consider(self, now: Situation) -> None:
        """Start once the context is within a kept tail's length of the threshold."""
        meter, settings = now.meter, now.settings
        if self._job and not self._still_applies(self._job, now):
            self.discard()
        cycle = (meter.context.compaction_entry.get("id"),)
        distance = now.budgets.threshold - meter.total
        wanted = settings.compaction.enabled and settings.language_server.background_compaction
        if not wanted or cycle == self._cycle or not 0 <= distance <= now.budgets.keep:
            return
        # The step that crosses the threshold overshoots it, and that needs room too.
        keep = min(now.budgets.keep, now.room.tail * 4 // 5)
        if distance > keep:
            return
        try:
            model = await self._host.summarizing_model(now)
        except PiLspError:
            return  # The compaction itself reports it.
        # The built-in summariser is quick, and a one-slot server would only make the agent queue.
        if model is None or (model.serial and now.model and model.provider == now.model.provider):
            return
        plan = await asyncio.to_thread(plan_compaction, meter, keep - distance, now.room)
        # Otherwise the tail would outgrow its room before the threshold is reached.
        if plan and meter.sum(plan.kept_in(meter.context)) + distance <= now.room.total:
            self._cycle = cycle
            summarizer = await self._host.summarizer(now, quiet=True)
            self._job = _Job(now, plan, summarizer, asyncio.create_task(self._write(now, plan, summarizer)))

    async def take(self, now: Situation) -> tuple[Cut, Summary] | None:
        """The summary under way, once it is ready, if it still applies and leaves headroom."""
        job, meter = self._job, now.meter
        if job and self._still_applies(job, now):
            kept = await asyncio.to_thread(meter.sum, job.plan.kept_in(meter.context))
            if kept < now.room.total and (prose := await asyncio.shield(job.task)):
                summary = await prose.finished(now, kept)
                if kept + meter.text(summary.text) <= now.room.total:
                    self._job = None
                    return Cut(job.plan, kept), summary
        self.discard()
        return None

    def discard(self) -> bool:
        """Whether there was a summary to discard."""
        job, self._job = self._job, None
        if job:
            job.task.cancel()
            self._host.book_unused(job.summarizer.name, job.summarizer.spent)
        return job is not None

    async def _write(self, now: Situation, plan: Plan, summarizer: Summarizer) -> Prose | None:
        try:
            span = await asyncio.to_thread(Span.compacted_by, plan)
            return await write_prose(self._host, now, span, summarizer, None)
        except PiLspError:
            return None

    @staticmethod
    def _still_applies(job: _Job, now: Situation) -> bool:
        same_terms = (job.began.settings, job.began.model) == (now.settings, now.model)
        return same_terms and job.plan.holds_in(now.meter.context)
