"""Compacting an open session: each proposal is appended at the true leaf."""

import asyncio

import msgspec

from pi_lsp.agent.operations import is_cancelling, uninterrupted
from pi_lsp.agent.reader import Reader
from pi_lsp.agent.writer import Writer
from pi_lsp.compaction.compactor import Compactor
from pi_lsp.compaction.pruner import instead_of_summary
from pi_lsp.compaction.scope import USUAL, Scope
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.compact import Proposal
from pi_lsp.engine.headroom import trims_alone
from pi_lsp.engine.ranges import RangeProposal
from pi_lsp.engine.triggers import is_due
from pi_lsp.engine.undo import add_undo, reattachment
from pi_lsp.errors import NothingToCompact, SessionError, UsageError
from pi_lsp.events import CompactionEnded, CompactionReason, CompactionStarted
from pi_lsp.frontend import Frontend
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.lines import Entry


class StoredCompaction(msgspec.Struct, frozen=True):
    entry: Entry
    tokens_after: int


class Compactions:
    """Makes, re-attaches and undoes compactions. The caller sees that nothing else is running."""

    def __init__(self, reader: Reader, writer: Writer, compactor: Compactor, frontend: Frontend) -> None:
        self._reader = reader
        self._writer = writer
        self._compactor = compactor
        self._frontend = frontend

    async def propose(
        self, instructions: str | None, summarizer: str | None, scope: Scope
    ) -> Proposal | RangeProposal | None:
        """A manual compaction that is not stored yet, or None if a hook cancels it."""
        now = await self._reader.for_its_reader(await self._reader.snapshot_for_work())
        if positions := await asyncio.to_thread(scope.range_in, now):
            return await self._compactor.propose_range(now, positions, instructions, summarizer)
        return await self._compactor.propose(now, "manual", instructions, summarizer, scope)

    async def manual(self, instructions: str | None, summarizer: str | None, scope: Scope) -> StoredCompaction | None:
        """Compact as the user asked. A stranded compaction serves if it is enough and nothing special was asked."""
        special = instructions or summarizer or scope != USUAL
        stranded = None if special else await self._stranded(only_if_enough=True)
        proposal = stranded or await self.propose(instructions, summarizer, scope)
        return await self.commit(proposal) if proposal else None

    async def prepare_ahead(self, now: Snapshot) -> None:
        await self._compactor.prepare_ahead(now)

    async def if_due(self, margin: int = 0) -> None:
        """Prune or compact if the context is over the threshold by this margin."""
        now = await self._reader.snapshot()
        if not now.settings.compaction.enabled or not is_due(now, margin):
            return
        if edits := await asyncio.to_thread(instead_of_summary, now):
            self._writer.append_to(now.view, edits)
        if not edits or is_due(await self._reader.snapshot(), margin):
            await self.automatic("threshold")

    async def automatic(self, reason: CompactionReason) -> bool:
        """Make room during a run, by trims alone if there is nothing to summarise. Returns whether it did."""
        self._frontend.emit(CompactionStarted(reason))
        now = await self._reader.snapshot_for_work()
        now = now.overflowed() if reason == "overflow" else now
        entry_id, trims = None, []
        try:
            if proposal := await self._compactor.propose(now, reason):
                entry_id = (await self.commit(proposal, reason)).entry["id"]
        except NothingToCompact:
            if trims := await asyncio.to_thread(trims_alone, now):
                self._writer.append(*trims)
                self._warn_of_cut_words(trims)
        after = await uninterrupted(self._reader.snapshot())
        self._frontend.emit(CompactionEnded(reason, entry_id, now.meter.total, after.meter.total))
        if is_cancelling():
            raise asyncio.CancelledError  # It came too late to stop the compaction, but it stops the run.
        return bool(entry_id or trims)

    async def reattach(self) -> StoredCompaction:
        proposal = await self._stranded(only_if_enough=False)
        if proposal is None:
            raise UsageError("No turn, and no compaction that fits this branch, has been left on a side branch.")
        return await self.commit(proposal)

    async def commit(self, proposal: Proposal | RangeProposal, reason: CompactionReason = "manual") -> StoredCompaction:
        """Append the proposal, unless the session has changed under it."""
        if isinstance(proposal, RangeProposal):
            return await self._commit_range(proposal)
        await self._compactor.background.discard()
        try:
            with self._writer.writing() as batch:
                *trims, entry = proposal.entries(self._reader.last_view)
                *_, entry_id = map(batch.add, [*trims, entry])
        except SessionError as error:
            self._compactor.write_off(proposal.summary)
            await self._compactor.hooks.compaction_failed(reason, error)
            raise
        self._warn_of_cut_words(trims)
        after = await uninterrupted(self._reader.snapshot())
        if proposal.summary.from_hook and after.meter.total > after.budgets.threshold:
            self._frontend.tell(
                "warning", f"The summary by {proposal.summary.summarizer} leaves the context too large."
            )
        log = after.view.log
        await self._compactor.hooks.compacted(log.entry(log.position(entry_id)), reason)
        return StoredCompaction(batch.entries[entry_id], after.meter.total)

    async def undo(self, entry_id: str | None) -> None:
        """Undo the newest compaction or range. With an id, refuse unless it is that one."""
        await self._compactor.background.discard()
        with self._writer.writing() as batch:
            add_undo(self._reader.last_view, batch, entry_id)

    async def _commit_range(self, proposal: RangeProposal) -> StoredCompaction:
        self._compactor.record_cost(proposal)
        with self._writer.writing() as batch:
            *_, entry_id = map(batch.add, proposal.entries(self._reader.last_view))
        after = await uninterrupted(self._reader.snapshot())
        figures = {
            "summary": batch.entries[entry_id]["replacement"]["content"][0]["text"],
            "details": proposal.summary.details,
        }
        figures["tokensBefore"] = proposal.given.meter.total
        return StoredCompaction(batch.entries[entry_id] | figures, after.meter.total)

    async def _stranded(self, *, only_if_enough: bool) -> Proposal | None:
        return await asyncio.to_thread(reattachment, await self._reader.snapshot(), only_if_enough=only_if_enough)

    def _warn_of_cut_words(self, trims: list[Entry]) -> None:
        log = self._reader.last_view.log
        if any(log.kinds[log.position(trim["targetId"])] == EntryKind.USER for trim in trims):
            text = "A message of yours is too long for the window. The agent sees its ends, and can recall the rest."
            self._frontend.tell("warning", text)
