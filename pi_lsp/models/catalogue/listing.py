"""What a catalogue says of one model, and the lists of them that are kept between runs."""

import time
from collections.abc import Iterable, Mapping

import msgspec

from pi_lsp import cache
from pi_lsp.models.config import ModelEntry
from pi_lsp.models.model import LEVELS

# How long a list that was fetched counts as up to date.
FRESH_SECONDS = 24 * 3600


class Listing(ModelEntry, omit_defaults=True):
    """A model in the terms of models.json. What the catalogue does not say is None."""

    # Whether the model picker shows it. None if the list does not say what the model is for.
    offered: bool | None = None
    released: str = ""
    # Whether these are the traits of a similar model.
    guessed: bool = False


Shelf = dict[str, Listing]


class Edition(msgspec.Struct, dict=True):
    """One source's models at one time. A provider's are decoded when they are first needed."""

    packed: dict[str, msgspec.Raw] = {}
    fetched: float = 0
    # For Pi's registry: the setup that it was read under, and the providers that extensions register.
    setup: str = ""
    from_extensions: list[str] = []

    def __post_init__(self) -> None:
        self._shelves: dict[str, Shelf] = {}

    @classmethod
    def of(cls, listings: Mapping[str, Iterable[Listing]]) -> "Edition":
        packed = {provider: msgspec.Raw(msgspec.json.encode(list(shelf))) for provider, shelf in listings.items()}
        return cls(packed, time.time())

    @classmethod
    def load(cls, key: str) -> "Edition":
        """The one that was saved under this key, or an empty one."""
        stored = cache.load("models", key, bytes)
        return msgspec.json.decode(stored, type=cls) if stored else cls()

    def save(self, key: str) -> None:
        cache.save("models", key, msgspec.json.encode(self))

    @property
    def fresh(self) -> bool:
        return 0 <= time.time() - self.fetched < FRESH_SECONDS

    def shelf(self, provider: str) -> Shelf:
        """The provider's models by id."""
        if provider not in self._shelves:
            listings = msgspec.json.decode(self.packed.get(provider, b"[]"), type=list[Listing])
            self._shelves[provider] = {listing.id: listing for listing in listings}
        return self._shelves[provider]


def level_map(efforts: Iterable[object], *, can_stop: bool) -> dict[str, str | None]:
    """The `thinkingLevelMap` of a model that takes these efforts, or any effort if there are none."""
    named = [effort for effort in efforts if isinstance(effort, str)]
    levels: dict[str, str | None] = {}
    if set(named) & set(LEVELS):
        levels = {level: level if level in named else None for level in LEVELS[1:]}
    if "none" in named:
        levels["off"] = "none"
    elif not can_stop:
        levels["off"] = None
    return levels
