"""Where to cut a context, and what lies on each side."""

from bisect import bisect_left

import msgspec

from pi_lsp.engine.given import Allowance
from pi_lsp.session.kinds import CONVERSATION, CUT_POINTS, TURN_STARTS, EntryKind, only
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.edits import PRUNE, edits_at
from pi_lsp.view.view import View


class Plan(msgspec.Struct, frozen=True):
    """A cut through a view: the entries to summarise, and where the kept ones begin."""

    view: View
    # The position of the first kept entry. Past the leaf, nothing is kept.
    cut: int
    history: list[int]
    # The start of a turn that the cut splits.
    prefix: list[int]

    @property
    def first_kept_id(self) -> str | None:
        return self.view.log.ids[self.cut] if self.cut <= self.view.branch.leaf else None

    def kept_in(self, view: View) -> list[int]:
        """What stays verbatim of this context, which may have grown since the plan was made."""
        tail = view.kept[bisect_left(view.kept, self.cut) :]
        return [position for position in tail if view.log.kinds[position] != EntryKind.SYSTEM]

    def holds_in(self, view: View) -> bool:
        """Whether the context is the planned one with nothing but later entries added, or stubs put in."""
        planned = self.view
        old, new = planned.log, view.log
        leaf = planned.branch.leaf
        if new is not old and new.ids[: leaf + 1] != old.ids[: leaf + 1]:
            return False
        if leaf not in view.branch or view.compaction != planned.compaction:
            return False
        later_edits = (edit for edit in view.edits.values() if edit.position > leaf and edit.why != PRUNE)
        if any(edit.target < self.cut for edit in later_edits):
            return False
        return self.cut <= leaf or view.branch.last(CONVERSATION, leaf + 1) is None


def plan_compaction(meter: Meter, keep: int, allowance: Allowance, *, tight: bool = False) -> Plan | None:
    """The plan that keeps about `keep` tokens, or None if there is nothing to compact.

    A tight plan keeps less than `keep` if headroom needs it.
    """
    view = meter.view
    if view.compaction == view.branch.leaf or not view.kept:
        return None
    walk = _Walk(meter)
    index = walk.cut(min(keep, allowance.tail) if tight else keep)
    if index is None:
        return None
    # Pi lets any input go once the budget is reached, however small the input is.
    over_budget = walk.reached if meter.method == "pi" else walk.tail(index) > keep
    if over_budget and _only_failed_attempt_follows(view, index):
        return plan_at(view, view.kept[index] + 1)
    if tight:
        index = walk.forward_until_fits(index, allowance.tail)
    if meter.method != "pi":
        index = walk.whole_turn(index, keep, allowance.tail)
    return plan_at(view, _before_unseen(view, index, as_pi=meter.method == "pi")) if index else None


def plan_before(view: View, position: int) -> Plan | None:
    """The plan that keeps the first message at or after `position`, and all that follows."""
    index = bisect_left(view.kept, position)
    if index == len(view.kept):
        return plan_at(view, view.branch.leaf + 1)
    return plan_at(view, _before_unseen(view, index, as_pi=False)) if index else None


def plan_at(view: View, position: int) -> Plan | None:
    """The plan that keeps the branch from `position` on."""
    branch, kinds, kept = view.branch, view.log.kinds, view.kept
    index = bisect_left(kept, position)
    span = kept[:index]
    if branch.last(only(EntryKind.SYSTEM), view.start, position) is not None:
        span = [earlier for earlier in span if kinds[earlier] != EntryKind.SYSTEM]
    if not span:
        return None
    cut = next(iter(branch.positions(start=position)), branch.leaf + 1)
    turn = len(span)
    if index == len(kept) or kinds[kept[index]] not in TURN_STARTS:
        turn = next((other for other in reversed(range(len(span))) if kinds[span[other]] in TURN_STARTS), turn)
    return Plan(view, cut, span[:turn], span[turn:])


def _before_unseen(view: View, index: int, *, as_pi: bool) -> int:
    """The position to cut at, so that the unseen entries just before `view.kept[index]` are kept with it."""
    # A summarised range is never cut through.
    previous = max([view.kept[index - 1], *(one for one in view.in_ranges if one < view.kept[index])])
    barriers = view.branch.backwards(only(EntryKind.COMPACTION), previous, view.kept[index])
    # Pi moves the newest compaction to the front before it looks, so that one does not stop it.
    start = next((one for one in barriers if not (as_pi and one == view.compaction)), previous) + 1
    unseen = view.branch.positions(start=start, stop=view.kept[index] + 1)
    folded = view.branch.positions(only(EntryKind.SYSTEM), start, view.compaction or 0)
    return next(one for one in unseen if one != view.compaction and one not in folded)


class _Walk:
    """Indices into `context.kept`, and the tokens from each to the end, counted as far back as needed."""

    def __init__(self, meter: Meter) -> None:
        self.reached = False
        self._meter = meter
        self._kept = meter.view.kept
        self._kinds = meter.view.log.kinds
        self._backwards = meter.view.outlines(reversed(self._kept))
        self._tails = [0]

    def tail(self, index: int) -> int:
        while len(self._tails) <= len(self._kept) - index:
            message = next(self._backwards)
            counts = message["role"] != "system" or self._meter.method == "pi"
            self._tails.append(self._tails[-1] + (self._meter.message(message) if counts else 0))
        return self._tails[len(self._kept) - index]

    def cut(self, keep: int) -> int | None:
        size = len(self._kept)
        index = next((other for other in reversed(range(size)) if self.tail(other) >= max(keep, 1)), None)
        self.reached = index is not None
        later = (other for other in range(index or 0, size) if self._is_valid(other))
        return next(later, next((other for other in reversed(range(size)) if self._is_valid(other)), None))

    def forward_until_fits(self, index: int, limit: int) -> int:
        for later in range(index + 1, len(self._kept)):
            if self.tail(index) <= limit:
                break
            index = later if self._is_valid(later) else index
        return index

    def whole_turn(self, index: int, keep: int, limit: int) -> int:
        size = len(self._kept)
        end = next((other for other in range(index + 1, size) if self._kind(other) in TURN_STARTS), size)
        for start in range(index, -1, -1):
            if self.tail(start) - self.tail(end) > keep or self.tail(start) > limit:
                break
            if self._kind(start) in TURN_STARTS and self._is_valid(start):
                return start if any(self._kind(other) != EntryKind.SYSTEM for other in range(start)) else index
        return index

    def _kind(self, index: int) -> int:
        return self._kinds[self._kept[index]]

    def _is_valid(self, index: int) -> bool:
        if self._kind(index) not in CUT_POINTS:
            return False
        if self._kind(index) == EntryKind.ASSISTANT or self._meter.method == "pi":
            return True
        # Another program can slip a message in between a call and its result.
        following = map(self._kind, range(index + 1, len(self._kept)))
        return (
            next((k for k in following if k in (EntryKind.ASSISTANT, EntryKind.TOOL_RESULT)), 0)
            != EntryKind.TOOL_RESULT
        )


def _only_failed_attempt_follows(view: View, index: int) -> bool:
    if index != len(view.kept) - 1:
        return False
    position = view.kept[index]
    # A later edit of the input means that the attempt answered some other input.
    edits = edits_at(view.log, view.branch.positions(only(EntryKind.EDIT), position + 1))
    if any(edit.content is not None and edit.target <= position for edit in edits):
        return False
    return view.branch.last(only(EntryKind.ASSISTANT), position + 1) is not None
