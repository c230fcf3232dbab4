"""The `ctx` that hooks receive."""

import asyncio

from pi_lsp.agent.choice import model_named, policy_of, reachable
from pi_lsp.agent.host import Host
from pi_lsp.errors import SummaryError
from pi_lsp.models.model import Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import Usage, text_block, text_of, user_message


class HookContext:
    def __init__(self, host: Host) -> None:
        self.cwd = host.store.project
        self.session_path = host.session.path
        self.spent: list[Usage] = []
        self.last_model = ""
        self._host = host
        self._loop = asyncio.get_running_loop()

    async def complete(
        self, prompt: str, *, model: str | None = None, system: str = "", max_tokens: int | None = None
    ) -> str:
        host = self._host
        now = await host.situation(probe=True)
        if model:
            chosen = await model_named(host.models, model)
        else:
            chosen = reachable(await host.summarizing_model(now) or now.model, host.models)
        limit = max_tokens or min(chosen.max_tokens, chosen.context_window // 4)
        reply = Reply(chosen)
        try:
            request = Request(system, [user_message(text_block(prompt))], limit)
            await host.models.stream(chosen, request, reply, policy_of(now.settings))
        finally:
            self.last_model = chosen.ref
            self.spent.append(reply.message()["usage"])
        if reply.message()["stopReason"] != "stop":
            raise SummaryError(f"The reply of {chosen.ref} was cut off.")
        return text_of(reply.message())

    def notify(self, text: str) -> None:
        # Plain handlers run in a thread.
        self._loop.call_soon_threadsafe(self._host.frontend.tell, "info", str(text))
