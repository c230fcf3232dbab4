"""Anthropic messages."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pi_lsp.models.failures import declined
from pi_lsp.models.history import without_trailing_thinking
from pi_lsp.models.wire.base import EPHEMERAL, Json, Wire, encode
from pi_lsp.session.messages import Block, Message, as_dict, as_number, as_text

_MIN_BUDGET = 1024
_PROMPT_FIELDS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicMessages(Wire):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._usage: dict[str, float] = dict.fromkeys((*_PROMPT_FIELDS, "output_tokens"), 0)
        # Arguments that came whole with the start of a call, as some compatible servers send them.
        self._whole_arguments: dict[float, str] = {}

    def url(self) -> str:
        return f"{self.endpoint.base_url.removesuffix('/v1')}/v1/messages"

    @staticmethod
    def key_headers(key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def headers(self, key: str | None) -> dict[str, str]:
        headers = self.key_headers(key)
        if self.endpoint.provider == "anthropic" and self.thinks and not self._takes_effort():
            headers["anthropic-beta"] = "interleaved-thinking-2025-05-14"
        return headers

    def body(self) -> Json:
        request = self.request
        turns: list[Json] = [
            {"role": role, "content": [block for message in run for block in self._blocks(message)]}
            for role, run in groupby(request.messages, lambda it: it["role"].replace("toolResult", "user"))
        ]
        body: Json = {
            "model": self.model.id,
            "max_tokens": self.max_tokens,
            "stream": True,
            "messages": turns,
        }
        cached = EPHEMERAL if request.cache_key else {}
        # The mark before the last is where the previous request ended. The cache looks back only 20 blocks.
        for turn in [turn for turn in turns if turn["role"] == "user"][-2:]:
            turn["content"][-1] |= cached
        if request.system.strip():
            body["system"] = [{"type": "text", "text": request.system, **cached}]
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
        if self.thinks and self._takes_effort():
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
            body["output_config"] = {"effort": "low" if self.effort == "minimal" else self.effort}
        elif self.thinks and self.budget >= _MIN_BUDGET:
            body["thinking"] = {"type": "enabled", "budget_tokens": self.budget}
        return body

    def _takes_effort(self) -> bool:
        return bool(self.compat.get("forceAdaptiveThinking"))

    def _blocks(self, message: Message) -> Iterator[Json]:
        if message["role"] == "toolResult":
            result = {"tool_use_id": message["toolCallId"], "is_error": message.get("isError", False)}
            yield {"type": "tool_result", **result, "content": [*map(_plain, message["content"])]}
            return
        for block in without_trailing_thinking(message):
            signature = block.get("thinkingSignature", "")
            if block["type"] == "toolCall":
                yield {
                    "type": "tool_use",
                    "id": block["id"],
                    "name": block["name"],
                    "input": block["arguments"],
                }
            elif block["type"] != "thinking":
                yield _plain(block)
            elif signature and block.get("redacted"):
                yield {"type": "redacted_thinking", "data": signature}
            elif signature or self.compat.get("allowEmptySignature"):
                yield {"type": "thinking", "thinking": block["thinking"], "signature": signature}

    def read(self, event: Json) -> None:
        reply, index, delta = self.reply, as_number(event.get("index")), as_dict(event.get("delta"))
        match event.get("type"):
            case "message_start":
                message = as_dict(event.get("message"))
                reply.response_id = as_text(message.get("id"))
                self._read_usage(message)
            case "content_block_start":
                self._read_start(index, as_dict(event.get("content_block")))
            case "content_block_delta":
                self._read_content(index, delta)
            case "content_block_stop":
                if (arguments := self._whole_arguments.pop(index, "")) and not reply.part("toolCall", index).pieces:
                    reply.write("toolCall", index, arguments)
            case "message_delta":
                self._read_usage(event)
                self._read_stop(as_text(delta.get("stop_reason")))
            case "message_stop":
                self.ended = True

    def _read_start(self, index: float, block: Json) -> None:
        if block.get("type") == "tool_use":
            self.reply.call(index, as_text(block.get("id")), as_text(block.get("name")))
            if block.get("input"):
                self._whole_arguments[index] = encode(block["input"]).decode()
        elif block.get("type") == "redacted_thinking":
            part = self.reply.part("thinking", index)
            part.signature, part.redacted = as_text(block.get("data")), True
        else:
            self._read_content(index, block)

    def _read_content(self, index: float, content: Json) -> None:
        self.reply.write("text", index, as_text(content.get("text")))
        self.reply.write("thinking", index, as_text(content.get("thinking")))
        self.reply.write("toolCall", index, as_text(content.get("partial_json")))
        if signature := as_text(content.get("signature")):
            self.reply.part("thinking", index).signature += signature

    def _read_usage(self, holder: Json) -> None:
        # Counts are cumulative, and a later event may leave any of them out.
        usage, counts = as_dict(holder.get("usage")), self._usage
        for field in counts:
            counts[field] = as_number(usage.get(field)) or counts[field]
        fresh, read, written = (counts[field] for field in _PROMPT_FIELDS)
        self.reply.bill(fresh + read + written, counts["output_tokens"], read, written)

    def _read_stop(self, reason: str) -> None:
        if reason == "refusal":
            raise declined(self.model.ref, reason)
        if reason:
            self.reply.stop = "length" if reason in ("max_tokens", "model_context_window_exceeded") else "stop"


def _plain(block: Block) -> Json:
    if block["type"] == "image":
        return {
            "type": "image",
            "source": {"type": "base64", "media_type": block["mimeType"], "data": block["data"]},
        }
    return {"type": "text", "text": block["text"]}
