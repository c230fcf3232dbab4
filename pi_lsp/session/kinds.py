"""What the index knows of an entry without decoding it."""

from enum import IntEnum

MOVE_TYPE = "pi-lsp.move"
UNDO_TYPE = "pi-lsp.undo"
PIN_TYPE = "pi-lsp.pin"
MARKS_TYPE = "pi-lsp.marks"


class EntryKind(IntEnum):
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
    MARKS = 20


BY_ROLE: dict[str | None, EntryKind] = {
    "user": EntryKind.USER,
    "assistant": EntryKind.ASSISTANT,
    "toolResult": EntryKind.TOOL_RESULT,
    "bashExecution": EntryKind.BASH,
    "custom": EntryKind.CUSTOM_MESSAGE,
    "hookMessage": EntryKind.CUSTOM_MESSAGE,
    "system": EntryKind.SYSTEM,
}
BY_TYPE = {
    "custom_message": EntryKind.CUSTOM_MESSAGE,
    "branch_summary": EntryKind.BRANCH_SUMMARY,
    "compaction": EntryKind.COMPACTION,
    "context_edit": EntryKind.EDIT,
    "model_change": EntryKind.MODEL,
    "thinking_level_change": EntryKind.THINKING,
    "label": EntryKind.LABEL,
    "session_info": EntryKind.NAME,
    "usage": EntryKind.USAGE,
}
BY_CUSTOM_TYPE: dict[str | None, EntryKind] = {
    MOVE_TYPE: EntryKind.MOVE,
    UNDO_TYPE: EntryKind.UNDO,
    PIN_TYPE: EntryKind.PIN,
    MARKS_TYPE: EntryKind.MARKS,
}

# Sets of kinds are bytes, like the index's column, so that searches run in C.
TURN_STARTS = bytes([EntryKind.USER, EntryKind.BASH, EntryKind.CUSTOM_MESSAGE, EntryKind.BRANCH_SUMMARY])
CUT_POINTS = TURN_STARTS + bytes([EntryKind.ASSISTANT])
CONVERSATION = CUT_POINTS + bytes([EntryKind.TOOL_RESULT])
MESSAGES = CONVERSATION + bytes([EntryKind.SYSTEM, EntryKind.UNKNOWN_MESSAGE])


def only(*kinds: EntryKind) -> bytes:
    """The set of these kinds."""
    return bytes(kinds)
