"""The ways to reach a model. Each is one unit behind `Backend`."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from pi_lsp.models.credentials import interpolate
from pi_lsp.models.directory import find_pi
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.model import Model, Policy, ProviderError, Request
from pi_lsp.models.providers import APIS
from pi_lsp.models.reply import Reply

if TYPE_CHECKING:
    from pi_lsp.models.direct import Direct


class Backend(ABC):
    """One way to send a request and stream its reply."""

    name: str
    # Why it can write summaries but cannot take prompts. Empty if it can do both.
    limitation = ""

    @abstractmethod
    def reaches(self, endpoint: Endpoint) -> bool:
        """Whether it has a way in. This runs nothing and sends nothing."""

    def claims(self, endpoint: Endpoint, request: Request) -> bool:
        """Whether it should carry this request even though an earlier back end could."""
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

    def __init__(self, agent_dir: Path) -> None:
        self._agent_dir = agent_dir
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

    async def page(self, endpoint: Endpoint, url: str) -> object:
        return await (await self._connect()).page(endpoint, url)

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
    limitation = "summaries only, through Pi"

    def __init__(self, agent_dir: Path) -> None:
        self._agent_dir = agent_dir

    def reaches(self, endpoint: Endpoint) -> bool:
        return bool(endpoint.pi_source and find_pi())

    def claims(self, endpoint: Endpoint, request: Request) -> bool:
        # A subscription comes before a key, as in Pi, wherever it can serve.
        return endpoint.credential.signed_in and not request.tools

    async def stream(
        self,
        endpoint: Endpoint,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None],
    ) -> None:
        from pi_lsp.models.through_pi import stream_through_pi

        if request.tools:
            raise ProviderError(
                f"{model.ref} can only be reached through Pi, which serves summaries here but not prompts. "
                f"For prompts, choose a model that has an API key or is on a server in models.json, "
                f"with one of these APIs: {', '.join(APIS)}.",
                "refused",
            )
        written = [endpoint.credential.key or "", *endpoint.headers.values()]
        secrets = [interpolate(value, endpoint.credential.variables) or "" for value in written]
        await stream_through_pi(find_pi() or "pi", self._agent_dir, model, request, reply, policy, on_retry, secrets)
