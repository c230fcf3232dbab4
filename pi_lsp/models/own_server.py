"""Adding a server of the user's own: finding its models, and writing them into the text of models.json."""

import json
import re
from urllib.parse import urlsplit

import msgspec

from pi_lsp.errors import UsageError
from pi_lsp.models.backends import DirectBackend
from pi_lsp.models.config import ProviderEntry, document_in, providers_in, without_extras
from pi_lsp.models.endpoint import host_of, is_local
from pi_lsp.models.providers import BUILT_IN, COMPLETIONS
from pi_lsp.session.messages import as_dict, as_list, as_text
from pi_lsp.settings.outline import outline
from pi_lsp.settings.schema import KeyPath

MAX_MODELS = 200
_MAX_ID_CHARS = 200
_ANSWER_SECONDS = 5

STARTER = """\
{
  "providers": {
    // Take the slashes off one of these, fill
    // it in and save. Then go back to the chat.

    // An API key: anthropic, openai, google…
    // It may be "$VARIABLE" or "!command".
    // "anthropic": { "apiKey": "YOUR KEY" }

    // A server: Ollama, LM Studio, vLLM…
    // "mine": {
    //   "baseUrl": "http://localhost:11434/v1",
    //   "api": "openai-completions",
    //   "apiKey": "none",
    //   "models": [{ "id": "qwen2.5-coder:7b" }]
    // }
  }
}
"""


class OwnServer(msgspec.Struct, frozen=True):
    base_url: str
    model_ids: list[str]


async def find_server(address: str, http: DirectBackend) -> OwnServer:
    """Ask the server at this address, and no other, for its models. No key is sent. Raises UsageError."""
    url = _url_of(address)
    for base_url in [url] if url.endswith("/v1") else [f"{url}/v1", url]:
        page = await http.page(f"{base_url}/models", None, _ANSWER_SECONDS)
        if page is None:
            raise UsageError(f"Nothing answers at {url}. Start the server, or check its address and port.")
        listed = (as_text(as_dict(model).get("id")) for model in as_list(as_dict(page).get("data")))
        if ids := [one for one in dict.fromkeys(listed) if 0 < len(one) <= _MAX_ID_CHARS and one.isprintable()]:
            return OwnServer(base_url, ids[:MAX_MODELS])
    raise UsageError(f"The server at {url} lists no models. Load one there. If it wants a key, add it in models.json.")


def with_server(text: str, server: OwnServer) -> tuple[str, str]:
    """The text of models.json with the server's models added and nothing else changed, and its provider's name.

    Raises ValueError if the text has a mistake.
    """
    text = text if text.strip() else "{\n}\n"
    document = document_in(text)
    providers = providers_in(document)
    name = next((name for name, one in providers.items() if (one.base_url or "").rstrip("/") == server.base_url), None)
    if name is not None:
        return _with_models(text, name, providers[name], server.model_ids), name
    if "providers" not in document:
        text = _with_first(text, (), '"providers": {\n}')
    name = _unused_name(server.base_url, {*providers, *BUILT_IN})
    # Pi offers a provider only if it has some key, and such a server ignores it.
    entry = {"baseUrl": server.base_url, "api": COMPLETIONS, "apiKey": "none"}
    written = json.dumps(entry | {"models": [{"id": one} for one in server.model_ids]}, indent=2)
    return _with_first(text, ("providers",), f"{json.dumps(name)}: {written}"), name


def _url_of(address: str) -> str:
    """An address as people give it: a port, a host and port, or a URL."""
    address = f"localhost:{address}" if address.isdecimal() else address
    if "://" not in address:
        address = f"{'http' if is_local(host_of(f'http://{address}')) else 'https'}://{address}"
    if not host_of(address) or re.search(r"[\s@?#]", address):
        raise UsageError("Give the server's address alone, such as localhost:8080. A key goes in models.json.")
    return re.sub(r"(/chat/completions|/models)?/*$", "", address)


def _unused_name(base_url: str, taken: set[str]) -> str:
    parts = urlsplit(base_url)
    name = "local" if is_local(host_of(base_url)) else host_of(base_url)
    names = [name, f"{name}-{parts.port or 2}", *(f"{name}-{number}" for number in range(2, len(taken) + 3))]
    return next(one for one in names if one not in taken)


def _with_models(text: str, name: str, entry: ProviderEntry, ids: list[str]) -> str:
    missing = ",\n".join(json.dumps({"id": one}) for one in ids if one not in entry.chat_models())
    if missing and "models" not in document_in(text)["providers"][name]:
        text = _with_first(text, ("providers", name), '"models": [\n]')
    return _with_first(text, ("providers", name, "models"), missing) if missing else text


def _with_first(text: str, container: KeyPath, member: str) -> str:
    """The text with a new first member in the object or array at this path."""
    plain = without_extras(text)
    found = outline(plain).find(container)
    start = found.value_span[1] if found and found.value_span else plain.index("{") + 1
    comma = "" if plain[start:].lstrip()[0] in "}]" else ","
    newline = ("\r\n" if "\r\n" in text else "\n") + "  " * (len(container) + 1)
    return text[:start] + f"\n{member}{comma}".replace("\n", newline) + text[start:]
