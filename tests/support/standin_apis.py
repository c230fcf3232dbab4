"""The server's side of each API. `events` returns the content, then the events that finish a reply."""

import json
import uuid
from typing import NamedTuple

from tests.support.standin_request import Received, Turn, argument_text

SIGNATURE = "c3RhbmQtaW4gc2lnbmF0dXJl"


class Bill(NamedTuple):
    prompt: int  # with the cached tokens
    cached: int
    output: int


class Api:
    base = "/v1"

    def receive(self, path, headers, body, count):
        return Received(self.name, path, headers, body, list(self.turns(body)), self.tools(body), count)

    def tools(self, body):
        return body.get("tools", [])

    def error(self, status, message, code=None):
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def encode(self, events):
        def frame(event):
            if isinstance(event, str):
                return f"data: {event}\n\n"
            name = f"event: {event['type']}\n" if "type" in event else ""
            return f"{name}data: {json.dumps(event)}\n\n"

        return "".join(map(frame, events)).encode()


class Completions(Api):
    name, route = "openai-completions", "/chat/completions"

    def turns(self, body):
        for message in body["messages"]:
            turn = Turn(message["role"].replace("developer", "system"))
            if turn.role == "tool":
                turn.results.append(message["tool_call_id"])
            turn.take(message.get("reasoning_content")).take(message.get("content"))
            for call in message.get("tool_calls", []):
                turn.call(call["id"], **call["function"])
            yield turn

    def tools(self, body):
        return [tool["function"] for tool in body.get("tools", [])]

    def overflow(self, tokens, window):
        message = (
            f"This model's maximum context length is {window} tokens. However, your messages resulted in "
            f"{tokens} tokens. Please reduce the length of the messages."
        )
        return self.error(400, message, "context_length_exceeded")

    def events(self, say, bill):
        head = {"id": _new_id("chatcmpl"), "object": "chat.completion.chunk", "model": "m"}

        def chunk(delta, finish=None):
            return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        deltas = [{"role": "assistant", "content": None}]
        deltas += [{"reasoning_content": piece} for piece in _halves(say.thinking)]
        deltas += [{"content": piece} for piece in _halves(say.text)]
        for index, (name, arguments) in enumerate(say.calls):
            parts = [{"id": _new_id("call"), "type": "function", "function": {"name": name, "arguments": ""}}]
            parts += [{"function": {"arguments": piece}} for piece in _halves(argument_text(arguments))]
            deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]
        usage = {
            "prompt_tokens": bill.prompt,
            "completion_tokens": bill.output,
            "total_tokens": bill.prompt + bill.output,
            "prompt_tokens_details": {"cached_tokens": bill.cached},
        }
        finish = chunk({}, say.stop or ("tool_calls" if say.calls else "stop"))
        return [*map(chunk, deltas)], [finish, {**head, "choices": [], "usage": usage}, "[DONE]"]


class Responses(Api):
    name, route = "openai-responses", "/responses"

    def turns(self, body):
        turns = [Turn("system").take(body.get("instructions"))]
        for item in body["input"]:
            kind = item.get("type", "message")
            role = "tool" if kind == "function_call_output" else item.get("role", "assistant")
            if not role == turns[-1].role == "assistant":
                turns.append(Turn(role.replace("developer", "system")))
            if kind == "function_call":
                turns[-1].call(item["call_id"], item["name"], item["arguments"])
            elif kind == "function_call_output":
                turns[-1].result(item["call_id"], item["output"])
            else:
                turns[-1].take(item.get("summary")).take(item.get("content"))
        return turns

    def overflow(self, tokens, window):
        message = "Your input exceeds the context window of this model. Please adjust your input and try again."
        return self.error(400, message, "context_length_exceeded")

    def events(self, say, bill):
        response = {"id": _new_id("resp"), "model": "m", "status": "in_progress", "output": []}
        events, output = [{"type": "response.created", "response": response}], []

        def add(prefix, start, end, stream, text, **position):
            start["id"] = _new_id(prefix)
            at = {"output_index": len(output)}
            events.append({"type": "response.output_item.added", **at, "item": start})
            delta = {"type": f"response.{stream}.delta", "item_id": start["id"], **at, **position}
            events.extend({**delta, "delta": piece} for piece in _halves(text))
            output.append(start | end)
            events.append({"type": "response.output_item.done", **at, "item": output[-1]})

        if say.thinking:
            end = {
                "summary": [{"type": "summary_text", "text": say.thinking}],
                "encrypted_content": SIGNATURE,
            }
            start = {"type": "reasoning", "summary": []}
            add("rs", start, end, "reasoning_summary_text", say.thinking, summary_index=0)
        if say.text:
            end = {"content": [{"type": "output_text", "text": say.text, "annotations": []}]}
            start = {"type": "message", "role": "assistant", "content": [], "phase": "final_answer"}
            add("msg", start, end, "output_text", say.text, content_index=0)
        for name, arguments in say.calls:
            start = {"type": "function_call", "call_id": _new_id("call"), "name": name, "arguments": ""}
            text = argument_text(arguments)
            add("fc", start, {"arguments": text}, "function_call_arguments", text)
        usage = {
            "input_tokens": bill.prompt,
            "input_tokens_details": {"cached_tokens": bill.cached},
            "output_tokens": bill.output,
            "total_tokens": bill.prompt + bill.output,
        }
        status = "incomplete" if say.stop else "completed"
        details = {"reason": say.stop.replace("length", "max_output_tokens")} if say.stop else None
        final = response | {"status": status, "incomplete_details": details, "output": output, "usage": usage}
        return events, [{"type": f"response.{status}", "response": final}]


