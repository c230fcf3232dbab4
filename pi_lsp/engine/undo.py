"""Taking a compaction back, and putting a stranded one back on the branch. Both only append."""

from pi_lsp.engine.compact import Proposal
from pi_lsp.engine.copying import add_copies
from pi_lsp.engine.given import Given
from pi_lsp.engine.headroom import Cut, fitted
from pi_lsp.engine.plan import Plan, plan_at
from pi_lsp.engine.ranges import newest_range, range_undone
from pi_lsp.engine.summary import Summary
from pi_lsp.errors import UsageError
from pi_lsp.session.batch import Batch
from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import UNDO_TYPE, EntryKind
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import as_list, as_text
from pi_lsp.view.edits import PRUNE
from pi_lsp.view.view import View


def add_undo(view: View, batch: Batch, expected_id: str | None = None) -> None:
    """Undo the newest summary, of a range or of a compaction. With an id, refuse unless it is that one."""
    holder = newest_range(view)
    if holder is None:
        _add_undo_of_compaction(view, batch, expected_id)
        return
    if expected_id not in (None, view.log.ids[holder.position], view.log.ids[holder.target]):
        raise UsageError("A range was summarised after that, so nothing was undone. Undo the range first.")
    for entry in range_undone(view, holder):
        batch.add(entry)


def _add_undo_of_compaction(view: View, batch: Batch, expected_id: str | None) -> None:
    """Branch off just before the newest compaction, and copy what followed it onto that branch."""
    log, branch, compaction = view.log, view.branch, view.compaction
    stranded = stranded_compaction(view)
    if expected_id and expected_id != (stranded[1] if stranded else view.compaction_entry).get("id"):
        raise UsageError("That compaction is no longer the one in force, so nothing was undone.")
    if stranded:
        # It is off the branch already, and the one before it is not what the user means.
        batch.add(_undo_entry(stranded[1]["id"]))
        return
    if compaction is None:
        raise UsageError("There is no compaction on this branch to undo.")
    base = log.parent(compaction)
    trims = view.compaction_entry.get("trims")
    for _ in range(min(trims, base) if isinstance(trims, int) else 0):
        base = log.parent(base) if log.kinds[base] == EntryKind.EDIT else base
    batch.move_to(log.id_at(base))
    add_copies(log, branch.positions(start=compaction + 1), batch)
    batch.add(_undo_entry(log.ids[compaction]))


def _undo_entry(compaction_id: str) -> Entry:
    return {"type": "custom", "customType": UNDO_TYPE, "data": {"compactionId": compaction_id}}


def stranded_compaction(view: View) -> tuple[Plan, Entry] | None:
    """The file's newest compaction, if another program wrote past it and it still fits the branch."""
    log, branch = view.log, view.branch
    position = log.kinds.rfind(EntryKind.COMPACTION)
    if position < 0 or position in branch or position > branch.leaf:
        return None
    # Leaving it by a move or an undo was the user's choice.
    if max(map(log.kinds.rfind, (EntryKind.MOVE, EntryKind.UNDO, EntryKind.BRANCH_SUMMARY))) > position:
        return None
    entry = log.entry(position)
    cut = branch.find(entry.get("firstKeptEntryId"))
    before = View(Branch(log, log.parent(position)))
    if cut is None or before.compaction != view.compaction:
        return None
    if any(edit.target < cut and edit.position > position and edit.why != PRUNE for edit in view.edits.values()):
        return None
    plan = plan_at(view, cut)
    return (plan, entry) if plan else None


def reattachment(given: Given, *, only_if_enough: bool) -> Proposal | None:
    """The stranded compaction, ready to append again. `only_if_enough` passes over one that leaves no headroom."""
    found = stranded_compaction(given.view)
    if found is None:
        return None
    plan, entry = found
    cut = fitted(plan, given)
    # Its summary answers for no more than its own span, and trimming is only for what it trimmed before.
    if cut.plan is not plan or (cut.trims and not entry.get("trims")):
        if only_if_enough:
            return None
        cut = Cut(plan, cut.kept_tokens)
    name = as_text(entry.get("summarizer")) or "Pi"
    summary = Summary(as_text(entry.get("summary")), name, entry.get("details"), [], bool(entry.get("fromHook")))
    summary.user_notes, summary.working_set_ids = as_text(entry.get("userNotes")), as_list(entry.get("workingSet"))
    return Proposal(given, cut, summary)
