"""The one place where an open session is written to."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from pi_lsp.compaction.ledger import Ledger
from pi_lsp.frontend import Frontend
from pi_lsp.session.batch import Batch
from pi_lsp.session.choices import carry_choices
from pi_lsp.session.claim import Claim
from pi_lsp.session.lines import Entry
from pi_lsp.session.secrets import Keys, masked
from pi_lsp.session.store import Session
from pi_lsp.session.writing import flush_to_disk
from pi_lsp.view.view import View


class Writer:
    """Every write has the same order: costs that were waiting, the caller's entries, then the user's choices.

    No known key gets past it.
    """

    def __init__(self, session: Session, claim: Claim, ledger: Ledger, keys: Keys, frontend: Frontend) -> None:
        self._claim = claim
        self._keys = keys
        self._flush_pending = False
        self._session = session
        self._ledger = ledger
        self._frontend = frontend

    def append(self, *entries: Entry) -> list[str]:
        """Append a chain of entries at the true leaf, and return their ids."""
        with self.writing() as batch:
            return [batch.add(entry) for entry in entries]

    def append_to(self, view: View, entries: list[Entry]) -> bool:
        """Append entries that were worked out from the view, unless someone has edited or left it since."""
        with self.writing() as batch:
            holds = view.leads_to(self._session.branch)
            for entry in entries if holds else ():
                batch.add(entry)
        return holds

    def on_one_branch(self) -> AbstractContextManager[None]:
        """Keep writing to the present branch, even if another program writes to a different one."""
        return self._session.anchored()

    @contextmanager
    def writing(self) -> Iterator[Batch]:
        """A batch under the file's lock, for entries that depend on the branch as it is then."""
        with self._session.writing() as batch:
            self._claim.require_no_pi()
            for cost in self._ledger.unwritten:
                batch.add(cost)
            yield batch
            carry_choices(self._session.branch, batch)
            batch.entries = masked(batch.entries, self._keys())
        self._ledger.unwritten.clear()
        self._flush_soon()
        self._frontend.changed()

    def _flush_soon(self) -> None:
        """Flush in a thread, since a slow disk must not hold up the run."""

        def flush() -> None:
            self._flush_pending = False
            flush_to_disk(self._session.path)

        if not self._flush_pending:
            self._flush_pending = True
            threading.Thread(target=flush).start()
