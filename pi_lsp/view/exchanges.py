"""A conversation with each tool call beside its result."""

from collections.abc import Iterable, Iterator

import msgspec

from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_text, blocks_of, text_of

# A command that the user ran counts as a call of this tool.
SHELL_TOOL = "bash"

_CALL_SEARCH_STEPS = 200


class Action(msgspec.Struct):
    """A tool call and its result, or a command that the user ran."""

    tool: str
    arguments: dict[str, object]
    result: Message | None = None
    # The positions of the entries that hold the result and the call.
    result_position: int | None = None
    call_position: int | None = None

    def text(self, argument: str) -> str:
        """The argument if it is a string, else an empty one."""
        return as_text(self.arguments.get(argument))

    @property
    def output(self) -> str:
        return text_of(self.result) if self.result else ""

    @property
    def failed(self) -> bool:
        return self.result is not None and self.result["isError"]


class Exchange(msgspec.Struct):
    """A message with the actions that it started."""

    position: int
    message: Message
    actions: list[Action] = msgspec.field(default_factory=list)


def exchanges(messages: Iterable[tuple[int, Message]]) -> Iterator[Exchange]:
    """Pair each call with its result. A result whose call is gone stands alone."""
    held: list[Exchange] = []
    awaited: dict[str, Action] = {}
    for position, message in messages:
        role = message["role"]
        if role == "toolResult" and message["toolCallId"] in awaited:
            action = awaited.pop(message["toolCallId"])
            action.result, action.result_position = message, position
            continue
        if role == "assistant" or not awaited:
            yield from held
            held, awaited = [], {}
        exchange = Exchange(position, message)
        if role == "assistant":
            for call in blocks_of(message, "toolCall"):
                awaited[call["id"]] = Action(call["name"], call["arguments"], call_position=position)
                exchange.actions.append(awaited[call["id"]])
        elif role == "toolResult":
            exchange.actions.append(Action(message["toolName"], {}, message, position))
        elif role == "bashExecution":
            if message.get("excludeFromContext"):
                continue
            output: Message = {"role": "toolResult", "content": [{"type": "text", "text": message["output"]}]}
            output["isError"] = bool(message.get("exitCode") or message.get("cancelled"))
            exchange.actions.append(Action(SHELL_TOOL, {"command": message["command"]}, output, position, position))
        held.append(exchange)
    yield from held


def action_at(log: Log, position: int, result: Message) -> Action:
    """The result at this position with its call, which has no arguments if it cannot be found."""
    earlier = position
    for _ in range(_CALL_SEARCH_STEPS):
        earlier = log.parent(earlier)
        if earlier < 0:
            break
        if log.kinds[earlier] == EntryKind.ASSISTANT:
            for call in blocks_of(log.message(earlier), "toolCall"):
                if call["id"] == result["toolCallId"]:
                    return Action(call["name"], call["arguments"], result, position, earlier)
            break
    return Action(result["toolName"], {}, result, position)
