"""How a call, a command or a reply ended."""

import re

from pi_lsp.agent.calls import NOT_RUN
from pi_lsp.agent.streaming import RAN_IN_PART
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import Message, text_of
from pi_lsp.tools.approval import DENIED, NOT_APPROVED
from pi_lsp.view.view import View

INTERRUPTED = "interrupted"
_ENTRIES_SEARCHED = 5000
_NEAR_ENTRIES = 500

# How our bash tool, and Pi's, end the output of a command that failed.
_COMMAND_END = re.compile(r"Command (?:exited with code (-?\d{1,10})|(timed out) after [\d.]+ seconds)\s*\Z")


def outcome_of(message: Message) -> str:
    """In the few words that must fit beside a title. Empty if it went well."""
    if message["role"] == "bashExecution":
        code = message.get("exitCode")
        return INTERRUPTED if message.get("cancelled") else f"exit {code}" if code and isinstance(code, int) else ""
    if not message.get("isError"):
        return ""
    text = text_of(message)
    if ended := _COMMAND_END.search(text[-100:]):
        return ended[2] or f"exit {ended[1]}"
    if text.endswith(RAN_IN_PART):
        return INTERRUPTED
    if text.endswith(NOT_RUN):
        return "not run"
    return "denied" if text.startswith((DENIED, NOT_APPROVED)) else "failed"


def is_given_up(view: View, position: int) -> bool:
    """Whether this reply failed or stopped short, and was taken out of the context so as to be asked for again."""
    edit = view.edits.get(position)
    if view.log.kinds[position] != EntryKind.ASSISTANT or not edit or edit.content is not None or edit.why:
        return False
    return view.log.message(position)["stopReason"] in ("error", "length")


def was_left_unanswered(view: View, position: int) -> bool:
    """Whether the user spoke next, before any of this reply's calls had a result, as after a crash."""
    kinds = only(EntryKind.USER, EntryKind.ASSISTANT, EntryKind.TOOL_RESULT)
    following = view.branch.positions(kinds, position + 1, position + _NEAR_ENTRIES)
    return bool(following) and view.log.kinds[following[0]] == EntryKind.USER


def was_asked_again(view: View, position: int) -> bool:
    """Whether the run went on after a reply that was given up."""
    kinds = only(EntryKind.USER, EntryKind.ASSISTANT, EntryKind.COMPACTION)
    following = view.branch.positions(kinds, position + 1, position + _ENTRIES_SEARCHED)
    return bool(following) and view.log.kinds[following[0]] != EntryKind.USER
