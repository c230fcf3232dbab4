"""Taking a compaction back, and putting a stranded one back on the branch. Both only append."""

from pi_lsp.compaction.plan import Plan, plan_at
from pi_lsp.errors import UsageError
from pi_lsp.session.branch import Branch
from pi_lsp.session.context import Context
from pi_lsp.session.kinds import CONVERSATION, UNDO_TYPE, Kind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import as_dict, as_text, normalize_usage
from pi_lsp.session.notes import label_entry, labels_of, pin_entry, pins_of
from pi_lsp.session.store import Draft

# These belong to the file and not to a branch, so they need no copy.
_NOT_COPIED = only(Kind.LABEL, Kind.NAME, Kind.PIN, Kind.USAGE, Kind.MOVE, Kind.UNDO)


def draft_undo(context: Context, draft: Draft) -> None:
    """Branch off just before the newest compaction, and copy what followed it onto that branch."""
    log, branch, compaction = context.log, context.branch, context.compaction
    if stranded := stranded_compaction(context):
        # It is off the branch already, and the one before it is not what the user means.
        draft.add(_undo_entry(stranded[1]["id"]))
        return
    if compaction is None:
        raise UsageError("There is no compaction on this branch to undo.")
    base = log.parent(compaction)
    trims = context.compaction_entry.get("trims")
    for _ in range(min(trims, base) if isinstance(trims, int) else 0):
        base = log.parent(base) if log.kinds[base] == Kind.EDIT else base
    draft.parent_id = log.id_at(base)
    later = [at for at in branch.positions(start=compaction + 1) if log.kinds[at] not in _NOT_COPIED]
    copies: dict[str, str] = {}
    for entry in log.entries(later):
        if as_text(entry.get("targetId")) in copies:
            entry["targetId"] = copies[entry["targetId"]]
        # The original carries the cost, and its usage describes the compacted context.
        for holder in (entry, as_dict(entry.get("message"))):
            if "usage" in holder:
                holder["usage"] = normalize_usage(None)
        if entry["type"] == "branch_summary":
            entry.setdefault("copyOf", entry["id"])
        copies[entry["id"]] = draft.add(entry)
    for position, label in labels_of(log).items():
        if log.ids[position] in copies:
            draft.add(label_entry(copies[log.ids[position]], label))
    for pinned in (log.ids[position] for position in pins_of(log)):
        if pinned in copies:
            draft.add(pin_entry(pinned, False))
            draft.add(pin_entry(copies[pinned], True))
    draft.add(_undo_entry(log.ids[compaction]))


def _undo_entry(compaction_id: str) -> Entry:
    return {"type": "custom", "customType": UNDO_TYPE, "data": {"compactionId": compaction_id}}


def just_undone(branch: Branch) -> bool:
    """Whether the context has not grown since an undo."""
    last = branch.last(CONVERSATION + only(Kind.UNDO))
    return last is not None and branch.log.kinds[last] == Kind.UNDO


def stranded_compaction(context: Context) -> tuple[Plan, Entry] | None:
    """The file's newest compaction, if another program wrote past it and it still fits the branch."""
    log, branch = context.log, context.branch
    position = log.kinds.rfind(Kind.COMPACTION)
    if position < 0 or position in branch or position > branch.leaf:
        return None
    # Leaving it by a move or an undo was the user's choice.
    if max(map(log.kinds.rfind, (Kind.MOVE, Kind.UNDO, Kind.BRANCH_SUMMARY))) > position:
        return None
    entry = log.entry(position)
    cut = branch.find(entry.get("firstKeptEntryId"))
    before = Context(Branch(log, log.parent(position)))
    if cut is None or before.compaction != context.compaction:
        return None
    if any(edit.target < cut and edit.position > position for edit in context.edits.values()):
        return None
    plan = plan_at(context, cut)
    return (plan, entry) if plan else None
