"""The one place where an open session is read from."""

import asyncio

from pi_lsp.agent.choice import ModelChoice
from pi_lsp.agent.system_prompt import system_prompt
from pi_lsp.compaction.snapshot import Snapshot, Snapshots
from pi_lsp.models.model import GUESSED_WINDOW
from pi_lsp.resources.library import Library
from pi_lsp.resources.skills import skills_section
from pi_lsp.session.messages import compact_json
from pi_lsp.session.secrets import Keys
from pi_lsp.session.store import Session
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tokens import vocabulary
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.view.view import View


class Reader:
    """Gives the session as it is now, with what other programs have written to it."""

    def __init__(
        self,
        session: Session,
        store: SettingsStore,
        library: Library,
        choice: ModelChoice,
        toolbox: Toolbox,
        keys: Keys,
    ) -> None:
        self._session = session
        self._store = store
        self._library = library
        self._choice = choice
        self._toolbox = toolbox
        self._measured: Snapshot | None = None
        self._snapshots = Snapshots(toolbox.traits_of, keys)

    @property
    def last_view(self) -> View:
        """The view of what has been read so far. Under the writer's lock, that is everything."""
        return self._snapshots.view_of(self._session.branch)

    async def view(self) -> View:
        if self._session.stale:
            await asyncio.to_thread(self._session.refresh)
        return self.last_view

    async def snapshot(self, *, probe: bool = False, measured: bool = True) -> Snapshot:
        """`probe` may ask a local server for its window. `measured` sizes the view first, off the event loop."""
        branch, settings = (await self.view()).branch, self._store.current()
        model = await self._choice.in_force(branch, settings, probe=probe)
        budgets = settings.budgets(model.ref, model.context_window) if model else settings.budgets(None, GUESSED_WINDOW)
        self._toolbox.follow(self.last_view, budgets.fitted().threshold)
        now = self._snapshots.of(branch, settings, model, self.system_prompt() + compact_json(self._toolbox.specs))
        if measured and "total" not in vars(now.meter):
            await asyncio.to_thread(lambda: now.meter.total)
        self._measured = now if measured else self._measured
        return now

    async def snapshot_for_work(self) -> Snapshot:
        """A snapshot to call a model by. Raises SettingsError rather than go on with defaults that were not meant."""
        self._store.require_valid()
        return await self.snapshot_for_request()

    async def snapshot_for_request(self) -> Snapshot:
        """Raises SessionError if the file has lost the run that is under way."""
        now = await self.snapshot(probe=True)
        self._session.require_anchor()
        return now

    async def for_its_reader(self, now: Snapshot) -> Snapshot:
        """The snapshot with the budgets of the model that will read a summary which the user has asked for."""
        reader = await self._choice.likely_reader(now.view.branch, now.model)
        return now.sized_for(reader) if reader else now

    async def prepare_for_run(self) -> None:
        """Take in new skills, and have the tools ready that the first request should declare."""
        self._library.reload()
        await self._toolbox.source.prepare(await self.view())

    def system_prompt(self) -> str:
        return system_prompt(self._store, self._skills())

    def optional_overhead(self) -> dict[str, str]:
        """The parts of the system prompt and the tools that come from the user's set-up, by name."""
        specs = [tool.spec for tool in self._toolbox.from_source]
        return {"Skill descriptions": self._skills(), "MCP tools": compact_json(specs) if specs else ""}

    def _skills(self) -> str:
        return skills_section(self._library.current().skills.values())

    def refine(self) -> None:
        """Have later snapshots counted with tiktoken, if the last one was too rough. Nothing waits for it."""
        if self._measured and self._measured.is_rough:
            vocabulary.load_in_background()
