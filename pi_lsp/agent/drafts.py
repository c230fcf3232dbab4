"""A summary that waits for the user to edit and accept it."""

from pi_lsp.agent.compactions import Compactions, StoredCompaction
from pi_lsp.compaction.compactor import Compactor
from pi_lsp.engine.compact import Proposal
from pi_lsp.errors import UsageError


class Drafts:
    """Holds a session's one draft."""

    def __init__(self, compactions: Compactions, compactor: Compactor) -> None:
        self._compactions = compactions
        self._compactor = compactor
        self._draft: Proposal | None = None

    async def write(self, instructions: str | None, summarizer: str | None) -> Proposal | None:
        self.discard()
        self._draft = await self._compactions.propose(instructions, summarizer)
        return self._draft

    async def accept(self, edited: str | None) -> StoredCompaction:
        draft = self._draft
        if draft is None:
            raise UsageError("There is no draft summary to accept. Preview the compaction again.")
        if edited is not None:
            if not edited.strip():
                raise UsageError("The summary is empty. Write one, or discard the draft.")
            draft.summary.text = edited.replace("\r\n", "\n").strip()
        stored = await self._compactions.commit(draft)
        self._draft = None
        return stored

    def discard(self) -> None:
        if self._draft:
            self._compactor.write_off(self._draft.summary)
        self._draft = None
