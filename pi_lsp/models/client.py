"""The way in to this layer: look a model up, and stream a reply from it."""

import asyncio
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from pi_lsp.models import local_server
from pi_lsp.models.catalogue import Catalogue
from pi_lsp.models.config import Rates
from pi_lsp.models.credentials import interpolate
from pi_lsp.models.endpoint import Endpoint, overlay
from pi_lsp.models.families import maker_of
from pi_lsp.models.model import GUESSED_WINDOW, Model, Policy, ProviderError, Request, WindowSource
from pi_lsp.models.providers import APIS, BUILT_IN
from pi_lsp.models.registry import Registry, find_pi
from pi_lsp.models.reply import Reply

if TYPE_CHECKING:
    from pi_lsp.models.direct import Direct

__all__ = ["Models", "Policy"]

_SHORTEST_KEY = 16
_NO_REPORT = local_server.Report()


class Models:
    def __init__(self, agent_dir: Path) -> None:
        self._agent_dir = agent_dir
        self._registry = Registry(agent_dir)
        self._catalogue = Catalogue()
        self._reports: dict[tuple[object, ...], local_server.Report] = {}
        self._learnt: dict[tuple[object, ...], int] = {}
        self._direct: Direct | None = None

    async def get(self, provider: str, model_id: str, *, probe: bool = False) -> Model:
        """Runs no command and sends nothing, except that `probe` may ask a local server about itself."""
        endpoint = self._registry.refresh().endpoint(provider, model_id)
        if probe and endpoint.local and self._registry.access(endpoint) == "direct":
            await self._probe(endpoint)
        return await self._describe(endpoint)

    async def stream(
        self,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None] | None = None,
    ) -> None:
        """Fill `reply`, or raise a `ProviderError`. Before each `on_retry`, the reply is emptied."""
        endpoint = self._registry.refresh().endpoint(model.provider, model.id)
        access, on_retry = self._registry.access(endpoint), on_retry or (lambda text: None)
        reply.api = endpoint.api
        if access == "none":
            raise ProviderError(self._registry.why_unreachable(endpoint), "auth")
        if access == "pi" and request.tools:
            raise ProviderError(_only_summaries(model), "refused")
        # A subscription comes before a key, as in Pi, wherever it can serve.
        pi = find_pi() if access == "pi" or (endpoint.credential.signed_in and not request.tools) else None
        try:
            if pi:
                from pi_lsp.models.through_pi import stream_through_pi

                written = [endpoint.credential.key or "", *endpoint.headers.values()]
                secrets = [interpolate(value, endpoint.credential.variables) or "" for value in written]
                await stream_through_pi(pi, self._agent_dir, model, request, reply, policy, on_retry, secrets)
            else:
                reply.rates = await self._rates(endpoint)
                await (await self._connect()).stream(endpoint, model, request, reply, policy, on_retry)
        except ProviderError as error:
            if error.window:
                self.learn_window(model, error.window)
            raise

    async def available(self) -> list[Model]:
        """The models that have access: those in models.json, then the catalogue's."""
        registry, endpoints = self._registry.refresh(), []
        for provider in registry.providers():
            ids, whole = registry.declared_models(provider), registry.endpoint(provider, "")
            if provider in BUILT_IN and registry.access(whole) != "none":
                listed = await self._catalogue.chat_models(whole.catalogue)
                # The catalogue lists under Google what Vertex resells, too.
                ids += [name for name in listed if provider != "google" or name.startswith("gem")]
            endpoints += [registry.endpoint(provider, model_id) for model_id in dict.fromkeys(ids)]
        return [await self._describe(endpoint) for endpoint in endpoints if registry.access(endpoint) != "none"]

    def find_provider(self, model_id: str) -> str | None:
        """The first provider in models.json to declare the model, else the model's maker."""
        return self._registry.refresh().find_provider(model_id)

    def problems(self) -> list[str]:
        return self._registry.refresh().problems()

    def credential_report(self) -> dict[str, str]:
        """For each provider that has a credential, where it comes from."""
        return self._registry.refresh().credential_report()

    def learn_window(self, model: Model, window: int) -> None:
        """It holds until the model's address or declared window changes, or its server reports a new one."""
        self._learnt[_key(self._registry.refresh().endpoint(model.provider, model.id))] = window

    def keys(self) -> set[str]:
        """The keys to hide from tool output. Short ones are placeholders, such as "ollama"."""
        keys = self._registry.refresh().keys() | (self._direct.secrets.fetched if self._direct else set())
        return {key for key in keys if len(key) >= _SHORTEST_KEY}

    def is_undeclared(self, model: Model) -> bool:
        """Whether models.json lists its provider's models, and this is not among them."""
        declared = self._registry.refresh().declared_models(model.provider)
        return bool(declared) and model.provider not in BUILT_IN and model.id not in declared

    async def aclose(self) -> None:
        if self._direct:
            await self._direct.aclose()

    async def _describe(self, endpoint: Endpoint) -> Model:
        settings, report = endpoint.settings, self._reports.get(_key(endpoint), _NO_REPORT)
        window, source = await self._window(endpoint, report)
        return Model(
            endpoint.provider,
            endpoint.id,
            access=self._registry.access(endpoint),
            known=endpoint.known,
            local=endpoint.local,
            context_window=window,
            window_source=source,
            max_tokens=settings.max_tokens or Model.max_tokens,
            reasoning=bool(settings.reasoning),
            images="image" in (settings.input or ()),
            serial=report.serial,
        )

    async def _window(self, endpoint: Endpoint, report: local_server.Report) -> tuple[int, WindowSource]:
        if learnt := self._learnt.get(_key(endpoint)):
            return learnt, "error"
        if declared := endpoint.settings.context_window:
            return declared, "models.json"
        if report.window:
            return report.window, "server"
        # A remote gateway serves a maker's model with the maker's window. A local copy may have any.
        name = endpoint.id.rpartition("/")[2]
        maker = maker_of(name) if endpoint.known and not endpoint.local else None
        for shelf, model_id in (
            (endpoint.catalogue, endpoint.id),
            (maker and BUILT_IN[maker].catalogue, name),
        ):
            if shelf and (listing := await self._catalogue.find(shelf, model_id)) and listing.window:
                return listing.window, "catalogue"
        return GUESSED_WINDOW, "guess"

    async def _rates(self, endpoint: Endpoint) -> Rates:
        listing = await self._catalogue.find(endpoint.catalogue, endpoint.id)
        return overlay(listing.rates if listing else Rates(), endpoint.settings.cost or Rates())

    async def _probe(self, endpoint: Endpoint) -> None:
        key = _key(endpoint)
        last = self._reports.get(key, _NO_REPORT)
        if last.stale:
            report = self._reports[key] = await local_server.ask(endpoint, (await self._connect()).page, last)
            if last.window and report.window != last.window:
                self._learnt.pop(key, None)

    async def _connect(self) -> "Direct":
        if not self._direct:
            # httpx is slow to import: not at start-up, and not on the event loop.
            module = await asyncio.to_thread(import_module, "pi_lsp.models.direct")
            self._direct = self._direct or module.Direct(self._agent_dir)
        return self._direct


def _key(endpoint: Endpoint) -> tuple[object, ...]:
    return endpoint.provider, endpoint.id, endpoint.base_url, endpoint.settings.context_window


def _only_summaries(model: Model) -> str:
    return (
        f"{model.ref} can only be reached through Pi, which serves summaries here but not prompts. "
        f"For prompts, choose a model that has an API key or is on a server in models.json, "
        f"with one of these APIs: {', '.join(APIS)}."
    )
