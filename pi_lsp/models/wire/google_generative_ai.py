"""Gemini's streamGenerateContent."""

import re
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from pi_lsp.models.failures import StaleSignature, Transient, declined
from pi_lsp.models.history import with_result_images_apart
from pi_lsp.models.reply import SIGNATURE_FIELDS, PartType
from pi_lsp.models.wire.base import Json, Wire, encode
from pi_lsp.session.messages import Message, as_dict, as_list, as_number, as_text, text_of

# Gemini 3 and later take a thinking level, match results to calls by id, and insist on signed calls.
_SINCE_3 = re.compile(r"gemini-(?![12]\.)|gemma-[4-9]")
# Google's documented stand-in for the signature of a call that another model made.
_UNSIGNED = "skip_thought_signature_validator"
_MIN_PRO_BUDGET = 128
_WORTH_RETRYING = ("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "OTHER")


class GoogleGenerativeAi(Wire):
    # Parts come with no index. A new one starts when the kind changes, and after a call or a signature.
    _position = 0
    _open: PartType | None = None

    def url(self) -> str:
        name = quote(self.model.id.removeprefix("models/"), safe="")
        return f"{self.endpoint.base_url}/models/{name}:streamGenerateContent?alt=sse"

    @staticmethod
    def key_headers(key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def body(self) -> Json:
        request = self.request
        contents = []
        for role, run in groupby(with_result_images_apart(request.messages), lambda message: message["role"]):
            parts = [part for message in run for part in self._parts(message)]
            if self._since_3() and (call := next((part for part in parts if "functionCall" in part), None)):
                call.setdefault("thoughtSignature", _UNSIGNED)
            contents.append({"role": "model" if role == "assistant" else "user", "parts": parts})
        thinking = {"thinkingConfig": self._thinking()} if self.model.reasoning else {}
        body: Json = {
            "contents": contents,
            "generationConfig": {"maxOutputTokens": self.max_tokens, **thinking},
        }
        if request.system:
            body["systemInstruction"] = {"parts": [{"text": request.system}]}
        if request.tools:
            declared = [
                {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}
                for tool in request.tools
            ]
            body["tools"] = [{"functionDeclarations": declared}]
        return body

    def _since_3(self) -> bool:
        return _SINCE_3.search(self.model.id) is not None

    def _thinking(self) -> Json:
        shown = {"includeThoughts": self.thinks}
        if self.compat.get("thinkingConfig", "level" if self._since_3() else "budget") == "level":
            # LOW is the least that every such model accepts.
            mapped = self.endpoint.settings.thinking_level_map.get(self.level)
            level = mapped or ("low" if self.level in ("off", "minimal") else self.level)
            return shown | {"thinkingLevel": level.upper()}
        return shown | {"thinkingBudget": max(self.budget, _MIN_PRO_BUDGET if "-pro" in self.model.id else 0)}

    def _parts(self, message: Message) -> Iterator[Json]:
        def with_id(call_id: str) -> Json:
            return {"id": call_id} if self.compat.get("requiresToolCallId", self._since_3()) else {}

        if message["role"] == "toolResult":
            response = {"error" if message.get("isError") else "output": text_of(message)}
            result = {"name": message["toolName"], "response": response}
            yield {"functionResponse": result | with_id(message["toolCallId"])}
            return
        for block in message["content"]:
            signature = block.get(SIGNATURE_FIELDS.get(block["type"], ""))
            signed: Json = {"thoughtSignature": signature} if signature else {}
            if block["type"] == "image":
                yield {"inlineData": {"mimeType": block["mimeType"], "data": block["data"]}}
            elif block["type"] == "toolCall":
                call = {"name": block["name"], "args": block["arguments"]}
                yield {"functionCall": call | with_id(block["id"]), **signed}
            elif block["type"] == "text":
                yield {"text": block["text"], **signed}
            elif block["thinking"] or signed:
                yield {"text": block["thinking"], "thought": True, **signed}

    def read(self, event: Json) -> None:
        reply = self.reply
        reply.response_id = reply.response_id or as_text(event.get("responseId"))
        candidate = as_dict(next(iter(as_list(event.get("candidates"))), None))
        for part in as_list(as_dict(candidate.get("content")).get("parts")):
            self._read_part(as_dict(part))
        if usage := as_dict(event.get("usageMetadata")):
            output = as_number(usage.get("candidatesTokenCount")) + as_number(usage.get("thoughtsTokenCount"))
            reply.bill(usage.get("promptTokenCount"), output, usage.get("cachedContentTokenCount"))
        if blocked := as_text(as_dict(event.get("promptFeedback")).get("blockReason")):
            raise declined(self.model.ref, blocked)
        reason = as_text(candidate.get("finishReason"))
        if reason in ("STOP", "MAX_TOKENS", "CONTINUATION"):
            reply.stop = "stop" if reason == "STOP" else "length"
        elif reason in _WORTH_RETRYING:
            raise Transient(f"{self.model.ref} gave up on its reply ({reason}).")
        elif reason == "MISSING_THOUGHT_SIGNATURE":
            raise StaleSignature(str(declined(self.model.ref, reason)), "refused")
        elif reason not in ("", "FINISH_REASON_UNSPECIFIED"):
            raise declined(self.model.ref, reason)

    def _read_part(self, part: Json) -> None:
        call, signature = as_dict(part.get("functionCall")), as_text(part.get("thoughtSignature"))
        kind: PartType = "toolCall" if call else "thinking" if part.get("thought") else "text"
        text = encode(call.get("args") or {}).decode() if call else as_text(part.get("text"))
        if not text and not signature:
            return
        self._position += kind != self._open
        self._open = None if call or signature else kind
        if call:
            self.reply.call(self._position, as_text(call.get("id")), as_text(call.get("name")))
        self.reply.write(kind, self._position, text)
        self.reply.part(kind, self._position).signature = signature
