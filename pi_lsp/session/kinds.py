"""What the index knows of an entry without decoding it."""

from enum import IntEnum

MOVE_TYPE = "pi-lsp.move"
UNDO_TYPE = "pi-lsp.undo"
PIN_TYPE = "pi-lsp.pin"


class Kind(IntEnum):
    USER = 1
    ASSISTANT = 2
    TOOL_RESULT = 3
    BASH = 4
    CUSTOM_MESSAGE = 5
    BRANCH_SUMMARY = 6
    SYSTEM = 7
    UNKNOWN_MESSAGE = 8
    COMPACTION = 9
    EDIT = 10
    MODEL = 11
    THINKING = 12
    LABEL = 13
    NAME = 14
    USAGE = 15
    MOVE = 16
    UNDO = 17
    PIN = 18
    OTHER = 19


BY_ROLE: dict[str | None, Kind] = {
    "user": Kind.USER,
    "assistant": Kind.ASSISTANT,
    "toolResult": Kind.TOOL_RESULT,
    "bashExecution": Kind.BASH,
    "custom": Kind.CUSTOM_MESSAGE,
    "hookMessage": Kind.CUSTOM_MESSAGE,
    "system": Kind.SYSTEM,
}
BY_TYPE = {
    "custom_message": Kind.CUSTOM_MESSAGE,
    "branch_summary": Kind.BRANCH_SUMMARY,
    "compaction": Kind.COMPACTION,
    "context_edit": Kind.EDIT,
    "model_change": Kind.MODEL,
    "thinking_level_change": Kind.THINKING,
    "label": Kind.LABEL,
    "session_info": Kind.NAME,
    "usage": Kind.USAGE,
}
BY_CUSTOM_TYPE: dict[str | None, Kind] = {MOVE_TYPE: Kind.MOVE, UNDO_TYPE: Kind.UNDO, PIN_TYPE: Kind.PIN}

# Sets of kinds are bytes, like the index's column, so that searches run in C.
TURN_STARTS = bytes([Kind.USER, Kind.BASH, Kind.CUSTOM_MESSAGE, Kind.BRANCH_SUMMARY])
CUT_POINTS = TURN_STARTS + bytes([Kind.ASSISTANT])
CONVERSATION = CUT_POINTS + bytes([Kind.TOOL_RESULT])
MESSAGES = CONVERSATION + bytes([Kind.SYSTEM, Kind.UNKNOWN_MESSAGE])


def only(*kinds: Kind) -> bytes:
    return bytes(kinds)
