"""What a server on the user's own machine or network says about itself."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pi_lsp.models.endpoint import Endpoint
from pi_lsp.session.messages import as_dict, as_list, as_number, as_text

# A server may be restarted with another window.
FRESH_SECONDS = 60
SILENT_SECONDS = 10

# llama-server and vLLM, llama-server alone, Ollama, LM Studio.
_PAGES = ("/v1/models", "/props", "/api/ps", "/api/v0/models")


@dataclass(frozen=True)
class Report:
    window: int | None = None
    serial: bool = False
    fresh_until: float = 0

    @property
    def stale(self) -> bool:
        return time.monotonic() >= self.fresh_until


async def ask(endpoint: Endpoint, page: Callable[[Endpoint, str], Awaitable[object]], last: Report) -> Report:
    root = endpoint.base_url.removesuffix("/v1")
    answers = await asyncio.gather(*(page(endpoint, root + path) for path in _PAGES))
    if all(answer is None for answer in answers):
        return Report(last.window, last.serial, time.monotonic() + SILENT_SECONDS)
    models, props, running, studio = map(as_dict, answers)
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
    # Ollama and LM Studio load a model at its first request, and only then state its window.
    loads_later = window is None and ("models" in running or "data" in studio)
    fresh_until = 0 if loads_later else time.monotonic() + FRESH_SECONDS
    return Report(window, props.get("total_slots") == 1, fresh_until)


def _named(entries: object, model_id: str) -> dict[str, Any]:
    names = (model_id, f"{model_id}:latest")
    return next((it for it in map(as_dict, as_list(entries)) if as_text(it.get("id") or it.get("name")) in names), {})
