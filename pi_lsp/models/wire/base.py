"""What the wire formats share."""

import json
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

import msgspec

from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.failures import Reported, Transient
from pi_lsp.models.model import LEVELS, Model, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import Block, as_dict, well_formed

Json = dict[str, Any]

EPHEMERAL = {"cache_control": {"type": "ephemeral"}}
_THINKING_BUDGETS = {"off": 0, "minimal": 1024, "low": 2048, "medium": 8192}
_HIGH_THINKING_BUDGET = 16_384


class Wire(ABC):
    """One attempt at one request, whose messages have been through `history.adapt`."""

    def __init__(self, endpoint: Endpoint, model: Model, request: Request, reply: Reply) -> None:
        self.endpoint, self.model, self.request, self.reply = endpoint, model, request, reply
        self.compat = endpoint.compat
        self.max_tokens = max(1, min(request.max_tokens, model.max_tokens))
        levels = endpoint.settings.thinking_level_map
        self.level = _nearest_level(request.thinking, model.thinking_levels)
        self.thinks = self.level != "off"
        # The provider's word for the level, or None to leave it unsaid.
        self.effort = levels.get(self.level, self.level if self.thinks else None) if model.reasoning else None
        # Thinking counts towards the output limit, and must leave room for an answer.
        self.budget = min(_THINKING_BUDGETS.get(self.level, _HIGH_THINKING_BUDGET), self.max_tokens * 3 // 4)
        # Whether the stream's last event has come.
        self.ended = False

    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def body(self) -> Json: ...

    @abstractmethod
    def read(self, event: Json) -> None:
        """Take in one event, of which no field can be trusted to have its documented type."""

    @staticmethod
    def key_headers(key: str | None) -> dict[str, str]:
        """The headers that any request to this API needs."""
        return bearer(key)

    def headers(self, key: str | None) -> dict[str, str]:
        return self.key_headers(key)

    def feed(self, data: str) -> None:
        if data.strip() == "[DONE]":
            self.ended = True
        elif data.strip():
            try:
                event = as_dict(json.loads(data))
                if event.get("error") or event.get("type") == "error":
                    raise Reported(data)
                self.read(event)
            except (ValueError, RecursionError):
                raise Transient(f"{self.model.ref} sent a damaged event.") from None

    def finish(self) -> None:
        """Called when the stream has closed cleanly. Raises unless the reply is whole."""
        if self.reply.stop is None:
            raise Transient(f"{self.model.ref} broke off in the middle of its reply.")
        if self.reply.message()["stopReason"] == "error":
            raise Transient(f"{self.model.ref} wrote a tool call that is not valid JSON.")

    def sampling(self) -> Json:
        settings = self.endpoint.settings
        return settings.sampling_params | settings.sampling_params_by_thinking_level.get(self.level, {})


def bearer(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def data_url(image: Block) -> str:
    return f"data:{image['mimeType']};base64,{image['data']}"


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return well_formed(json.dumps(value, ensure_ascii=False)).encode()


def stored_json(signature: str | None) -> object:
    """Some signatures are JSON, written by us or by Pi."""
    with suppress(ValueError, RecursionError):
        return json.loads(signature or "")
    return None


def _nearest_level(wanted: str, levels: tuple[str, ...]) -> str:
    """The wanted level if the model has it, else the next one up, else the next one down."""
    start = LEVELS.index(wanted) if wanted in LEVELS else 0
    return next((level for level in (*LEVELS[start:], *reversed(LEVELS[:start])) if level in levels), "off")
