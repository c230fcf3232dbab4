"""Three ways to count a message: Pi's arithmetic, a quick estimate, and tiktoken."""

from collections.abc import Callable

from pi_lsp.session.messages import Message, compact_json

IMAGE_TOKENS = 1200
# What a chat template adds around a message and around a tool call.
_FRAME_TOKENS = 4
_CALL_FRAME_TOKENS = 20

TextCounter = Callable[[str], int]


def pi_tokens(message: Message) -> int:
    texts, images = _parts(message)
    units = sum(len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2 for text in texts)
    return -(-units // 4) + images * IMAGE_TOKENS


def estimate(text: str) -> int:
    """Needs no vocabulary. Prose and code run at about four characters a token; digits and CJK are denser."""
    data = text.encode("utf-8", "replace")
    digits = len(data) - len(data.translate(None, b"0123456789"))
    return (len(text) + 3) // 4 + digits * 2 // 5 + (len(data) - len(text)) * 3 // 10


def message_tokens(message: Message, count: TextCounter) -> int:
    texts, images = _parts(message)
    if not texts and not images:
        return 0
    calls = sum(block["type"] == "toolCall" for block in message["content"])
    return count("\n".join(texts)) + images * IMAGE_TOKENS + _FRAME_TOKENS + calls * _CALL_FRAME_TOKENS


def _parts(message: Message) -> tuple[list[str], int]:
    """The texts that take up room, and the number of images."""
    role = message["role"]
    if role == "bashExecution":
        return [] if message.get("excludeFromContext") else [message["command"], message["output"]], 0
    if role in ("branchSummary", "compactionSummary"):
        return [message["summary"]], 0
    if role not in ("user", "assistant", "toolResult", "custom", "system"):
        return [], 0
    texts, images = [], 0
    for block in message["content"]:
        if block["type"] == "text":
            texts.append(block["text"])
        elif block["type"] == "thinking":
            texts.append(block["thinking"])
        elif block["type"] == "toolCall":
            texts += [block["name"], compact_json(block["arguments"])]
        else:
            images += 1
    if role == "system":
        texts += filter(None, message.get("sections", {}).values())
        if "toolsAdded" in message:
            texts.append(compact_json(message["toolsAdded"]))
    return texts, images
