"""Messages, in the JSON shape that Pi stores.

Every message that leaves the store has been through `normalize`, so the fields of its role are
present and well typed, and `content` is always a list of blocks. Treat them as read-only.
"""

import time
from typing import Any, TypedDict, cast

import msgspec

MAX_ARGUMENT_DEPTH = 200


class Block(TypedDict, total=False):
    type: str  # text, image, thinking or toolCall
    text: str
    textSignature: str
    data: str
    mimeType: str
    thinking: str
    thinkingSignature: str
    redacted: bool
    id: str
    name: str
    arguments: dict[str, Any]
    thoughtSignature: str


class Cost(TypedDict):
    input: float
    output: float
    cacheRead: float
    cacheWrite: float
    total: float


class Usage(TypedDict):
    """`input` leaves out the cached tokens."""

    input: int
    output: int
    cacheRead: int
    cacheWrite: int
    totalTokens: int
    cost: Cost


class Message(TypedDict, total=False):
    role: str  # system, user, assistant, toolResult, bashExecution, custom, or one of the two summaries
    content: list[Block]
    timestamp: int
    # assistant
    api: str
    provider: str
    model: str
    responseId: str
    usage: Usage
    stopReason: str  # stop, length, toolUse, error or aborted
    errorMessage: str
    # toolResult
    toolCallId: str
    toolName: str
    isError: bool
    details: Any
    # bashExecution
    command: str
    output: str
    exitCode: int | None
    cancelled: bool
    truncated: bool
    excludeFromContext: bool
    # branchSummary and compactionSummary
    summary: str
    # system
    sections: dict[str, str | None]
    toolsAdded: list[dict[str, Any]]
    toolsRemoved: list[dict[str, Any]]


_ROLE_TEXT = {
    "assistant": ("api", "provider", "model", "stopReason"),
    "toolResult": ("toolCallId", "toolName"),
    "bashExecution": ("command", "output"),
    "branchSummary": ("summary",),
    "compactionSummary": ("summary",),
}
_BLOCK_TEXT = {
    "text": ("text",),
    "image": ("data", "mimeType"),
    "thinking": ("thinking",),
    "toolCall": ("id", "name"),
}
_TOKEN_FIELDS = ("input", "output", "cacheRead", "cacheWrite")


def normalize(stored: object) -> Message:
    message = dict(as_dict(stored))
    role = message["role"] = as_text(message.get("role")).replace("hookMessage", "custom")
    for field in _ROLE_TEXT.get(role, ()):
        message[field] = as_text(message.get(field))
    message["content"] = normalize_content(message.get("content"))
    if role == "assistant":
        message["usage"] = normalize_usage(message.get("usage"))
        if "errorMessage" in message:
            message["errorMessage"] = as_text(message["errorMessage"])
    elif role == "toolResult":
        message["isError"] = bool(message.get("isError"))
    elif role == "system":
        sections = as_dict(message.get("sections")).items()
        message["sections"] = {name: text if isinstance(text, str) else None for name, text in sections}
        for field in ("toolsAdded", "toolsRemoved"):
            if field in message:
                message[field] = [_shallow(tool) for tool in as_list(message[field])]
    return cast(Message, message)


def normalize_content(content: object) -> list[Block]:
    if isinstance(content, str):
        return [text_block(content)]
    blocks = []
    for block in as_list(content):
        if fields := _BLOCK_TEXT.get(as_text(as_dict(block).get("type"))):
            for field in fields:
                block[field] = as_text(block.get(field))
            if block["type"] == "toolCall":
                block["arguments"] = _shallow(block.get("arguments"))
            blocks.append(block)
    return blocks


def normalize_usage(stored: object) -> Usage:
    usage = as_dict(stored)
    cost = as_dict(usage.get("cost"))
    tokens: dict[str, Any] = {field: int(as_number(usage.get(field))) for field in _TOKEN_FIELDS}
    tokens["totalTokens"] = int(as_number(usage.get("totalTokens"))) or sum(tokens.values())
    tokens["cost"] = {field: as_number(cost.get(field)) for field in (*_TOKEN_FIELDS, "total")}
    return cast(Usage, tokens)


def sum_usage(*usages: Usage) -> Usage:
    parts: tuple[Any, ...] = usages
    total: dict[str, Any] = {f: sum(part[f] for part in parts) for f in (*_TOKEN_FIELDS, "totalTokens")}
    total["cost"] = {f: sum(part["cost"][f] for part in parts) for f in (*_TOKEN_FIELDS, "total")}
    return cast(Usage, total)


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def user_message(*content: Block) -> Message:
    return {"role": "user", "content": list(content), "timestamp": now_ms()}


def tool_result(call: Block, content: list[Block], *, failed: bool) -> Message:
    return {
        "role": "toolResult",
        "toolCallId": call["id"],
        "toolName": call["name"],
        "content": content,
        "isError": failed,
        "timestamp": now_ms(),
    }


def text_of(message: Message) -> str:
    """What the message says, without thinking, tool calls or images."""
    if message["role"] == "bashExecution":
        return f"$ {message['command']}\n{message['output']}"
    if message["role"] in ("branchSummary", "compactionSummary"):
        return message["summary"]
    return "\n".join([block["text"] for block in message["content"] if block["type"] == "text"])


def blocks_of(message: Message, kind: str) -> list[Block]:
    return [block for block in message["content"] if block["type"] == kind]


def is_unfinished(message: Message) -> bool:
    return message.get("stopReason") in ("error", "aborted")


def compact_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def well_formed(text: str) -> str:
    """Join the halves of surrogate pairs, and replace any that stand alone."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_number(value: object) -> float:
    return value if isinstance(value, int | float) and 0 <= value < 2**53 else 0


def _shallow(value: object) -> dict[str, Any]:
    """The object, or an empty one if it nests too deeply to be encoded again."""
    level: list[Any] = [as_dict(value)]
    for _ in range(MAX_ARGUMENT_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return as_dict(value)
    return {}
