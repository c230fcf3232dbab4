"""The code actions on the lines of a page, for editors that have no plugin."""

from typing import Any

from pi_lsp.display.request import RequestItem
from pi_lsp.display.rows import Row
from pi_lsp.display.selection import Ability
from pi_lsp.display.sessions import SessionItem

# A title, a command and its argument.
PageAction = tuple[str, str, dict[str, Any]]


def row_actions(row: Row, typed: str, unfolded: list[str]) -> list[PageAction]:
    """`typed` is what the user has added to the line, and `unfolded` is what the page has unfolded."""
    folding: list[PageAction] = []
    if row.expandable:
        toggled = sorted({row.id}.symmetric_difference(unfolded))
        folding = [("Fold it" if row.unfolded else "Unfold it", "tree", {"unfolded": toggled})]
    if row.kind == "fork":
        return folding
    move, entry = {"targetId": row.id}, {"entryId": row.id}
    focus, label = f", with the instructions “{typed}”" if typed else "", typed or "bookmark"
    summary = move | {"summarize": True, "instructions": typed or None}
    return [
        ("Show the entry", "entry", entry),
        ("Continue from here", "navigate", move),
        (f"Continue from here and summarise the branch left{focus}", "navigate", summary),
        (f"Label it “{label}”", "label", entry | {"label": label}),
        *([("Remove its label", "label", entry)] if row.label else []),
        ("Unpin it" if row.pinned else "Pin it", "pin", entry | {"pinned": not row.pinned}),
        *folding,
        *_edit_actions(row.can, row.id, row.last_id),
        ("Fork a session from here", "forkSession", entry),
    ]


def item_actions(item: RequestItem) -> list[PageAction]:
    return [("Show the entry", "entry", {"entryId": item.entry_id}), *_edit_actions(item.can, item.entry_id, None)]


def stretch_actions(subjects: list[Row | RequestItem]) -> list[PageAction]:
    """For several selected lines, in the order of the conversation."""
    inside = [subject for subject in subjects if "range" in subject.can]
    if not inside:
        return []
    first = inside[0].id if isinstance(inside[0], Row) else inside[0].entry_id
    last = inside[-1].last_id or inside[-1].id if isinstance(inside[-1], Row) else inside[-1].entry_id
    can = {ability for subject in inside for ability in subject.can}
    edits = _edits_of("the selected lines", {"entryIds": [first, last], "between": True})
    summary = ("Summarise the selected lines", "compact", {"fromId": first, "toId": last})
    return [summary, *(action for ability, action in edits.items() if ability in can)]


def session_actions(session: SessionItem) -> list[PageAction]:
    argument = {"path": session.path}
    return [("Open it", "openSession", argument), ("Move it to the trash", "deleteSession", argument)]


def _edit_actions(can: list[Ability], entry_id: str, last_id: str | None) -> list[PageAction]:
    """With a `last_id` the line is a turn."""
    own = {"entryIds": [entry_id]}
    turn = {"entryIds": [entry_id, last_id], "between": True}
    offered = _edits_of("the whole turn", turn) if last_id else _edits_of("it", own)
    offered["copy"] = ("Bring back a copy of it", "restore", own)
    offered["compact"] = ("Compact up to here", "compact", {"keepFromId": entry_id})
    offered["undo"] = ("Undo this summary", "undoCompaction", {"entryId": entry_id})
    actions = [action for ability, action in offered.items() if ability in can]
    if last_id and "drop" in can:
        actions.insert(1, ("Drop only this message from the context", "drop", own))
        actions.append(("Summarise the whole turn", "compact", {"fromId": entry_id, "toId": last_id}))
    return actions


def _edits_of(what: str, argument: dict[str, Any]) -> dict[Ability, PageAction]:
    return {
        "drop": (f"Drop {what} from the context", "drop", argument),
        "restore": (f"Bring {what} back into the context", "restore", argument),
        "prune": (f"Prune {what}", "prune", argument),
    }
