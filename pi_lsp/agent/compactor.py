"""The compaction pipeline: plan, ask the hooks, summarise, then append at the true leaf."""

import asyncio
from dataclasses import dataclass, field

from pi_lsp.agent.background import Background
from pi_lsp.agent.hook_context import HookContext
from pi_lsp.agent.host import Host, Situation, uninterrupted
from pi_lsp.agent.summaries import Summary, summarize
from pi_lsp.compaction.plan import Plan, plan_at, plan_compaction
from pi_lsp.compaction.span import Span
from pi_lsp.compaction.trimming import trims_to_fit
from pi_lsp.compaction.undo import just_undone, stranded_compaction
from pi_lsp.errors import PiLspError, SessionError, UsageError
from pi_lsp.extensions import events
from pi_lsp.session.context import Context
from pi_lsp.session.kinds import Kind
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import as_text


@dataclass
class Proposal:
    """A compaction that is ready to append."""

    plan: Plan
    summary: Summary
    tokens_before: int
    reason: events.Reason = "manual"
    trims: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    tokens_after: int


class Compactor:
    def __init__(self, host: Host) -> None:
        self.background = Background(host)
        self._host = host
        self._hook_took_over = False
        # Where a compaction that could not make headroom lets the next one start.
        self._not_before: tuple[str, int] = ("", 0)

    async def plan(self, now: Situation, reason: events.Reason = "manual") -> tuple[Plan | None, bool]:
        """The plan, and whether the kept tail has to give way to headroom."""

        def choose() -> tuple[Plan | None, bool]:
            meter, budgets = now.meter, now.budgets
            if reason == "manual":
                plan = plan_compaction(meter, budgets.keep, now.room)
                limit = budgets.threshold - meter.overhead - now.room.summary
                if plan is None or meter.sum(plan.kept_in(meter.context)) <= max(limit, now.room.tail):
                    return plan, False
            return plan_compaction(meter, budgets.keep, now.room, tight=True), True

        return await asyncio.to_thread(choose)

    async def propose(
        self, reason: events.Reason, instructions: str | None = None, summarizer: str | None = None
    ) -> Proposal | None:
        """None if a hook cancels. Raises UsageError if there is nothing to compact."""
        host = self._host
        host.store.require_valid()
        now = await host.situation(probe=True)
        now = now.overflowed() if reason == "overflow" else now
        ahead = None if reason == "manual" else self.background.plan_for(now)
        plan, tight = (ahead, False) if ahead else await self.plan(now, reason)
        if plan is None:
            raise NothingToCompact(now)
        ctx = HookContext(host)
        try:
            proposal = await self._propose(
                now, plan, ctx, reason, instructions, summarizer, tight=tight, ahead=bool(ahead)
            )
        except (PiLspError, asyncio.CancelledError) as error:
            await self._report_failure(reason, error)
            raise
        finally:
            host.book_unused(ctx.last_model, ctx.spent)
        if proposal is None:
            await self._report_failure(reason, None)
        return proposal

    async def _propose(
        self,
        now: Situation,
        plan: Plan,
        ctx: HookContext,
        reason: events.Reason,
        instructions: str | None,
        summarizer: str | None,
        *,
        tight: bool,
        ahead: bool,
    ) -> Proposal | None:
        meter, context = now.meter, now.meter.context
        trims: list[Entry] = []
        kept = plan.kept_in(context)
        kept_tokens = await asyncio.to_thread(meter.sum, kept)
        if tight and kept_tokens > now.room.tail:
            trims, kept_tokens = await asyncio.to_thread(trims_to_fit, meter, kept, now.room.tail)
            if kept_tokens > now.room.tail:
                plan, trims, kept_tokens = plan_at(context, context.branch.leaf + 1) or plan, [], 0
        settings = events.SettingsInForce(now.settings.compaction.enabled, now.budgets.reserve, now.budgets.keep)
        preparation = events.CompactionPreparation(plan, meter.total, settings)
        event = events.BeforeCompact(preparation, instructions, reason, reason == "overflow", context.branch)
        asked = await self._host.hooks.ask(event, ctx, events.Compaction, lambda a: _hook_plan(a, plan, context))
        self._hook_took_over = asked is not None
        if asked is not None:
            self.background.discard()
            answer, file_name = asked
            if isinstance(answer, events.Cancel):
                return None
            before = meter.total if answer.tokens_before is None else answer.tokens_before
            return Proposal(
                _hook_plan(answer, plan, context),
                Summary.of_hook(answer, file_name, ctx),
                before,
                reason,
                trims,
            )
        prose = await self.background.take() if ahead else None
        if prose is None:
            span = await asyncio.to_thread(Span.compacted_by, plan)
            prose = await summarize(self._host, now, span, instructions, summarizer, automatic=reason != "manual")
        return Proposal(plan, await prose.finished(now, kept_tokens), meter.total, reason, trims)

    async def commit(self, proposal: Proposal) -> Outcome:
        host, plan = self._host, proposal.plan
        self.background.discard()
        try:
            with host.session.writing() as draft:
                context = host.session.context
                if not plan.holds_in(context):
                    raise SessionError(
                        "The session moved to another branch, or was compacted or edited, while the summary "
                        "was being written. Nothing was written. Compact again."
                    )
                for note in (*host.deferred, *proposal.trims):
                    draft.add(note)
                entry_id = draft.new_id()
                entry: Entry = {"type": "compaction", **proposal.summary.fields()}
                entry |= {
                    "firstKeptEntryId": plan.first_kept_id or entry_id,
                    "tokensBefore": proposal.tokens_before,
                }
                entry |= {"trims": len(proposal.trims)} if proposal.trims else {}
                if checkpoint := context.system_state():
                    entry["systemMessage"] = checkpoint
                draft.add(entry, entry_id)
        except SessionError as error:
            host.book_unused(proposal.summary.summarizer, proposal.summary.spent)
            await self._report_failure(proposal.reason, error)
            raise
        host.deferred.clear()
        host.frontend.emit("changed")
        log = host.session.log
        after = await uninterrupted(host.situation())
        outcome = Outcome(log.entry(log.position(entry_id)), after.meter.total)
        if outcome.tokens_after > after.budgets.ceiling:
            self._not_before = entry_id, outcome.tokens_after + after.budgets.threshold // 5
        retry, from_hook = proposal.reason == "overflow", proposal.summary.from_hook
        told = events.Compacted(log.entry(log.position(entry_id)), proposal.reason, retry, from_hook)
        await host.hooks.tell(told, HookContext(host))
        return outcome

    async def compact(self, instructions: str | None, summarizer: str | None) -> Outcome | None:
        stranded = None if instructions or summarizer else await self.stranded(only_if_enough=True)
        proposal = stranded or await self.propose("manual", instructions, summarizer)
        return await self.commit(proposal) if proposal else None

    async def stranded(self, *, only_if_enough: bool = False) -> Proposal | None:
        """A compaction that another program's write left on a side branch, ready to append again."""
        now = await self._host.situation()
        found = stranded_compaction(now.meter.context)
        if found is None:
            return None
        plan, entry = found
        if only_if_enough and now.meter.sum(plan.kept_in(plan.context)) > now.room.tail:
            return None
        name = as_text(entry.get("summarizer")) or "Pi"
        summary = Summary(as_text(entry.get("summary")), name, entry.get("details"), [], bool(entry.get("fromHook")))
        return Proposal(plan, summary, now.meter.total)

    def is_due(self, now: Situation, margin: int = 0) -> bool:
        context = now.meter.context
        entry_id, floor = self._not_before
        floor = floor if context.compaction_entry.get("id") == entry_id else 0
        over = now.meter.total > max(now.budgets.threshold + margin, floor)
        return over and now.settings.compaction.enabled and not just_undone(context.branch)

    async def prepare_ahead(self, now: Situation) -> None:
        """A hook that wrote or refused the last summary will probably do so again."""
        if not self._hook_took_over:
            await self.background.consider(now)

    async def automatically(self, reason: events.Reason) -> Outcome | bool:
        """The compaction, or whether trimming alone shrank the context."""
        try:
            proposal = await self.propose(reason)
        except NothingToCompact as nothing:
            meter, room = nothing.now.meter, nothing.now.room
            limit = max(room.total - meter.text(meter.context.summary or ""), room.tail)
            trims, _ = await asyncio.to_thread(trims_to_fit, meter, meter.context.kept, limit)
            return bool(trims and self._host.append(*trims))
        return await self.commit(proposal) if proposal else False

    async def _report_failure(self, reason: events.Reason, error: BaseException | None) -> None:
        message = str(error) if isinstance(error, PiLspError) else None
        event = events.CompactFailed(reason, message, message is None, reason == "overflow")
        await self._host.hooks.tell(event, HookContext(self._host))


