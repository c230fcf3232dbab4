"""Prompts that have been sent but are not in a session yet. They survive a stop, a reload and a crash."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from pi_lsp import state
from pi_lsp.agent.prompts import Typed
from pi_lsp.session.search import candidates
from pi_lsp.session.store import Session


class _Record(msgspec.Struct):
    prompt: Typed
    session: str
    sent: int
    process: tuple[int, float]


class Outbox:
    """One project's prompts in transit, a file each. One that reached its session is known by its id there."""

    def __init__(self, project: Path) -> None:
        self._folder = state.folder_of(project) / "outbox"
        self._under_way: set[str] = set()

    @contextmanager
    def holding(self, prompt: Typed, session: Session) -> Iterator[None]:
        """Keep the prompt during the block. Unless it is settled by then, it is unsent afterwards."""
        from pi_lsp.processes import this_process

        for earlier in self.unsent(session):
            if earlier.text == prompt.text:
                self.settle(earlier.id)
        state.save(self._path(prompt.id), _Record(prompt, str(session.path), time.time_ns(), this_process()))
        self._under_way.add(prompt.id)
        try:
            yield
        finally:
            self._under_way.discard(prompt.id)

    def settle(self, prompt_id: str) -> None:
        """Forget a prompt that has been stored, carried out or handed back."""
        state.remove(self._path(prompt_id))

    def unsent(self, session: Session) -> list[Typed]:
        """Those that were meant for this session, or for one that has no file, oldest first."""
        records = filter(None, (state.load(path, _Record) for path in self._folder.glob("*.json")))
        found = []
        for record in sorted(records, key=lambda record: record.sent):
            meant = record.session == str(session.path) or not os.path.exists(record.session)
            if meant and record.prompt.id not in self._under_way and not _is_anothers(record):
                if _reached(session, record.prompt.id):
                    self.settle(record.prompt.id)
                else:
                    found.append(record.prompt)
        return found

    def take(self, session: Session, in_doubt: list[Typed]) -> list[Typed]:
        """Hand back the unsent prompts, with those of a client's that never arrived."""
        unsent = self.unsent(session)
        lost = [one for one in in_doubt if not self._path(one.id).exists() and not _reached(session, one.id)]
        for prompt in unsent:
            self.settle(prompt.id)
        return unsent + lost

    def _path(self, prompt_id: str) -> Path:
        return self._folder / f"{state.name_for(prompt_id)}.json"


def _is_anothers(record: _Record) -> bool:
    """Whether it belongs to another window that is still open."""
    from pi_lsp.processes import is_alive

    return record.process[0] != os.getpid() and is_alive(record.process)


def _reached(session: Session, prompt_id: str) -> bool:
    log = session.log
    return any(
        entry.get("promptId") == prompt_id for entry in log.entries(candidates(log, [prompt_id.lower()], log.finished))
    )
