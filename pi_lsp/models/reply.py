"""An assistant message as it streams in."""

import json
import secrets
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal

import msgspec

from pi_lsp.models.model import Model
from pi_lsp.models.prices import priced
from pi_lsp.session.messages import Message, Usage, as_number, normalize, normalize_content, now_ms, well_formed

PartType = Literal["text", "thinking", "toolCall"]

SIGNATURE_FIELDS = {"text": "textSignature", "thinking": "thinkingSignature", "toolCall": "thoughtSignature"}


class Part(msgspec.Struct):
    kind: PartType
    # Its text, or the JSON of a call's arguments.
    pieces: list[str] = msgspec.field(default_factory=list)
    signature: str = ""
    redacted: bool = False
    id: str = ""
    name: str = ""
    # The first half of a surrogate pair whose second half is still to come.
    half: str = ""


class Reply:
    """The wire formats fill it, naming each part by a key of their own."""

    def __init__(self, model: Model, on_delta: Callable[[str, str], None] | None = None) -> None:
        self._model = model
        self._on_delta = on_delta or (lambda kind, text: None)
        self.api = ""
        self.reset()

    def reset(self, taken_ids: Iterable[str] = ()) -> None:
        """Start again. `taken_ids` are those of earlier tool calls, since some servers repeat theirs."""
        self._parts: dict[tuple[PartType, Hashable], Part] = {}
        self._taken_ids = set(taken_ids)
        self._timestamp = now_ms()
        self.response_id = ""
        # Further fields of the message.
        self.extras: dict[str, str] = {}
        self.usage: Usage = priced({}, self._model.rates)
        # None until the provider has said how the reply ends.
        self.stop: Literal["stop", "length"] | None = None

    def drop_parts(self) -> None:
        """Forget the content, so that a final version can take its place."""
        self._parts = {}

    def message(self) -> Message:
        """The message so far. One that the provider did not finish has the stop reason "error"."""
        blocks = [self._block(part) for part in self._parts.values()]
        content = [block for block in blocks if block]
        stop_reason: str = self.stop or "error"
        if stop_reason == "stop" and None in blocks:
            stop_reason = "error"
        elif stop_reason == "stop" and any(block["type"] == "toolCall" for block in content):
            stop_reason = "toolUse"
        message = {
            "role": "assistant",
            "content": content,
            "api": self.api,
            "provider": self._model.provider,
            "model": self._model.id,
            "usage": self.usage,
            "stopReason": stop_reason,
            "timestamp": self._timestamp,
            **self.extras,
        }
        return normalize(message | ({"responseId": well_formed(self.response_id)} if self.response_id else {}))

    def part(self, kind: PartType, key: Hashable = None) -> Part:
        if (kind, key) not in self._parts:
            self._parts[kind, key] = Part(kind)
        return self._parts[kind, key]

    def write(self, kind: PartType, key: Hashable, text: str) -> None:
        if not text:
            return
        part = self.part(kind, key)
        text, part.half = part.half + text, ""
        if "\ud800" <= text[-1] <= "\udbff":
            text, part.half = text[:-1], text[-1]
        if text := well_formed(text):
            part.pieces.append(text)
            if kind != "toolCall":
                self._on_delta(kind, text)

    def call(self, key: Hashable, call_id: str, name: str) -> Part:
        """Start a tool call, or give a name to one that had none."""
        part = self.part("toolCall", key)
        if not part.id:
            part.id = well_formed(call_id)
            while not part.id or part.id in self._taken_ids:
                # Nine letters and digits, which every provider accepts.
                part.id = secrets.token_hex(5)[:9]
            self._taken_ids.add(part.id)
        if name and not part.name:
            part.name = well_formed(name)
            self._on_delta("toolCall", part.name)
        return part

    def bill(self, prompt: object, output: object, cache_read: object, cache_write: object = 0) -> None:
        """`prompt` counts the cached tokens too."""
        cached = {"cacheRead": as_number(cache_read), "cacheWrite": as_number(cache_write)}
        fresh = max(0, as_number(prompt) - sum(cached.values()))
        self.usage = priced({"input": fresh, "output": as_number(output), **cached}, self._model.rates)

    def _block(self, part: Part) -> dict[str, Any] | None:
        """None for a broken tool call, and empty for a part with nothing in it."""
        text = "".join(part.pieces)
        extras: dict[str, Any] = {"redacted": True} if part.redacted else {}
        if part.signature:
            extras[SIGNATURE_FIELDS[part.kind]] = well_formed(part.signature)
        if part.kind != "toolCall":
            return {"type": part.kind, part.kind: text, **extras} if text or extras else {}
        # No arguments at all is a whole call only if the reply ran to its end.
        arguments = {} if self.stop == "stop" and not text.strip() else _parse_arguments(text)
        if arguments is None or not part.name:
            return None
        return {"type": "toolCall", "id": part.id, "name": part.name, "arguments": arguments, **extras}


def _parse_arguments(text: str) -> dict[str, Any] | None:
    try:
        # Written out again, because an escape in the JSON may stand for half a pair.
        plain = json.dumps(json.loads(text), ensure_ascii=False, allow_nan=False)
        arguments = json.loads(well_formed(plain))
    except (ValueError, RecursionError):
        return None
    kept = normalize_content([{"type": "toolCall", "arguments": arguments}])[0]["arguments"]
    return kept if kept is arguments else None
