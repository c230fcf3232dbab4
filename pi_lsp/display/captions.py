"""What an entry is called, in one line."""

from typing import Literal

from pi_lsp.display.wording import counted, printable, short_count
from pi_lsp.engine.excerpts import one_line, without_folder
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.engine.user_message import own_words
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_number, as_text, blocks_of, is_unfinished, text_of
from pi_lsp.view.edits import RANGE
from pi_lsp.view.exchanges import Action, action_at
from pi_lsp.view.view import View

_CAPTION_CHARS = 120
KindName = Literal["user", "assistant", "tool", "bash", "custom", "compaction", "branchSummary", "note"]

_KIND_NAMES: dict[EntryKind, KindName] = {
    EntryKind.USER: "user",
    EntryKind.ASSISTANT: "assistant",
    EntryKind.TOOL_RESULT: "tool",
    EntryKind.BASH: "bash",
    EntryKind.CUSTOM_MESSAGE: "custom",
    EntryKind.BRANCH_SUMMARY: "branchSummary",
    EntryKind.COMPACTION: "compaction",
}


def kind_name(log: Log, position: int) -> KindName:
    return _KIND_NAMES.get(EntryKind(log.kinds[position]), "note")


def is_only_calls(message: Message) -> bool:
    """Whether it is a reply that says nothing, and only calls tools."""
    if message["role"] != "assistant" or has_failed(message):
        return False
    return not any(block["text"].strip() for block in blocks_of(message, "text"))


def has_failed(message: Message) -> bool:
    return bool(message.get("isError") or message.get("exitCode") or message.get("cancelled")) or is_unfinished(message)


def caption(log: Log, position: int, message: Message, traits_of: TraitsOf) -> str:
    return printable(one_line(_caption(log, position, message, traits_of), _CAPTION_CHARS))


def _caption(log: Log, position: int, message: Message, traits_of: TraitsOf) -> str:
    match message["role"]:
        case "user" | "custom":
            return own_words(message) or ("(image)" if blocks_of(message, "image") else "(empty)")
        case "assistant":
            calls = "; ".join(
                _title(log, Action(call["name"], call["arguments"]), traits_of)
                for call in blocks_of(message, "toolCall")[:4]
            )
            said = text_of(message)[:1000].replace("**", "").strip().lstrip("# ")
            return said or calls or message.get("errorMessage") or "(no reply)"
        case "toolResult":
            action = action_at(log, position, message)
            return action.tool if action.call_position is None else _title(log, action, traits_of)
        case "bashExecution":
            return f"{'!!' if message.get('excludeFromContext') else '!'}{message['command']}"
        case "branchSummary":
            lines = (line for line in message["summary"][:2000].split("\n") if line.strip() and line[0] != "#")
            return f"Branch summary: {next(lines, '')}"
        case "compactionSummary":
            return f"Compacted {short_count(int(as_number(log.entry(position).get('tokensBefore'))))} tokens"
    entry = log.entry(position)
    fields = ("provider", "modelId", "thinkingLevel", "name", "label", "customType", "kind", "targetId")
    name = (
        f"{message['role']} message" if log.kinds[position] in only(EntryKind.SYSTEM, EntryKind.UNKNOWN_MESSAGE) else ""
    )
    title = name or as_text(entry.get("type")).replace("_", " ")
    return " ".join([title, *filter(None, (as_text(entry.get(field)) for field in fields))])


def _title(log: Log, action: Action, traits_of: TraitsOf) -> str:
    return without_folder(traits_of(action.tool).title(action), log.index.header.cwd)


def caption_in(view: View, position: int, message: Message, traits_of: TraitsOf) -> str:
    """The caption, which also says if the entry holds the summary of a range."""
    own = caption(view.log, position, message, traits_of)
    if not holds_range(view, position):
        return own
    key = view.edits[position].range_key
    size = sum(view.edits[member].range_key == key for member in view.in_ranges)
    return f"Summary of {counted(size, 'entry')}, from: {own}"


def holds_range(view: View, position: int) -> bool:
    """Whether the model sees the summary of a range in this entry's place."""
    edit = view.edits.get(position)
    return edit is not None and edit.why == RANGE and edit.content is not None and position >= view.start
