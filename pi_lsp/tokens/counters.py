"""Three ways to count a message: Pi's arithmetic, a quick estimate, and tiktoken."""

import string
from collections.abc import Callable
from functools import cache

from pi_lsp.session.messages import Message, compact_json

IMAGE_TOKENS = 1200
# What a chat template adds around a message and around a tool call.
_FRAME_TOKENS = 4
_CALL_FRAME_TOKENS = 20

# What a small letter costs, and what other bytes cost on top, fitted to tiktoken on code, output and several languages.
_LETTER_TOKENS = 0.16
_BYTES = {
    string.ascii_uppercase.encode(): 0.8,
    string.digits.encode(): 0.55,
    string.punctuation.encode(): 0.37,
    b" \t": 0.09,
    # The first byte of a character that takes three or four, such as a Chinese one.
    bytes(range(0xE0, 0x100)): 0.62,
}
_CLASSES = bytes(next((group[0] for group in _BYTES if byte in group), 0) for byte in range(256))
_EXTRA_TOKENS = [(group[:1], extra) for group, extra in _BYTES.items()]
# A run of capitals or of punctuation is a word or a rule, and no denser than prose.
_EXTRA_TOKENS += [(name * 6, -6 * extra) for name, extra in _EXTRA_TOKENS if name in (b"A", b"!")]
_SAMPLED_FROM_CHARS, _SAMPLES, _SAMPLE_CHARS = 4000, 12, 200

TextCounter = Callable[[str], int]


def pi_tokens(message: Message) -> int:
    texts, images = _parts(message)
    units = sum(len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2 for text in texts)
    return -(-units // 4) + images * IMAGE_TOKENS


def estimate(text: str) -> int:
    """Needs no vocabulary. Prose runs at about four characters a token; hashes, data and other scripts are denser."""
    if len(text) > _SAMPLED_FROM_CHARS:
        starts = range(0, len(text), len(text) // _SAMPLES)
        sample = "".join(text[start : start + _SAMPLE_CHARS] for start in starts)
        return estimate(sample) * len(text) // len(sample)
    classes = text.encode("utf-8", "replace").translate(_CLASSES)
    dense = _LETTER_TOKENS * len(text) + sum([extra * classes.count(name) for name, extra in _EXTRA_TOKENS])
    return max((len(text) + 3) // 4, round(dense))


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


@cache
def message_counter(count: TextCounter) -> Callable[[Message], int]:
    """Always the same function for the same counter, so that what it has counted can be remembered."""
    return lambda message: message_tokens(message, count)


quick_count = message_counter(estimate)
