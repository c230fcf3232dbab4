"""One model's settings: models.json laid over what is built in."""

import ipaddress
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from pi_lsp.models.config import ModelEntry, ProviderEntry, StoredCredential
from pi_lsp.models.credentials import Credential, find_credential, interpolate
from pi_lsp.models.providers import ANTHROPIC, APIS, BUILT_IN, GOOGLE, UNLISTED, dialect_of, provider_at

S = TypeVar("S", bound=msgspec.Struct)

_NO_ENTRY = ProviderEntry()
_LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".home.arpa", ".docker.internal")


class Endpoint(msgspec.Struct, frozen=True):
    provider: str
    id: str
    api: str
    base_url: str
    # What models.json says of the model. `described` lays that over its listing.
    settings: ModelEntry
    compat: dict[str, Any]
    # Whether models.json defines the model, rather than overriding one that is built in.
    declared: bool
    # As they are written, like the key.
    headers: dict[str, str]
    bearer: bool
    credential: Credential
    # The built-in provider that it is or points to, whose catalogue and dialect apply. Empty if there is none.
    like: str
    known: bool
    # We speak its API, and it has a key or needs none.
    direct: bool
    # What shows that Pi could reach it, if anything does.
    pi_source: str

    def __repr__(self) -> str:
        return f"<Endpoint {self.provider}/{self.id}>"

    @property
    def host(self) -> str:
        return host_of(self.base_url)

    @property
    def local(self) -> bool:
        return is_local(self.host)

    @property
    def catalogued(self) -> bool:
        """Whether models.dev lists its provider."""
        return bool(self.like and BUILT_IN[self.like].catalogue)

    @property
    def native(self) -> bool:
        """Whether its API belongs to one maker, so that the maker's listing says how to ask for thinking."""
        return self.api in (ANTHROPIC, GOOGLE)

    def described(self, listing: ModelEntry) -> "Endpoint":
        """The endpoint with what a catalogue knows of the model, wherever models.json is silent."""
        compat, levels = listing.compat, listing.thinking_level_map
        if listing.api not in (None, self.api):
            # Switches mean nothing in another API, but a model that lists efforts takes them in any.
            compat = {"supportsReasoningEffort": True} if levels.get("high") and self.like else {}
        base = ModelEntry(context_window=listing.context_window, cost=listing.cost, thinking_level_map=levels)
        if not self.declared:
            # A declared model has Pi's defaults for these.
            base.input, base.reasoning, base.max_tokens = listing.input, listing.reasoning, listing.max_tokens
        compat = dialect_of(self.like, self.host) | compat | self.compat
        return replace(self, settings=overlay(base, self.settings), compat=compat)


def find_endpoint(
    provider: str, model_id: str, declared: ProviderEntry | None, stored: StoredCredential | None
) -> Endpoint:
    entry, built_in = declared or _NO_ENTRY, BUILT_IN.get(provider, UNLISTED)
    models = entry.chat_models()
    settings = models.get(model_id) or ModelEntry()
    if override := entry.model_overrides.get(model_id):
        settings = overlay(settings, override)
    credential = find_credential(built_in, entry, stored)
    custom_url = settings.base_url or entry.base_url
    base_url = (custom_url or interpolate(built_in.base_url, credential.variables) or "").rstrip("/")
    if not custom_url:
        base_url = base_url.replace("//v1", "/v1").replace("/v1/v1", "/v1")
    api = settings.api or entry.api or (built_in.api if built_in.base_url else "")
    headers = entry.headers | settings.headers
    # A built-in provider that is merely sent to another remote address still needs its key.
    own_server = (custom_url and (built_in is UNLISTED or models or headers)) or is_local(host_of(base_url))
    keyless = own_server and not (entry.api_key or entry.oauth or credential.pi_source)
    speaks = api in APIS and bool(host_of(base_url))
    for_pi = "models.json" if declared and base_url and not speaks and not entry.api_key else ""
    return Endpoint(
        provider=provider,
        id=model_id,
        api=api,
        base_url=base_url,
        settings=settings,
        compat=entry.compat | settings.compat,
        declared=model_id in models or bool(custom_url and built_in is UNLISTED),
        headers=headers,
        bearer=entry.auth_header,
        credential=credential,
        like=provider_at(host_of(base_url)) if built_in is UNLISTED else provider,
        known=bool(declared or stored or built_in is not UNLISTED),
        direct=speaks and bool(credential.key or keyless),
        pi_source=credential.pi_source or credential.source or for_pi,
    )


@lru_cache(maxsize=256)
def host_of(url: str) -> str:
    """Empty if the URL cannot be used. Unlike the URL, the host is safe to show."""
    try:
        parts = urlsplit(url)
        return (parts.hostname or "") if parts.scheme in ("http", "https") and parts.port != 0 else ""
    except ValueError:
        return ""


@lru_cache(maxsize=256)
def is_local(host: str) -> bool:
    """On this machine or its own network, going by the name alone."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_LOCAL_SUFFIXES))
    return not address.is_global and not address.is_link_local


def overlay(base: S, override: S) -> S:
    changes = {}
    for field, new in msgspec.structs.asdict(override).items():
        old = getattr(base, field)
        if isinstance(new, msgspec.Struct) and old:
            changes[field] = overlay(old, new)
        elif new is not None:
            changes[field] = _merge(old, new)
    return msgspec.structs.replace(base, **changes)


def _merge(old: object, new: object) -> object:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merge(old.get(key), value) for key, value in new.items()}
    return new
