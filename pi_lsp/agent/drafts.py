"""A summary that waits for the user to edit and accept it. It survives restarts and later compactions."""

import asyncio
from pathlib import Path

from pi_lsp import state
from pi_lsp.agent.compactions import Compactions, StoredCompaction
from pi_lsp.agent.reader import Reader
from pi_lsp.compaction.compactor import Compactor
from pi_lsp.compaction.scope import Scope
from pi_lsp.engine.drafts import Draft
from pi_lsp.errors import Retry, SessionError, UsageError


class DraftEdited(UsageError):
    """A new draft would replace the user's edits."""

    code = "draftEdited"
    retry = Retry("Discard my edits and draft again", "Replace My Draft", {"replace": True})


class Drafts:
    """Keeps a session's one draft in a private file."""

    def __init__(self, session_path: Path, reader: Reader, compactions: Compactions, compactor: Compactor) -> None:
        self._path = state.folder_of(session_path) / "draft.json"
        self._reader = reader
        self._compactions = compactions
        self._compactor = compactor
        # Only while the file cannot be written.
        self._unsaved: Draft | None = None

    @property
    def current(self) -> Draft | None:
        return self._unsaved or state.load(self._path, Draft)

    def require(self, draft_id: str | None = None) -> Draft:
        draft = self.current
        if draft is None:
            raise UsageError("There is no draft summary. Preview the compaction again.")
        if draft_id not in (None, draft.id):
            raise UsageError("A newer draft has taken the place of this one.")
        return draft

    async def write(
        self, instructions: str | None, summarizer: str | None, scope: Scope, *, replace: bool
    ) -> Draft | None:
        """A new draft, or None if a hook cancels it. The old one stays until the new one is written."""
        before = self.current
        if before and before.is_edited and not replace:
            raise DraftEdited("You have edited the draft summary, and a new draft would replace it.")
        proposal = await self._compactions.propose(instructions, summarizer, scope)
        if proposal is None:
            return None
        if before and (latest := self.current) and latest.text != before.text:
            self._compactor.write_off(proposal.summary)
            raise DraftEdited("You edited the draft summary while a new one was being written, so yours was kept.")
        self.discard()
        self._save(draft := Draft.of(proposal))
        return draft

    def edit(self, text: str, draft_id: str | None = None) -> None:
        draft = self.require(draft_id)
        draft.text = text
        self._save(draft)

    async def accept(self, edited: str | None, draft_id: str | None) -> StoredCompaction:
        if edited is not None and edited.strip():
            self.edit(edited, draft_id)
        draft = self.require(draft_id)
        draft.text = draft.text if edited is None else edited
        proposal = await asyncio.to_thread(draft.proposal, await self._reader.snapshot())
        try:
            stored = await self._compactions.commit(proposal)
        except SessionError:
            self._save(draft)  # Its cost has been written off, and must not count again.
            raise
        self._forget()
        return stored

    def discard(self) -> None:
        if draft := self.current:
            self._compactor.write_off(draft.summary)
        self._forget()

    def discard_unless_edited(self) -> None:
        if (draft := self.current) and not draft.is_edited:
            self.discard()

    def _save(self, draft: Draft) -> None:
        self._unsaved = None if state.save(self._path, draft) else draft

    def _forget(self) -> None:
        self._unsaved = None
        state.remove(self._path)
