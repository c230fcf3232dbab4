"""Keeping Pi's context small: what to add at each point of a run at which Pi lets us."""

import asyncio
from typing import Any

from pi_lsp.compaction.pruner import before_request, instead_of_summary
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.compact import Proposal
from pi_lsp.engine.headroom import choose_cut, trims_alone
from pi_lsp.engine.plan import plan_compaction
from pi_lsp.engine.pruning.parts import steps_of
from pi_lsp.engine.pruning.policy import thinking_removed
from pi_lsp.engine.triggers import is_due
from pi_lsp.engine.trimming import image_removals
from pi_lsp.errors import NothingToCompact
from pi_lsp.events import CompactionReason
from pi_lsp.hooks.events import Cancel, TreePreparation
from pi_lsp.models.failures import StaleSignature
from pi_lsp.models.model import ProviderError
from pi_lsp.models.pi.link import error_in
from pi_lsp.pi_host.commands import carried_over
from pi_lsp.pi_host.session import PiSession
from pi_lsp.pi_host.sharing import try_to_claim
from pi_lsp.pi_host.wire import Call
from pi_lsp.session.branch import Branch
from pi_lsp.session.index import ROOT
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.marks import packed_for_pi
from pi_lsp.tokens import vocabulary
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.edits import edit_entry
from pi_lsp.view.view import View

Answer = dict[str, Any]

_MOST_RECOVERIES = 2
# The extension's measure of a step is rough, so it asks a little before the threshold.
_ASK_FROM = 0.95


