"""Pi's models.json and auth.json, as far as we use them, read again whenever they change."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from pi_lsp.settings.files import JsonMistake, parse_object, read_json_text

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(gt=0)]
Url = Annotated[str, msgspec.Meta(pattern=r"^https?://[^\s/]")]

_STRING = r'("(?:[^"\\\n]|\\.)*"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


class Tier(msgspec.Struct, rename="camel", frozen=True, omit_defaults=True):
    """Dollars for a million tokens, in a request of more than `input_tokens_above`. None where it is not known."""

    input_tokens_above: float = 0
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None


class Rates(Tier, frozen=True):
    """A model's prices, and the tiers that replace them for a large request."""

    tiers: tuple[Tier, ...] | None = None


class ModelEntry(msgspec.Struct, rename="camel", omit_defaults=True):
    """An item of `models`, or a value of `modelOverrides`."""

    id: str = ""
    type: str = "chat"
    api: str | None = None
    base_url: Url | None = None
    input: list[str] | None = None
    reasoning: bool | None = None
    context_window: Count | None = None
    max_tokens: Count | None = None
    cost: Rates | None = None
    headers: dict[str, str] = {}
    compat: dict[str, Any] = {}
    thinking_level_map: dict[str, str | None] = {}
    sampling_params: dict[str, Any] = {}
    sampling_params_by_thinking_level: dict[str, dict[str, Any]] = {}


class ProviderEntry(msgspec.Struct, rename="camel"):
    base_url: Url | None = None
    api: str | None = None
    api_key: str | None = None
    oauth: str | None = None
    auth_header: bool = False
    headers: dict[str, str] = {}
    compat: dict[str, Any] = {}
    models: list[ModelEntry] = []
    model_overrides: dict[str, ModelEntry] = {}

    def chat_models(self) -> dict[str, ModelEntry]:
        return {model.id: model for model in self.models if model.type == "chat" and model.id}


class StoredCredential(msgspec.Struct):
    """It has no field for an OAuth token, so none is ever kept."""

    type: str = ""
    key: str | None = None
    env: dict[str, str] = {}


class ProviderFile(Generic[T]):
    """A JSON file of entries by provider. After a mistake, its last good entries hold."""

    def __init__(self, path: Path, shape: type[T], under: str | None = None) -> None:
        self.path = path
        self.entries: dict[str, T] = {}
        self.problem: str | None = None
        # False while the file has a mistake and no version of it has been read without one.
        self.usable = True
        self._shape, self._under = shape, under
        self._stamp: object = ()
        self._has_good_version = False

    def refresh(self) -> None:
        try:
            status = os.stat(self.path)
            stamp: object = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except OSError:
            stamp = None
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            self.entries, self.problem = self._read(), None
            # An empty file proves nothing: an editor may be half way through saving it.
            self._has_good_version = bool(self.entries)
        except JsonMistake as mistake:
            self.problem = f"{self.path}, line {mistake.line}: {mistake}"
        except ValueError as mistake:
            self.problem = f"{self.path}: {mistake}"
        self.usable = not self.problem or self._has_good_version

    def _read(self) -> dict[str, T]:
        text = _without_extras(read_json_text(self.path) or "")
        # The first reading explains mistakes; the second keeps whole numbers whole for the provider.
        document = parse_object(text) and json.loads(text)
        entries = document.get(self._under, {}) if self._under else document
        if not isinstance(entries, dict):
            raise ValueError(f"{self._under}: Expected an object with a key for each provider.")
        return {name: self._convert(name, entry) for name, entry in entries.items()}

    def _convert(self, name: str, entry: object) -> T:
        try:
            return msgspec.convert(entry, self._shape, strict=False)
        except msgspec.ValidationError as error:
            # msgspec names the types, never the value.
            cause, _, place = str(error).partition(" - at `$")
            cause = "Expected a URL that starts with http:// or https://" if "regex" in cause else cause
            key = ".".join(filter(None, (self._under, name))) + place.rstrip("`")
            raise ValueError(f"{key}: {cause}.") from None


def _without_extras(text: str) -> str:
    """Blank out the comments and trailing commas that Pi allows, keeping lines and columns."""
    for extra in (_COMMENT, _TRAILING_COMMA):
        text = extra.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return text
