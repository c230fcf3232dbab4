"""What is wrong with a models.json that can be read. No message repeats a value, since it may be a key."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import msgspec

from pi_lsp.models.config import Mistake, ModelEntry, ProviderEntry, StoredCredential
from pi_lsp.models.credentials import is_command, unset_variables
from pi_lsp.models.endpoint import find_endpoint
from pi_lsp.models.pi.installed import find_pi
from pi_lsp.models.providers import APIS, BUILT_IN, PI_APIS
from pi_lsp.settings.schema import KeyPath

_NEAR = 0.8
# Pi's own keys that look like slips for ours.
_PI_KEYS = ("name", "imageModelOverrides", "classifierModelOverrides", "inputLimits", "output")


class Checker(msgspec.Struct, frozen=True):
    """Finds the mistakes in a models.json. `extended` says whether Pi has extensions, which may add anything."""

    stored: Mapping[str, StoredCredential]
    extended: Callable[[], bool]

    def mistakes(self, document: dict[str, Any], entries: Mapping[str, ProviderEntry]) -> Iterator[Mistake]:
        if "providers" not in document and (stray := [key for key in document if key != "$schema"]):
            yield Mistake((stray[0],), 'It is ignored. Put each provider inside "providers": { }.')
        for name, entry in entries.items():
            path, written = ("providers", name), document["providers"][name]
            yield from _slips(path, written, ProviderEntry)
            for index, model in enumerate(written.get("models", [])):
                yield from _slips((*path, "models", f"[{index}]"), model, ModelEntry)
            yield from self.of_provider(name, entry)

    def of_provider(self, name: str, entry: ProviderEntry) -> Iterator[Mistake]:
        path, stored = ("providers", name), self.stored.get(name)
        credential = find_endpoint(name, "", entry, stored).credential
        values: dict[KeyPath, str] = {("headers", header): value for header, value in entry.headers.items()}
        if not credential.key:
            values["apiKey",] = entry.api_key or ""
        for key, value in values.items():
            # The variable is not named: it may be part of a literal key that has a dollar sign in it.
            if not is_command(value) and unset_variables(value, credential.variables):
                yield Mistake((*path, *key), "It names an unset variable. Set it, or write $$ for a plain $.")
        if entry.chat_models() or not entry.models:
            yield from self._of_api(path, entry.api)
        if not (name in BUILT_IN or entry.models or entry.model_overrides or entry.oauth):
            yield from self._of_empty_provider(name, entry)
        for index, model in enumerate(entry.models):
            place, endpoint = (*path, "models", f"[{index}]"), find_endpoint(name, model.id, entry, stored)
            if not model.id:
                yield Mistake(place, "Give the model an id.")
            elif model.type != "chat":
                continue
            elif name not in BUILT_IN and not endpoint.host:
                yield Mistake(place, "Give the model or its provider a valid baseUrl.")
            elif name not in BUILT_IN and not endpoint.api:
                yield Mistake(place, f"Give the model or its provider an api: {', '.join(APIS)}.")
            else:
                yield from self._of_api(place, model.api)

    def _of_empty_provider(self, name: str, entry: ProviderEntry) -> Iterator[Mistake]:
        if not entry.api and self.extended():
            return
        advice = "" if entry.base_url else _did_you_mean(name, BUILT_IN)
        yield Mistake(("providers", name), "It has no models. " + (advice or 'Add "models": [{"id": "NAME"}].'))

    def _of_api(self, owner: KeyPath, api: str | None) -> Iterator[Mistake]:
        if not api or api in APIS:
            return
        if api in PI_APIS:
            if not find_pi():
                yield Mistake((*owner, "api"), "Only Pi speaks this API, and Pi is not on PATH. Install Pi.")
        elif (advice := _did_you_mean(api, APIS + PI_APIS)) or not self.extended():
            yield Mistake((*owner, "api"), "There is no such API. " + (advice or f"Use one of {', '.join(APIS)}."))


def keys_of(shape: type[msgspec.Struct]) -> list[str]:
    return [field.encode_name for field in msgspec.structs.fields(shape)]


def _slips(path: KeyPath, written: Iterable[str], shape: type[msgspec.Struct]) -> Iterator[Mistake]:
    """Pi has keys that we do not use, so only a near miss of one of ours is reported."""
    known = keys_of(shape)
    for key in written:
        if key not in known and key not in _PI_KEYS and (advice := _did_you_mean(key, known)):
            yield Mistake((*path, key), f"It is ignored. {advice}")


def _did_you_mean(word: str, known: Iterable[str]) -> str:
    by_folded = {name.lower(): name for name in known}
    near = get_close_matches(word[:80].lower(), by_folded, 1, _NEAR)
    return f'Did you mean "{by_folded[near[0]]}"?' if near else ""
