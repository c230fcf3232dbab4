"""The ways to reach a model. Each is one unit behind `Backend`."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pi_lsp.models.catalogue import Catalogue
from pi_lsp.models.child import within
from pi_lsp.models.credentials import interpolate
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.model import Model, Policy, ProviderError, Request
from pi_lsp.models.pi.installed import find_pi, setup_of
from pi_lsp.models.reply import Reply

if TYPE_CHECKING:
    from pi_lsp.models.attempts import Attempts
    from pi_lsp.models.direct import Direct
    from pi_lsp.models.pi.kept import KeptPi
    from pi_lsp.models.pi.link import PiLink

_DOWNLOAD_SECONDS = 60
_LIST_SECONDS = 20


class Backend(ABC):
    """One way to send a request and stream its reply."""

    name: str

    @abstractmethod
    def reaches(self, endpoint: Endpoint) -> bool:
        """Whether it has a way in. This runs nothing and sends nothing."""

    def claims(self, endpoint: Endpoint) -> bool:
        """Whether it should be used even though an earlier back end could be."""
        return False

    @abstractmethod
    async def stream(
        self,
        endpoint: Endpoint,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None],
    ) -> None:
        """Fill `reply`, or raise a `ProviderError`."""

    def fetched_keys(self) -> set[str]:
        """The keys that it has obtained by running commands."""
        return set()

    async def aclose(self) -> None:  # noqa: B027
        """Release its connections and processes."""


class DirectBackend(Backend):
    """HTTP, for a provider whose API we speak."""

    name = "direct"

    def __init__(self, agent_dir: Path, proxy: Callable[[], str | None]) -> None:
        self._agent_dir = agent_dir
        self._proxy = proxy
        self._direct: Direct | None = None

    def reaches(self, endpoint: Endpoint) -> bool:
        return endpoint.direct

    async def stream(
        self,
        endpoint: Endpoint,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None],
    ) -> None:
        await (await self._connect()).stream(endpoint, model, request, reply, policy, on_retry)

    async def page(self, url: str, endpoint: Endpoint | None, seconds: float, post: object = None) -> object:
        """The JSON at `url`: empty if the server has none there, and None if it does not answer in time."""
        return await (await self._connect()).page(url, endpoint, self._proxy(), seconds, post)

    async def download(self, url: str, endpoint: Endpoint | None = None) -> object:
        """Like `page`, with time for a long list."""
        return await self.page(url, endpoint, _DOWNLOAD_SECONDS)

    def fetched_keys(self) -> set[str]:
        return self._direct.secrets.fetched if self._direct else set()

    async def aclose(self) -> None:
        if self._direct:
            await self._direct.aclose()

    async def _connect(self) -> "Direct":
        if not self._direct:
            # httpx is slow to import: not at start-up, and not on the event loop.
            module = await asyncio.to_thread(import_module, "pi_lsp.models.direct")
            self._direct = self._direct or module.Direct(self._agent_dir)
        return self._direct


class PiBackend(Backend):
    """An installed Pi, for sign-ins and for the providers that only it speaks to."""

    name = "pi"

    def __init__(self, agent_dir: Path, catalogue: Catalogue, keys: Callable[[], Iterable[str]]) -> None:
        self._agent_dir = agent_dir
        self._catalogue = catalogue
        self._keys = keys
        self._kept: KeptPi | None = None
        self._attempts: Attempts | None = None

    def reaches(self, endpoint: Endpoint) -> bool:
        if not find_pi():
            return False
        listings = self._catalogue.registry.shelf(endpoint.provider).values()
        return bool(endpoint.pi_source) or any(listing.offered for listing in listings)

    def claims(self, endpoint: Endpoint) -> bool:
        # As in Pi, a subscription comes before a key, and an extension may send a provider somewhere else.
        extended = endpoint.provider in self._catalogue.registry.from_extensions and not endpoint.local
        return endpoint.credential.signed_in or extended

    async def stream(
        self,
        endpoint: Endpoint,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None],
    ) -> None:
        from pi_lsp.models.attempts import Attempts
        from pi_lsp.models.pi.link import PiSilent

        written = [endpoint.credential.key or "", *endpoint.headers.values()]
        secrets = [*self._keys(), *(interpolate(value, endpoint.credential.variables) or "" for value in written)]

        async def send(adapted: Request) -> None:
            try:
                async with self._link(keep=True) as link:
                    await link.stream(model, adapted, reply, policy, secrets)
            except ProviderError as error:
                # Pi may be stuck, or may hold on to a key that has been replaced.
                if isinstance(error, PiSilent) or error.failure == "auth":
                    self._retire()
                raise

        shelf = self._catalogue.registry.shelf(model.provider)
        if listing := shelf.get(model.id) or next(iter(shelf.values()), None):
            reply.api = listing.api or reply.api
        self._attempts = self._attempts or Attempts()
        await self._attempts.run(send, model, request, reply, policy, on_retry)

    def setup(self) -> str | None:
        """A digest of what decides Pi's models. None if Pi is not installed."""
        program = find_pi()
        return program and setup_of(program, self._agent_dir)

    async def models(self) -> dict[str, Any]:
        """The registry of a Pi that has just started. Raises a `ProviderError`."""
        self._retire()
        async with self._link(keep=False) as link:
            try:
                return await within(_LIST_SECONDS, link.models())
            except TimeoutError:
                raise ProviderError(
                    "Pi did not list its models. Check that it works in a terminal.", "refused"
                ) from None

    async def aclose(self) -> None:
        if self._kept:
            await self._kept.aclose()

    def _retire(self) -> None:
        if self._kept:
            self._kept.retire()

    def _link(self, *, keep: bool) -> AbstractAsyncContextManager["PiLink"]:
        from pi_lsp.models.pi.kept import KeptPi  # psutil stays out of start-up.

        if not (program := find_pi()):
            raise ProviderError("Pi is no longer on PATH. Install it, or choose another model.", "refused")
        self._kept = self._kept or KeptPi(self._agent_dir, self._keys)
        return self._kept.link(program, setup_of(program, self._agent_dir), keep=keep)
