"""Views as text, for the terminal and for editors that have no plugin."""

from typing import Any

from pi_lsp.views.tree import Row
from pi_lsp.views.wording import fenced, markdown_text, printable

# How a row of the tree page ends. Captions cannot fake it, since their backticks are replaced.
ROW_ID = r"`([^`\s]+)`"
LEGEND = "▶ current   ● the model sees it   ○ summarised away   ◌ kept from the model   · another branch"

_STATE_MARKS = {"context": "●", "summarized": "○", "hidden": "◌", "otherBranch": "·"}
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
    marks = (f"[{row['label']}] " if row["label"] else "") + ("[pinned] " if row["pinned"] else "")
    state = "▶" if row["current"] else _STATE_MARKS[row["state"]]
    return f"{state} {row['guide']}{_SPEAKERS.get(row['kind'], '')}{marks}"


def tree_page(status: dict[str, Any], tree: dict[str, Any]) -> str:
    lines = [
        f"# {markdown_text(status['name'] or 'Session tree')}",
        "",
        f"Context: {status['meterText']}",
        "",
        LEGEND,
        "",
    ]
    lines += ["Use a code action on a row. To label it, first type the label at the end of the row.", ""]
    lines += [f"{tree['offset']:,} earlier rows are not shown.", ""] if tree["offset"] else []
    for row in tree["rows"]:
        size = f" ({row['description']})" if row["description"] else ""
        text = (row_lead(row) + row["text"][:70]).replace("`", "'").replace("<", "\\<").replace("](", "] (")
        lines.append(f"- {text}{size} `{printable(row['id'])}`")
    return "\n".join(lines if tree["rows"] else [*lines, "The session is empty."]) + "\n"


def transcript_page(items: list[dict[str, Any]]) -> str:
    parts = []
    for item in items:
        parts += [
            f"## {markdown_text(item['title'])}",
            item["text"] or fenced(item["diff"] or item["detail"]),
        ]
        parts += [markdown_text(item["error"])] if item["error"] else []
    return "\n\n".join(parts or ["The session is empty."]) + "\n"


def hits_page(hits: list[dict[str, Any]]) -> str:
    return printable(
        "\n".join(f"## {markdown_text(hit['entryId'])} {hit['role']}\n\n{fenced(hit['text'])}\n" for hit in hits)
    )
