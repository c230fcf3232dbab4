"""The user's edits that outlast a move or a fork. An edit comes after its target, so going back would shed it."""

from collections import defaultdict

from pi_lsp.engine.ranges import edit_again
from pi_lsp.session.lines import Entry
from pi_lsp.view.edits import DROP, ContextEdit, edit_entry
from pi_lsp.view.view import View


def edits_to_carry(left: View, reached: View) -> list[list[Entry]]:
    """The drops and summarised ranges of the branch that was left. Each group is appended whole or not at all."""
    # Ranges go last, since one may take in a result that was dropped before.
    return [*([drop] for drop in _drops(left, reached)), *_ranges(left, reached)]


def _drops(left: View, reached: View) -> list[Entry]:
    dropped = (edit for edit in left.archive.withheld.values() if edit.why == DROP and edit.position in left.branch)
    contents = {left.log.ids[edit.target]: edit.content for edit in sorted(dropped)}
    return [
        edit_entry(entry_id, content, DROP)
        for entry_id, content in contents.items()
        if entry_id in reached.log.by_id and reached.state(reached.log.by_id[entry_id]) in ("context", "pruned")
    ]


def _ranges(left: View, reached: View) -> list[list[Entry]]:
    """Those whose every entry is there to be replaced, and that cut through no range that is there already."""
    if not left.in_ranges:
        return []  # Most moves have none, and need not list the whole context.
    present = _ranges_in(reached)
    replaceable = {reached.log.ids[position] for position in (*reached.kept, *reached.in_ranges)}
    return [
        [edit_again(left.log, edit) for edit in edits.values()]
        for key, edits in _ranges_in(left).items()
        if key not in present
        and edits.keys() <= replaceable
        and all(other.keys() <= edits.keys() or other.keys().isdisjoint(edits) for other in present.values())
    ]


def _ranges_in(view: View) -> dict[str, dict[str, ContextEdit]]:
    """By each range's key, its edits by their targets' ids, in the order written."""
    ranges: dict[str, dict[str, ContextEdit]] = defaultdict(dict)
    for edit in sorted(view.edits[position] for position in view.in_ranges):
        ranges[edit.range_key][view.log.ids[edit.target]] = edit
    return ranges
