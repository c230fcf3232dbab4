"""A view's messages in the form that every provider accepts."""

from collections.abc import Iterable

from pi_lsp.session.conversation import as_plain
from pi_lsp.session.messages import Block, Message, blocks_of, is_unfinished, text_block, tool_result


def request_messages(messages: Iterable[Message], *, images: bool) -> list[Message]:
    """Plain messages in which each call is followed by exactly one result, whatever was stored."""
    request: list[Message] = []
    awaited: dict[str, int] = {}
    for stored in messages:
        message = as_plain(stored)
        if message is None or is_unfinished(message):
            continue
        if not images and blocks_of(message, "image"):
            message = {**message, "content": without_images(message["content"], "[Image not sent.]")}
        if message["role"] == "toolResult":
            if message["toolCallId"] in awaited:
                request[awaited.pop(message["toolCallId"])] = message
        elif message["content"]:
            request.append(message)
            if message["role"] == "assistant":
                awaited = {}
                for call in blocks_of(message, "toolCall"):
                    awaited[call["id"]] = len(request)
                    request.append(tool_result(call, [text_block("No result was recorded.")], failed=True))
    return request


def without_images(content: list[Block], placeholder: str) -> list[Block]:
    """The content with the placeholder where each image was."""
    return [text_block(placeholder) if block["type"] == "image" else block for block in content]
