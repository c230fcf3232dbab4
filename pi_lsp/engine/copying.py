"""Copying entries onto another branch, under new ids."""

import json
import re

from pi_lsp.session.batch import Batch
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import as_dict, as_text, normalize_usage
from pi_lsp.session.notes import label_entry, labels_of, pin_entry, pins_of
from pi_lsp.view.edits import AUTHOR

# These belong to the file and not to a branch, so they need no copy.
_NOT_COPIED = only(
    EntryKind.LABEL, EntryKind.NAME, EntryKind.PIN, EntryKind.USAGE, EntryKind.MOVE, EntryKind.UNDO, EntryKind.MARKS
)
_ID = re.compile(r"\b[0-9a-f]{8}\b")


def add_copies(log: Log, positions: list[int], batch: Batch) -> None:
    """Their labels and pins go with them."""
    copied = [position for position in positions if log.kinds[position] not in _NOT_COPIED]
    copies: dict[str, str] = {}
    for entry in log.entries(copied):
        if as_text(entry.get("targetId")) in copies:
            entry["targetId"] = copies[entry["targetId"]]
        if entry.get("by") == AUTHOR:
            # Our edits tell the model which entries to recall.
            entry = json.loads(_ID.sub(lambda found: copies.get(found[0], found[0]), json.dumps(entry)))
        # The original carries the cost, and its usage describes another context.
        for holder in (entry, as_dict(entry.get("message"))):
            if "usage" in holder:
                holder["usage"] = normalize_usage(None)
        if entry["type"] == "branch_summary":
            entry.setdefault("copyOf", entry["id"])
        copies[entry["id"]] = batch.add(entry)
    for position, label in labels_of(log).items():
        if log.ids[position] in copies:
            batch.add(label_entry(copies[log.ids[position]], label))
    for pinned in (log.ids[position] for position in pins_of(log)):
        if pinned in copies:
            batch.add(pin_entry(pinned, False))
            batch.add(pin_entry(copies[pinned], True))