class Anthropic(Api):
    name, route, base = "anthropic-messages", "/v1/messages", ""

    def turns(self, body):
        yield Turn("system").take(body.get("system"))
        yield from (Turn(message["role"]).take(message["content"]) for message in body["messages"])

    def error(self, status, message):
        kinds = {401: "authentication_error", 413: "request_too_large", 429: "rate_limit_error"}
        kind = kinds.get(status, "invalid_request_error" if status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def overflow(self, tokens, window):
        return self.error(400, f"prompt is too long: {tokens} tokens > {window} maximum")

    def events(self, say, bill):
        def deltas(kind, field, text):
            return [{"type": f"{kind}_delta", field: piece} for piece in _halves(text)]

        blocks = []
        if say.thinking:
            signed = [{"type": "signature_delta", "signature": SIGNATURE}]
            start = {"type": "thinking", "thinking": "", "signature": ""}
            blocks.append((start, deltas("thinking", "thinking", say.thinking) + signed))
        if say.text:
            blocks.append(({"type": "text", "text": ""}, deltas("text", "text", say.text)))
        for name, arguments in say.calls:
            start = {"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": {}}
            blocks.append((start, deltas("input_json", "partial_json", argument_text(arguments))))
        usage = {"input_tokens": bill.prompt - bill.cached, "cache_read_input_tokens": bill.cached}
        message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": "m", "content": []}
        events = [{"type": "message_start", "message": {**message, "usage": {**usage, "output_tokens": 0}}}]
        for index, (start, parts) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events += [{"type": "content_block_delta", "index": index, "delta": part} for part in parts]
            events.append({"type": "content_block_stop", "index": index})
        stop = (say.stop or ("tool_use" if say.calls else "end_turn")).replace("length", "max_tokens")
        end = {"delta": {"stop_reason": stop}, "usage": {"output_tokens": bill.output}}
        return events, [{"type": "message_delta", **end}, {"type": "message_stop"}]


class Google(Api):
    name, route, base = "google-generative-ai", ":streamGenerateContent", "/v1beta"

    def turns(self, body):
        yield Turn("system").take(body.get("systemInstruction", {}).get("parts"))
        for content in body["contents"]:
            yield Turn(content["role"].replace("model", "assistant")).take(content["parts"])

    def tools(self, body):
        return [tool for group in body.get("tools", []) for tool in group["functionDeclarations"]]

    def error(self, status, message):
        names = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": status, "message": message, "status": names.get(status, "INTERNAL")}}

    def overflow(self, tokens, window):
        message = f"The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window})."
        return self.error(400, message)

    def events(self, say, bill):
        head = {"responseId": _new_id("resp"), "modelVersion": "m"}

        def chunk(part, **end):
            return {**head, "candidates": [{"content": {"role": "model", "parts": [part]}, **end}]}

        # Gemini sends a call whole or not at all, and signs the first one, or else the last part.
        calls = [{"functionCall": {"name": n, "args": args}} for n, args in say.calls if isinstance(args, dict)]
        last = {"text": ""}
        if say.thinking:
            [*calls, last][0]["thoughtSignature"] = SIGNATURE
        parts = [{"text": piece, "thought": True} for piece in _halves(say.thinking)]
        parts += [{"text": piece} for piece in _halves(say.text)]
        stop = say.stop or ("STOP" if len(calls) == len(say.calls) else "MALFORMED_FUNCTION_CALL")
        usage = {
            "promptTokenCount": bill.prompt,
            "cachedContentTokenCount": bill.cached,
            "candidatesTokenCount": bill.output,
            "totalTokenCount": bill.prompt + bill.output,
        }
        end = chunk(last, finishReason=stop.replace("length", "MAX_TOKENS")) | {"usageMetadata": usage}
        return [*map(chunk, parts + calls)], [end]


APIS = {api.name: api for api in (Completions(), Responses(), Anthropic(), Google())}


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _halves(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]