class Upkeep:
    """Each method answers the call of its name. `entries` are for Pi to append."""

    def __init__(self, session: PiSession) -> None:
        self._session = session
        self._compactor = session.compactor
        self._recoveries = 0
        # The compaction that was in force when we proposed one, and our reason, until the hooks have been told.
        self._proposed: tuple[object, CompactionReason] | None = None

    async def start(self, call: Call) -> Answer:
        """A run begins, perhaps on a cold cache."""
        try_to_claim(self._session, "running")
        self._recoveries, now = 0, await self._session.snapshot()
        if now.meter.total > now.budgets.window:
            return {}
        edits = await asyncio.to_thread(lambda: _orphans_omitted(now) or before_request(now))
        return {"entries": packed_for_pi(edits)}

    async def step(self, call: Call) -> Answer:
        """Nobody waits for this. It says above what size Pi should ask us at the end of the turn."""
        self._session.warn_of_settings()
        now = await self._session.snapshot()
        if self._proposed and self._proposed[0] != now.view.compaction_entry.get("id"):
            reason, self._proposed = self._proposed[1], None
            await self._compactor.hooks.compacted(now.view.compaction_entry, reason)
        if not now.settings.compaction.enabled:
            return {"askAbove": 2**50}
        if now.is_rough:
            vocabulary.load_in_background()
        if now.model and now.model.local and now.meter.total > now.budgets.threshold // 4:
            await self._session.models.ask_server(now.model)
            now = await self._session.snapshot()
        if call.text == "running":
            await self._compactor.prepare_ahead(now)
        pays = await asyncio.to_thread(before_request, now, warm=True)
        return {"askAbove": 0 if pays else int(now.budgets.threshold * _ASK_FROM)}

    async def boundary(self, call: Call) -> Answer:
        """A turn has ended."""
        self._recoveries, now = 0, await self._session.snapshot()
        if not now.settings.compaction.enabled or not is_due(now):
            entries = await asyncio.to_thread(before_request, now, surely=True)
        else:
            entries = await asyncio.to_thread(instead_of_summary, now)
            if not entries and not await asyncio.to_thread(self._pi_will_compact, now):
                entries = await self._room_made(now, "threshold")
        return {"entries": packed_for_pi(entries)}

    async def recover(self, call: Call) -> Answer:
        """A run is about to end in an error, and Pi has done what it can."""
        now, failure = await self._last_failure()
        if not failure or self._recoveries >= _MOST_RECOVERIES:
            return {}
        self._recoveries += 1
        attempt, error = failure
        if isinstance(error, StaleSignature):
            # Some models refuse signed thinking that comes after an edit.
            entries = await asyncio.to_thread(thinking_removed, now)
        elif not now.settings.compaction.enabled:
            entries = []
        else:
            entries = image_removals(now.view) if error.failure == "too_large" else []
            entries = entries or await self._room_made(now.overflowed(), "overflow")
        omission = [edit_entry(now.view.log.ids[attempt], None)] if attempt in now.view.kept else []
        return {"entries": packed_for_pi(omission + entries) if entries else []}

    async def compact(self, call: Call) -> Answer:
        """Pi is about to compact."""
        if not try_to_claim(self._session, "compacting") and self._session.claim:
            raise self._session.claim.busy()
        now, failure = await self._last_failure()
        if call.reason == "overflow":
            if failure and failure[1].failure == "too_large" and image_removals(now.view):
                return {"cancel": True}  # `recover` takes the images out.
            now = now.overflowed()
        try:
            proposal = await self._propose(now, call.reason, call.text or None)
        except NothingToCompact as nothing:
            if call.reason == "manual":
                self._session.frontend.tell("info", str(nothing))
            return {"cancel": True}
        if proposal is None:
            return {"cancel": True}
        *trims, entry = proposal.entries(now.view)
        (packed,) = packed_for_pi([entry])
        return {
            "compaction": packed | {"estimatedTokensAfter": proposal.tokens_after},
            "entries": packed_for_pi(trims),
        }

    async def move(self, call: Call) -> Answer:
        """Pi is about to move in its tree."""
        if not try_to_claim(self._session, "moving in the tree") and self._session.claim:
            raise self._session.claim.busy()
        now, asked, instructions = await self._session.snapshot(), call.arguments, call.text or None
        branch, wanted = now.view.branch, bool(asked.get("userWantsSummary"))
        ancestor = branch.log.by_id.get(asked.get("commonAncestorId") or "", ROOT)
        preparation = TreePreparation(branch, asked["targetId"], ancestor, wanted)
        summary = await self._compactor.hooks.before_move(preparation, instructions)
        if isinstance(summary, Cancel):
            return {"cancel": True}
        if wanted and summary is None and branch.last(CONVERSATION, ancestor + 1) is not None:
            summary = await self._compactor.summarize_branch(now, ancestor, instructions, None)
        return {"summary": packed_for_pi([{"type": "branch_summary", **summary.fields()}])[0]} if summary else {}

    async def moved(self, call: Call) -> Answer:
        log, told = self._session.log, call.arguments
        summary = log.entry(log.by_id[told["summaryId"]]) if told.get("summaryId") in log.by_id else None
        await self._compactor.hooks.moved(told.get("newLeafId"), told.get("oldLeafId"), summary)
        left, now = Branch(log, log.by_id.get(told.get("oldLeafId") or "", ROOT)), await self._session.snapshot()
        return {"entries": carried_over(View(left), now.view)}

    async def _propose(
        self, now: Snapshot, reason: CompactionReason, instructions: str | None = None
    ) -> Proposal | None:
        proposal = await self._compactor.propose(now, reason, instructions)
        await self._compactor.background.discard()
        self._proposed = (now.view.compaction_entry.get("id"), reason) if proposal else None
        return proposal

    async def _room_made(self, now: Snapshot, reason: CompactionReason) -> list[Entry]:
        """A compaction with its trims, or trims alone if there is nothing to summarise."""
        try:
            proposal = await self._propose(now, reason)
        except NothingToCompact:
            return await asyncio.to_thread(trims_alone, now)
        return proposal.entries(now.view) if proposal else []

    async def _last_failure(self) -> tuple[Snapshot, tuple[int, ProviderError] | None]:
        """The session, and its last reply if that was refused for its size or thinking. A window named is learnt."""
        now = await self._session.snapshot()
        reply = now.view.branch.last(only(EntryKind.ASSISTANT))
        if reply is None or now.model is None or now.view.log.message(reply)["stopReason"] != "error":
            return now, None
        error = error_in(now.view.log.message(reply).get("errorMessage", ""), now.model)
        if error.window:
            self._session.models.learn_window(now.model, error.window)
        found = (
            (reply, error) if error.failure in ("overflow", "too_large") or isinstance(error, StaleSignature) else None
        )
        return await self._session.snapshot(), found

    def _pi_will_compact(self, now: Snapshot) -> bool:
        """Whether Pi is about to ask for this compaction itself, so that other extensions hear of it."""
        listed = self._session.place.model
        if listed is None or now.model is None:
            return False
        window = int(listed.context_window)
        theirs, meter = now.settings.budgets(now.model.ref, window), Meter(now.view, window, method="pi")
        if meter.total <= theirs.capacity or plan_compaction(meter, theirs.keep, now.allowance) is None:
            return False
        cut = choose_cut(now, automatic=True)
        return cut is not None and not cut.trims


def _orphans_omitted(now: Snapshot) -> list[Entry]:
    """Pi sends a result whose call is gone, and providers refuse it."""
    steps = steps_of(now.view, now.traits_of)
    return [edit_entry(now.view.log.ids[step.position], None) for step in steps if step.role == "toolResult"]
