"""One session's hooks, asked and told in the engine's terms."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pi_lsp.compaction.hook_context import HookContext
from pi_lsp.compaction.ledger import Ledger
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.compact import Proposal
from pi_lsp.engine.headroom import Cut
from pi_lsp.engine.span import Span
from pi_lsp.engine.summary import Summary
from pi_lsp.errors import PiLspError
from pi_lsp.events import CompactionReason
from pi_lsp.hooks import events
from pi_lsp.hooks.boundary import plan_of
from pi_lsp.hooks.loader import Hooks
from pi_lsp.session.lines import Entry


class SessionHooks:
    """Builds each event, and turns a handler's answer into a summary or a proposal."""

    def __init__(self, hooks: Hooks, new_context: Callable[[], HookContext], ledger: Ledger) -> None:
        self._hooks = hooks
        self._new_context = new_context
        self._ledger = ledger

    async def before_compact(
        self, now: Snapshot, cut: Cut, span: Span, reason: CompactionReason, instructions: str | None
    ) -> Proposal | events.Cancel | None:
        """A hook's own compaction, its refusal, or None if no hook has anything to say."""
        settings = events.SettingsInForce(now.settings.compaction.enabled, now.budgets.reserve, now.budgets.keep)
        preparation = events.CompactionPreparation(cut.plan, span, now.meter.total, settings)
        event = events.BeforeCompact(preparation, instructions, reason, reason == "overflow", now.view.branch)
        with self._context() as ctx:
            asked = await self._hooks.ask(event, ctx, events.Compaction, lambda one: plan_of(one, cut.plan, now.view))
            answer, file_name = asked or (None, "")
            if not isinstance(answer, events.Compaction):
                return answer
            if (plan := plan_of(answer, cut.plan, now.view)) is not cut.plan:
                cut = replace(cut, plan=plan, kept_tokens=now.meter.sum(plan.kept_in(now.view)))
            return Proposal(now, cut, _summary_of(answer, file_name, ctx), answer.tokens_before)

    async def before_move(
        self, preparation: events.TreePreparation, instructions: str | None
    ) -> Summary | events.Cancel | None:
        """A hook's summary if the user wants one, its refusal, or None."""
        with self._context() as ctx:
            asked = await self._hooks.ask(events.BeforeTree(preparation, instructions), ctx, events.BranchSummary)
            answer, file_name = asked or (None, "")
            if not isinstance(answer, events.BranchSummary):
                return answer
            return _summary_of(answer, file_name, ctx) if preparation.user_wants_summary else None

    async def compacted(self, entry: Entry, reason: CompactionReason) -> None:
        await self._tell(events.Compacted(entry, reason, reason == "overflow", bool(entry.get("fromHook"))))

    async def compaction_failed(self, reason: CompactionReason, error: BaseException | None) -> None:
        """With no error of ours, it was cancelled."""
        message = str(error) if isinstance(error, PiLspError) else None
        await self._tell(events.CompactFailed(reason, message, message is None, reason == "overflow"))

    async def moved(self, new_leaf_id: str | None, old_leaf_id: str | None, summary_entry: Entry | None) -> None:
        from_hook = bool(summary_entry and summary_entry.get("fromHook"))
        await self._tell(events.Moved(new_leaf_id, old_leaf_id, summary_entry, from_hook))

    async def _tell(self, event: object) -> None:
        with self._context() as ctx:
            await self._hooks.tell(event, ctx)

    @contextmanager
    def _context(self) -> Iterator[HookContext]:
        ctx = self._new_context()
        try:
            yield ctx
        finally:
            self._ledger.record_unused(ctx.last_model, ctx.spent)


def _summary_of(answer: events.Compaction | events.BranchSummary, file_name: str, ctx: HookContext) -> Summary:
    """The summary takes over the cost of the hook's requests."""
    spent, ctx.spent = ctx.spent, []
    return Summary(answer.summary, f"hook {file_name}", answer.details, spent, from_hook=True)
