"""Pi's models.json and auth.json, as far as we use them, read again whenever they change."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from pi_lsp.settings.files import JsonMistake, parse_object, read_json_text
from pi_lsp.settings.schema import KeyPath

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


class Mistake(ValueError):
    """What is wrong with the key at `path`. The items of an array are called "[0]", "[1]" and so on."""

    def __init__(self, path: KeyPath, advice: str) -> None:
        super().__init__(f"{'.'.join(path).replace('.[', '[')}: {advice}")
        self.path = path


class ProviderFile(Generic[T]):
    """A JSON file of entries by provider. After a mistake, its last good entries hold."""

    def __init__(self, path: Path, entries_in: Callable[[dict[str, Any]], dict[str, T]]) -> None:
        self.path = path
        self.document: dict[str, Any] = {}
        self.entries: dict[str, T] = {}
        self.problem: str | None = None
        # False while the file has a mistake and no version of it has been read without one.
        self.usable = True
        # It changes whenever the file does.
        self.stamp: object = ()
        self._entries_in = entries_in
        self._has_good_version = False

    def refresh(self) -> None:
        try:
            status = os.stat(self.path)
            stamp: object = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except OSError:
            stamp = None
        if stamp == self.stamp:
            return
        self.stamp = stamp
        try:
            document = document_in(read_json_text(self.path) or "")
            self.entries, self.document, self.problem = self._entries_in(document), document, None
            # An empty file proves nothing: an editor may be half way through saving it.
            self._has_good_version = bool(self.entries)
        except JsonMistake as mistake:
            self.problem = f"{self.path}, line {mistake.line}: {mistake}"
        except ValueError as mistake:
            self.problem = f"{self.path}: {mistake}"
        self.usable = not self.problem or self._has_good_version


def document_in(text: str) -> dict[str, Any]:
    """Raises JsonMistake."""
    plain = without_extras(text)
    # The first reading explains mistakes; the second keeps whole numbers whole for the provider.
    return parse_object(plain) and json.loads(plain)


def providers_in(document: dict[str, Any]) -> dict[str, ProviderEntry]:
    """The entries of a models.json. Raises Mistake."""
    entries = document.get("providers", {})
    if not isinstance(entries, dict):
        raise Mistake(("providers",), "Expected an object with a key for each provider.")
    return {name: _convert(("providers", name), entry, ProviderEntry) for name, entry in entries.items()}


def credentials_in(document: dict[str, Any]) -> dict[str, StoredCredential]:
    """The entries of an auth.json. Raises Mistake."""
    return {name: _convert((name,), entry, StoredCredential) for name, entry in document.items()}


def without_extras(text: str, *, commas: bool = True) -> str:
    """Blank out the comments and trailing commas that Pi allows, and a byte-order mark. Offsets stay as they are."""
    for extra in (_COMMENT, _TRAILING_COMMA) if commas else (_COMMENT,):
        text = extra.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return re.sub("^\ufeff", " ", text)


def _convert(path: KeyPath, entry: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(entry, shape, strict=False)
    except msgspec.ValidationError as error:
        # msgspec names the types, never the value.
        cause, _, place = str(error).partition(" - at `$")
        cause = "Expected a URL that starts with http:// or https://" if "regex" in cause else cause
        raise Mistake((*path, *re.findall(r"\w+|\[[\d.]+\]", place)), f"{cause}.") from None
