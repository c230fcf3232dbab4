"""The session that Pi has open, as the engine needs it. Pi writes it, and we follow."""

import asyncio
import os
from pathlib import Path

from msgspec.structs import replace

from pi_lsp.compaction.compactor import Compactor
from pi_lsp.compaction.hook_context import HookContext
from pi_lsp.compaction.ledger import Ledger
from pi_lsp.compaction.session_hooks import SessionHooks
from pi_lsp.compaction.snapshot import Snapshot, Snapshots
from pi_lsp.compaction.summarizers import Summarizers
from pi_lsp.errors import SessionError, SettingsError
from pi_lsp.frontend import Frontend
from pi_lsp.hooks.loader import Hooks
from pi_lsp.pi_host.models import HostModels
from pi_lsp.pi_host.wire import Place
from pi_lsp.session.branch import Branch
from pi_lsp.session.claim import PI, Claim
from pi_lsp.session.index import ROOT
from pi_lsp.session.log import Log
from pi_lsp.session.memory import MemoryLog
from pi_lsp.session.store import Session
from pi_lsp.settings.schema import Settings
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.toolbox import Toolbox


class PiSession:
    """One session's parts. Until it has a file, its entries are held in memory."""

    def __init__(self, place: Place, models: HostModels, frontend: Frontend) -> None:
        def new_hook_context() -> HookContext:
            return HookContext(self._store.project, self._path, self.snapshot, summarizers, frontend)

        self.place = place
        self.models = models
        self.frontend = frontend
        self.file: Session | None = None
        self.ledger = Ledger()
        self._path = Path(os.path.realpath(place.path or os.devnull))
        self.claim = Claim(self._path, PI) if place.path else None
        self._memory = MemoryLog(place.header)
        self._store = SettingsStore(Path(place.cwd), decided=place.trusted)
        self._snapshots = Snapshots(Toolbox().traits_of, models.keys)
        # The number of the file's entries that the extension has been told of.
        self._reported = 0
        self._problems_told: list[str] = []
        summarizers = Summarizers(models, self.ledger, frontend)
        hooks = Hooks(self._store, lambda text: frontend.tell("error", text))
        self.compactor = Compactor(summarizers, SessionHooks(hooks, new_hook_context, self.ledger), self.ledger)

    def is_at(self, place: Place) -> bool:
        here = self.place
        return (here.header.get("id"), here.path, here.trusted) == (place.header.get("id"), place.path, place.trusted)

    @property
    def log(self) -> Log:
        return self.file.log if self.file else self._memory

    async def follow(self, place: Place) -> None:
        """Take in what has been written since the last call."""
        self.place = place
        if place.entries is not None:
            self._memory.extend(entry for entry in place.entries if entry.get("id") not in self._memory.by_id)
        elif self.file is None:
            self.file = await asyncio.to_thread(Session.open, self._path)
            self._reported = self.log.by_id.get(place.leaf_id or "", ROOT) + 1
            if self.claim:
                self.claim.announce_pi(following=True)
        else:
            self.file.refresh()

    def new_entry_ids(self) -> list[str]:
        """Those that the file has gained since this was last asked. Any that Pi lacks came from another window."""
        start, self._reported = self._reported, self.log.finished if self.file else 0
        return self.log.ids[start : self._reported]

    async def snapshot(self) -> Snapshot:
        """At Pi's leaf, which need not be the file's."""
        leaf_id, listed = self.place.leaf_id, self.place.model
        if leaf_id is not None and leaf_id not in self.log.by_id:
            raise SessionError(f"{self._path} lacks the entry that Pi stands on.")
        branch = Branch(self.log, self.log.by_id.get(leaf_id or "", ROOT))
        model = self.models.described(listed) if listed else None
        now = self._snapshots.of(branch, self._settings(), model, "")
        if "total" not in vars(now.meter):
            await asyncio.to_thread(lambda: now.meter.total)
        return now

    def _settings(self) -> Settings:
        """A mistake in them cannot stop Pi's run. Pruning waits, since the user may have meant to turn it off."""
        settings = self._store.current()
        try:
            self._store.require_valid()
        except SettingsError:
            return replace(settings, language_server=replace(settings.language_server, pruning=False))
        return settings

    def warn_of_settings(self) -> None:
        """Tell of the mistakes in them, once each."""
        told, self._problems_told = self._problems_told, self._store.problems()
        if new := [problem for problem in self._problems_told if problem not in told]:
            self.frontend.tell("warning", "\n".join(f"pi-lsp: {problem}" for problem in new))

    def release(self) -> None:
        if self.claim:
            self.claim.release()

    async def close(self) -> None:
        self.release()
        await self.compactor.background.discard()
        if self.file and self.claim:
            self.claim.announce_pi(following=False)
