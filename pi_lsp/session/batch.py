"""Entries on their way into a session."""

import secrets
from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime

from pi_lsp.errors import SessionError
from pi_lsp.session.lines import MAX_LINE_BYTES, Entry, encode
from pi_lsp.session.log import Log
from pi_lsp.session.messages import as_number


class Batch:
    """Entries that are appended in one write. Each becomes the parent of the next."""

    def __init__(self, log: Log, parent_id: str | None) -> None:
        self.parent_id = parent_id
        self.entries: dict[str, Entry] = {}
        # Whether it leaves the branch that it began on.
        self.moved = False
        self._log = log

    def move_to(self, parent_id: str | None) -> None:
        """Continue under another entry, which starts a new branch."""
        self.parent_id, self.moved = parent_id, True

    def add(self, entry: Entry, entry_id: str | None = None) -> str:
        """Link the entry under `parent_id`, and return its id."""
        entry_id = entry_id or new_entry_id(self._log, self.entries)
        links = {"id": entry_id, "parentId": self.parent_id}
        linked = {"type": entry["type"], **links, "timestamp": timestamp()} | entry | links
        linked.pop("continues", None)
        if entry["type"] == "compaction" and entry.get("firstKeptEntryId", "") is None:
            linked["firstKeptEntryId"] = entry_id  # How Pi's format says that nothing is kept.
        self.entries[entry_id] = linked
        self.parent_id = entry_id
        return entry_id

    def chain(self) -> tuple[str | None, list[Entry]]:
        """The stored entry that the new leaf descends from, and the batch's entries between the two."""
        parent_id, chain = self.parent_id, []
        while parent_id in self.entries:
            chain.append(self.entries[parent_id])
            parent_id = chain[-1]["parentId"]
        return parent_id, chain[::-1]

    def encoded(self, *, whole_file: bool = False) -> bytes:
        """The lines. All but the last say that more follow, so that a reader can pass over a write cut short."""
        entries = list(self.entries.values())
        # A new file appears whole or not at all.
        mark = {} if whole_file else {"continues": self._log.index.header.continuation}
        lines = [encode(entry | mark) for entry in entries[:-1]] + [encode(entry) for entry in entries[-1:]]
        if any(len(line) >= MAX_LINE_BYTES for line in lines):
            raise SessionError(f"The entry is over the {MAX_LINE_BYTES >> 20} MiB limit, and was not stored.")
        return b"".join(lines)


def new_entry_id(log: Log, taken: Container[str] = ()) -> str:
    while (entry_id := secrets.token_hex(4)) in log.by_id or entry_id in taken:
        pass
    return entry_id


def timestamp(seconds: float | None = None) -> str:
    """A time, by default the present, as entries hold it."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def time_of(entry: Entry) -> float | None:
    """An entry's time in seconds, whether it holds an ISO string or epoch milliseconds."""
    written = entry.get("timestamp")
    with suppress(ValueError, OverflowError, OSError):
        moment = (
            datetime.fromisoformat(written)
            if isinstance(written, str)
            else datetime.fromtimestamp(as_number(written) / 1000, UTC)
        )
        return moment.timestamp() or None
    return None
