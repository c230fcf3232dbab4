"""A session that has no file."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

from pi_lsp.session.batch import Batch
from pi_lsp.session.branch import Branch
from pi_lsp.session.index import extend_index, start_index
from pi_lsp.session.lines import Entry, encode
from pi_lsp.session.log import Log

_NAME = "(a session in memory)"


class MemoryLog(Log):
    """A log over lines that are held in memory, indexed and read just as a file's are."""

    def __init__(self, header: Entry, entries: Iterable[Entry] = ()) -> None:
        self.data = bytearray(encode(header))
        with self.open() as file:
            super().__init__(Path(_NAME), start_index(file))
        self.extend(entries)

    @property
    def branch(self) -> Branch:
        """The path to the last entry."""
        return Branch(self, len(self) - 1)

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Cursor(self.data))

    def extend(self, entries: Iterable[Entry]) -> None:
        """Add entries that already have their ids and parents."""
        self._take_in(b"".join(map(encode, entries)))

    def append(self, *entries: Entry) -> list[str]:
        """Add a chain of entries under the last one, and return their ids."""
        batch = Batch(self, self.id_at(len(self) - 1))
        ids = [batch.add(entry) for entry in entries]
        self._take_in(batch.encoded())
        return ids

    def _take_in(self, lines: bytes) -> None:
        self.data += lines
        with self.open() as file:
            extend_index(self.index, self.by_id, file)

    def _is_unchanged(self, file: BinaryIO) -> bool:
        return True


class _Cursor(io.RawIOBase):
    """One reader's place in the shared bytes. `BytesIO` would copy them all for each reader."""

    name = _NAME

    def __init__(self, data: bytearray) -> None:
        self._data = data
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, len(self._data))[whence]
        return self._offset

    def readinto(self, buffer: Any) -> int:
        piece = self._data[self._offset : self._offset + len(buffer)]
        buffer[: len(piece)] = piece
        self._offset += len(piece)
        return len(piece)
