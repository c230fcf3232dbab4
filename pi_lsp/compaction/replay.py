"""Playing a session's messages through the engine, one at a time, as if it had been in charge."""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.account import PI_SUMMARY_TOKENS, Account, rough_tokens
from pi_lsp.engine.compact import compact
from pi_lsp.engine.headroom import trims_alone
from pi_lsp.engine.prices import cache_is_cold, prices_paid
from pi_lsp.engine.pruning.policy import pruning_for_room, pruning_that_pays
from pi_lsp.engine.summarizer import Summarizer
from pi_lsp.engine.triggers import is_due
from pi_lsp.errors import NothingToCompact
from pi_lsp.session.batch import time_of, timestamp
from pi_lsp.session.kinds import CONVERSATION, MESSAGES, EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.memory import MemoryLog
from pi_lsp.session.messages import Message, Usage, is_unfinished, normalize_usage, sum_usage
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.view import View

_REPLAYED = MESSAGES + only(EntryKind.MODEL, EntryKind.THINKING, EntryKind.NAME, EntryKind.PIN, EntryKind.OTHER)
_REQUESTS_PER_REPORT = 2000


class Replay:
    """Our policy and Pi's, side by side. Neither sees a message before its time."""

    def __init__(self, source: Snapshot, window: int) -> None:
        self.ours, self.theirs = Account(), Account()
        self.prunings = 0
        self.window = window
        header = source.view.log.index.header
        # The session that results: the source's entries as they are, and ours among them.
        self.entries: list[Entry] = [
            {"type": "session", "version": 3, "id": f"{header.id}-replay", "timestamp": timestamp(), "cwd": header.cwd}
        ]
        self._source = source
        self._budgets = source.settings.budgets(source.model.ref if source.model else None, window).fitted()
        self._log = MemoryLog(self.entries[0])
        self._spent: defaultdict[str, Usage] = defaultdict(sum_usage)
        self._prices = source.prices
        self._time = 0.0

    def run(self, progress: Callable[[str], object]) -> None:
        log, positions = self._source.view.log, self._source.view.branch.positions(_REPLAYED)
        for position, entry, message in zip(positions, log.entries(positions), log.messages(positions), strict=True):
            is_sent = log.kinds[position] in CONVERSATION and not is_unfinished(message)
            is_reply = is_sent and message["role"] == "assistant"
            if is_reply:
                self._before_request(f"{message['provider']}/{message['model']}")
            self._time = time_of(entry) or self._time
            tokens = rough_tokens(message) if is_sent else 0
            if is_reply:
                self._bill(message, tokens)
                if len(self.ours.requests) % _REQUESTS_PER_REPORT == 0:
                    progress(f"Replayed {len(self.ours.requests):,} requests")
            entry["parentId"] = self._log.id_at(len(self._log) - 1)
            entry.pop("continues", None)
            self.entries.append(entry)
            # The meter goes by the bill, and the recorded one is for another context.
            billed = normalize_usage({"input": self.ours.total, "output": tokens})
            self._log.extend([entry | {"message": entry["message"] | {"usage": billed}} if is_reply else entry])
            for account in (self.ours, self.theirs):
                account.add(entry["id"], tokens)

    def _bill(self, reply: Message, tokens: int) -> None:
        ref = f"{reply['provider']}/{reply['model']}"
        self._spent[ref] = sum_usage(self._spent[ref], reply["usage"])
        self._prices = prices_paid(self._spent[ref]) or self._source.prices
        for account in (self.ours, self.theirs):
            account.request(self._time, tokens, self._prices)

    def _before_request(self, model_ref: str) -> None:
        settings, now = self._source.settings, self._now()
        if settings.compaction.enabled and self.theirs.total > self._budgets.capacity:
            self.theirs.compact(self.theirs.newest(self._budgets.keep), PI_SUMMARY_TOKENS, self._prices)
        if settings.compaction.enabled and is_due(now):
            now = self._prune(now, pruning_for_room(now) if settings.prunes else [])
            now = self._compact(now) if is_due(now) else now
        if settings.prunes:
            cold = cache_is_cold(now.view, self._time, model_ref)
            self._prune(now, pruning_that_pays(now, self._prices, cold=cold))

    def _prune(self, now: Snapshot, edits: list[Entry]) -> Snapshot:
        self.prunings += bool(edits)
        return self._append(edits) if edits else now

    def _compact(self, now: Snapshot) -> Snapshot:
        try:
            entries = compact(now, Summarizer(), automatic=True)
        except NothingToCompact:
            return self._append(trims_alone(now))
        after = self._append(entries)
        kept = {self._log.ids[position] for position in after.view.kept}
        self.ours.compact(kept, rough_tokens(self._log.message(len(self._log) - 1)), self._prices)
        return after

    def _append(self, entries: list[Entry]) -> Snapshot:
        log, start = self._log, len(self._log)
        log.append(*(entry | {"timestamp": timestamp(self._time)} for entry in entries))
        for stored in log.entries(range(start, len(log))):
            stored.pop("continues", None)
            self.entries.append(stored)
        now = self._now()
        targets = [log.by_id[entry["targetId"]] for entry in entries if entry["type"] == "context_edit"]
        for position, message in now.view.read(targets):
            self.ours.edit(log.ids[position], 0 if is_unfinished(message) else rough_tokens(message))
        return now

    def _now(self) -> Snapshot:
        meter = Meter(
            View(self._log.branch), self.window, method="pi" if self._source.meter.method == "pi" else "estimate"
        )
        return replace(self._source, meter=meter, budgets=self._budgets)
