"""Laying the session tree out as flat lines. Pure, and it reads only the index.

At a fork, the side branches come first, one level in, and the main one carries on at the same level.
So depth grows with the logarithm of the size at most, however many forks there are.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from pi_lsp.session.branch import Branch
from pi_lsp.session.index import ROOT
from pi_lsp.session.kinds import CONVERSATION, TURN_STARTS, EntryKind, only

SHOWN = CONVERSATION + only(EntryKind.COMPACTION)
_HIDDEN = bytes(kind for kind in EntryKind if kind not in SHOWN)
_OPENERS = re.escape(TURN_STARTS + only(EntryKind.COMPACTION))
_TURN = re.compile(b"%s|[%s][^%s]*" % (re.escape(only(EntryKind.COMPACTION)), re.escape(CONVERSATION), _OPENERS))
_ANY_SHOWN = re.compile(b"[%s]" % re.escape(SHOWN))


class Side(msgspec.Struct, eq=False):
    """A side branch: the position of its first entry, and the side branch that it leaves, if any."""

    first: int
    outer: "Side | None"


class Chain(msgspec.Struct, eq=False):
    """Entries that follow one another with no fork between them."""

    depth: int
    opens_branch: bool
    side: Side | None = None
    positions: list[int] = msgspec.field(default_factory=list)
    kinds: bytearray = msgspec.field(default_factory=bytearray)


class Slot(NamedTuple):
    """One row: `chain.positions[start]`, which folds the entries up to `fold_end` and sizes those up to `end`."""

    chain: Chain
    start: int
    fold_end: int
    end: int
    opens_branch: bool = False
    is_reply: bool = False

    @property
    def position(self) -> int:
        return self.chain.positions[self.start]

    def holds(self, position: int) -> bool:
        """Whether the row is this entry or folds it."""
        positions = self.chain.positions
        if not positions[self.start] <= position <= positions[self.fold_end - 1]:
            return False
        return positions[bisect_left(positions, position)] == position

    def folded(self) -> list[int]:
        return self._shown(self.start + 1, self.fold_end)

    def sized(self) -> list[int]:
        return self._shown(self.start, self.end)

    def _shown(self, start: int, end: int) -> list[int]:
        return [self.chain.positions[index] for index in range(start, end) if self.chain.kinds[index] in SHOWN]


def chains_of(branch: Branch, size: int, *, ends_at_leaf: bool = False) -> list[Chain]:
    """With `ends_at_leaf`, whatever was left after the leaf is a side branch, and does not carry on the main one."""
    log = branch.log
    kinds, index = log.kinds, log.index
    forks = {0, size, *index.jumps, *(parent + 1 for parent in index.jump_parents)}
    starts = sorted(start for start in forks if start <= size)
    children: defaultdict[int, list[int]] = defaultdict(list)
    weights = [0] * (len(starts) - 1)
    for number in reversed(range(len(weights))):
        start, stop = starts[number], starts[number + 1]
        weights[number] += stop - start if _ANY_SHOWN.search(kinds, start, stop) else 0
        if weights[number]:
            parent = bisect_right(starts, log.parent(start)) - 1
            children[parent].append(number)
            if parent != ROOT:
                weights[parent] += weights[number]

    chains: list[Chain] = []
    # A stretch to lay out, and the chain that it continues or opens.
    stack = [(ROOT, Chain(0, False))]
    while stack:
        number, chain = stack.pop()
        if not chains or chains[-1] is not chain:
            chains.append(chain)
        if number != ROOT:
            chain.positions += range(starts[number], starts[number + 1])
            chain.kinds += kinds[starts[number] : starts[number + 1]]
        if following := children.get(number):
            main = max(following, key=lambda child: (starts[child] in branch, weights[child]))
            is_left = ends_at_leaf and chain.side is None and starts[main] not in branch
            sides = [child for child in following if is_left or child != main]
            unopened = chain.opens_branch and not _ANY_SHOWN.search(chain.kinds)
            if not is_left:
                stack.append((main, Chain(chain.depth, unopened, chain.side) if sides else chain))
            stack += ((side, Chain(chain.depth + 1, True, Side(starts[side], chain.side))) for side in sides)
    return chains


def turn_slots(chains: list[Chain], breaks: list[int]) -> list[Slot]:
    """A row for each turn and one for its closing reply. A new row also starts at each sorted break."""
    slots: list[Slot] = []
    for chain in chains:
        opens = chain.opens_branch
        for start, stop in _pieces(chain, breaks):
            for turn in _TURN.finditer(chain.kinds, start, stop):
                kinds = turn[0].rstrip(_HIDDEN)
                first = turn.start()
                end = first + len(kinds)
                closes = len(kinds) > 1 and kinds[-1] == EntryKind.ASSISTANT
                slots.append(Slot(chain, first, end - closes, end, opens))
                if closes:
                    slots.append(Slot(chain, end - 1, end, end, is_reply=True))
                opens = False
    return slots


def entry_slots(chains: list[Chain], wanted: set[int] | None) -> list[Slot]:
    """A row for each wanted entry, or for all, with nothing folded."""
    slots = []
    for chain in chains:
        found = [index for index, position in enumerate(chain.positions) if wanted is None or position in wanted]
        slots += [Slot(chain, index, index + 1, index + 1, chain.opens_branch and index == found[0]) for index in found]
    return slots


def _pieces(chain: Chain, breaks: list[int]) -> Iterator[tuple[int, int]]:
    positions, start = chain.positions, 0
    if positions:
        for position in breaks[bisect_left(breaks, positions[0]) : bisect_right(breaks, positions[-1])]:
            index = bisect_left(positions, position)
            if positions[index] == position:
                yield start, index
                start = index
    yield start, len(positions)
