"""A conversation with each tool call beside its result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pi_lsp.session.messages import Message, as_text, blocks_of, text_of

FILE_TOOLS = ("read", "write", "edit")


@dataclass
class Action:
    tool: str
    arguments: dict[str, object]
    result: Message | None = None

    @property
    def path(self) -> str:
        return as_text(self.arguments.get("path"))

    @property
    def command(self) -> str:
        return as_text(self.arguments.get("command"))

    @property
    def output(self) -> str:
        return text_of(self.result) if self.result else ""

    @property
    def failed(self) -> bool:
        return self.result is not None and self.result["isError"]


@dataclass
class Exchange:
    position: int
    message: Message
    actions: list[Action] = field(default_factory=list)


def exchanges(messages: Iterable[tuple[int, Message]]) -> Iterator[Exchange]:
    """A command that the user ran is an action too. A result whose call is gone stands alone."""
    held: list[Exchange] = []
    awaited: dict[str, Action] = {}
    for position, message in messages:
        role = message["role"]
        if role == "toolResult" and message["toolCallId"] in awaited:
            awaited.pop(message["toolCallId"]).result = message
            continue
        if role == "assistant" or not awaited:
            yield from held
            held, awaited = [], {}
        exchange = Exchange(position, message)
        if role == "assistant":
            for call in blocks_of(message, "toolCall"):
                awaited[call["id"]] = Action(call["name"], call["arguments"])
                exchange.actions.append(awaited[call["id"]])
        elif role == "toolResult":
            exchange.actions.append(Action(message["toolName"], {}, message))
        elif role == "bashExecution":
            if message.get("excludeFromContext"):
                continue
            output: Message = {"role": "toolResult", "content": [{"type": "text", "text": message["output"]}]}
            output["isError"] = bool(message.get("exitCode") or message.get("cancelled"))
            exchange.actions.append(Action("bash", {"command": message["command"]}, output))
        held.append(exchange)
    yield from held
