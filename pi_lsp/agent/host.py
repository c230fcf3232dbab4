"""One open session, with what every operation on it needs."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from pi_lsp.agent.choice import model_in_force, model_named, policy_of, untrusted_source
from pi_lsp.agent.frontend import Frontend
from pi_lsp.agent.system_prompt import system_prompt
from pi_lsp.agent.tools.recall import RECALL
from pi_lsp.agent.tools.toolbox import Toolbox
from pi_lsp.compaction.plan import Room
from pi_lsp.compaction.span import pinned_tokens
from pi_lsp.compaction.summarizer import BUILTIN, ModelSummarizer, Summarizer
from pi_lsp.errors import Aborted, BusyError
from pi_lsp.extensions.hooks import Hooks
from pi_lsp.models.client import Models
from pi_lsp.models.model import GUESSED_WINDOW, Model, ToolSpec
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Usage, compact_json, sum_usage
from pi_lsp.session.notes import model_of, thinking_level_of
from pi_lsp.session.store import Session
from pi_lsp.settings.budgets import Budgets
from pi_lsp.settings.schema import Settings
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tokens import vocabulary
from pi_lsp.tokens.meter import Meter, Method
from pi_lsp.tokens.tally import Tally

T = TypeVar("T")


@dataclass(frozen=True)
class Situation:
    """The session, the settings and the model at one moment."""

    meter: Meter
    settings: Settings
    model: Model | None
    budgets: Budgets
    system_prompt: str

    @cached_property
    def room(self) -> Room:
        return Room.within(self.budgets, self.meter.overhead, pinned_tokens(self.meter))

    @property
    def thinking_level(self) -> str:
        return thinking_level_of(self.meter.context.branch) or self.settings.default_thinking_level

    def overflowed(self) -> "Situation":
        """The provider found this context too large, whatever the window was said to be."""
        threshold = min(self.budgets.threshold, max(self.meter.total, 6000))
        return replace(self, budgets=replace(self.budgets, window=threshold + self.budgets.reserve))


class Host:
    def __init__(
        self, session: Session, store: SettingsStore, models: Models, hooks: Hooks, frontend: Frontend
    ) -> None:
        self.session = session
        self.store = store
        self.models = models
        self.hooks = hooks
        self.frontend = frontend
        self.toolbox = Toolbox(store, frontend)
        self.tools: list[ToolSpec] = [*self.toolbox.specs, RECALL]
        self.tally = Tally(str(session.path))
        # Whether the user, and not only the file, vouches for the session's model.
        self.model_chosen = not session.exists
        # Entries that wait for the next write: they alone are no reason to touch the file.
        self.deferred: list[Entry] = []
        self.activity: str | None = None
        self._operation: asyncio.Task[Any] | None = None
        self._aborts = 0
        self._situation: Situation | None = None
        self._tools_text = compact_json(self.tools)

    async def refresh(self) -> None:
        if self.session.stale:
            await asyncio.to_thread(self.session.refresh)

    async def situation(self, *, probe: bool = False) -> Situation:
        """Measured already, so that reading its size never holds up the server."""
        now = await self.unmeasured(probe=probe)
        if "total" not in vars(now.meter):
            await asyncio.to_thread(lambda: now.meter.total)
        return now

    async def unmeasured(self, *, probe: bool = False) -> Situation:
        await self.refresh()
        context, settings = self.session.context, self.store.current()
        may_choose = self.model_chosen or not untrusted_source(context.log, self.store)
        model = await model_in_force(
            self.models, settings, model_of(context.branch), may_choose=may_choose, probe=probe
        )
        window = model.context_window if model else GUESSED_WINDOW
        method: Method = "tiktoken" if vocabulary.available() else "estimate"
        method = "pi" if settings.language_server.match_pi else method
        prompt, last = system_prompt(self.store), self._situation
        basis = (context, method, settings, model, prompt)
        if last and (last.meter.context, last.meter.method, last.settings, last.model, last.system_prompt) == basis:
            return last
        meter = Meter(context, self.tally, method, window, prompt + self._tools_text)
        budgets = settings.budgets(model.ref if model else None, window).fitted()
        self._situation = Situation(meter, settings, model, budgets, prompt)
        return self._situation

    async def summarizer(
        self, now: Situation, name: str | None = None, reserve: int = 0, *, quiet: bool = False
    ) -> Summarizer:
        model = await self.summarizing_model(now, name)
        if model is None:
            return Summarizer()
        progress = (Frontend() if quiet else self.frontend).progress
        return ModelSummarizer(self.models, model, policy_of(now.settings), progress, reserve)

    async def summarizing_model(self, now: Situation, name: str | None = None) -> Model | None:
        """None stands for the built-in summariser."""
        name = name or now.settings.language_server.summarizer
        if name == BUILTIN:
            return None
        if name != "auto":
            return await model_named(self.models, name)
        if now.model and now.model.access != "none":
            return now.model
        for problem in self.models.problems():
            self.frontend.tell("warning", problem)
        return None

    def book_unused(self, summarizer_name: str, spent: list[Usage]) -> None:
        """Tokens that bought no stored summary still count in the session's totals."""
        usage = sum_usage(*spent)
        spent.clear()
        if usage["totalTokens"]:
            provider, _, model = summarizer_name.partition("/")
            entry = {"type": "usage", "kind": "unused_summary", "provider": provider, "model": model}
            self.deferred.append(entry | {"usage": usage})

    def append(self, *entries: Entry) -> list[str]:
        ids = self.session.append(*self.deferred, *entries)[len(self.deferred) :]
        self.deferred.clear()
        self.frontend.emit("changed")
        return ids

    def require_idle(self) -> None:
        if self.activity:
            raise BusyError(f"The session is busy {self.activity}. Wait for that to end, or abort it.")

    async def exclusively(self, activity: str, operation: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Run the one operation that may change the session. Raises Aborted if `abort` stops it."""
        self.require_idle()
        self.activity = activity
        task = asyncio.create_task(operation())
        self._operation = task
        task.add_done_callback(self._finish)
        self.frontend.emit("changed")
        try:
            return await task
        except asyncio.CancelledError:
            if is_cancelling():
                raise
            raise Aborted("It was aborted, and nothing was written.") from None

    async def idle(self) -> None:
        while self._operation:
            await asyncio.wait([self._operation])

    async def await_turn(self) -> None:
        """Wait until nothing is running. An abort meanwhile is meant for what waits, too."""
        aborts = self._aborts
        await self.idle()
        if self._aborts != aborts:
            raise Aborted("It was aborted before it began.")

    async def abort(self) -> bool:
        operation = self._operation
        if operation:
            self._aborts += 1
            operation.cancel()
            await asyncio.wait([operation])
        return operation is not None

    def _finish(self, _: object) -> None:
        self.activity = self._operation = None
        self.frontend.emit("changed")


def is_cancelling() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """For the brief work after a write, when "cancelled" would no longer be true."""
    task = asyncio.create_task(work)
    while not task.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([task])
    return task.result()