class NothingToCompact(UsageError):
    def __init__(self, now: Situation) -> None:
        context = now.meter.context
        if context.compaction == context.branch.leaf:
            why = "the session was just compacted"
        else:
            why = f"all of the conversation is within the {now.budgets.keep:,} tokens that keepRecentTokens keeps"
        super().__init__(f"Nothing to compact: {why}.")
        self.now = now


def _hook_plan(answer: events.Compaction, planned: Plan, context: Context) -> Plan:
    tokens = answer.tokens_before
    if tokens is not None and (type(tokens) is not int or not 0 <= tokens < 2**53):
        raise ValueError(f"tokens_before must be a count of tokens, not {tokens!r}")
    if answer.first_kept_entry_id in (None, planned.first_kept_id):
        return planned
    position = context.branch.find(answer.first_kept_entry_id)
    plan = None if position is None else plan_at(context, position)
    if plan is None:
        raise ValueError(f"{answer.first_kept_entry_id!r} is not a later entry of the context, so no cut can go there")
    kinds = (context.log.kinds[at] for at in plan.kept_in(context))
    if next((kind for kind in kinds if kind in (Kind.ASSISTANT, Kind.TOOL_RESULT)), None) == Kind.TOOL_RESULT:
        raise ValueError(f"a cut at {answer.first_kept_entry_id} would part a tool result from its call")
    return plan
