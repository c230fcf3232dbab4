"""The `ctx` that hooks receive."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.compaction.summarizers import Summarizers
from pi_lsp.errors import SummaryError
from pi_lsp.frontend import Frontend
from pi_lsp.models.model import Policy, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import Usage, text_block, text_of, user_message


class HookContext(msgspec.Struct):
    """The context of one event. It notes what its handlers spend on models."""

    cwd: Path
    session_path: Path
    _snapshot: Callable[[], Awaitable[Snapshot]]
    _summarizers: Summarizers
    _frontend: Frontend
    _loop: asyncio.AbstractEventLoop = msgspec.field(default_factory=asyncio.get_running_loop)
    spent: list[Usage] = msgspec.field(default_factory=list)
    last_model: str = ""

    async def complete(
        self, prompt: str, *, model: str | None = None, system: str = "", max_tokens: int | None = None
    ) -> str:
        now, models = await self._snapshot(), self._summarizers.models
        if model:
            chosen = await models.named(model)
        else:
            chosen = models.require_reachable(await self._summarizers.model_for(now) or now.model)
        limit = max_tokens or min(chosen.max_tokens, chosen.context_window // 4)
        reply = Reply(chosen)
        try:
            request = Request(system, [user_message(text_block(prompt))], limit)
            await models.stream(chosen, request, reply, Policy.of(now.settings))
        finally:
            self.last_model = chosen.ref
            self.spent.append(reply.message()["usage"])
        if reply.message()["stopReason"] != "stop":
            raise SummaryError(f"The reply of {chosen.ref} was cut off.")
        return text_of(reply.message())

    def notify(self, text: str) -> None:
        # Plain handlers run in a thread.
        self._loop.call_soon_threadsafe(self._frontend.tell, "info", str(text))
