"""The path from a root to one entry."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from pi_lsp.session.index import ROOT
from pi_lsp.session.log import Log
from pi_lsp.session.messages import as_text


class Branch:
    """The entries from a root to `leaf`.

    It is held as runs of consecutive positions, so its cost follows the forks and not the length.
    """

    def __init__(self, log: Log, leaf: int) -> None:
        self.log = log
        self.leaf = leaf
        jumps, parents = log.index.jumps, log.index.jump_parents
        self.runs: list[range] = []
        while leaf != ROOT:
            index = bisect_right(jumps, leaf) - 1
            self.runs.append(range(jumps[index] if index >= 0 else 0, leaf + 1))
            leaf = parents[index] if index >= 0 else ROOT
        self.runs.reverse()
        self._starts = [run.start for run in self.runs]

    def __contains__(self, position: int) -> bool:
        index = bisect_right(self._starts, position) - 1
        return index >= 0 and position in self.runs[index]

    def find(self, entry_id: object) -> int | None:
        """The position of this id, if it is on the branch."""
        position = self.log.by_id.get(as_text(entry_id))
        return position if position is not None and position in self else None

    def positions(self, kinds: bytes | None = None, start: int = 0, stop: int | None = None) -> list[int]:
        """The branch's entries of these kinds within the bounds, oldest first."""
        found: list[int] = []
        for run in self._runs_between(start, stop):
            found += run if kinds is None else positions_in(self.log.kinds, run, kinds)
        return found

    def backwards(self, kinds: bytes, start: int = 0, stop: int | None = None) -> Iterator[int]:
        """Like `positions`, but newest first, reading no more of the index than is consumed."""
        for run in reversed(self._runs_between(start, stop)):
            for end in range(run.stop, run.start, -512):
                yield from reversed(positions_in(self.log.kinds, range(max(run.start, end - 512), end), kinds))

    def last(self, kinds: bytes, start: int = 0, stop: int | None = None) -> int | None:
        column = self.log.kinds
        for run in reversed(self._runs_between(start, stop)):
            newest = -1
            for kind in kinds:
                newest = max(newest, column.rfind(kind, max(run.start, newest), max(run.stop, 0)))
            if newest >= 0:
                return newest
        return None

    def common_ancestor(self, other: "Branch") -> int:
        ancestor = ROOT
        for mine, theirs in zip(self.runs, other.runs, strict=False):
            if mine.start != theirs.start:
                break
            ancestor = min(mine.stop, theirs.stop) - 1
        return ancestor

    def _runs_between(self, start: int, stop: int | None) -> list[range]:
        stop = self.leaf + 1 if stop is None else stop
        runs = self.runs[max(bisect_right(self._starts, start) - 1, 0) : bisect_right(self._starts, stop)]
        return [range(max(run.start, start), min(run.stop, stop)) for run in runs]


def positions_in(column: bytes, run: range, kinds: bytes) -> list[int]:
    """The positions in the run whose kind is one of these."""
    if run.stop <= run.start:
        return []
    if not column[run.start : run.stop].translate(None, kinds):
        return list(run)
    return [found.start() for found in _pattern(kinds).finditer(column, run.start, run.stop)]


@cache
def _pattern(kinds: bytes) -> re.Pattern[bytes]:
    return re.compile(b"[" + re.escape(kinds) + b"]")
