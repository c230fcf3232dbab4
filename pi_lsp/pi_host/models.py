"""Models as the Pi that hosts us has them. Every request goes through it, so its credentials stay there."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from pi_lsp.errors import UsageError
from pi_lsp.models.attempts import Attempts
from pi_lsp.models.config import Rates
from pi_lsp.models.known_keys import KnownKeys
from pi_lsp.models.model import Model, Policy, ProviderError, Request
from pi_lsp.models.pi.link import PiLink
from pi_lsp.models.reply import Reply
from pi_lsp.pi_host.wire import PiModel
from pi_lsp.places import agent_dir
from pi_lsp.session.messages import as_dict, as_list
from pi_lsp.session.secrets import masked


class HostModels:
    """A `ModelSource` over the link to Pi."""

    def __init__(self, link: PiLink) -> None:
        self.keys = KnownKeys(agent_dir()).current
        self._link = link
        self._attempts = Attempts()
        self._apis: dict[str, str] = {}
        # What errors and local servers have said, which Pi does not know.
        self._real_windows: dict[str, int] = {}
        self._serial: dict[str, bool] = {}

    def described(self, listed: PiModel) -> Model:
        ref, window = f"{listed.provider}/{listed.id}", int(listed.context_window)
        self._apis[ref] = listed.api
        return Model(
            listed.provider,
            listed.id,
            backend="pi",
            known=True,
            local=listed.local,
            context_window=min(window, self._real_windows.get(ref, window)),
            window_source="catalogue",
            max_tokens=int(listed.max_tokens),
            reasoning=listed.reasoning,
            rates=listed.cost or Rates(),
            serial=self._serial.get(ref, False),
        )

    async def ask_server(self, model: Model) -> None:
        """Find out once whether a local server takes one request at a time, and its real window."""
        if model.local and model.ref not in self._serial:
            from pi_lsp.models.client import Models  # Its HTTP client stays out of start-up.

            self._serial[model.ref], own = False, Models(agent_dir())
            try:
                found = await own.get(model.provider, model.id)
                found = await own.get(model.provider, model.id, probe=True) if found.local else found
            finally:
                await own.aclose()
            self._serial[model.ref] = found.serial
            if found.window_source in ("server", "error"):
                self.learn_window(model, found.context_window)

    def learn_window(self, model: Model, window: int) -> None:
        self._real_windows[model.ref] = window

    async def named(self, ref: str) -> Model:
        for listed in map(as_dict, as_list((await self._link.models()).get("models"))):
            if f"{listed.get('provider')}/{listed.get('id')}" == ref and listed.get("offered"):
                return self.described(msgspec.convert(listed, PiModel))
        raise UsageError(f"Pi has no credentials for a model named {ref}.")

    def require_reachable(self, model: Model | None) -> Model:
        if model is None:
            raise UsageError("No model is chosen in Pi.")
        return model

    def problems(self) -> list[str]:
        return []

    async def stream(
        self,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None] | None = None,
    ) -> None:
        keys, reply.api = self.keys(), self._apis.get(model.ref, "")
        request = replace(request, system=masked(request.system, keys), messages=masked(request.messages, keys))

        async def send(adapted: Request) -> None:
            await self._link.stream(model, adapted, reply, policy, keys)

        try:
            await self._attempts.run(send, model, request, reply, policy, on_retry or (lambda text: None))
        except ProviderError as error:
            if error.window:
                self.learn_window(model, error.window)
            raise
