"""The conversation in pages, for a chat view."""

from itertools import islice

from pi_lsp.display.chat_shapes import Transcript
from pi_lsp.display.items import Items
from pi_lsp.display.layout import SHOWN
from pi_lsp.display.outcomes import is_given_up
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.view.edits import DROP, RANGE, RESTORE, UNDO, edits_at
from pi_lsp.view.view import View


def page_of(items: Items, after: str | None, before: str | None, limit: int, *, running: bool) -> Transcript:
    """The newest items, or those before an entry. With `after`, only what is new unless `reset` says otherwise."""
    view = items.given.view
    branch, log = view.branch, view.log
    known, stop, newest = branch.find(after), branch.find(before), branch.last(SHOWN)
    if known is not None and _is_outdated(view, known):
        known = None
    if stop is None and running and newest is not None and is_given_up(view, newest):
        stop = newest  # It is not yet known whether the run recovers from it.
    positions = list(islice(branch.backwards(SHOWN, 0 if known is None else known + 1, stop), limit + 1))
    more = len(positions) > limit
    positions = positions[:limit][::-1]
    return Transcript(
        items=[item for position in positions for item in items.at(position)],
        path=None if log.stamp is None else str(log.path),
        reset=before is None and (known is None or more),
        has_earlier=more,
        first_id=log.ids[positions[0]] if positions else None,
        last_id=log.id_at(branch.leaf if stop is None else log.parent(stop)),
    )


def _is_outdated(view: View, known: int) -> bool:
    """Whether what came after this entry has changed how the items up to it look."""
    branch = view.branch
    edits = edits_at(view.log, branch.positions(only(EntryKind.EDIT), known + 1))
    if any(edit.why in (DROP, RANGE, RESTORE, UNDO) for edit in edits):
        return True
    last_shown = branch.last(SHOWN, stop=known + 1)
    return last_shown is not None and is_given_up(view, last_shown) and branch.last(SHOWN) != last_shown
