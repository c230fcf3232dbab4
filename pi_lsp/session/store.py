"""A session file that is open: its leaf, and the only code that appends to it."""

import os
import secrets
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pi_lsp.errors import SessionError
from pi_lsp.session.branch import Branch
from pi_lsp.session.context import Context
from pi_lsp.session.index import ROOT, Index
from pi_lsp.session.kinds import Kind
from pi_lsp.session.lines import MAX_LINE_BYTES, VERSION, Entry, Header, encode
from pi_lsp.session.log import Log, Stamp
from pi_lsp.session.writing import append_bytes, create_file, locked, migrate


class Session:
    def __init__(self, log: Log, unwritten_header: Entry | None = None) -> None:
        self.log = log
        self.path = log.path
        self._unwritten_header = unwritten_header
        self._context: Context | None = None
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
        try:
            return self.exists and Stamp.of(self.path.stat()) != self.log.stamp
        except OSError:
            return True

    def refresh(self) -> None:
        with self._mutex:
            known = len(self.log)
            self._catch_up()
            self.shared |= len(self.log) != known

    def _catch_up(self) -> None:
        if self.stale and not self.log.follow():
            self.log = Log.load(self.path)

    @property
    def context(self) -> Context:
        log, context = self.log, self._context
        leaf = len(log) - 1
        anchor = log.by_id.get(self._anchor or "", leaf)
        if anchor != leaf and anchor not in Branch(log, leaf):
            leaf = anchor
        while leaf != ROOT and log.kinds[leaf] == Kind.MOVE:
            leaf = log.parent(leaf)
        if context is None or context.log is not log or context.branch.leaf != leaf:
            context = self._context = Context(Branch(log, leaf))
        return context

    @property
    def branch(self) -> Branch:
        return self.context.branch

    @contextmanager
    def anchored(self) -> Iterator[None]:
        """Stay on this branch even if another program writes to a different one, as a run must."""
        self._anchor, self._anchored = self.log.id_at(self.branch.leaf), True
        try:
            yield
        finally:
            self._anchor, self._anchored = None, False

    def append(self, *entries: Entry) -> list[str]:
        """Append a chain of entries at the true leaf, and return their ids."""
        with self.writing() as draft:
            return [draft.add(entry) for entry in entries]

    @contextmanager
    def writing(self) -> Iterator["Draft"]:
        """Lock the file and read its tail. What the block drafts is written at its end, unless it raises."""
        with self._mutex, locked(self.path):
            self.refresh()
            draft = Draft(self.log, self.log.id_at(self.branch.leaf))
            yield draft
            body = b"".join(draft.lines)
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
            if self._anchored:
                self._anchor = draft.parent_id


class Draft:
    """Entries about to be appended. Each becomes the parent of the next."""

    def __init__(self, log: Log, parent_id: str | None) -> None:
        self.parent_id = parent_id
        self.lines: list[bytes] = []
        self._log = log
        self._issued: set[str] = set()

    def new_id(self) -> str:
        while (entry_id := secrets.token_hex(4)) in self._log.by_id or entry_id in self._issued:
            pass
        self._issued.add(entry_id)
        return entry_id

    def add(self, entry: Entry, entry_id: str | None = None) -> str:
        entry_id = entry_id or self.new_id()
        links = {"id": entry_id, "parentId": self.parent_id}
        line = encode({"type": entry["type"], **links, "timestamp": timestamp()} | entry | links)
        if len(line) >= MAX_LINE_BYTES:
            raise SessionError(f"The entry is over the {MAX_LINE_BYTES >> 20} MiB limit, and was not stored.")
        self.lines.append(line)
        self.parent_id = entry_id
        return entry_id


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
