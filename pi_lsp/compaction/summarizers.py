"""Choosing who summarises, and running the engine's summariser against a real model."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError

from pi_lsp.compaction.ledger import Ledger
from pi_lsp.compaction.model_source import ModelSource
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.compact import Notes, write_notes
from pi_lsp.engine.span import Span
from pi_lsp.engine.summarizer import BUILTIN, ModelSummarizer, Query, QueryTooLarge, Summarizer
from pi_lsp.errors import Retry, SummaryError, UsageError
from pi_lsp.frontend import Frontend
from pi_lsp.models.model import Model, Policy, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import Message, Usage, text_block, user_message

_CHARS_PER_REPORT = 400


class ModelFailed(SummaryError):
    """The model wrote no summary, though the built-in summariser still could."""

    retry = Retry("Use the built-in summariser", "Use Built-in Summariser", {"summarizer": BUILTIN})


class Summarizers:
    """Writes the notes of one session's summaries."""

    def __init__(self, models: ModelSource, ledger: Ledger, frontend: Frontend) -> None:
        self.models = models
        self._ledger = ledger
        self._frontend = frontend

    async def model_for(self, now: Snapshot, name: str | None = None) -> Model | None:
        """The model that `name` or the settings choose. None stands for the built-in summariser."""
        name = name or now.settings.language_server.summarizer
        if name == "auto":
            return now.model if now.model and now.model.reachable else None
        return None if name == BUILTIN else await self.models.named(name)

    async def write(
        self, now: Snapshot, span: Span, instructions: str | None, name: str | None, *, automatic: bool
    ) -> Notes:
        """The span's notes. If the model fails, an automatic summary falls back on the built-in summariser."""
        try:
            model = await self.model_for(now, name)
            if model is None and (name or now.settings.language_server.summarizer) != BUILTIN:
                for problem in self.models.problems():
                    self._frontend.tell("warning", problem)
            entries = len(span.history) + len(span.prefix)
            self._frontend.progress(f"Summarising {entries:,} entries with {model.ref if model else BUILTIN}")
            return await self.write_with(model, now, span, instructions, self._frontend.progress)
        except (ProviderError, SummaryError, UsageError) as error:
            if not automatic:
                remedy = 'The built-in summariser needs no model: use summarizer "builtin".'
                raise ModelFailed(f"{error} Nothing was written. {remedy}") from None
            self._frontend.tell("warning", f"{error} The built-in summariser wrote this summary instead.")
            return await self.write_with(None, now, span, instructions)

    async def write_with(
        self,
        model: Model | None,
        now: Snapshot,
        span: Span,
        instructions: str | None,
        progress: Callable[[str], None] = lambda text: None,
    ) -> Notes:
        """The notes by this model, with no fallback. If none come of it, their cost goes to the ledger."""
        if model is None:
            return await asyncio.to_thread(write_notes, now, span, Summarizer(), instructions)
        line = _Line(self.models, model, Policy.of(now.settings), progress)
        reserve = now.settings.branch_summary.reserve_tokens if span.kind == "abandoned" else 0
        summarizer = ModelSummarizer(model.ref, line.ask, model.context_window, model.max_tokens, reserve)
        try:
            return await asyncio.to_thread(write_notes, now, span, summarizer, instructions)
        except BaseException:
            await line.hang_up()
            self._ledger.record_unused(model.ref, line.spent)
            raise


class _Line:
    """Carries the queries of the engine, which runs in a worker thread, to a model on the event loop."""

    def __init__(self, models: ModelSource, model: Model, policy: Policy, progress: Callable[[str], None]) -> None:
        # The usage of every request, those that failed or were cancelled included.
        self.spent: list[Usage] = []
        self._models = models
        self._model = model
        self._policy = policy
        self._progress = progress
        self._loop = asyncio.get_running_loop()
        self._requests: set[asyncio.Task[object]] = set()
        self._open = True
        self._received = 0

    def ask(self, query: Query) -> Message:
        return asyncio.run_coroutine_threadsafe(self._request(query), self._loop).result()

    async def hang_up(self) -> None:
        """End the requests under way and refuse any more, so that the worker thread ends too."""
        self._open = False
        for request in self._requests:
            request.cancel()
        await asyncio.gather(*self._requests, return_exceptions=True)

    async def _request(self, query: Query) -> Message:
        task = asyncio.current_task()
        if not self._open or task is None:
            raise CancelledError
        self._requests.add(task)
        reply = Reply(self._model, self._report)
        request = Request(query.system, [user_message(text_block(query.text))], query.max_tokens)
        try:
            await self._models.stream(self._model, request, reply, self._policy, self._progress)
        except ProviderError as error:
            if error.failure in ("overflow", "too_large"):
                raise QueryTooLarge(error.window) from None
            raise
        finally:
            self.spent.append(reply.message()["usage"])
        return reply.message()

    def _report(self, kind: str, text: str) -> None:
        before, self._received = self._received, self._received + len(text)
        if self._received // _CHARS_PER_REPORT > before // _CHARS_PER_REPORT:
            self._progress(f"{self._model.ref} has written {self._received:,} characters")
