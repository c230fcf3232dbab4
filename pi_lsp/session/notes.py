"""Bookkeeping entries: names, labels, pins and moves."""

from pi_lsp.session.kinds import MOVE_TYPE, PIN_TYPE, EntryKind
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_dict, as_text


def name_of(log: Log) -> str | None:
    notes = log.notes(EntryKind.NAME)
    return as_text(notes[-1][1].get("name")).strip() or None if notes else None


def labels_of(log: Log) -> dict[int, str]:
    notes = (entry for _, entry in log.notes(EntryKind.LABEL))
    latest = {as_text(note.get("targetId")): as_text(note.get("label")) for note in notes}
    return {log.by_id[id_]: label for id_, label in latest.items() if label and id_ in log.by_id}


def pins_of(log: Log) -> list[int]:
    notes = (as_dict(entry.get("data")) for _, entry in log.notes(EntryKind.PIN))
    latest = {as_text(note.get("targetId")): note.get("pinned") for note in notes}
    return sorted(log.by_id[id_] for id_, pinned in latest.items() if pinned and id_ in log.by_id)


def pins_to_carry(origin: Log, fork: Log) -> list[Entry]:
    """The entries that give a fork the pins of its origin, where they were set or cleared from another branch."""
    wanted = {origin.ids[position] for position in pins_of(origin)} & fork.by_id.keys()
    present = {fork.ids[position] for position in pins_of(fork)}
    return [pin_entry(entry_id, entry_id in wanted) for entry_id in sorted(wanted ^ present)]


def message_entry(message: Message, prompt_id: str | None = None) -> Entry:
    """`prompt_id` shows that a prompt reached the session, so that it is never offered again."""
    return {"type": "message", "message": message} | ({"promptId": prompt_id} if prompt_id else {})


def name_entry(name: str) -> Entry:
    return {"type": "session_info", "name": " ".join(name.split())}


def label_entry(target_id: str, label: str | None) -> Entry:
    return {"type": "label", "targetId": target_id} | ({"label": label} if label else {})


def pin_entry(target_id: str, pinned: bool) -> Entry:
    return {"type": "custom", "customType": PIN_TYPE, "data": {"targetId": target_id, "pinned": pinned}}


def move_entry() -> Entry:
    return {"type": "custom", "customType": MOVE_TYPE}
