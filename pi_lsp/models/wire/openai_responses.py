"""OpenAI responses, with nothing stored on the server.

As in Pi's files, a reasoning item is kept whole as the thinking's signature, a message's id and phase
are the text's signature, and a tool call's id is "call id|item id".
"""

from collections.abc import Iterator

import msgspec

from pi_lsp.models.failures import Reported, declined
from pi_lsp.models.history import without_trailing_thinking
from pi_lsp.models.reply import PartType
from pi_lsp.models.wire.base import Json, Wire, data_url, encode, stored_json
from pi_lsp.session.messages import Block, Message, as_dict, as_list, as_text, blocks_of, text_of

_MIN_OUTPUT_TOKENS = 16
_DELTAS: dict[str, PartType] = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "text",
    "response.reasoning_text.delta": "thinking",
    "response.reasoning_summary_text.delta": "thinking",
    "response.function_call_arguments.delta": "toolCall",
}


class OpenAiResponses(Wire):
    def url(self) -> str:
        return f"{self.endpoint.base_url}/responses"

    def body(self) -> Json:
        compat, request = self.compat, self.request
        role = "developer" if self.model.reasoning and compat.get("supportsDeveloperRole", True) else "system"
        items: list[Json] = [{"role": role, "content": request.system}] if request.system else []
        items += [item for message in request.messages for item in _items(message)]
        body: Json = {"model": self.model.id, "input": items, "stream": True, "store": False}
        if compat.get("supportsMaxOutputTokens", True):
            body["max_output_tokens"] = max(self.max_tokens, _MIN_OUTPUT_TOKENS)
        if request.tools:
            # Strict is the default here, and would make every optional argument required.
            body["tools"] = [
                {"type": "function", **msgspec.structs.asdict(tool), "strict": False} for tool in request.tools
            ]
        if request.cache_key and compat.get("promptCacheKeyMode") != "disabled":
            body["prompt_cache_key"] = request.cache_key[:64]
        if self.effort:
            body["reasoning"] = {"effort": self.effort} | ({"summary": "auto"} if self.thinks else {})
        if self.model.reasoning:
            body["include"] = ["reasoning.encrypted_content"]
        return body | self.sampling()

    def read(self, event: Json) -> None:
        name, item = as_text(event.get("type")), as_dict(event.get("item"))
        # llama-server sends no output_index, and some gateways change an item's id between events.
        key = repr(event.get("output_index", item.get("id") or item.get("call_id") or event.get("item_id")))
        response = as_dict(event.get("response"))
        self.reply.response_id = as_text(response.get("id")) or self.reply.response_id
        if kind := _DELTAS.get(name):
            self.reply.write(kind, key, as_text(event.get("delta")))
        elif name == "response.reasoning_summary_part.added" and event.get("summary_index"):
            self.reply.write("thinking", key, "\n\n")
        elif name in ("response.output_item.added", "response.output_item.done"):
            self._read_item(key, item, done=name.endswith("done"))
        elif name == "response.failed":
            raise Reported({"error": response.get("error") or "The response failed."})
        elif name in ("response.completed", "response.incomplete"):
            self._read_end(response, cut_off=name.endswith("incomplete"))

    def _read_item(self, key: str, item: Json, *, done: bool) -> None:
        reply, item_id = self.reply, as_text(item.get("id"))
        if item.get("type") == "function_call":
            call_id = as_text(item.get("call_id"))
            both = f"{call_id}|{item_id}" if call_id and item_id else call_id
            part = reply.call(key, both, as_text(item.get("name")))
            if done and (arguments := as_text(item.get("arguments"))):
                part.pieces, part.half = [arguments], ""
        elif item.get("type") == "reasoning" and done:
            if not reply.part("thinking", key).pieces:
                reply.write("thinking", key, _text(item.get("summary") or item.get("content"), "\n\n"))
            reply.part("thinking", key).signature = encode(item).decode()
        elif item.get("type") == "reasoning":
            reply.part("thinking", key)
        elif item.get("type") == "message" and done:
            part = reply.part("text", key)
            if not part.pieces:
                reply.write("text", key, _text(item.get("content"), ""))
            phase = {"phase": item["phase"]} if as_text(item.get("phase")) else {}
            part.signature = encode({"v": 1, "id": item_id, **phase}).decode() if item_id else ""

    def _read_end(self, response: Json, *, cut_off: bool) -> None:
        reply, usage = self.reply, as_dict(response.get("usage"))
        cache = as_dict(usage.get("input_tokens_details"))
        cached = cache.get("cached_tokens"), cache.get("cache_write_tokens")
        reply.bill(usage.get("input_tokens"), usage.get("output_tokens"), *cached)
        if as_dict(response.get("incomplete_details")).get("reason") == "content_filter":
            raise declined(self.model.ref, "content_filter")
        # llama-server calls every reply completed, so only the counts show that one was cut off.
        at_limit = reply.usage["output"] == max(self.max_tokens, _MIN_OUTPUT_TOKENS)
        window_full = abs(reply.usage["totalTokens"] - self.model.context_window) <= 1
        cut_off = cut_off or response.get("status") == "incomplete"
        reply.stop = "length" if cut_off or (self.model.local and (at_limit or window_full)) else "stop"
        self.ended = True


def _items(message: Message) -> Iterator[Json]:
    if message["role"] == "assistant":
        yield from _assistant_items(without_trailing_thinking(message))
    elif message["role"] == "toolResult":
        output = [*map(_input_part, message["content"])] if blocks_of(message, "image") else text_of(message)
        yield {
            "type": "function_call_output",
            "call_id": message["toolCallId"].partition("|")[0],
            "output": output,
        }
    else:
        yield {"role": "user", "content": [*map(_input_part, message["content"])]}


def _assistant_items(content: list[Block]) -> Iterator[Json]:
    # An item that has an id is refused without the reasoning that led to it, so ids go only with that.
    reasoned = False
    for block in content:
        if block["type"] == "thinking":
            item = as_dict(stored_json(block.get("thinkingSignature")))
            if item.get("encrypted_content") or item.get("content"):
                reasoned = True
                yield item
        elif block["type"] == "text":
            stored = as_dict(stored_json(block.get("textSignature")))
            phase = {"phase": stored["phase"]} if stored.get("phase") else {}
            if reasoned and stored.get("id"):
                parts = [{"type": "output_text", "text": block["text"], "annotations": []}]
                item = {"type": "message", "id": stored["id"], "status": "completed", "content": parts}
            else:
                # The form of an output item requires an id.
                item = {"type": "message", "content": block["text"]}
            yield {"role": "assistant", **item, **phase}
        else:
            call_id, _, item_id = block["id"].partition("|")
            call = {
                "call_id": call_id,
                "name": block["name"],
                "arguments": encode(block["arguments"]).decode(),
            }
            yield {"type": "function_call", **call} | ({"id": item_id} if reasoned and item_id else {})


def _input_part(block: Block) -> Json:
    if block["type"] == "image":
        return {"type": "input_image", "image_url": data_url(block), "detail": "auto"}
    return {"type": "input_text", "text": block["text"]}


def _text(parts: object, separator: str) -> str:
    return separator.join(as_text(part.get("text") or part.get("refusal")) for part in map(as_dict, as_list(parts)))
