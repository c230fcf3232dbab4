"""The run loop: request, store the reply, run its tools, and again, compacting on the way."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal

from pi_lsp.agent.choice import policy_of, reachable
from pi_lsp.agent.compactor import Compactor, Outcome
from pi_lsp.agent.host import Host, Situation, is_cancelling
from pi_lsp.agent.masking import MASKED_WRITE, masked, writes_a_mask
from pi_lsp.agent.mentions import attachments
from pi_lsp.agent.tools.recall import RECALL, run_recall
from pi_lsp.compaction.trimming import image_removals
from pi_lsp.errors import UsageError
from pi_lsp.extensions.events import Reason
from pi_lsp.models.model import Model, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.conversation import call_title, request_messages
from pi_lsp.session.messages import Block, Message, blocks_of, text_block, text_of, tool_result, user_message
from pi_lsp.session.notes import (
    edit_entry,
    message_entry,
    model_entry,
    model_of,
    thinking_entry,
    thinking_level_of,
)

Mode = Literal["steer", "followUp"]

_FEWEST_OUTPUT_TOKENS = 256
_MOST_TOOL_BYTES = 50_000
_ABORTED_CALL = "Aborted by the user. It may have run in part, or not at all."


@dataclass(frozen=True)
class Ending:
    stop_reason: str
    text: str = ""
    error_message: str | None = None


@dataclass(eq=False)
class Prompt:
    text: str
    mode: Mode = "steer"
    attached: list[Block] = field(default_factory=list)
    stored: bool = False
    # How the run that took it in ended.
    ending: Ending | None = None


class Run:
    """Takes prompts from the queue for as long as there are any."""

    def __init__(self, host: Host, compactor: Compactor, queue: list[Prompt]) -> None:
        self._host = host
        self._compactor = compactor
        self._queue = queue
        self._taken: list[Prompt] = []
        self._last: Message | None = None

    async def run(self) -> None:
        ending = Ending("error", error_message="The run failed.")
        try:
            self._host.store.require_valid()
            self._model(await self._host.situation(probe=True))
            with self._host.session.anchored():
                ending = await self._converse()
        except asyncio.CancelledError:
            ending = Ending("aborted", text_of(self._last) if self._last else "")
            self._taken += self._queue
            self._queue.clear()
        finally:
            for prompt in self._taken:
                prompt.ending = ending
        if self._host.deferred and any(prompt.stored for prompt in self._taken):
            self._host.append()

    async def _converse(self) -> Ending:
        await self._compact_if_due()
        while self._queue and not self._taken:
            await self._deliver(self._queue[:1])
        while True:
            message, now = await self._reply()
            if message["stopReason"] == "error":
                return Ending("error", text_of(message), message["errorMessage"])
            calls = blocks_of(message, "toolCall")
            await self._run_tools(calls, now)
            await self._compact_if_due()
            prompts = self._waiting("steer") or ([] if calls else self._waiting("followUp"))
            if not calls and not prompts:
                return Ending(message["stopReason"], text_of(message))
            await self._deliver(prompts)

    def _waiting(self, mode: Mode) -> list[Prompt]:
        settings = self._host.store.current()
        waiting = [prompt for prompt in self._queue if prompt.mode == mode]
        return (
            waiting
            if (settings.steering_mode if mode == "steer" else settings.follow_up_mode) == "all"
            else waiting[:1]
        )

    async def _deliver(self, prompts: list[Prompt]) -> None:
        host = self._host
        for prompt in prompts:
            now = await host.situation()
            limit = 2 * _tool_bytes(now)
            files = await attachments(prompt.text, host.store, host.frontend, toolbox=host.toolbox, max_bytes=limit)
            if prompt not in self._queue:
                continue  # Its request was cancelled meanwhile.
            model, branch = self._model(now), now.meter.context.branch
            notes = [model_entry(model.provider, model.id)] * (model_of(branch) != (model.provider, model.id))
            notes += [thinking_entry(now.thinking_level)] * (model.reasoning and thinking_level_of(branch) is None)
            message = user_message(text_block(prompt.text), *masked([*prompt.attached, *files], host.models.keys()))
            host.deferred[:0] = notes
            host.append(message_entry(message))
            prompt.stored = True
            self._queue.remove(prompt)
            self._taken.append(prompt)
        if prompts:
            # A large prompt must not use up the room for the answer.
            await self._compact_if_due(margin=now.budgets.reserve // 2)

    async def _reply(self) -> tuple[Message, Situation]:
        """One stored reply, and what it was asked in. An overflow or an early stop is recovered from once."""
        host = self._host
        compacted = False
        while True:
            if host.deferred:
                host.append()
            now = await host.situation(probe=True)
            model = self._model(now)
            await self._compactor.prepare_ahead(now)
            entry_id, message, error = await self._request(now, model)
            if error and error.failure == "too_large" and (removals := image_removals(host.session.context)):
                host.append(edit_entry(entry_id, None), *removals)
                continue
            overflowed = error is not None and error.failure in ("overflow", "too_large")
            if compacted or not now.settings.compaction.enabled:
                return message, now
            if not overflowed and not await self._stopped_early(message, model):
                return message, now
            host.append(edit_entry(entry_id, None))
            compacted = await self._compact("overflow")
            if not compacted:
                if not error:
                    # There is no retry after all, so the cut-off reply is the answer.
                    host.append(edit_entry(entry_id, message["content"]))
                return message, now

    async def _request(self, now: Situation, model: Model) -> tuple[str, Message, ProviderError | None]:
        host, emit = self._host, self._host.frontend.emit
        context = now.meter.context
        messages = request_messages(context.messages(), images=not now.settings.images.block_images)
        free = model.context_window - int(now.meter.total * 1.02) - 64
        limit = min(model.max_tokens, max(free, _FEWEST_OUTPUT_TOKENS))
        request = Request(
            now.system_prompt, messages, limit, host.tools, now.thinking_level, context.log.index.header.id
        )
        reply = Reply(model, lambda kind, text: emit(kind, text=text))
        host.frontend.progress(f"Waiting for {model.ref}")
        error = None
        try:
            await host.models.stream(
                model, request, reply, policy_of(now.settings), lambda text: emit("retry", text=text)
            )
            message = reply.message()
        except ProviderError as failure:
            error = failure
            message = {**reply.message(), "stopReason": "error", "errorMessage": str(failure)}
        except asyncio.CancelledError:
            self._store({**reply.message(), "stopReason": "aborted", "errorMessage": "Aborted by the user."})
            raise
        return self._store(message), message, error

    def _store(self, message: Message) -> str:
        self._last = message if message["role"] == "assistant" else self._last
        # Without the deferred entries: a change of model made meanwhile has to come after the reply.
        (entry_id,) = self._host.session.append(message_entry(message))
        self._host.frontend.emit("stored", entryId=entry_id)
        self._host.frontend.emit("changed")
        return entry_id

    async def _stopped_early(self, message: Message, model: Model) -> bool:
        """Whether the window, and not the output limit, cut the reply off, and compacting can help."""
        if message["stopReason"] != "length" or blocks_of(message, "toolCall"):
            return False
        now = await self._host.situation()
        if (message["usage"]["output"] or now.meter.message(message)) >= model.max_tokens * 0.9:
            return False
        cut = await self._compactor.cut(now.overflowed(), automatic=True)
        return cut is not None and len(cut.plan.kept_in(now.meter.context)) > 1

    async def _run_tools(self, calls: list[Block], now: Situation) -> None:
        host = self._host
        for number, call in enumerate(calls):
            try:
                host.frontend.emit("toolStart", callId=call["id"], title=call_title(call))
                host.frontend.progress(call_title(call))
                limit = _tool_bytes(now)
                if call["name"] == RECALL.name:
                    result = await asyncio.to_thread(run_recall, host.session.context, call, limit)
                elif writes_a_mask(call):
                    result = tool_result(call, [text_block(MASKED_WRITE)], failed=True)
                else:
                    result = await host.toolbox.run(call, max_bytes=limit)
            except asyncio.CancelledError:
                for unanswered in calls[number:]:
                    self._store(tool_result(unanswered, [text_block(_ABORTED_CALL)], failed=True))
                raise
            self._store(masked(result, host.models.keys()))

    async def _compact_if_due(self, margin: int = 0) -> None:
        if self._compactor.is_due(await self._host.situation(), margin):
            await self._compact("threshold")

    async def _compact(self, reason: Reason) -> bool:
        self._host.frontend.emit("compacting", reason=reason)
        outcome = await self._compactor.automatically(reason)
        stored = outcome if isinstance(outcome, Outcome) else None
        self._host.frontend.emit("compacted", reason=reason, entryId=stored and stored.entry["id"])
        if is_cancelling():
            raise asyncio.CancelledError  # It came too late to stop the compaction, but it stops the run.
        return bool(outcome)

    def _model(self, now: Situation) -> Model:
        model = reachable(now.model, self._host.models)
        if model.access == "pi":
            raise UsageError(
                f"Only Pi can reach {model.ref}, so it can write summaries here but cannot take prompts. Prompts need "
                "an API key or a local server that speaks the OpenAI, Anthropic or Gemini API. Choose such a model."
            )
        return model


def _tool_bytes(now: Situation) -> int:
    """About a fifth of the threshold, so that one result cannot fill a small window."""
    return max(min(_MOST_TOOL_BYTES, now.budgets.threshold * 4 // 5), 1000)
