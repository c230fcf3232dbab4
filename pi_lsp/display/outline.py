"""The tree as a list in which turns and side branches fold."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec

from pi_lsp.display.captions import is_only_calls
from pi_lsp.display.layout import SHOWN, Side, Slot
from pi_lsp.session.log import Log


class Fold(msgspec.Struct, eq=False):
    """A side branch, or a fork that has several. Its row stands for `contents`, and is not an entry."""

    key: str
    first: Slot
    contents: list["Slot | Fold"] = msgspec.field(default_factory=list)
    # How many side branches it stands for, and how many turns they hold.
    branches: int = 1
    turns: int = 0
    outer: "Fold | None" = None


class Line(NamedTuple):
    """One row of the list. `parent` is the row that folds it: a turn, if it is a step."""

    subject: Slot | Fold
    depth: int = 0
    parent: Slot | Fold | None = None
    unfolded: bool = False


class Outline:
    """Rows that fold under a key: a turn's is its entry's id. With `folds_branches`, side branches fold too."""

    def __init__(self, log: Log, slots: list[Slot], *, folds_branches: bool) -> None:
        self._log = log
        self.slots = slots
        self.folds_branches = folds_branches
        self._sides: dict[Side | None, Fold] = {}
        self._folds: dict[str, Fold] = {}
        self._top: list[Slot | Fold] = [] if folds_branches else list(slots)
        self._listed: tuple[frozenset[str], list[Line]] | None = None
        for slot in slots if folds_branches else ():
            self._contents_of(slot.chain.side, slot).append(slot)
            for fold in _outwards(self._sides.get(slot.chain.side)):
                fold.turns += not slot.is_reply

    def key_of(self, subject: Slot | Fold) -> str:
        return subject.key if isinstance(subject, Fold) else self._log.ids[subject.position]

    def lines(self, unfolded: frozenset[str]) -> list[Line]:
        listed = self._listed
        if listed is None or listed[0] != unfolded:
            listed = self._listed = unfolded, list(self._walk(self._top, None, 0, unfolded))
        return listed[1]

    def find(self, key: str | None) -> tuple[Slot | Fold | None, list[str]]:
        """What has the row for this entry or fold, if anything, and the keys that must be unfolded to list it."""
        if key in self._folds:
            return self._folds[key], [fold.key for fold in _outwards(self._folds[key].outer)]
        position = self._log.by_id.get(key or "")
        slot = None if position is None else slot_holding(self.slots, position)
        if position is None or slot is None:
            return None, []
        keys = [fold.key for fold in _outwards(self._sides.get(slot.chain.side))]
        steps = [] if slot.position == position else steps_under(self._log, slot)
        if not steps:
            return slot, keys
        # A reply that only makes calls has no row, and its first result stands for it.
        following = bisect_left(steps, position, key=lambda step: step.position)
        return steps[min(following, len(steps) - 1)], [*keys, self.key_of(slot)]

    def _walk(
        self, contents: list[Slot | Fold], parent: Fold | None, depth: int, unfolded: Collection[str]
    ) -> Iterator[Line]:
        for subject in contents:
            is_open = self.key_of(subject) in unfolded
            yield Line(subject, depth, parent, is_open)
            if is_open and isinstance(subject, Fold):
                yield from self._walk(subject.contents, subject, depth + 1, unfolded)
            elif is_open and isinstance(subject, Slot):
                yield from (Line(step, depth, subject) for step in steps_under(self._log, subject))

    def _contents_of(self, side: Side | None, first: Slot) -> list[Slot | Fold]:
        """The list that a side branch's rows go in. The first of them adds the branch to the one that it leaves."""
        if side is None:
            return self._top
        if side not in self._sides:
            siblings = self._contents_of(side.outer, first)
            branch = self._sides[side] = self._new_fold(f"branch:{self._log.ids[side.first]}", first)
            branch.outer = self._sides.get(side.outer)
            if siblings and isinstance(neighbour := siblings[-1], Fold):
                siblings[-1] = self._joined(neighbour, branch)
            else:
                siblings.append(branch)
        return self._sides[side].contents

    def _joined(self, fork: Fold, branch: Fold) -> Fold:
        """Branches with no row between them share one fork."""
        if fork.branches == 1:
            only, fork = fork, self._new_fold(f"fork:{fork.key.partition(':')[2]}", fork.first)
            fork.contents, fork.turns, fork.outer, only.outer = [only], only.turns, only.outer, fork
        fork.contents.append(branch)
        fork.branches += 1
        branch.outer = fork
        return fork

    def _new_fold(self, key: str, first: Slot) -> Fold:
        fold = self._folds[key] = Fold(key, first)
        return fold


def slot_holding(slots: list[Slot], position: int) -> Slot | None:
    """The row that is this entry or folds it. The search starts where people mostly are: at the end."""
    return next((slot for slot in reversed(slots) if slot.holds(position)), None)


def steps_under(log: Log, turn: Slot) -> list[Slot]:
    """The rows that a turn folds. A reply that only makes calls is left out: its results name them."""
    chain = turn.chain
    shown = [index for index in range(turn.start + 1, turn.fold_end) if chain.kinds[index] in SHOWN]
    messages = log.messages(chain.positions[index] for index in shown)
    return [
        Slot(chain, index, index + 1, index + 1)
        for index, message in zip(shown, messages, strict=True)
        if not is_only_calls(message)
    ]


def _outwards(fold: Fold | None) -> Iterator[Fold]:
    while fold:
        yield fold
        fold = fold.outer
