"""Bookkeeping entries: names, labels, pins, the model and context edits."""

from pi_lsp.session.branch import AUTHOR, Branch
from pi_lsp.session.kinds import MOVE_TYPE, PIN_TYPE, Kind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Block, Message, as_dict, as_text


def name_of(log: Log) -> str | None:
    notes = log.notes(Kind.NAME)
    return as_text(notes[-1][1].get("name")).strip() or None if notes else None


def labels_of(log: Log) -> dict[int, str]:
    notes = (entry for _, entry in log.notes(Kind.LABEL))
    latest = {as_text(note.get("targetId")): as_text(note.get("label")) for note in notes}
    return {log.by_id[id_]: label for id_, label in latest.items() if label and id_ in log.by_id}


def pins_of(log: Log) -> list[int]:
    notes = (as_dict(entry.get("data")) for _, entry in log.notes(Kind.PIN))
    latest = {as_text(note.get("targetId")): note.get("pinned") for note in notes}
    return sorted(log.by_id[id_] for id_, pinned in latest.items() if pinned and id_ in log.by_id)


def model_of(branch: Branch) -> tuple[str, str] | None:
    """The provider and model id that were last chosen or last answered."""
    log = branch.log
    position = branch.last(only(Kind.MODEL, Kind.ASSISTANT))
    if position is None:
        provider, model_id = log.index.header.provider, log.index.header.model_id
    elif log.kinds[position] == Kind.MODEL:
        entry = log.entry(position)
        provider, model_id = as_text(entry.get("provider")), as_text(entry.get("modelId"))
    else:
        message = log.message(position)
        provider, model_id = message.get("provider", ""), message.get("model", "")
    return (provider, model_id) if provider and model_id else None


def thinking_level_of(branch: Branch) -> str | None:
    for position, entry in reversed(branch.log.notes(Kind.THINKING)):
        if position in branch:
            return as_text(entry.get("thinkingLevel"))
    return None


def message_entry(message: Message) -> Entry:
    return {"type": "message", "message": message}


def name_entry(name: str) -> Entry:
    return {"type": "session_info", "name": " ".join(name.split())}


def label_entry(target_id: str, label: str | None) -> Entry:
    return {"type": "label", "targetId": target_id} | ({"label": label} if label else {})


def pin_entry(target_id: str, pinned: bool) -> Entry:
    return {"type": "custom", "customType": PIN_TYPE, "data": {"targetId": target_id, "pinned": pinned}}


def move_entry() -> Entry:
    return {"type": "custom", "customType": MOVE_TYPE}


def model_entry(provider: str, model_id: str) -> Entry:
    return {"type": "model_change", "provider": provider, "modelId": model_id}


def thinking_entry(level: str) -> Entry:
    return {"type": "thinking_level_change", "thinkingLevel": level}


def edit_entry(target_id: str, content: list[Block] | None) -> Entry:
    replacement = None if content is None else {"content": content}
    return {"type": "context_edit", "targetId": target_id, "replacement": replacement, "by": AUTHOR}
