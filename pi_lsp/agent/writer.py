"""The one place where an open session is written to."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from pi_lsp.compaction.ledger import Ledger
from pi_lsp.events import Stored
from pi_lsp.frontend import Frontend
from pi_lsp.session.batch import Batch
from pi_lsp.session.choices import carry_choices
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Message
from pi_lsp.session.notes import message_entry
from pi_lsp.session.store import Session


class Writer:
    """Every write has the same order: costs that were waiting, the caller's entries, then the user's choices."""

    def __init__(self, session: Session, ledger: Ledger, frontend: Frontend) -> None:
        self._session = session
        self._ledger = ledger
        self._frontend = frontend

    def append(self, *entries: Entry) -> list[str]:
        """Append a chain of entries at the true leaf, and return their ids."""
        with self.writing() as batch:
            return [batch.add(entry) for entry in entries]

    def store_streamed(self, message: Message) -> str:
        """Append a reply or a result that the user has watched arrive, and return its id."""
        (entry_id,) = self.append(message_entry(message))
        self._frontend.emit(Stored(entry_id))
        return entry_id

    def on_one_branch(self) -> AbstractContextManager[None]:
        """Keep writing to the present branch, even if another program writes to a different one."""
        return self._session.anchored()

    @contextmanager
    def writing(self) -> Iterator[Batch]:
        """A batch under the file's lock, for entries that depend on the branch as it is then."""
        with self._session.writing() as batch:
            for cost in self._ledger.unwritten:
                batch.add(cost)
            yield batch
            carry_choices(self._session.branch, batch)
        self._ledger.unwritten.clear()
        self._frontend.changed()
