"""One model's settings: models.json laid over what is built in."""

import ipaddress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from pi_lsp.models.config import ModelEntry, ProviderEntry, StoredCredential
from pi_lsp.models.credentials import Credential, find_credential, interpolate
from pi_lsp.models.families import family_of
from pi_lsp.models.providers import APIS, BUILT_IN, UNLISTED, provider_at

S = TypeVar("S", bound=msgspec.Struct)

_NO_ENTRY = ProviderEntry()
_LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".home.arpa", ".docker.internal")


@dataclass(frozen=True)
class Endpoint:
    provider: str
    id: str
    api: str
    base_url: str
    settings: ModelEntry
    compat: dict[str, Any]
    # As they are written, like the key.
    headers: dict[str, str]
    bearer: bool
    credential: Credential
    catalogue: str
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


def find_endpoint(
    provider: str, model_id: str, declared: ProviderEntry | None, stored: StoredCredential | None
) -> Endpoint:
    entry, built_in = declared or _NO_ENTRY, BUILT_IN.get(provider, UNLISTED)
    models = entry.chat_models()
    settings = models.get(model_id) or (ModelEntry() if built_in is UNLISTED else family_of(model_id))
    if override := entry.model_overrides.get(model_id):
        settings = overlay(settings, override)
    credential = find_credential(built_in, entry, stored)
    custom_url = settings.base_url or entry.base_url
    base_url = (custom_url or interpolate(built_in.base_url, credential.variables) or "").rstrip("/")
    if not custom_url:
        base_url = base_url.replace("//v1", "/v1").replace("/v1/v1", "/v1")
    api = settings.api or entry.api or (built_in.api if built_in.base_url else "")
    like = provider_at(base_url) if built_in is UNLISTED else built_in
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
        compat=like.compat | entry.compat | settings.compat,
        headers=headers,
        bearer=entry.auth_header,
        credential=credential,
        catalogue=like.catalogue,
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
