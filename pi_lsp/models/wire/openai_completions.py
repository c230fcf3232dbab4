"""OpenAI chat completions, and the many servers that speak a dialect of it."""

from typing import Any

import msgspec

from pi_lsp.models.failures import Transient, declined
from pi_lsp.models.history import with_result_images_apart, with_user_turns_joined
from pi_lsp.models.wire.base import EPHEMERAL, Json, Wire, data_url, encode, stored_json
from pi_lsp.session.messages import Block, Message, as_dict, as_list, as_number, as_text, blocks_of, text_of

# The field that thinking came in is stored as its signature, and it goes back in the same one.
_THINKING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text")


class OpenAiCompletions(Wire):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._details: list[Json] = []
        self._call_ids: dict[float, str] = {}
        self.max_tokens_field = as_text(self.compat.get("maxTokensField")) or "max_completion_tokens"

    def url(self) -> str:
        return f"{self.endpoint.base_url}/chat/completions"

    def body(self) -> Json:
        compat, request = self.compat, self.request
        body: Json = {"model": self.model.id, "messages": self._messages(), "stream": True}
        body[self.max_tokens_field] = self.max_tokens
        if request.tools or compat.get("requiresToolsWithToolHistory"):
            body["tools"] = [{"type": "function", "function": msgspec.structs.asdict(tool)} for tool in request.tools]
        if compat.get("supportsUsageInStreaming", True):
            body["stream_options"] = {"include_usage": True}
        if compat.get("supportsStore"):
            body["store"] = False
        if request.cache_key and compat.get("promptCacheKeyMode") == "enabled":
            body["prompt_cache_key"] = request.cache_key[:64]
        if routing := compat.get("openRouterRouting"):
            body["provider"] = routing
        gateway = as_dict(compat.get("vercelGatewayRouting"))
        if request.cache_key and self.endpoint.like == "vercel-ai-gateway":
            # The gateway then adds the cache marks that Claude and others need.
            gateway = gateway | {"caching": "auto"}
        if gateway:
            body["providerOptions"] = {"gateway": gateway}
        if "vllmPriority" in compat:
            body["priority"] = compat["vllmPriority"]
        return body | (self._thinking() if self.model.reasoning else {}) | self.sampling()

    def _thinking(self) -> Json:
        compat, on = self.compat, self.thinks
        says_effort = self.effort and compat.get("supportsReasoningEffort", True)
        effort = {"reasoning_effort": self.effort} if says_effort else {}
        switch = {"thinking": {"type": "enabled" if on else "disabled"}}
        values = {"thinking.enabled": on, "thinking.effort": self.effort, "thinking.budget": self.budget}

        def filled(template: str) -> Json:
            return {
                name: values.get(as_text(value["$var"])) if "$var" in as_dict(value) else value
                for name, value in as_dict(compat.get(template)).items()
            }

        formats: dict[str, Json] = {
            "openrouter": {"reasoning": {"effort": self.effort or "none"}},
            "deepseek": switch | effort,
            "ant-ling": switch | effort,
            "zai": switch | effort,
            "together": {"reasoning": {"enabled": on}} | effort,
            "qwen": {"enable_thinking": on},
            "qwen-chat-template": {"chat_template_kwargs": {"enable_thinking": on, "preserve_thinking": True}},
            "chat-template": {"chat_template_kwargs": filled("chatTemplateKwargs")},
            "baseten": {"chat_template_args": filled("chatTemplateArgs")} | effort,
            "string-thinking": {"thinking": self.effort or "none"},
        }
        fields = formats.get(as_text(compat.get("thinkingFormat")), effort)
        alias = "thinking_token_budget" if compat.get("supportsThinkingTokenBudget") else ""
        budget_field = as_text(compat.get("thinkingTokenBudgetField")) or alias
        return fields | ({budget_field: self.budget} if on and budget_field else {})

    def _messages(self) -> list[Json]:
        role = "developer" if self.model.reasoning and self.compat.get("supportsDeveloperRole") else "system"
        sent: list[Json] = [{"role": role, "content": self.request.system}] if self.request.system else []
        for message in with_user_turns_joined(with_result_images_apart(self.request.messages)):
            if message["role"] == "assistant":
                sent.append(self._assistant(message))
            elif message["role"] == "toolResult":
                name = {"name": message["toolName"]} if self.compat.get("requiresToolResultName") else {}
                sent.append({"role": "tool", "tool_call_id": message["toolCallId"], "content": text_of(message)} | name)
            else:
                if sent and sent[-1]["role"] == "tool" and self.compat.get("requiresAssistantAfterToolResult"):
                    sent.append({"role": "assistant", "content": "I have the tool results."})
                parts = [*map(_user_part, message["content"])] if blocks_of(message, "image") else None
                sent.append({"role": "user", "content": parts or text_of(message)})
        claude = self.compat.get("thinkingFormat") == "openrouter" and "anthropic/" in self.model.id
        if self.request.cache_key and (claude or self.compat.get("cacheControlFormat") == "anthropic"):
            for marked in (*sent[:1], *sent[-1:]):
                _mark_for_cache(marked)
        return sent

    def _assistant(self, message: Message) -> Json:
        compat, text = self.compat, text_of(message)
        sent: Json = {"role": "assistant"}
        if self.model.reasoning and compat.get("requiresReasoningContentOnAssistantMessages"):
            sent["reasoning_content"] = ""
        for block in blocks_of(message, "thinking"):
            signature = block.get("thinkingSignature")
            if compat.get("requiresThinkingAsText"):
                text = f"<thinking>\n{block['thinking']}\n</thinking>\n{text}"
            elif signature in _THINKING_FIELDS:
                sent[signature] = sent.get(signature, "") + block["thinking"]
            elif details := as_list(stored_json(signature)):
                sent["reasoning_details"] = details
        sent["content"] = text or ("" if compat.get("requiresNonNullAssistantContent") else None)
        if calls := blocks_of(message, "toolCall"):
            sent["tool_calls"] = [*map(_tool_call, calls)]
        return sent

    def read(self, event: Json) -> None:
        reply = self.reply
        reply.response_id = reply.response_id or as_text(event.get("id"))
        choice = as_dict(next(iter(as_list(event.get("choices"))), None))
        delta = as_dict(choice.get("delta"))
        self._read_thinking(delta)
        reply.write("text", None, as_text(delta.get("content")) or as_text(delta.get("refusal")))
        # Mistral's reasoning models send a list of parts.
        for part in map(as_dict, as_list(delta.get("content"))):
            for thought in as_list(part.get("thinking")):
                reply.write("thinking", None, as_text(as_dict(thought).get("text")))
            reply.write("text", None, as_text(part.get("text")))
        for call in as_list(delta.get("tool_calls")):
            self._read_call(as_dict(call))
        if usage := as_dict(event.get("usage") or choice.get("usage")):
            cache = as_dict(usage.get("prompt_tokens_details"))
            cached = cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
            prompt = as_number(usage.get("prompt_tokens"))
            # xAI leaves reasoning out of completion_tokens, but not out of the total.
            output = max(as_number(usage.get("completion_tokens")), as_number(usage.get("total_tokens")) - prompt)
            reply.bill(prompt, output, cached, cache.get("cache_write_tokens"))
        match as_text(choice.get("finish_reason")):
            case "":
                pass
            case "length" | "max_tokens" | "model_length" | "model_context_window_exceeded":
                reply.stop = "length"
            case "content_filter" | "sensitive" as reason:
                raise declined(self.model.ref, reason)
            case "error" | "abort" | "network_error" | "insufficient_system_resource" as reason:
                raise Transient(f"{self.model.ref} gave up on its reply ({reason}).")
            case _:
                reply.stop = reply.stop or "stop"

    def _read_thinking(self, delta: Json) -> None:
        # Some servers send the same text under two names.
        if field := next((field for field in _THINKING_FIELDS if as_text(delta.get(field))), None):
            self.reply.write("thinking", None, delta[field])
            self.reply.part("thinking").signature = field
        for piece in map(as_dict, as_list(delta.get("reasoning_details"))):
            self.reply.part("thinking")
            self._add_detail(piece)

    def _add_detail(self, piece: Json) -> None:
        """OpenRouter streams each signed detail in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(as_text(piece.get("type")))
        if field and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            text = as_text(last.get(field)) + as_text(piece.get(field))
            last |= {key: value for key, value in piece.items() if value} | {field: text}
        else:
            self._details.append(piece)

    def _read_call(self, call: Json) -> None:
        function, call_id = as_dict(call.get("function")), as_text(call.get("id"))
        name, index = as_text(function.get("name")), as_number(call.get("index"))
        # Some servers give every call the same index, or none, and only a new id tells them apart.
        if index not in self._call_ids or (name and call_id):
            self._call_ids[index] = call_id
        key = (index, self._call_ids[index])
        part = self.reply.call(key, call_id, name)
        arguments = function.get("arguments")
        self.reply.write(
            "toolCall", key, encode(arguments).decode() if isinstance(arguments, dict) else as_text(arguments)
        )
        google = as_dict(as_dict(call.get("extra_content")).get("google"))
        part.signature = as_text(google.get("thought_signature")) or part.signature

    def finish(self) -> None:
        if self._details:
            self.reply.part("thinking").signature = encode(self._details).decode()
        if not self.compat.get("supportsFinishReason", True):
            self.reply.stop = self.reply.stop or "stop"
        super().finish()


def _user_part(block: Block) -> Json:
    if block["type"] == "image":
        return {"type": "image_url", "image_url": {"url": data_url(block)}}
    return {"type": "text", "text": block["text"]}


def _tool_call(call: Block) -> Json:
    function = {"name": call["name"], "arguments": encode(call["arguments"]).decode()}
    sent: Json = {"id": call["id"], "type": "function", "function": function}
    # Gemini's own signatures are base64. One that is JSON came from somewhere else.
    if (signature := call.get("thoughtSignature")) and not signature.startswith("{"):
        sent["extra_content"] = {"google": {"thought_signature": signature}}
    return sent


def _mark_for_cache(message: Json) -> None:
    content: Any = message["content"]
    if content:
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message["content"] = [*parts[:-1], parts[-1] | EPHEMERAL]
