"""What each row of the session tree says."""

from typing import Literal

from pi_lsp.display.captions import KindName, caption, caption_in, has_failed, holds_range, kind_name
from pi_lsp.display.layout import SHOWN, Slot
from pi_lsp.display.outline import Fold
from pi_lsp.display.selection import Ability, abilities
from pi_lsp.display.shape import Shape
from pi_lsp.display.wording import counted, printable, short_count
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, is_unfinished
from pi_lsp.session.notes import labels_of, pins_of
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.view import State

_MOST_GUIDES = 12
_MOST_SIZED_ENTRIES = 500


class Row(Shape, kw_only=True):
    """One line of the tree. A turn's row covers the entries up to `last_id`, and `pruned` counts those of them."""

    id: str
    kind: Literal[KindName, "fork"]
    text: str
    description: str
    size: str
    depth: int
    guide: str
    tokens: int
    expandable: bool
    state: Literal[State, "summary"]
    active: bool
    current: bool
    failed: bool
    label: str | None
    pinned: bool
    can: list[Ability]
    last_id: str | None = None
    pruned: int = 0
    # Only in a list that folds.
    parent: str | None = None
    is_step: bool = False
    unfolded: bool = False


class RowWriter:
    """Describes entries and folds as they stand in one view."""

    def __init__(self, meter: Meter, traits_of: TraitsOf) -> None:
        self._traits_of = traits_of
        self._meter = meter.quick()
        self._view = view = meter.view
        self._log = log = view.log
        self.labels = labels_of(log)
        self.pins = set(pins_of(log))
        self.current = view.branch.last(SHOWN)

    def is_current(self, slot: Slot) -> bool:
        last = slot.chain.positions[slot.fold_end - 1]
        return self.current is not None and slot.position <= self.current <= last and last in self._view.branch

    def entry_row(self, slot: Slot, message: Message) -> Row:
        view, log, position, depth = self._view, self._log, slot.position, slot.chain.depth
        covered = slot.sized() or [position]
        tool_calls = slot.chain.kinds.count(EntryKind.TOOL_RESULT, slot.start + 1, slot.fold_end)
        tokens = self._tokens(slot.sized())
        states = {one: view.state(one) for one in covered if one in view.edits}
        size = "" if slot.is_reply or not tokens else short_count(tokens)
        notes = [size, counted(tool_calls, "tool") if tool_calls else "", *_edit_notes(log, covered, states)]
        state = view.state(position)
        if state == "context" and is_unfinished(message):
            state = "hidden"  # No request holds a reply that failed or was stopped.
        return Row(
            id=log.ids[position],
            kind=kind_name(log, position),
            text=caption_in(view, position, message, self._traits_of),
            description=" · ".join(filter(None, notes)),
            size=size,
            depth=depth,
            guide=guide_of(depth, opens_branch=slot.opens_branch),
            tokens=tokens,
            expandable=bool(slot.folded()),
            state="summary" if holds_range(view, position) else state,
            active=position in view.branch,
            current=self.is_current(slot),
            failed=has_failed(message),
            label=printable(self.labels[position])[:80] if position in self.labels else None,
            pinned=position in self.pins,
            can=abilities(view, covered),
            last_id=log.ids[covered[-1]] if len(covered) > 1 else None,
            pruned=sum(state == "pruned" for state in states.values()),
        )

    def fold_row(self, fold: Fold) -> Row:
        """A fork says how many branches it has. A branch is named by its first row."""
        start = fold.first.position
        opening = caption(self._log, start, self._log.message(start), self._traits_of)
        if fold.branches > 1:
            text = f"{fold.branches:,} other branches"
        else:
            text = opening if fold.outer and fold.outer.branches > 1 else f"1 other branch: {opening}"
        return Row(
            id=fold.key,
            kind="fork",
            text=text,
            description=counted(fold.turns, "turn"),
            size="",
            depth=0,
            guide="",
            tokens=0,
            expandable=True,
            state="otherBranch",
            active=False,
            current=False,
            failed=False,
            label=None,
            pinned=False,
            can=[],
        )

    def _tokens(self, positions: list[int]) -> int:
        sample = positions[:: len(positions) // _MOST_SIZED_ENTRIES * 2 + 1]
        return sum(map(self._meter.message, self._view.messages(sample))) * len(positions) // (len(sample) or 1)


def _edit_notes(log: Log, covered: list[int], states: dict[int, State]) -> list[str]:
    """What has been done to the row's entry, and to the rest of its turn."""
    own, others = states.get(covered[0]), [states.get(one) for one in covered[1:]]
    if own in ("pruned", "dropped") and all(state == own for state in others):
        return [own]
    # The count stands beside that of the tools, so a call and its result count once.
    results = [state for one, state in states.items() if log.kinds[one] == EntryKind.TOOL_RESULT]
    notes = [f"{results.count(state) or 'partly'} {state}" for state in ("pruned", "dropped") if state in others]
    return [f"message {own}", *notes] if own in ("pruned", "dropped") else notes


def guide_of(depth: int, *, opens_branch: bool = False) -> str:
    return "│ " * (min(depth, _MOST_GUIDES) - 1) + ("├ " if opens_branch else "│ ") if depth else ""
