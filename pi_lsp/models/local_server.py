"""What a server that the user runs says about itself."""

import asyncio
import math
import time
from typing import Any

import msgspec
from msgspec.structs import replace

from pi_lsp.models.backends import DirectBackend
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.session.messages import as_dict, as_list, as_number, as_text

# A server may be restarted with another window.
FRESH_SECONDS = 60
SILENT_SECONDS = 10
# The least that Ollama has ever loaded a model with by default.
SMALLEST_WINDOW = 2048
_PAGE_SECONDS = 1.5
# Longer than Ollama itself waits for a model to load.
_LOAD_SECONDS = 600

# llama-server and vLLM, llama-server alone, Ollama, LM Studio.
_PAGES = ("/v1/models", "/props", "/api/ps", "/api/v0/models")


class Report(msgspec.Struct, frozen=True):
    window: int | None = None
    serial: bool = False
    # Whether it is Ollama, which drops what does not fit its window and reports no error.
    cuts_silently: bool = False
    # Whether it is a server that may ignore `max_completion_tokens`.
    wants_max_tokens: bool = False
    # Whether it is a local server that gave no answer.
    silent: bool = False
    fresh_until: float = 0

    @property
    def stale(self) -> bool:
        return time.monotonic() >= self.fresh_until


async def ask(endpoint: Endpoint, http: DirectBackend, last: Report) -> Report:
    root = endpoint.base_url.removesuffix("/v1")
    answers = await asyncio.gather(*(http.page(root + path, endpoint, _PAGE_SECONDS) for path in _PAGES))
    if all(answer is None for answer in answers):
        # A server that is started in the next moment must not be sent a request of a guessed size.
        pause = SILENT_SECONDS if last.window or not endpoint.local else 0
        return replace(last, silent=endpoint.local, fresh_until=time.monotonic() + pause)
    models, props, running, studio = map(as_dict, answers)
    if answers[2] is None and not props and not last.window:
        # Ollama is slow to answer while it loads another model.
        running = as_dict(await http.page(f"{root}/api/ps", endpoint, SILENT_SECONDS))
    is_ollama, is_studio = "models" in running, "data" in studio
    if is_ollama and not _named(running["models"], endpoint.id):
        # Ollama settles a model's window as it loads it, and a request with no prompt does only that.
        await http.page(f"{root}/api/generate", endpoint, _LOAD_SECONDS, post={"model": endpoint.id, "stream": False})
        running = as_dict(await http.page(f"{root}/api/ps", endpoint, _LOAD_SECONDS))
    listed = as_list(models.get("data"))
    # A llama-server with one model serves it under any name.
    entry = _named(listed, endpoint.id) or (as_dict(listed[0]) if len(listed) == 1 and props else {})
    # Only what is loaded counts: the window that a model was trained with is often far larger.
    windows = (
        as_dict(entry.get("meta")).get("n_ctx"),
        as_dict(props.get("default_generation_settings")).get("n_ctx"),
        entry.get("max_model_len"),
        _named(running.get("models"), endpoint.id).get("context_length"),
        _named(studio.get("data"), endpoint.id).get("loaded_context_length"),
    )
    window = next((int(window) for window in map(as_number, windows) if window >= 1), last.window)
    if is_ollama or (is_studio and window is None):
        # Ollama may load the model again with another window at any time. LM Studio loads it at its first request.
        fresh_until = 0.0
    elif window is None and not endpoint.local:
        fresh_until = math.inf
    else:
        fresh_until = time.monotonic() + FRESH_SECONDS
    return Report(
        window,
        serial=props.get("total_slots") == 1,
        cuts_silently=is_ollama,
        wants_max_tokens=is_ollama or is_studio or bool(props),
        fresh_until=fresh_until,
    )


def _named(entries: object, model_id: str) -> dict[str, Any]:
    names = (model_id.lower(), f"{model_id.lower()}:latest")
    named = (it for it in map(as_dict, as_list(entries)) if as_text(it.get("id") or it.get("name")).lower() in names)
    return next(named, {})
