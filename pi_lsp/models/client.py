"""The way in to this layer: look a model up, and stream a reply from it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pi_lsp.errors import UsageError
from pi_lsp.models import learnt_windows, local_server
from pi_lsp.models.backends import Backend, DirectBackend, PiBackend
from pi_lsp.models.catalogue import Catalogue
from pi_lsp.models.config import Rates
from pi_lsp.models.directory import ProviderDirectory
from pi_lsp.models.endpoint import Endpoint, overlay
from pi_lsp.models.families import maker_of
from pi_lsp.models.known_keys import KnownKeys
from pi_lsp.models.model import GUESSED_WINDOW, Model, Policy, ProviderError, Request, WindowSource
from pi_lsp.models.providers import BUILT_IN
from pi_lsp.models.reply import Reply
from pi_lsp.session.secrets import looks_secret, masked

_NO_REPORT = local_server.Report()


class Models:
    """Every model that can be named, and the back ends that reach them."""

    def __init__(self, agent_dir: Path) -> None:
        self._agent_dir = agent_dir
        self._directory = ProviderDirectory(agent_dir)
        self._catalogue = Catalogue()
        self._reports: dict[tuple[object, ...], local_server.Report] = {}
        self._known_keys = KnownKeys(agent_dir)
        self._direct = DirectBackend(agent_dir)
        self._backends: list[Backend] = [self._direct, PiBackend(agent_dir)]

    async def get(self, provider: str, model_id: str, *, probe: bool = False) -> Model:
        """Describe a model. This runs and sends nothing, except that `probe` may ask a local server about itself."""
        endpoint = self._directory.refresh().endpoint(provider, model_id)
        if probe and endpoint.local and self._direct in self._backends_for(endpoint):
            await self._probe(endpoint)
        return await self._describe(endpoint)

    async def named(self, ref: str) -> Model:
        """The reachable model that the user named as provider/modelId. Raises UsageError."""
        provider, _, model_id = ref.partition("/")
        if not provider or not model_id:
            raise UsageError(f"{ref!r} does not name a model. Write it as provider/modelId.")
        return self.require_reachable(await self.get(provider, model_id, probe=True))

    def require_reachable(self, model: Model | None) -> Model:
        """The model, or a UsageError that says what stands in its way."""
        if model is not None and model.reachable:
            return model
        if problems := self.problems():
            raise UsageError(" ".join(problems))
        if model is None:
            raise UsageError(
                "No model is chosen. Choose one, or set defaultProvider and defaultModel in "
                f"{self._agent_dir / 'settings.json'}."
            )
        raise UsageError(
            f"{model.ref} has no credentials here. Set its provider's API key variable, add it to "
            f"{self._agent_dir / 'models.json'}, or choose another model."
        )

    def require_for_prompts(self, model: Model | None) -> Model:
        model = self.require_reachable(model)
        if model.limitation:
            raise UsageError(
                f"{model.ref} cannot take prompts ({model.limitation}). Prompts need an API key or a local server "
                "that speaks the OpenAI, Anthropic or Gemini API. Choose such a model."
            )
        return model

    async def stream(
        self,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None] | None = None,
    ) -> None:
        """Fill `reply`, or raise a `ProviderError`. Before each `on_retry`, the reply is emptied."""
        endpoint = self._directory.refresh().endpoint(model.provider, model.id)
        backends = self._backends_for(endpoint)
        if not backends:
            raise ProviderError(self._directory.why_unreachable(endpoint), "auth")
        backend = next((one for one in backends if one.claims(endpoint, request)), backends[0])
        reply.api, reply.rates = endpoint.api, await self._rates(endpoint)
        # Every request passes here, so no text that any program stored can take a credential to a model.
        keys = self.keys()
        request = replace(request, system=masked(request.system, keys), messages=masked(request.messages, keys))
        try:
            await backend.stream(endpoint, model, request, reply, policy, on_retry or (lambda text: None))
        except ProviderError as error:
            if error.window:
                self.learn_window(model, error.window)
            raise

    async def available(self) -> list[Model]:
        """The models that have access: those in models.json, then the catalogue's."""
        directory, endpoints = self._directory.refresh(), []
        for provider in directory.providers():
            ids, whole = directory.declared_models(provider), directory.endpoint(provider, "")
            if provider in BUILT_IN and self._backends_for(whole):
                listed = await self._catalogue.chat_models(whole.catalogue)
                # The catalogue lists under Google what Vertex resells, too.
                ids += [name for name in listed if provider != "google" or name.startswith("gem")]
            endpoints += [directory.endpoint(provider, model_id) for model_id in dict.fromkeys(ids)]
        return [await self._describe(endpoint) for endpoint in endpoints if self._backends_for(endpoint)]

    def find_provider(self, model_id: str) -> str | None:
        """The first provider in models.json to declare the model, else the model's maker."""
        return self._directory.refresh().find_provider(model_id)

    def problems(self) -> list[str]:
        return self._directory.refresh().problems()

    def credential_report(self) -> dict[str, str]:
        """For each provider that has a credential, where it comes from."""
        return self._directory.refresh().credential_report()

    def learn_window(self, model: Model, window: int) -> None:
        endpoint = self._directory.refresh().endpoint(model.provider, model.id)
        learnt_windows.learn(endpoint, window, self._reports.get(_key(endpoint), _NO_REPORT).window)

    def keys(self) -> set[str]:
        """The credentials to keep from models and sessions."""
        fetched = (key for backend in self._backends for key in backend.fetched_keys())
        return self._known_keys.current().union(filter(looks_secret, fetched))

    def is_undeclared(self, model: Model) -> bool:
        """Whether models.json lists its provider's models, and this is not among them."""
        declared = self._directory.refresh().declared_models(model.provider)
        return bool(declared) and model.provider not in BUILT_IN and model.id not in declared

    async def aclose(self) -> None:
        for backend in self._backends:
            await backend.aclose()

    def _backends_for(self, endpoint: Endpoint) -> list[Backend]:
        """Those that reach the endpoint, best first."""
        return [backend for backend in self._backends if self._directory.usable and backend.reaches(endpoint)]

    async def _describe(self, endpoint: Endpoint) -> Model:
        settings, report = endpoint.settings, self._reports.get(_key(endpoint), _NO_REPORT)
        window, source = await self._window(endpoint, report)
        backend = next(iter(self._backends_for(endpoint)), None)
        return Model(
            endpoint.provider,
            endpoint.id,
            backend=backend.name if backend else None,
            limitation=backend.limitation if backend else "",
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
        if learnt := learnt_windows.learnt(endpoint, report.window):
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
            self._reports[key] = await local_server.ask(endpoint, self._direct.page, last)


def _key(endpoint: Endpoint) -> tuple[object, ...]:
    return endpoint.provider, endpoint.id, endpoint.base_url, endpoint.settings.context_window
