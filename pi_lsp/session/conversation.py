"""Session messages as a model takes them: plain roles, or one text."""

from collections.abc import Iterable

from pi_lsp.session.messages import (
    Block,
    Message,
    blocks_of,
    compact_json,
    normalize,
    text_block,
    text_of,
)

_SUMMARY_INTRODUCTIONS = {
    "compactionSummary": "The earlier part of this conversation was replaced by this summary.",
    "branchSummary": "The conversation tried another path and came back. This is what happened there.",
}


def as_plain(message: Message) -> Message | None:
    """The message as a user, assistant or tool-result message, or None if a model never sees it."""
    role = message["role"]
    if role in ("user", "assistant", "toolResult"):
        return message
    if role == "custom":
        return {"role": "user", "content": message["content"]}
    if role in _SUMMARY_INTRODUCTIONS:
        text = f"{_SUMMARY_INTRODUCTIONS[role]}\n\n<summary>\n{message['summary']}\n</summary>"
    elif role == "bashExecution" and not message.get("excludeFromContext"):
        text = f"I ran this command ({command_outcome(message)}):\n{text_of(message)}"
    else:
        return None
    return {"role": "user", "content": [text_block(text)]}


def command_outcome(message: Message) -> str:
    return "cancelled" if message.get("cancelled") else f"exit code {message.get('exitCode')}"


def convert_to_llm(messages: Iterable[Message]) -> list[Message]:
    """Turn session messages into plain user, assistant and tool-result messages."""
    return [plain for message in messages if (plain := as_plain(normalize(message)))]


def serialize_conversation(messages: Iterable[Message]) -> str:
    """Write plain messages as a transcript, so that a model reads them instead of continuing them."""
    parts = []
    for message in map(normalize, messages):
        speaker = {"user": "User", "assistant": "Assistant"}.get(message["role"], "Tool result")
        thinking = "\n".join(block["thinking"] for block in blocks_of(message, "thinking"))
        calls = "; ".join(map(describe_call, blocks_of(message, "toolCall")))
        labelled = [
            ("Assistant thinking", thinking),
            (speaker, text_of(message)),
            ("Assistant tool calls", calls),
        ]
        parts += [f"[{label}]: {text}" for label, text in labelled if text]
    return "\n\n".join(parts)


def describe_call(call: Block) -> str:
    arguments = ", ".join(f"{name}={compact_json(value)}" for name, value in call["arguments"].items())
    return f"{call['name']}({arguments})"
