"""A request as the stand-in understands it, whichever API it came by."""

import json
import threading
from dataclasses import dataclass, field

IMAGE_TOKENS = 1200


@dataclass
class Turn:
    role: str  # system, user, assistant or tool
    texts: list[str] = field(default_factory=list)
    images: int = 0
    calls: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    def take(self, content):
        """Add a string, or a list of any API's content parts."""
        for part in [{"text": content}] if isinstance(content, str) else content or []:
            kind = part.get("type", "")
            if "image" in kind or "inlineData" in part:
                self.images += 1
            elif kind == "tool_use":
                self.call(part["id"], part["name"], part["input"])
            elif kind == "tool_result":
                self.result(part["tool_use_id"], part.get("content"))
            elif call := part.get("functionCall"):
                self.call(call.get("id", call["name"]), call["name"], call["args"])
            elif result := part.get("functionResponse"):
                self.result(result.get("id", result["name"]), "".join(map(str, result["response"].values())))
                self.take(result.get("parts"))
            elif text := part.get("text") or part.get("thinking"):
                self.texts.append(text)
        return self

    def call(self, call_id, name, arguments):
        self.calls.append(call_id)
        self.texts.append(f"{name} {argument_text(arguments)}")
        return self

    def result(self, call_id, content):
        self.results.append(call_id)
        return self.take(content)


class Received:
    def __init__(self, api, path, headers, body, turns, tools, count):
        self.api, self.path, self.headers, self.body = api, path, headers, body
        # By time.perf_counter: when its last byte came in, and when the last of the reply went out.
        self.arrived = self.answered = None
        # The conversation, without the system prompt.
        self.turns = [turn for turn in turns if turn.role != "system"]
        self.system = "\n".join(text for turn in turns if turn.role == "system" for text in turn.texts)
        self.text = "\n".join(text for turn in turns for text in turn.texts)
        self.images = sum(turn.images for turn in turns)
        self.tools = [tool["name"] for tool in tools]
        declared = argument_text(tools) if tools else ""
        self.tokens = count(self.text + declared) + IMAGE_TOKENS * self.images
        # Why it was refused: "overflow", or the fault.
        self.refusal = None
        # Set when the client closes the connection during a delay or a hold.
        self.hung_up = threading.Event()

    def __repr__(self):
        return f"<{self.api} request of {self.tokens} tokens, refusal {self.refusal}: {self.text[-80:]!r}>"

    def fault(self):
        waiting = []
        for turn in self.turns:
            for result in turn.results:
                if result not in waiting:
                    return f"The tool result {result} has no call."
                waiting.remove(result)
            if waiting and turn.role != "tool":
                break
            waiting += turn.calls
        if waiting:
            return f"The tool call {waiting[0]} has no result."
        return None if self.turns else "At least one message is required."


def argument_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
