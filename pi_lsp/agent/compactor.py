"""The compaction pipeline: plan, ask the hooks, summarise, then append at the true leaf."""

import asyncio
from dataclasses import dataclass, replace

from pi_lsp.agent.background import Background
from pi_lsp.agent.hook_context import HookContext
from pi_lsp.agent.host import Host, Situation, uninterrupted
from pi_lsp.agent.summaries import Summary, summarize
from pi_lsp.compaction.headroom import Cut, choose_cut, fitted, is_a_prompt_that_fits
from pi_lsp.compaction.span import Span
from pi_lsp.compaction.trimming import trims_to_fit
from pi_lsp.compaction.undo import just_undone, stranded_compaction
from pi_lsp.errors import PiLspError, SessionError, UsageError
from pi_lsp.extensions import events
from pi_lsp.extensions.boundary import plan_of
from pi_lsp.session.kinds import Kind
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import as_text


@dataclass
class Proposal:
    """A compaction that is ready to append."""

    cut: Cut
    summary: Summary
    tokens_before: int
    reason: events.Reason = "manual"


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

    async def cut(self, now: Situation, *, automatic: bool = False) -> Cut | None:
        return await asyncio.to_thread(lambda: choose_cut(now.meter, now.budgets, now.room, automatic=automatic))

    async def propose(
        self, reason: events.Reason, instructions: str | None = None, summarizer: str | None = None
    ) -> Proposal | None:
        """None if a hook cancels."""
        host, automatic = self._host, reason != "manual"
        host.store.require_valid()
        now = await host.situation(probe=True)
        now = now.overflowed() if reason == "overflow" else now
        ahead = await self.background.take(now) if automatic else None
        cut, summary = ahead or (await self.cut(now, automatic=automatic), None)
        if cut is None:
            raise NothingToCompact(now)
        ctx, proposal = HookContext(host), None
        try:
            answer = await self._ask_hooks(now, cut, ctx, reason, instructions)
            if isinstance(answer, Proposal):
                proposal = answer
            elif answer is None:
                if summary is None:
                    span = await asyncio.to_thread(Span.compacted_by, cut.plan)
                    prose = await summarize(host, now, span, instructions, summarizer, automatic=automatic)
                    summary = await prose.finished(now, cut.kept_tokens)
                proposal = Proposal(cut, summary, now.meter.total, reason)
        except (PiLspError, asyncio.CancelledError) as error:
            await self._report_failure(reason, error)
            raise
        finally:
            host.book_unused(ctx.last_model, ctx.spent)
            if summary and (proposal is None or proposal.summary is not summary):
                host.book_unused(summary.summarizer, summary.spent)
        if proposal is None:
            await self._report_failure(reason, None)
        return proposal

    async def _ask_hooks(
        self, now: Situation, cut: Cut, ctx: HookContext, reason: events.Reason, instructions: str | None
    ) -> Proposal | events.Cancel | None:
        context, tokens = now.meter.context, now.meter.total
        settings = events.SettingsInForce(now.settings.compaction.enabled, now.budgets.reserve, now.budgets.keep)
        preparation = events.CompactionPreparation(cut.plan, tokens, settings)
        event = events.BeforeCompact(preparation, instructions, reason, reason == "overflow", context.branch)
        asked = await self._host.hooks.ask(event, ctx, events.Compaction, lambda one: plan_of(one, cut.plan, context))
        self._hook_took_over = asked is not None
        answer, file_name = asked or (None, "")
        if not isinstance(answer, events.Compaction):
            return answer
        cut = replace(cut, plan=plan_of(answer, cut.plan, context))
        tokens = tokens if answer.tokens_before is None else answer.tokens_before
        return Proposal(cut, Summary.of_hook(answer, file_name, ctx), tokens, reason)

    async def commit(self, proposal: Proposal) -> Outcome:
        host, plan = self._host, proposal.cut.plan
        self.background.discard()
        try:
            with host.session.writing() as draft:
                context = host.session.context
                if not plan.holds_in(context):
                    raise SessionError(
                        "The session moved to another branch, or was compacted or edited, while the summary "
                        "was being written. Nothing was written. Compact again."
                    )
                # A trim made from older text would bring back what someone has removed since.
                edited = {
                    context.log.ids[e.target] for e in context.edits.values() if e.position > plan.context.branch.leaf
                }
                trims = [trim for trim in proposal.cut.trims if trim["targetId"] not in edited]
                for note in (*host.deferred, *trims):
                    draft.add(note)
                entry_id = draft.new_id()
                entry: Entry = {"type": "compaction", **proposal.summary.fields()}
                entry |= {
                    "firstKeptEntryId": plan.first_kept_id or entry_id,
                    "tokensBefore": proposal.tokens_before,
                }
                entry |= {"trims": len(trims)} if trims else {}
                if checkpoint := context.system_state():
                    entry["systemMessage"] = checkpoint
                draft.add(entry, entry_id)
        except SessionError as error:
            host.book_unused(proposal.summary.summarizer, proposal.summary.spent)
            await self._report_failure(proposal.reason, error)
            raise
        host.deferred.clear()
        self._warn_of_cut_words(trims)
        host.frontend.emit("changed")
        log = host.session.log
        after = await uninterrupted(host.situation())
        outcome = Outcome(log.entry(log.position(entry_id)), after.meter.total)
        if outcome.tokens_after > after.budgets.ceiling:
            self._not_before = entry_id, outcome.tokens_after + after.budgets.threshold // 5
        if proposal.summary.from_hook and outcome.tokens_after > after.budgets.threshold:
            host.frontend.tell("warning", f"The summary by {proposal.summary.summarizer} leaves the context too large.")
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
        cut = await asyncio.to_thread(lambda: fitted(plan, now.meter, now.budgets, now.room))
        # Its summary answers for no more than its own span, and trimming is only for what it trimmed before.
        if cut.plan is not plan or (cut.trims and not entry.get("trims")):
            if only_if_enough:
                return None
            cut = Cut(plan, cut.kept_tokens)
        name = as_text(entry.get("summarizer")) or "Pi"
        summary = Summary(as_text(entry.get("summary")), name, entry.get("details"), [], bool(entry.get("fromHook")))
        return Proposal(cut, summary, now.meter.total)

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
            if is_a_prompt_that_fits(meter.context.kept, meter, nothing.now.budgets, room):
                return False
            limit = max(room.total - meter.text(meter.context.summary or ""), room.tail)
            trims, _ = await asyncio.to_thread(trims_to_fit, meter, meter.context.kept, limit)
            self._warn_of_cut_words(trims)
            return bool(trims and self._host.append(*trims))
        return await self.commit(proposal) if proposal else False

    def _warn_of_cut_words(self, trims: list[Entry]) -> None:
        log = self._host.session.log
        if any(log.kinds[log.position(trim["targetId"])] == Kind.USER for trim in trims):
            text = "A message of yours is too long for the window. The agent sees its ends, and can recall the rest."
            self._host.frontend.tell("warning", text)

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
            why = f"no message is older than the part that is kept (keepRecentTokens is {now.budgets.keep:,})"
        super().__init__(f"Nothing to compact: {why}.")
        self.now = now
