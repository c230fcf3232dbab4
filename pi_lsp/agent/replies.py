"""Getting one reply from the model, and recovering if the request was too large."""

import asyncio

from pi_lsp.agent.compactions import Compactions
from pi_lsp.agent.reader import Reader
from pi_lsp.agent.streaming import Streaming
from pi_lsp.agent.writer import Writer
from pi_lsp.compaction.pruner import before_request
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.headroom import choose_cut
from pi_lsp.engine.trimming import image_removals
from pi_lsp.events import CallBegun, Retrying, TextDelta, ThinkingDelta
from pi_lsp.frontend import Frontend
from pi_lsp.models.client import Models
from pi_lsp.models.model import Model, Policy, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Message, blocks_of, is_unfinished
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.view.edits import edit_entry
from pi_lsp.view.request import without_images
from pi_lsp.view.view import View

_FEWEST_OUTPUT_TOKENS = 256
_AMPLE_OUTPUT_TOKENS = 16_384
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
            if edits := await asyncio.to_thread(before_request, now):
                self._writer.append_to(now.view, edits)
                now = await self._reader.snapshot_for_request()
            model = self._models.require_reachable(now.model)
            self._reader.refine()
            await self._compactions.prepare_ahead(now)
            entry_id, message, error = await self._request(now, model)
            if error and (removals := self._image_removals(error, model)):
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
        request = Request(
            self._reader.system_prompt(),
            now.view.request(images=not now.settings.images.block_images),
            _output_limit(model, now.meter.total),
            self._toolbox.specs,
            now.thinking_level,
            now.view.log.index.header.id,
            fit_images=now.settings.images.auto_resize,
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

    def _image_removals(self, error: ProviderError, model: Model) -> list[Entry]:
        """Edits that take out the images that may have caused the error."""
        if error.failure == "too_large":
            return image_removals(self._reader.last_view)
        if error.failure != "image":
            return []
        removals = _refused_image_removals(self._reader.last_view, model)
        if removals:
            self._frontend.tell("warning", f"{error} The request is sent again without it.")
        return removals

    async def _stopped_early(self, message: Message, model: Model) -> bool:
        """Whether the window, and not the output limit, cut the reply off, and compacting can help."""
        if message["stopReason"] != "length" or blocks_of(message, "toolCall"):
            return False
        now = await self._reader.snapshot()
        if (message["usage"]["output"] or now.meter.message(message)) >= model.max_tokens * 0.9:
            return False
        cut = await asyncio.to_thread(choose_cut, now.overflowed(), automatic=True)
        return cut is not None and len(cut.plan.kept_in(now.view)) > 1


def _output_limit(model: Model, used: int) -> int:
    """The most output to ask for. Some providers refuse a request whose input and limit together pass the window."""
    free = model.context_window - int(used * 1.02) - 64
    # Our count may be low, so past what any reply needs a wide margin is kept.
    safely_free = model.context_window - int(used * 1.3) - 4096
    return min(model.max_tokens, max(safely_free, min(free, _AMPLE_OUTPUT_TOKENS), _FEWEST_OUTPUT_TOKENS))


def _refused_image_removals(view: View, model: Model) -> list[Entry]:
    """Edits that drop the images that this model has not yet accepted, or all if there are none such."""
    holders: list[tuple[int, Message]] = []
    accepted = 0
    for position, message in view.read(view.kept):
        if blocks_of(message, "image"):
            holders.append((position, message))
        elif (message.get("provider"), message.get("model")) == (model.provider, model.id) and not is_unfinished(
            message
        ):
            accepted = len(holders)
    return [
        edit_entry(view.log.ids[position], without_images(message["content"], "[Image removed: the model refused it.]"))
        for position, message in holders[accepted:] or holders
    ]
