"""The entries of one session file, decoded on demand."""

import os
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from pi_lsp import cache
from pi_lsp.errors import SessionError, UsageError
from pi_lsp.session.index import Index, extend_index, start_index, still_describes, version_1_id
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.lines import Entry, decode_entry, reading
from pi_lsp.session.marks import SUMMARY_TYPES, unpacked_edit, unpacked_summary
from pi_lsp.session.messages import Message, as_text, normalize, normalize_content

_CACHED_FROM_BYTES = 4 << 20
_HELD_BYTES = 4 << 20
# File times are coarse, so a file this young could change again and keep its stamp.
_SETTLED_NS = 2_000_000_000


class Stamp(NamedTuple):
    """What the file system says of a file, to tell that it has changed."""

    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, found: os.stat_result) -> "Stamp":
        return cls(found.st_ino % 2**63, found.st_size, found.st_mtime_ns, found.st_ctime_ns)

    @classmethod
    def at(cls, path: Path) -> "Stamp":
        """The stamp that a `Log` would take now. Raises SessionError if the file cannot be read."""
        # On Windows, `stat` and `fstat` can mean different things by `st_ctime`.
        with reading(path) as file:
            return cls.of(os.fstat(file.fileno()))

    @property
    def settled(self) -> bool:
        return time.time_ns() - max(self.modified, self.changed) > _SETTLED_NS


class _Cached(msgspec.Struct):
    stamp: Stamp | None
    index: Index


