"""What is known of each model: by Pi's registry, else by its provider's own list and models.dev.

Looking a model up only reads files. `updates.py` fetches newer lists.
"""

from collections.abc import Iterator
from functools import cache as once
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pi_lsp.models.catalogue import names
from pi_lsp.models.catalogue.listing import Edition, Listing, Shelf
from pi_lsp.models.endpoint import Endpoint, overlay
from pi_lsp.models.pi.installed import find_pi
from pi_lsp.models.providers import BUILT_IN, MAKERS

SNAPSHOT = Path(__file__).with_name("snapshot.json")
MODELS_DEV = "models.dev"

_NOTHING = Listing()
_NO_EDITION = Edition()


class Catalogue:
    """The listings of every source, each under its key."""

    def __init__(self, agent_dir: Path) -> None:
        self.pi_key = f"pi {agent_dir}"
        self._editions: dict[str, Edition] = {}
        self._public: dict[tuple[str, str], Shelf] = {}
        self._similar: dict[tuple[object, ...], Listing] = {}

    def edition(self, key: str) -> Edition:
        if key not in self._editions:
            self._editions[key] = Edition.load(key)
        return self._editions[key]

    def store(self, key: str, edition: Edition) -> None:
        self._editions[key] = edition
        self._public.clear()
        self._similar.clear()
        edition.save(key)

    @property
    def registry(self) -> Edition:
        """Pi's registry as it was last read. Empty without Pi."""
        return self.edition(self.pi_key) if find_pi() else _NO_EDITION

    def listed(self, endpoint: Endpoint) -> Listing | None:
        """The listing with exactly this provider and id."""
        # Pi's entry for a model in models.json is only that entry and Pi's defaults.
        in_pi = _NO_EDITION if endpoint.declared and endpoint.like == endpoint.provider else self.registry
        provider = endpoint.like or ("" if endpoint.declared else endpoint.provider)
        return in_pi.shelf(provider).get(endpoint.id) or self._public_shelf(endpoint).get(endpoint.id)

    def find(self, endpoint: Endpoint) -> Listing:
        """The model's listing, or what similar names suggest. It is empty if nothing is known."""
        listing = self.listed(endpoint)
        if listing is None and endpoint.known and endpoint.id:
            key = endpoint.provider, endpoint.id, endpoint.base_url, endpoint.declared
            if key not in self._similar:
                self._similar[key] = self._find_similar(endpoint)
            listing = self._similar[key]
        return listing or _NOTHING

    def offered(self, endpoint: Endpoint, *, through_pi: bool) -> list[str]:
        """The ids of the provider's models that can take prompts."""
        in_pi = self.registry.shelf(endpoint.provider)
        usable = [listing.id for listing in in_pi.values() if listing.offered]
        if usable or (through_pi and self.registry.packed):
            return usable
        return list(in_pi) or [listing.id for listing in self._public_shelf(endpoint).values() if listing.offered]

    def maker_of(self, model_id: str) -> str | None:
        """The provider that makes the model. A name with a slash or a tag is some other host's copy."""
        if "/" in model_id or ":" in model_id:
            return None
        for find in (names.namesake, names.relative):
            for maker in MAKERS:
                if find(model_id, self._models_dev_shelf(maker).values()):
                    return maker
        return None

    def _find_similar(self, endpoint: Endpoint) -> Listing:
        own = [*self._public_shelf(endpoint).values()]
        if not endpoint.declared:
            own = [*self.registry.shelf(endpoint.provider).values(), *own]
        if found := names.namesake(endpoint.id, own):
            return found
        if endpoint.local and not endpoint.catalogued:
            # A local copy may have any window. Most need nothing else, and should not wait for a search.
            searched = MAKERS if endpoint.native else () if endpoint.declared else tuple(BUILT_IN)
            found = names.namesake(endpoint.id, self._models_dev_listings(searched))
            return replace(_borrowed(found, endpoint), context_window=None) if found else _NOTHING
        # Another host has the maker's model, with the maker's limits.
        if found := names.namesake(endpoint.id, self._models_dev_listings(MAKERS)):
            return _borrowed(found, endpoint)
        if endpoint.declared:
            return _NOTHING
        others = list(self._models_dev_listings(tuple(BUILT_IN)))
        found = names.namesake(endpoint.id, others) or names.relative(endpoint.id, own, others)
        if found is None:
            return _NOTHING
        return replace(found if found in own else _borrowed(found, endpoint), cost=None, guessed=True)

    def _models_dev_listings(self, providers: tuple[str, ...]) -> Iterator[Listing]:
        for provider in providers:
            yield from self._models_dev_shelf(provider).values()

    def _models_dev_shelf(self, provider: str) -> Shelf:
        """The latest download, and the packaged models that it no longer has."""
        old, new = packaged().shelf(provider), self.edition(MODELS_DEV).shelf(provider)
        return {name: replace(listing, offered=False) for name, listing in old.items()} | new if new else old

    def _public_shelf(self, endpoint: Endpoint) -> Shelf:
        """The provider's own list, laid over that of models.dev."""
        if not endpoint.catalogued:
            return {}
        key = endpoint.like, endpoint.base_url
        if key not in self._public:
            shelf = self._models_dev_shelf(endpoint.like)
            if own := self.edition(list_key(endpoint)).shelf(endpoint.like):
                shelf = _with_own_list(shelf, own)
            if BUILT_IN[endpoint.like].stops_at_price_tier:
                shelf = {name: _within_first_tier(listing) for name, listing in shelf.items()}
            self._public[key] = shelf
        return self._public[key]


def list_key(endpoint: Endpoint) -> str:
    """The key of the provider's own list."""
    return f"list {endpoint.like} {endpoint.base_url}"


@once
def packaged() -> Edition:
    """The copy of models.dev that is installed with pi-lsp."""
    return msgspec.json.decode(SNAPSHOT.read_bytes(), type=Edition)


def _borrowed(listing: Listing, endpoint: Endpoint) -> Listing:
    """Another host's listing, without its prices and its dialect."""
    same_dialect = endpoint.native and listing.api == endpoint.api
    return replace(listing, cost=None, api=None, compat=listing.compat if same_dialect else {})


def _with_own_list(shelf: Shelf, own: Shelf) -> Shelf:
    """Only what the provider lists is offered. What its list leaves unsaid comes from the most similar model."""
    merged = {name: replace(listing, offered=False) for name, listing in shelf.items()}
    for name, stated in own.items():
        known = shelf.get(name) or names.namesake(name, shelf.values())
        if known is None:
            similar = names.relative(name, shelf.values()) or _NOTHING
            known = replace(similar, cost=None, offered=False, guessed=True)
        guessed = known.guessed and not stated.context_window
        merged[name] = replace(overlay(known, stated), released=known.released, guessed=guessed)
    return merged


def _within_first_tier(listing: Listing) -> Listing:
    starts = [int(tier.input_tokens_above) for tier in (listing.cost and listing.cost.tiers) or ()]
    if starts and listing.context_window:
        return replace(listing, context_window=min(listing.context_window, *starts))
    return listing
