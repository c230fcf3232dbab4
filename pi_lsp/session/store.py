"""A session file that is open: its leaf, and the only code that appends to it."""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pi_lsp.errors import SessionError
from pi_lsp.session.batch import Batch, timestamp
from pi_lsp.session.branch import Branch
from pi_lsp.session.index import ROOT, Index
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.lines import VERSION, Entry, Header, encode
from pi_lsp.session.log import Log, Stamp
from pi_lsp.session.writing import append_bytes, create_file, locked, migrate


class Session:
    """Follows one file as it grows, and appends to it under a lock."""

    def __init__(self, log: Log, unwritten_header: Entry | None = None) -> None:
        self.log = log
        self.path = log.path
        self._unwritten_header = unwritten_header
        self._branch: Branch | None = None
        self._anchor: str | None = None
        self._anchored = False
        self._mutex = threading.RLock()
        # Whether another program has written to the file since it was opened.
        self.shared = False

    @classmethod
    def open(cls, path: Path) -> "Session":
        return cls(Log.load(Path(os.path.realpath(path.expanduser()))))

    @classmethod
    def blank(cls, folder: Path, cwd: Path, lineage: dict[str, str] | None = None) -> "Session":
        """A session whose file appears at the first write."""
        session_id, now = str(uuid.uuid4()), timestamp()
        header = {"type": "session", "version": VERSION, "id": session_id, "timestamp": now, "cwd": str(cwd)}
        header |= lineage or {}
        path = folder.resolve() / f"{now.replace(':', '-').replace('.', '-')}_{session_id}.jsonl"
        return cls(Log(path, Index(Header(session_id, str(cwd), VERSION))), header)

    @property
    def exists(self) -> bool:
        return self._unwritten_header is None

    @property
    def stale(self) -> bool:
        """Whether the file has changed since it was last read."""
        try:
            return self.exists and Stamp.at(self.path) != self.log.stamp
        except SessionError:
            return True

    def refresh(self) -> None:
        """Take in what other programs have written."""
        with self._mutex:
            known = len(self.log)
            self._catch_up()
            self.shared |= len(self.log) != known

    def _catch_up(self) -> None:
        if self.stale and not self.log.follow():
            self.log = Log.load(self.path)

    @property
    def branch(self) -> Branch:
        """The active branch. It is the same object until the leaf moves."""
        log, branch = self.log, self._branch
        leaf = log.finished - 1
        anchor = log.by_id.get(self._anchor or "", leaf)
        if anchor != leaf and anchor not in Branch(log, leaf):
            leaf = anchor
        while leaf != ROOT and log.kinds[leaf] == EntryKind.MOVE:
            leaf = log.parent(leaf)
        if branch is None or branch.log is not log or branch.leaf != leaf:
            branch = self._branch = Branch(log, leaf)
        return branch

    @contextmanager
    def anchored(self) -> Iterator[None]:
        """Stay on this branch even if another program writes to a different one, as a run must."""
        self._anchor, self._anchored = self.log.id_at(self.branch.leaf), True
        try:
            yield
        finally:
            self._anchor, self._anchored = None, False

    def require_anchor(self) -> None:
        """Raise SessionError if the entry that a run stands on is no longer in the file."""
        if self._anchor is not None and self._anchor not in self.log.by_id:
            raise SessionError(
                f"The run stopped: {self.path} was replaced by a copy that lacks its messages. "
                "Put the newer file back, or send the prompt again."
            )

    def append(self, *entries: Entry) -> list[str]:
        """Append a chain of entries at the true leaf, and return their ids."""
        with self.writing() as batch:
            return [batch.add(entry) for entry in entries]

    @contextmanager
    def writing(self) -> Iterator[Batch]:
        """Lock the file and read its tail. What the block adds is written at its end, unless it raises."""
        with self._mutex, locked(self.path):
            self.refresh()
            self.require_anchor()
            batch = Batch(self.log, self.log.id_at(self.branch.leaf))
            yield batch
            body = batch.encoded(whole_file=not self.exists)
            try:
                if self._unwritten_header is not None:
                    create_file(self.path, encode(self._unwritten_header) + body)
                    self._unwritten_header = None
                elif body:
                    if self.log.index.header.version < VERSION:
                        migrate(self.log)
                    append_bytes(self.path, body)
            except OSError as error:
                raise SessionError(f"Cannot write to {self.path}: {error.strerror}.") from None
            finally:
                self._catch_up()
            if self._anchored and not batch.moved:
                self._anchor = batch.parent_id
