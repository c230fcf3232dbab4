"""Make a conversation fit for the model that is about to read it, whichever models wrote it."""

from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from typing import cast

import xxhash

from pi_lsp.models.model import Model
from pi_lsp.models.reply import SIGNATURE_FIELDS
from pi_lsp.session.messages import Block, Message, blocks_of, text_block

Identity = tuple[str, str]

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_UNSEEN_IMAGE = "[An image is left out here, because this model cannot read it.]"


def adapt(messages: list[Message], model: Model, api: str, disowned: Container[Identity]) -> list[Message]:
    """Thinking and signatures go back only to their own model, and no message is empty."""
    adapted: list[Message] = []
    used_ids: set[str] = set()
    renamed: dict[str, list[str]] = {}
    for message in messages:
        if message["role"] == "assistant":
            own = is_own(message, model, api) and identity(message) not in disowned
            content, renamed = list(_said(message, own)), {}
            for index, block in enumerate(content):
                if block["type"] == "toolCall":
                    call_id = _usable_id(block["id"], own, used_ids)
                    renamed.setdefault(block["id"], []).append(call_id)
                    content[index] = {**block, "id": call_id}
            if any(block["type"] == "toolCall" or block.get("text", "").strip() for block in content):
                adapted.append({**message, "content": content})
        elif message["role"] == "toolResult":
            call_id = (renamed.get(message["toolCallId"]) or [message["toolCallId"]]).pop(0)
            adapted.append({**message, "toolCallId": call_id, "content": _shown(message, model, "(no output)")})
        else:
            adapted.append({**message, "content": _shown(message, model, "(empty)")})
    return adapted


def is_own(message: Message, model: Model, api: str) -> bool:
    return (message.get("provider"), message.get("model"), message.get("api")) == (
        model.provider,
        model.id,
        api,
    )


def identity(message: Message) -> Identity:
    return str(message.get("timestamp")), str(message.get("responseId"))


def with_result_images_apart(messages: list[Message]) -> Iterator[Message]:
    """For APIs whose tool results hold only text: the images follow in a user message."""
    for role, run in groupby(messages, lambda message: message["role"]):
        images: list[Block] = []
        for message in run:
            if role == "toolResult" and (found := blocks_of(message, "image")):
                images += found
                yield {**message, "content": [*blocks_of(message, "text"), text_block("(image follows)")]}
            else:
                yield message
        if images:
            yield {"role": "user", "content": [text_block("The images from those tool results:"), *images]}


def with_user_turns_joined(messages: Iterable[Message]) -> Iterator[Message]:
    """Some chat templates refuse two user messages in a row, such as a summary and the next prompt."""
    for role, run in groupby(messages, lambda message: message["role"]):
        if role == "user":
            yield {"role": "user", "content": [block for message in run for block in message["content"]]}
        else:
            yield from run


def without_trailing_thinking(message: Message) -> list[Block]:
    """Anthropic and OpenAI refuse thinking that nothing follows, as in a reply that was cut off."""
    content = list(message["content"])
    while content and content[-1]["type"] == "thinking":
        content.pop()
    return content


def _said(message: Message, own: bool) -> Iterator[Block]:
    for block in message["content"]:
        kind = block["type"]
        if kind not in SIGNATURE_FIELDS or (kind == "thinking" and not own):
            continue
        signature = block.get(SIGNATURE_FIELDS[kind])
        signed = own and isinstance(signature, str) and bool(signature)
        if signed:
            yield block
        elif kind != "text" or block["text"].strip():
            yield cast(Block, {key: value for key, value in block.items() if key != SIGNATURE_FIELDS[kind]})


def _shown(message: Message, model: Model, when_empty: str) -> list[Block]:
    content = []
    for block in message["content"]:
        if block["type"] == "image":
            readable = model.images and block["data"] and block["mimeType"] in _IMAGE_TYPES
            content.append(block if readable else text_block(_UNSEEN_IMAGE))
        elif block["type"] == "text" and block["text"].strip():
            content.append(block)
    return content or [text_block(when_empty)]


def _usable_id(call_id: str, own: bool, used: set[str]) -> str:
    """Foreign ids become nine letters and digits, which every provider accepts.

    They are derived and not random, so that the prompt cache holds from one request to the next.
    """
    while not own or not call_id or call_id in used:
        call_id, own = xxhash.xxh3_64_hexdigest(f"{call_id}.".encode(errors="replace"))[:9], True
    used.add(call_id)
    return call_id
