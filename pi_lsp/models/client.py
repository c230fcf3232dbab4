"""The way in to this layer: look a model up, and stream a reply from it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pi_lsp.errors import NoModel, UsageError
from pi_lsp.models import learnt_windows, local_server
from pi_lsp.models.backends import Backend, DirectBackend, PiBackend
from pi_lsp.models.catalogue import Catalogue
from pi_lsp.models.catalogue.listing import Listing
from pi_lsp.models.checking import Checker
from pi_lsp.models.config import ModelEntry, Rates
from pi_lsp.models.directory import ProviderDirectory
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.images import ImageFitter
from pi_lsp.models.known_keys import KnownKeys
from pi_lsp.models.model import (
    GUESSED_OUTPUT,
    GUESSED_WINDOW,
    LEVELS,
    Model,
    Policy,
    ProviderError,
    Request,
    WindowSource,
)
from pi_lsp.models.providers import BUILT_IN
from pi_lsp.models.reply import Reply
from pi_lsp.places import offline
from pi_lsp.session.messages import blocks_of
from pi_lsp.session.secrets import looks_secret, masked

if TYPE_CHECKING:
    from pi_lsp.models.catalogue.updates import Updates
    from pi_lsp.models.own_server import OwnServer

SET_UP_ADVICE = "Send /setup in the chat, or run pi-lsp setup."
_NO_REPORT = local_server.Report()


class Models:
    """Every model that can be named, and the back ends that reach them."""

    def __init__(
        self,
        agent_dir: Path,
        proxy: Callable[[], str | None] = lambda: None,
        on_change: Callable[[], None] | None = None,
    ) -> None:
        """`proxy` gives the `httpProxy` setting. `on_change` hears of a newer catalogue, for a host that shows one."""
        self.path = agent_dir / "models.json"
        self._on_change = on_change
        self._directory = ProviderDirectory(agent_dir)
        self._catalogue = Catalogue(agent_dir)
        self._updates: Updates | None = None
        self._reports: dict[tuple[object, ...], local_server.Report] = {}
        self._known_keys = KnownKeys(agent_dir)
        self._images = ImageFitter()
        self._direct = DirectBackend(agent_dir, proxy)
        self._pi = PiBackend(agent_dir, self._catalogue, self.keys)
        self._backends: list[Backend] = [self._direct, self._pi]

    async def get(self, provider: str, model_id: str, *, probe: bool = False) -> Model:
        """Describe a model from what is on disk. `probe` first asks Pi, the provider or its server, where due."""
        endpoint = self._directory.refresh().endpoint(provider, model_id)
        if probe and self._directory.usable:
            await self._probe(endpoint)
        model = self._describe(endpoint)
        if self._on_change and not model.reachable:
            # It may come from one of Pi's extensions.
            self._updater().look_for_providers()
        return model

    async def named(self, ref: str) -> Model:
        """The reachable model that the user named as provider/modelId. Raises UsageError."""
        provider, _, model_id = ref.partition("/")
        if not provider or not model_id:
            raise UsageError(f"{ref!r} does not name a model. Write it as provider/modelId.")
        return self.require_reachable(await self.get(provider, model_id, probe=True))

    def require_reachable(self, model: Model | None) -> Model:
        """The model, or a NoModel that says what stands in its way."""
        if model is None or not model.reachable:
            raise NoModel(self.obstacle(model))
        return model

    def obstacle(self, model: Model | None) -> str | None:
        """What keeps a prompt from going to the model, and the remedy. None if nothing does."""
        directory = self._directory.refresh()
        if model is None:
            return " ".join(["No model is chosen.", *directory.problems()[:1], SET_UP_ADVICE])
        if model.reachable:
            return None
        cause = directory.why_unreachable(directory.endpoint(model.provider, model.id))
        return f"{model.ref} cannot be used. {cause}"

    def why_no_models(self, provider: str) -> str:
        endpoint = self._directory.refresh().endpoint(provider, "")
        if self._backend_for(endpoint):
            return f"No model of {provider} is listed. Name one, as in /model {provider}/NAME."
        return self._directory.why_unreachable(endpoint)

    def is_silent(self, model: Model) -> bool:
        """Whether its server is local, and gave no answer when it was last asked."""
        return self._reports.get(_key(self._directory.endpoint(model.provider, model.id)), _NO_REPORT).silent

    async def find_server(self, address: str) -> "OwnServer":
        from pi_lsp.models.own_server import find_server

        return await find_server(address, self._direct)

    async def stream(
        self,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None] | None = None,
    ) -> None:
        """Fill `reply`, or raise a `ProviderError`. Before each `on_retry`, the reply is emptied."""
        from pi_lsp.models.failures import judged, rough_tokens  # Its patterns stay out of start-up.

        endpoint = self._directory.refresh().endpoint(model.provider, model.id)
        if not (backend := self._backend_for(endpoint)):
            raise ProviderError(self._directory.why_unreachable(endpoint), "auth")
        report = self._reports.get(_key(endpoint), _NO_REPORT)
        if report.silent and model.window_source == "guess" and rough_tokens(request) > local_server.SMALLEST_WINDOW:
            # If Ollama came up between two attempts, it would cut a request that was sized by a guess.
            policy = replace(policy, max_retries=0)
        if report.wants_max_tokens:
            endpoint = replace(endpoint, compat={"maxTokensField": "max_tokens"} | endpoint.compat)
        endpoint = endpoint.described(self._catalogue.find(endpoint))
        reply.api = endpoint.api
        # Every request passes here, so no text that any program stored can take a credential to a model.
        keys = self.keys()
        request = replace(request, system=masked(request.system, keys), messages=masked(request.messages, keys))
        if request.fit_images and model.images and any(blocks_of(message, "image") for message in request.messages):
            request = replace(request, messages=await asyncio.to_thread(self._images.messages, request.messages))
        try:
            await backend.stream(endpoint, model, request, reply, policy, on_retry or (lambda text: None))
        except ProviderError as error:
            if error.window:
                self.learn_window(model, error.window)
            error.failure = judged(error, model, request)
            raise

    async def available(self, *, probe: bool = False) -> list[Model]:
        """The models that have access: those in models.json, then the catalogue's. `probe` updates it first."""
        directory, endpoints = self._directory.refresh(), []
        if probe and directory.usable:
            await self._updater().before_use([directory.endpoint(name, "") for name in directory.providers()])
        for provider in dict.fromkeys([*directory.providers(), *self._catalogue.registry.packed]):
            ids, whole = directory.declared_models(provider), directory.endpoint(provider, "")
            if not whole.declared and (backend := self._backend_for(whole)):
                ids += self._catalogue.offered(whole, through_pi=backend is self._pi)
            endpoints += [directory.endpoint(provider, model_id) for model_id in dict.fromkeys(ids)]
        return [model for model in map(self._describe, endpoints) if model.reachable]

    def find_provider(self, model_id: str) -> str | None:
        """The first provider in models.json to declare the model, else the model's maker."""
        if not model_id:
            return None
        return self._directory.refresh().find_provider(model_id) or self._catalogue.maker_of(model_id)

    def problems(self) -> list[str]:
        return self._directory.refresh().problems()

    def checker(self) -> Checker:
        return self._directory.refresh().checker

    def stamp(self) -> object:
        """It changes whenever models.json or auth.json does."""
        return self._directory.refresh().stamp

    def credential_report(self) -> dict[str, str]:
        """For each provider that has a credential, where it comes from."""
        report, registry = self._directory.refresh().credential_report(), self._catalogue.registry
        for provider in registry.packed:
            if self._backend_for(self._directory.endpoint(provider, "")) is self._pi:
                if provider in registry.from_extensions:
                    report[provider] = "an extension, through Pi"
                report.setdefault(provider, "through Pi")
        return report

    def catalogue_report(self) -> tuple[str, str | None]:
        """Where the models' limits and prices come from, and why Pi's registry could not be read, if it could not."""
        source = "Pi's registry" if self._catalogue.registry.packed else "models.dev and the providers' own lists"
        return source, self._updates.problem if self._updates else None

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
        if self._updates:
            await self._updates.aclose()
        for backend in self._backends:
            await backend.aclose()

    def _backend_for(self, endpoint: Endpoint) -> Backend | None:
        """The best one that reaches the endpoint."""
        reaching = [backend for backend in self._backends if self._directory.usable and backend.reaches(endpoint)]
        return next((backend for backend in reaching if backend.claims(endpoint)), reaching[0] if reaching else None)

    def _describe(self, endpoint: Endpoint) -> Model:
        listing, report = self._catalogue.find(endpoint), self._reports.get(_key(endpoint), _NO_REPORT)
        settings, backend = endpoint.described(listing).settings, self._backend_for(endpoint)
        window, source = _window(endpoint, report, listing)
        return Model(
            endpoint.provider,
            endpoint.id,
            backend=backend.name if backend else None,
            known=endpoint.known,
            local=endpoint.local,
            context_window=window,
            window_source=source,
            max_tokens=settings.max_tokens or GUESSED_OUTPUT,
            reasoning=bool(settings.reasoning),
            thinking_levels=_thinking_levels(settings),
            images="image" in (settings.input or ()),
            rates=settings.cost or Rates(),
            serial=report.serial,
        )

    async def _probe(self, endpoint: Endpoint) -> None:
        if endpoint.catalogued or not endpoint.direct:
            await self._updater().before_use([endpoint])
        # A server of the user's own may be anywhere, but one far away is asked only if nothing else knows.
        unknown = not (endpoint.catalogued or endpoint.settings.context_window or self._catalogue.find(endpoint).id)
        if self._backend_for(endpoint) is self._direct and (endpoint.local or (unknown and not offline())):
            last = self._reports.get(_key(endpoint), _NO_REPORT)
            if last.stale:
                self._reports[_key(endpoint)] = await local_server.ask(endpoint, self._direct, last)

    def _updater(self) -> "Updates":
        from pi_lsp.models.catalogue.updates import Updates

        self._updates = self._updates or Updates(self._catalogue, self._direct, self._pi, self._on_change)
        return self._updates


def _window(endpoint: Endpoint, report: local_server.Report, listing: Listing) -> tuple[int, WindowSource]:
    declared = endpoint.settings.context_window
    if learnt := learnt_windows.learnt(endpoint, report.window):
        return learnt, "error"
    if report.window and (not declared or (report.cuts_silently and report.window < declared)):
        return report.window, "server"
    if declared:
        return declared, "models.json"
    if listing.context_window:
        return listing.context_window, "guess" if listing.guessed else "catalogue"
    return GUESSED_WINDOW, "guess"


def _thinking_levels(settings: ModelEntry) -> tuple[str, ...]:
    """As in Pi, null hides a level, and the two highest exist only where they are named."""
    if not settings.reasoning:
        return ("off",)
    named = settings.thinking_level_map
    return tuple(level for level in LEVELS if named.get(level, None if level in ("xhigh", "max") else level))


def _key(endpoint: Endpoint) -> tuple[object, ...]:
    return endpoint.provider, endpoint.id, endpoint.base_url, endpoint.settings.context_window
