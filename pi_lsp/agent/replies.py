"""Getting one reply from the model, and recovering if the request was too large."""

import asyncio

from pi_lsp.agent.compactions import Compactions
from pi_lsp.agent.reader import Reader
from pi_lsp.agent.streaming import Streaming
from pi_lsp.agent.writer import Writer
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.headroom import choose_cut
from pi_lsp.engine.trimming import image_removals
from pi_lsp.events import CallBegun, Retrying, TextDelta, ThinkingDelta
from pi_lsp.frontend import Frontend
from pi_lsp.models.client import Models
from pi_lsp.models.model import Model, Policy, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import Message, blocks_of
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.view.edits import edit_entry

_FEWEST_OUTPUT_TOKENS = 256
_DELTAS: dict[str, type[TextDelta | ThinkingDelta | CallBegun]] = {
    "text": TextDelta,
    "thinking": ThinkingDelta,
    "toolCall": CallBegun,
}


class Replies:
    """Sends a session's requests and stores their replies."""

    def __init__(
        self,
        reader: Reader,
        writer: Writer,
        compactions: Compactions,
        models: Models,
        toolbox: Toolbox,
        streaming: Streaming,
        frontend: Frontend,
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._compactions = compactions
        self._models = models
        self._toolbox = toolbox
        self._streaming = streaming
        self._frontend = frontend

    async def next(self) -> tuple[Message, Snapshot]:
        """One stored reply, and what it was asked in. An overflow or an early stop is recovered from once."""
        compacted = False
        while True:
            now = await self._reader.snapshot_for_request()
            model = self._models.require_for_prompts(now.model)
            await self._compactions.prepare_ahead(now)
            entry_id, message, error = await self._request(now, model)
            if error and error.failure == "too_large" and (removals := image_removals(self._reader.last_view)):
                self._writer.append(edit_entry(entry_id, None), *removals)
                continue
            overflowed = error is not None and error.failure in ("overflow", "too_large")
            if compacted or not now.settings.compaction.enabled:
                return message, now
            if not overflowed and not await self._stopped_early(message, model):
                return message, now
            self._writer.append(edit_entry(entry_id, None))
            compacted = await self._compactions.automatic("overflow")
            if not compacted:
                if not error:
                    # There is no retry after all, so the cut-off reply is the answer.
                    self._writer.append(edit_entry(entry_id, message["content"]))
                return message, now

    async def _request(self, now: Snapshot, model: Model) -> tuple[str, Message, ProviderError | None]:
        emit, store = self._streaming.emit, self._streaming.store
        free = model.context_window - int(now.meter.total * 1.02) - 64
        request = Request(
            self._reader.system_prompt(),
            now.view.request(images=not now.settings.images.block_images),
            min(model.max_tokens, max(free, _FEWEST_OUTPUT_TOKENS)),
            self._toolbox.specs,
            now.thinking_level,
            now.view.log.index.header.id,
        )
        reply = Reply(model, lambda kind, text: emit(_DELTAS[kind](text)))
        self._frontend.progress(f"Waiting for {model.ref}")
        self._streaming.begin(reply.message())
        error = None
        try:
            await self._models.stream(model, request, reply, Policy.of(now.settings), lambda text: emit(Retrying(text)))
            message = reply.message()
        except ProviderError as failure:
            error = failure
            message = {**reply.message(), "stopReason": "error", "errorMessage": str(failure)}
        except asyncio.CancelledError:
            store({**reply.message(), "stopReason": "aborted", "errorMessage": "Aborted by the user."})
            raise
        return store(message), message, error

    async def _stopped_early(self, message: Message, model: Model) -> bool:
        """Whether the window, and not the output limit, cut the reply off, and compacting can help."""
        if message["stopReason"] != "length" or blocks_of(message, "toolCall"):
            return False
        now = await self._reader.snapshot()
        if (message["usage"]["output"] or now.meter.message(message)) >= model.max_tokens * 0.9:
            return False
        cut = await asyncio.to_thread(choose_cut, now.overflowed(), automatic=True)
        return cut is not None and len(cut.plan.kept_in(now.view)) > 1
