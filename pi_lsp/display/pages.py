"""Results as text, for the terminal and for editors that have no plugin."""

from pi_lsp.display.answers import Choice
from pi_lsp.display.chat_shapes import Transcript
from pi_lsp.display.meter import Part
from pi_lsp.display.request import NextRequest, RequestItem
from pi_lsp.display.rows import Row
from pi_lsp.display.sessions import SessionItem
from pi_lsp.display.status import Status
from pi_lsp.display.tree import Rows
from pi_lsp.display.wording import fenced, markdown_text, printable, short_count
from pi_lsp.engine.excerpts import one_line
from pi_lsp.engine.recall import Hit

# The id that ends a line, and what the user has typed after it. Captions cannot fake it: their backticks are replaced.
ROW_END = r"`([^`\s]+)`(.*)$"
LEGEND = (
    "▶ current   ● the model sees it   ◐ pruned   ≡ summary   ○ summarised away   ◌ kept from the model   "
    "· another branch"
)

_CAPTION_CHARS = 70
_TITLE_CHARS = 62
_BAR_WIDTH = 60
# By a part's colour.
_SHADES = "█▓▒░▚▪▫·"
_STATE_MARKS = {
    "context": "●",
    "pruned": "◐",
    "summary": "≡",
    "dropped": "◌",
    "summarized": "○",
    "hidden": "◌",
    "otherBranch": "·",
}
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
    fold = ("▾ " if row.unfolded else "▸ ") if row.kind == "fork" else ""
    return f"{state} {row.guide}{fold}{'  ' if row.is_step else ''}{_SPEAKERS.get(row.kind, '')}{marks}"


def tree_page(status: Status, tree: Rows) -> str:
    rows = [_line(row_lead(row) + one_line(row.text, _CAPTION_CHARS), row.description, row.id) for row in tree.rows]
    later = tree.total - tree.offset - len(rows)
    return _page(
        f"# {markdown_text(one_line(status.name or 'Session tree', _CAPTION_CHARS))}",
        " · ".join(filter(None, [f"Context: {status.meter_text}", status.saved.short, status.elsewhere])),
        LEGEND,
        "Each row has code actions, and so has a selection of rows. "
        "For a label or a summary's instructions, first type them at the end of the row.",
        f"{tree.offset:,} earlier rows are not shown." if tree.offset else "",
        "\n".join(rows) or "The session is empty.",
        f"{later:,} later rows are not shown." if later else "",
    )


def request_lines(request: NextRequest) -> list[str]:
    """For a terminal: a bar of its parts, then its entries."""
    items = [
        f"{item.entry_id}  {short_count(item.tokens):>6}  {_state_of(item):<8}  {item.role:<7}  "
        f"{'[pinned] ' if item.pinned else ''}{one_line(item.title, _TITLE_CHARS)}"
        for item in request.items + request.dropped
    ]
    unlisted = request.total - len(request.items)
    ending = [f"… and {unlisted:,} more"] if unlisted else []
    return [*filter(None, [request.message, request.saved.text]), "", *_bar(request.parts), "", *items, *ending]


def request_page(request: NextRequest) -> str:
    items = [
        _line(
            f"{item.role}: {'[pinned] ' if item.pinned else ''}{one_line(item.title, _CAPTION_CHARS)}",
            " · ".join(filter(None, [short_count(item.tokens), _state_of(item)])),
            item.entry_id,
        )
        for item in request.items
    ]
    unlisted = request.total - len(items)
    return _page(
        "# Context",
        request.message,
        request.saved.text,
        fenced("\n".join(_bar(request.parts))),
        "Each line has code actions, and so has a selection of lines.",
        "\n".join(items),
        f"{unlisted:,} more entries are not shown." if unlisted else "",
    )


def sessions_page(status: Status, sessions: dict[str, SessionItem]) -> str:
    lines = [
        _line(f"▶ {session.title}" if session.path == status.path else session.title, session.modified[:10], key)
        for key, session in sessions.items()
    ]
    return _page("# Sessions", "Each has code actions.", "\n".join(lines) or "There is none yet.")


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


def _state_of(item: RequestItem) -> str:
    return "" if item.state in ("context", "summary") else item.state


def _bar(parts: list[Part]) -> list[str]:
    """The bar, and under it a line for each part."""
    total, parts = sum(part.tokens for part in parts) or 1, sorted(parts, key=lambda part: -part.tokens)
    bar = "".join(_SHADES[part.colour] * round(_BAR_WIDTH * part.tokens / total) for part in parts)
    return [bar, *(f"{_SHADES[part.colour]} {short_count(part.tokens):>6}  {part.name}" for part in parts)]


def _line(text: str, note: str, key: str) -> str:
    plain = text.replace("`", "'").replace("<", "\\<").replace("](", "] (")
    return f"- {plain}{f' ({note})' if note else ''} `{printable(key)}`"


def _page(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
