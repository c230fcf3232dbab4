"""Results as text, for the terminal and for editors that have no plugin."""

from typing import Any

from pi_lsp.display.answers import Choice
from pi_lsp.display.chat_shapes import Transcript
from pi_lsp.display.sessions import SessionItem
from pi_lsp.display.status import Status
from pi_lsp.display.tree import Row, Rows
from pi_lsp.display.wording import fenced, markdown_text, printable
from pi_lsp.engine.excerpts import one_line
from pi_lsp.engine.recall import Hit

# The id that ends a line, and what the user has typed after it. Captions cannot fake it: their backticks are replaced.
ROW_END = r"`([^`\s]+)`(.*)$"
LEGEND = "▶ current   ● the model sees it   ◐ pruned   ○ summarised away   ◌ kept from the model   · another branch"

# A title, a command and its argument.
PageAction = tuple[str, str, dict[str, Any]]

_CAPTION_CHARS = 70
_STATE_MARKS = {"context": "●", "pruned": "◐", "dropped": "◌", "summarized": "○", "hidden": "◌", "otherBranch": "·"}
_RESTORABLE = ("pruned", "dropped", "summarized")
_SPEAKERS = {
    "user": "you: ",
    "assistant": "  ↳ ",
    "tool": "  ⚙ ",
    "custom": "note: ",
    "compaction": "≡ ",
    "branchSummary": "≡ ",
}


def row_lead(row: Row) -> str:
    """All that comes before a row's text."""
    marks = (f"[{row.label}] " if row.label else "") + ("[pinned] " if row.pinned else "")
    state = "▶" if row.current else _STATE_MARKS[row.state]
    return f"{state} {row.guide}{_SPEAKERS.get(row.kind, '')}{marks}"


def tree_page(status: Status, tree: Rows) -> str:
    rows = [_line(row_lead(row) + one_line(row.text, _CAPTION_CHARS), row.description, row.id) for row in tree.rows]
    later = tree.total - tree.offset - len(rows)
    return _page(
        f"# {markdown_text(one_line(status.name or 'Session tree', _CAPTION_CHARS))}",
        f"Context: {status.meter_text}",
        LEGEND,
        "Each row has code actions. For a label or a summary's instructions, first type them at the end of the row.",
        f"{tree.offset:,} earlier rows are not shown." if tree.offset else "",
        "\n".join(rows) or "The session is empty.",
        f"{later:,} later rows are not shown." if later else "",
    )


def row_actions(row: Row, typed: str) -> list[PageAction]:
    move, entry, entries = {"targetId": row.id}, {"entryId": row.id}, {"entryIds": [row.id]}
    focus, label = f", with the instructions “{typed}”" if typed else "", typed or "bookmark"
    summary = move | {"summarize": True, "instructions": typed or None}
    return [
        ("Show the entry", "entry", entry),
        ("Continue from here", "navigate", move),
        (f"Continue from here and summarise the branch left{focus}", "navigate", summary),
        (f"Label it “{label}”", "label", entry | {"label": label}),
        *([("Remove its label", "label", entry)] if row.label else []),
        ("Unpin it" if row.pinned else "Pin it", "pin", entry | {"pinned": not row.pinned}),
        *([("Drop it from the context", "drop", entries)] if row.state in ("context", "pruned") else []),
        *([("Bring it back into the context", "restore", entries)] if row.state in _RESTORABLE else []),
        *([("Compact up to here", "compact", {"keepFromId": row.id})] if row.state in ("context", "pruned") else []),
        ("Fork a session from here", "forkSession", entry),
    ]


def sessions_page(status: Status, sessions: dict[str, SessionItem]) -> str:
    lines = [
        _line(f"▶ {session.title}" if session.path == status.path else session.title, session.modified[:10], key)
        for key, session in sessions.items()
    ]
    return _page("# Sessions", "Each has code actions.", "\n".join(lines) or "There is none yet.")


def session_actions(session: SessionItem) -> list[PageAction]:
    argument = {"path": session.path}
    return [("Open it", "openSession", argument), ("Move it to the trash", "deleteSession", argument)]


def menu_page(title: str, choices: dict[str, Choice]) -> str:
    lines = [_line(choice.label, choice.description, key) for key, choice in choices.items()]
    return _page(f"# {title}", "To choose a line, use its code action.", "\n".join(lines))


def transcript_page(transcript: Transcript) -> str:
    parts = ["Earlier messages are not shown." if transcript.has_earlier else ""]
    for item in transcript.items:
        title, error = markdown_text(item.title), markdown_text(item.error or "")
        if item.kind == "tool":
            # Its output would drown the conversation, and the page cannot fold it.
            outcome = f" ({item.outcome})" if item.outcome else ""
            parts += [f"- {title}{outcome}", fenced(item.diff, "diff") if item.diff else ""]
        elif item.text or error or item.kind != "assistant":
            parts += [f"## {title}", item.text or (fenced(item.detail) if item.detail else ""), error]
        parts += [f"- {markdown_text(one.link.text)} ({one.description or one.kind})" for one in item.attached]
        if item.changes:
            parts.append(f"### {item.changes.title}")
            for change in item.changes.files:
                parts += [f"{markdown_text(change.file.text)} ({change.size})", fenced(change.diff, "diff")]
    return _page("# Transcript", *parts, "" if transcript.items else "The session is empty.")


def hits_page(hits: list[Hit]) -> str:
    return printable(
        "\n".join(
            f"## {markdown_text(hit.entry_id)} {markdown_text(hit.heading)}\n\n{fenced(hit.text)}\n" for hit in hits
        )
    )


def _line(text: str, note: str, key: str) -> str:
    plain = text.replace("`", "'").replace("<", "\\<").replace("](", "] (")
    return f"- {plain}{f' ({note})' if note else ''} `{printable(key)}`"


def _page(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
