"""Turns and edits that were made in an editor, and that a Pi without our extension then wrote past."""

from itertools import pairwise

from pi_lsp.engine.copying import add_copies
from pi_lsp.session.batch import Batch
from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.notes import move_entry
from pi_lsp.view.edits import PRUNE, edits_at
from pi_lsp.view.view import View

_MOST_FORKS = 20


def stranded_turns(view: View) -> list[int]:
    """Their entries, oldest first. Leaving a turn by a move of ours was the user's choice."""
    branch, log = view.branch, view.log
    chosen = max(map(log.kinds.rfind, (EntryKind.MOVE, EntryKind.UNDO, EntryKind.BRANCH_SUMMARY)))
    found: list[int] = []
    for before, after in pairwise(branch.runs[-_MOST_FORKS:]):
        left = Branch(log, after.start - 1)
        fork = left.common_ancestor(branch)
        if fork != before.stop - 1 or left.leaf <= chosen:
            continue
        said = left.positions(CONVERSATION, fork + 1)
        edits = [edit for edit in edits_at(log, left.positions(only(EntryKind.EDIT), fork + 1)) if edit.why != PRUNE]
        if "promptId" in log.entry(said[0]) if said else any(edit.why for edit in edits):
            found += sorted(said + [edit.position for edit in edits])
    return found


def add_reattached_turns(view: View, batch: Batch) -> int:
    """Copy them to the end of the branch. Returns how many prompts they hold."""
    positions = stranded_turns(view)
    if positions:
        add_copies(view.log, positions, batch)
        batch.add(move_entry())
    return sum(view.log.kinds[position] == EntryKind.USER for position in positions)