class Log:
    """A session's entries by position, which is an entry's rank in the file.

    If the file is rewritten, a new Log replaces this one.
    """

    def __init__(self, path: Path, index: Index, stamp: Stamp | None = None) -> None:
        self.path = path
        self.index = index
        self.ids = index.ids
        self.stamp = stamp
        self.by_id = dict(zip(index.ids, range(len(index.ids)), strict=True))
        self._messages: dict[int, Message] = {}
        self._held_bytes = 0
        self._notes: dict[EntryKind, tuple[int, list[tuple[int, Entry]]]] = {}

    @classmethod
    def load(cls, path: Path) -> "Log":
        with reading(path) as file:
            stamp = Stamp.of(os.fstat(file.fileno()))
            proof = stamp if stamp.settled else None
            large = stamp.size >= _CACHED_FROM_BYTES
            cached = cache.load("index", str(path), _Cached) if large else None
            if cached and cached.stamp == stamp:
                return cls(path, cached.index, stamp)
            usable = cached and still_describes(cached.index, file, thorough=True)
            log = cls(path, cached.index if cached and usable else start_index(file), stamp)
            extend_index(log.index, log.by_id, file)
        if large:
            cache.save("index", str(path), _Cached(proof, log.index))
        return log

    def follow(self) -> bool:
        """Take in appended bytes. False if the file changed in any other way."""
        with reading(self.path) as file:
            before, now = self.stamp, Stamp.of(os.fstat(file.fileno()))
            if now == before:
                return True
            grew = before is not None and now.inode == before.inode and now.size > before.size
            if before is None or not still_describes(self.index, file, thorough=not grew):
                return False
            extend_index(self.index, self.by_id, file)
            self.stamp = now
            return True

    def open(self) -> AbstractContextManager[BinaryIO]:
        """The bytes that the index describes."""
        return reading(self.path)

    def __len__(self) -> int:
        return len(self.index.kinds)

    @property
    def finished(self) -> int:
        """The number of entries before any write that was cut short."""
        return min(len(self), len(self) if self.index.unfinished_from is None else self.index.unfinished_from)

    @property
    def kinds(self) -> bytes:
        return self.index.kinds

    @property
    def problems(self) -> list[str]:
        """The damaged lines, each as a sentence for the user."""
        torn = [f"line {self.index.lines_read + 1}: it is cut short, so it was skipped"] if self.index.torn else []
        return [f"{self.path.name}, {problem}." for problem in self.index.problems + torn]

    def parent(self, position: int) -> int:
        jumps = self.index.jumps
        jump = bisect_left(jumps, position)
        return self.index.jump_parents[jump] if jump < len(jumps) and jumps[jump] == position else position - 1

    def id_at(self, position: int) -> str | None:
        return self.ids[position] if position >= 0 else None

    def position(self, entry_id: str) -> int:
        """The position of an id that the user gave. Raises UsageError if there is none."""
        if entry_id not in self.by_id:
            raise UsageError(f"{self.path.name} has no entry {entry_id!r}. Take an id from the session tree.")
        return self.by_id[entry_id]

    def entry(self, position: int) -> Entry:
        (entry,) = self.entries([position])
        return entry

    def entries(self, positions: Iterable[int]) -> Iterator[Entry]:
        """Fresh copies, in version 3 form, with every field that the file holds."""
        with ExitStack() as stack:
            file = None
            for position in positions:
                file = file or stack.enter_context(self.open())
                yield self._read(file, position)[0]

    def message(self, position: int) -> Message:
        (message,) = self.messages([position])
        return message

    def messages(self, positions: Iterable[int], *, image_data: bool = True) -> Iterator[Message]:
        """The message that each entry holds or stands for, before any context edit.

        Without `image_data`, a large image may come with none. That is far quicker, for measuring and listing.
        """
        with ExitStack() as stack:
            file = None
            for position in positions:
                message = self._messages.get(position)
                if message is None and not image_data and position in self.index.images:
                    file = file or stack.enter_context(self.open())
                    message = _message_of(self._read(file, position, self.index.images[position])[0])
                elif message is None:
                    file = file or stack.enter_context(self.open())
                    entry, size = self._read(file, position)
                    if self._held_bytes > _HELD_BYTES:
                        self._messages, self._held_bytes = {}, 0
                    message = self._messages[position] = _message_of(entry)
                    self._held_bytes += size
                yield message

    def notes(self, kind: EntryKind) -> list[tuple[int, Entry]]:
        """Every entry of a small, rare kind with its position, decoded once."""
        scanned, notes = self._notes.get(kind, (0, []))
        kinds, found = self.kinds, []
        while (scanned := kinds.find(kind, scanned) + 1) > 0:
            found.append(scanned - 1)
        if found:
            notes = notes + list(zip(found, self.entries(found), strict=True))
        self._notes[kind] = len(kinds), notes
        return notes

    def _read(self, file: BinaryIO, position: int, skipped: Iterable[tuple[int, int]] = ()) -> tuple[Entry, int]:
        offsets, pieces, start = self.index.offsets, [], self.index.offsets[position]
        for gap_start, gap_end in skipped:
            file.seek(start)
            pieces.append(file.read(offsets[position] + gap_start - start))
            start = offsets[position] + gap_end
        file.seek(start)
        # One read of known length is far quicker than `readline` on a line that holds an image.
        line = file.read(offsets[position + 1] - start) if position + 1 < len(offsets) else file.readline()
        line = b"".join([*pieces, line[: line.find(b"\n") + 1 or None]])
        entry = decode_entry(line)
        version = self.index.header.version
        if entry is None and self._is_unchanged(file):
            # Valid JSON that the index could skip over but nothing can hold, such as 1e999.
            entry = {"type": "message", "id": self.ids[position], "message": {"role": "unreadable"}}
        if entry is None or (version > 1 and entry.get("id") != self.ids[position]):
            self.stamp = None
            raise SessionError(f"{self.path} was rewritten while it was being read. Try again.")
        if version < 3:
            entry = self._upgraded(entry, position)
        return self._with_marks(entry, position), len(line)

    def _is_unchanged(self, file: BinaryIO) -> bool:
        return self.stamp == Stamp.of(os.fstat(file.fileno()))

    def _with_marks(self, entry: Entry, position: int) -> Entry:
        if entry.get("type") in SUMMARY_TYPES:
            return unpacked_summary(entry)
        if entry.get("type") == "context_edit" and "by" not in entry:
            marks = self.notes(EntryKind.MARKS)
            if earlier := bisect_left(marks, position, key=lambda note: note[0]):
                marks_position, marks_entry = marks[earlier - 1]
                return unpacked_edit(entry, marks_entry, position - marks_position - 1)
        return entry

    def _upgraded(self, entry: Entry, position: int) -> Entry:
        if self.index.header.version == 1:
            links = {"id": self.ids[position], "parentId": self.id_at(position - 1)}
            entry = {"type": entry.get("type"), **links} | entry | links
            if isinstance(entry.get("firstKeptEntryIndex"), int):
                entry["firstKeptEntryId"] = version_1_id(entry.pop("firstKeptEntryIndex"))
        message = entry.get("message")
        if isinstance(message, dict) and message.get("role") == "hookMessage":
            message["role"] = "custom"
        return entry


def _message_of(entry: Entry) -> Message:
    match entry.get("type"):
        case "custom_message":
            return {"role": "custom", "content": normalize_content(entry.get("content"))}
        case "branch_summary":
            return {"role": "branchSummary", "summary": as_text(entry.get("summary")), "content": []}
        case "compaction":
            return {"role": "compactionSummary", "summary": as_text(entry.get("summary")), "content": []}
    return normalize(entry.get("message"))
