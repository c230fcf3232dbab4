"""Where to cut a context, and what lies on each side. Pure: no model and no writes."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

from pi_lsp.compaction.files import FileLists
from pi_lsp.session.context import Context
from pi_lsp.session.kinds import CONVERSATION, CUT_POINTS, TURN_STARTS, Kind, only
from pi_lsp.settings.budgets import HEADROOM, Budgets
from pi_lsp.tokens.meter import Meter

# Counts are a few percent off the bill, and headroom must hold by the bill.
_MARGIN = 0.92


@dataclass(frozen=True)
class Room:
    """The tokens that a summary and the kept tail may take up between them."""

    total: int
    summary: int
    pins: int = 0

    @classmethod
    def within(cls, budgets: Budgets, overhead: int, pinned_tokens: int) -> "Room":
        total = int(budgets.ceiling * _MARGIN) - overhead
        if total < budgets.threshold // 10:
            total = max(int((budgets.threshold - overhead) * HEADROOM), budgets.threshold // 10)
        summary = min(budgets.summary, total // 2)
        return cls(total, summary, min(pinned_tokens, (total - summary) // 2))

    @property
    def tail(self) -> int:
        return self.total - self.summary - self.pins


@dataclass(frozen=True)
class Plan:
    context: Context
    # The position of the first kept entry. Past the leaf, nothing is kept.
    cut: int
    history: list[int]
    # The start of a turn that the cut splits.
    prefix: list[int]

    @property
    def first_kept_id(self) -> str | None:
        return self.context.log.ids[self.cut] if self.cut <= self.context.branch.leaf else None

    @cached_property
    def files(self) -> FileLists:
        files = FileLists()
        files.inherit(self.context.compaction_entry)
        files.collect(self.context.log, self.context.read(self.history + self.prefix))
        return files

    def kept_in(self, context: Context) -> list[int]:
        """What stays verbatim of this context, which may have grown since the plan was made."""
        tail = context.kept[bisect_left(context.kept, self.cut) :]
        return [position for position in tail if context.log.kinds[position] != Kind.SYSTEM]

    def holds_in(self, context: Context) -> bool:
        """Whether the context is the planned one with nothing but later entries added."""
        planned = self.context
        old, new = planned.log, context.log
        leaf = planned.branch.leaf
        if new is not old and new.ids[: leaf + 1] != old.ids[: leaf + 1]:
            return False
        if leaf not in context.branch or context.compaction != planned.compaction:
            return False
        later_edits = (edit for edit in context.edits.values() if edit.position > leaf)
        if any(edit.target < self.cut for edit in later_edits):
            return False
        return self.cut <= leaf or context.branch.last(CONVERSATION, leaf + 1) is None


def plan_compaction(meter: Meter, keep: int, room: Room, *, tight: bool = False) -> Plan | None:
    """None if there is nothing to compact. A tight plan keeps less than `keep` if headroom needs it."""
    context = meter.context
    if context.compaction == context.branch.leaf or not context.kept:
        return None
    walk = _Walk(meter)
    at = walk.cut(min(keep, room.tail) if tight else keep)
    if at is None:
        return None
    # Pi lets any input go once the budget is reached, however small the input is.
    over_budget = walk.reached if meter.method == "pi" else walk.tail(at) > keep
    if over_budget and _only_failed_attempt_follows(context, at):
        return plan_at(context, context.kept[at] + 1)
    if tight:
        at = walk.forward_until_fits(at, room.tail)
    if meter.method != "pi":
        at = walk.whole_turn(at, keep, room.tail)
    return plan_at(context, _before_unseen(context, at, as_pi=meter.method == "pi")) if at else None


def plan_at(context: Context, position: int) -> Plan | None:
    """The plan that keeps the branch from `position` on."""
    branch, kinds, kept = context.branch, context.log.kinds, context.kept
    at = bisect_left(kept, position)
    span = [earlier for earlier in kept[:at] if kinds[earlier] != Kind.SYSTEM]
    if not span:
        return None
    cut = next(iter(branch.positions(start=position)), branch.leaf + 1)
    turn = len(span)
    if at == len(kept) or kinds[kept[at]] not in TURN_STARTS:
        turn = next((n for n in reversed(range(len(span))) if kinds[span[n]] in TURN_STARTS), turn)
    return Plan(context, cut, span[:turn], span[turn:])


def _before_unseen(context: Context, at: int, *, as_pi: bool) -> int:
    """Entries just before the cut that the model never sees go with the kept side."""
    previous = context.kept[at - 1]
    barriers = context.branch.backwards(only(Kind.COMPACTION), previous, context.kept[at])
    # Pi moves the newest compaction to the front before it looks, so that one does not stop it.
    start = next((one for one in barriers if not (as_pi and one == context.compaction)), previous) + 1
    unseen = context.branch.positions(start=start, stop=context.kept[at] + 1)
    folded = context.branch.positions(only(Kind.SYSTEM), start, context.compaction or 0)
    return next(one for one in unseen if one != context.compaction and one not in folded)


class _Walk:
    """Indices into `context.kept`, and the tokens from each to the end, counted as far back as needed."""

    def __init__(self, meter: Meter) -> None:
        self.reached = False
        self._meter = meter
        self._kept = meter.context.kept
        self._kinds = meter.context.log.kinds
        self._backwards = meter.context.messages(reversed(self._kept))
        self._tails = [0]

    def tail(self, at: int) -> int:
        while len(self._tails) <= len(self._kept) - at:
            message = next(self._backwards)
            counts = message["role"] != "system" or self._meter.method == "pi"
            self._tails.append(self._tails[-1] + (self._meter.message(message) if counts else 0))
        return self._tails[len(self._kept) - at]

    def cut(self, keep: int) -> int | None:
        size = len(self._kept)
        at = next((n for n in reversed(range(size)) if self.tail(n) >= max(keep, 1)), None)
        self.reached = at is not None
        later = (n for n in range(at or 0, size) if self._is_valid(n))
        return next(later, next((n for n in reversed(range(size)) if self._is_valid(n)), None))

    def forward_until_fits(self, at: int, limit: int) -> int:
        for later in range(at + 1, len(self._kept)):
            if self.tail(at) <= limit:
                break
            at = later if self._is_valid(later) else at
        return at

    def whole_turn(self, at: int, keep: int, limit: int) -> int:
        size = len(self._kept)
        end = next((n for n in range(at + 1, size) if self._kind(n) in TURN_STARTS), size)
        for start in range(at, -1, -1):
            if self.tail(start) - self.tail(end) > keep or self.tail(start) > limit:
                break
            if self._kind(start) in TURN_STARTS and self._is_valid(start):
                return start if any(self._kind(n) != Kind.SYSTEM for n in range(start)) else at
        return at

    def _kind(self, at: int) -> int:
        return self._kinds[self._kept[at]]

    def _is_valid(self, at: int) -> bool:
        if self._kind(at) not in CUT_POINTS:
            return False
        if self._kind(at) == Kind.ASSISTANT or self._meter.method == "pi":
            return True
        # Another program can slip a message in between a call and its result.
        following = map(self._kind, range(at + 1, len(self._kept)))
        return next((k for k in following if k in (Kind.ASSISTANT, Kind.TOOL_RESULT)), 0) != Kind.TOOL_RESULT


def _only_failed_attempt_follows(context: Context, at: int) -> bool:
    if at != len(context.kept) - 1:
        return False
    position = context.kept[at]
    # A later edit of the input means that the attempt answered some other input.
    edits = (edit for edit in context.branch.edits if edit.position > position)
    if any(edit.content is not None and edit.target <= position for edit in edits):
        return False
    return context.branch.last(only(Kind.ASSISTANT), position + 1) is not None
