"""The places in the real sessions at which summaries are compared."""

import json
from dataclasses import dataclass

from pi_lsp.session.messages import normalize
from tests.bench.material import real_entries
from tests.support.places import SESSIONS


@dataclass(frozen=True)
class Cut:
    """A session as it stood after this many entries. Prompts were tuned only on cuts that are not held out."""

    session: str
    entries: int
    held_out: bool

    @property
    def name(self):
        return f"{self.session}-{self.entries}"

    @property
    def history(self):
        """The entries on the branch."""
        branch = []
        for entry in reversed(real_entries(f"{self.session}.jsonl")[: self.entries]):
            if not branch or entry["id"] == branch[-1]["parentId"]:
                branch.append(entry)
        return branch[::-1]

    @property
    def folder(self):
        """Where the session's project was."""
        with (SESSIONS / f"{self.session}.jsonl").open(encoding="utf-8") as file:
            return json.loads(file.readline())["cwd"]


CUTS = [
    Cut("large-session", 500, held_out=False),
    Cut("large-session", 1018, held_out=False),
    Cut("go-daemon", 396, held_out=False),
    Cut("go-daemon", 600, held_out=False),
    Cut("before-compaction", 358, held_out=True),
    Cut("before-compaction", 627, held_out=True),
    Cut("go-library", 220, held_out=True),
    Cut("go-library", 396, held_out=True),
]
_RESULT_CHARS = 5000


def transcript(entries):
    """The messages as plain text, with no summary among them. Only long tool results are shortened."""
    messages = (normalize(entry["message"]) for entry in entries if entry["type"] == "message")
    return "\n\n".join(f"=== {message['role']}\n{_text(message)}" for message in messages)


def _text(message):
    blocks = (
        f"CALL {block['name']} {json.dumps(block['arguments'], ensure_ascii=False)}"
        if block["type"] == "toolCall"
        else block.get("text") or block.get("thinking", "")
        for block in message["content"]
    )
    text = "\n".join([message.get("command", ""), message.get("output", ""), *blocks]).strip()
    if message["role"] == "toolResult" and len(text) > _RESULT_CHARS:
        return f"{text[: _RESULT_CHARS - 1000]}\n[…]\n{text[-1000:]}"
    return text
