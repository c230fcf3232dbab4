"""Fetching newer lists of models. Only the user of a model that no list has yet waits for them."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from functools import partial

from pi_lsp.models.backends import DirectBackend, PiBackend
from pi_lsp.models.catalogue import MODELS_DEV, Catalogue, list_key, models_dev, pi_registry, provider_list
from pi_lsp.models.catalogue.listing import Edition
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.model import ProviderError
from pi_lsp.places import offline

# How long a request is held up. The update itself goes on.
_WAIT_FOR_PI_SECONDS = 20
_WAIT_FOR_LISTS_SECONDS = 4
_TRY_AGAIN_SECONDS = 3600
# Pi is not asked again for a model that it lacked so short a time ago.
_RECENT_SECONDS = 600

_Task = asyncio.Task[None]


class Updates:
    """Keeps a catalogue up to date. A source that fails leaves its last list in use."""

    def __init__(
        self, catalogue: Catalogue, direct: DirectBackend, pi: PiBackend, on_change: Callable[[], None] | None
    ) -> None:
        self._catalogue = catalogue
        self._direct = direct
        self._pi = pi
        self._on_change = on_change
        self._started: dict[str, tuple[float, _Task]] = {}
        # Why Pi's registry could not be read, the last time that it was tried.
        self.problem: str | None = None

    async def before_use(self, endpoints: list[Endpoint]) -> None:
        """Update what describes these models. An endpoint with no id stands for all of its provider's."""
        if setup := self._pi.setup():
            await self._from_pi(setup, endpoints)
        if (not setup or self.problem) and not offline():
            await self._from_public([endpoint for endpoint in endpoints if endpoint.direct and endpoint.catalogued])

    def look_for_providers(self) -> None:
        """Have Pi's registry read in the background, if Pi's setup has changed."""
        if (setup := self._pi.setup()) and setup != self._catalogue.registry.setup:
            self._start(setup, partial(self._read_registry, setup))

    async def aclose(self) -> None:
        tasks = [task for _, task in self._started.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _from_pi(self, setup: str, endpoints: list[Endpoint]) -> None:
        registry, read = self._catalogue.registry, partial(self._read_registry, setup)
        if setup != registry.setup:
            self._forget_if_done(setup)
        # A model may have come in a way that the setup does not show, such as `pi update --models`.
        missing = any(endpoint.id and not self._in_registry(endpoint) for endpoint in endpoints)
        if setup != registry.setup or (missing and time.time() - registry.fetched > _RECENT_SECONDS):
            await _wait([self._start(setup, read)], _WAIT_FOR_PI_SECONDS)
        elif not registry.fresh:
            self._start(setup, read)

    def _in_registry(self, endpoint: Endpoint) -> bool:
        listing = self._catalogue.registry.shelf(endpoint.provider).get(endpoint.id)
        return listing is not None and bool(listing.offered or endpoint.direct)

    def _forget_if_done(self, setup: str) -> None:
        """A setup may come back, and is then read again, unless reading it failed."""
        if setup in self._started and self._started[setup][1].done() and not self.problem:
            del self._started[setup]

    async def _from_public(self, endpoints: list[Endpoint]) -> None:
        tasks = []
        if endpoints and not self._catalogue.edition(MODELS_DEV).fresh:
            tasks.append(self._start(MODELS_DEV, self._read_models_dev))
        for endpoint in endpoints:
            if not self._catalogue.edition(list_key(endpoint)).fresh:
                tasks.append(self._start(list_key(endpoint), partial(self._read_provider_list, endpoint)))
        if not all(self._catalogue.listed(endpoint) or endpoint.declared for endpoint in endpoints):
            await _wait(tasks, _WAIT_FOR_LISTS_SECONDS)

    def _start(self, name: str, work: Callable[[], Coroutine[None, None, None]]) -> _Task:
        """The task for this update, which is begun unless it was a short while ago."""
        if name not in self._started or time.monotonic() - self._started[name][0] > _TRY_AGAIN_SECONDS:
            self._started[name] = time.monotonic(), asyncio.create_task(work())
        return self._started[name][1]

    async def _read_registry(self, setup: str) -> None:
        try:
            answer = await self._pi.models()
        except ProviderError as error:
            self.problem = str(error)
            return
        self.problem = None
        self._store(self._catalogue.pi_key, await asyncio.to_thread(pi_registry.edition_of, answer, setup))

    async def _read_models_dev(self) -> None:
        document = await self._direct.download(models_dev.URL)
        if listings := await asyncio.to_thread(models_dev.listings_in, document):
            self._store(MODELS_DEV, Edition.of(listings))

    async def _read_provider_list(self, endpoint: Endpoint) -> None:
        page = await self._direct.download(provider_list.list_url(endpoint), endpoint)
        if listings := provider_list.listings_in(page):
            self._store(list_key(endpoint), Edition.of({endpoint.like: listings}))

    def _store(self, key: str, edition: Edition) -> None:
        self._catalogue.store(key, edition)
        if self._on_change:
            self._on_change()


async def _wait(tasks: list[_Task], seconds: float) -> None:
    if tasks:
        await asyncio.wait(tasks, timeout=seconds)
