"""Moving the leaf in the session tree, with or without a summary of the branch left behind."""

from itertools import chain

import msgspec

from pi_lsp.agent.reader import Reader
from pi_lsp.agent.writer import Writer
from pi_lsp.compaction.compactor import Compactor
from pi_lsp.engine.carrying import edits_to_carry
from pi_lsp.engine.user_message import own_words
from pi_lsp.errors import SessionError
from pi_lsp.hooks.events import Cancel, TreePreparation
from pi_lsp.session.branch import Branch
from pi_lsp.session.choices import shown_leaf
from pi_lsp.session.kinds import CONVERSATION, EntryKind
from pi_lsp.session.log import Log
from pi_lsp.session.notes import move_entry
from pi_lsp.view.view import View


class Move(msgspec.Struct, frozen=True):
    """How a move ended."""

    leaf_id: str | None
    editor_text: str | None = None
    summary_entry_id: str | None = None
    summarizer: str | None = None
    cancelled: bool = False


def destination(log: Log, target: int) -> tuple[int, str | None]:
    """The new leaf, and the text to hand back for editing."""
    if log.kinds[target] in (EntryKind.USER, EntryKind.CUSTOM_MESSAGE):
        return log.parent(target), own_words(log.message(target))
    return target, None


class Navigator:
    """Moves one session's leaf. The caller sees that nothing else is running."""

    def __init__(self, reader: Reader, writer: Writer, compactor: Compactor) -> None:
        self._reader = reader
        self._writer = writer
        self._compactor = compactor

    async def move(self, target_id: str, wants_summary: bool, instructions: str | None, summarizer: str | None) -> Move:
        branch = (await self._reader.view()).branch
        log, compactor = branch.log, self._compactor
        leaf, editor_text = destination(log, log.position(target_id))
        old_leaf_id, leaf_id = log.id_at(branch.leaf), log.id_at(leaf)
        if leaf in (branch.leaf, shown_leaf(branch)):
            return Move(leaf_id, editor_text)
        ancestor = branch.common_ancestor(Branch(log, leaf))
        preparation = TreePreparation(branch, target_id, ancestor, wants_summary)
        summary = await compactor.hooks.before_move(preparation, instructions)
        if isinstance(summary, Cancel):
            return Move(old_leaf_id, cancelled=True)
        if wants_summary and summary is None and branch.last(CONVERSATION, ancestor + 1) is not None:
            now = await self._reader.for_its_reader(await self._reader.snapshot_for_work())
            _require_no_news(now.view.branch, branch)
            summary = await compactor.summarize_branch(now, ancestor, instructions, summarizer)
        try:
            with self._writer.writing() as batch:
                latest = self._reader.last_view.branch
                if leaf_id is not None:
                    latest.log.position(leaf_id)
                batch.move_to(leaf_id)
                if summary:
                    _require_no_news(latest, branch)
                    leaf_id = batch.add({"type": "branch_summary", "fromId": old_leaf_id, **summary.fields()})
                else:
                    batch.add(move_entry())
                for edit in chain(*edits_to_carry(View(latest), View(Branch(latest.log, leaf)))):
                    batch.add(edit)
        except SessionError:
            if summary:
                compactor.write_off(summary)
            raise
        await compactor.hooks.moved(leaf_id, old_leaf_id, batch.entries.get(leaf_id or ""))
        return Move(leaf_id, editor_text, leaf_id, summary.summarizer) if summary else Move(leaf_id, editor_text)


def _require_no_news(latest: Branch, summarized: Branch) -> None:
    old_leaf_id = summarized.log.id_at(summarized.leaf)
    if latest.find(old_leaf_id) is None or latest.last(CONVERSATION, summarized.leaf + 1) is not None:
        raise SessionError("The session went on while the summary was being written, so the leaf stays. Try again.")
