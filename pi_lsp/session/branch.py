"""The path from a root to one entry."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import tee
from typing import NamedTuple

from pi_lsp.session.index import ROOT
from pi_lsp.session.kinds import Kind
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Block, Message, as_dict, as_text, normalize_content

# The `by` field of the context edits that we write.
AUTHOR = "pi-lsp"
EDITABLE_ROLES = ("user", "assistant", "toolResult", "custom")


class Edit(NamedTuple):
    position: int
    target: int
    # None omits the target.
    content: list[Block] | None
    ours: bool

    def apply(self, message: Message) -> Message | None:
        if self.content is None:
            return None
        return {**message, "content": self.content} if message["role"] in EDITABLE_ROLES else message


class Branch:
    """Held as runs of consecutive positions, so its cost follows the forks and not the length."""

    def __init__(self, log: Log, leaf: int) -> None:
        self.log = log
        self.leaf = leaf
        jumps, parents = log.index.jumps, log.index.jump_parents
        self.runs: list[range] = []
        while leaf != ROOT:
            at = bisect_right(jumps, leaf) - 1
            self.runs.append(range(jumps[at] if at >= 0 else 0, leaf + 1))
            leaf = parents[at] if at >= 0 else ROOT
        self.runs.reverse()
        self._starts = [run.start for run in self.runs]

    def __contains__(self, position: int) -> bool:
        at = bisect_right(self._starts, position) - 1
        return at >= 0 and position in self.runs[at]

    def find(self, entry_id: object) -> int | None:
        position = self.log.by_id.get(as_text(entry_id))
        return position if position is not None and position in self else None

    def positions(self, kinds: bytes | None = None, start: int = 0, stop: int | None = None) -> list[int]:
        found: list[int] = []
        for run in self._runs_between(start, stop):
            found += run if kinds is None else positions_in(self.log.kinds, run, kinds)
        return found

    def backwards(self, kinds: bytes, start: int = 0, stop: int | None = None) -> Iterator[int]:
        """Newest first, reading no more of the index than is consumed."""
        for run in reversed(self._runs_between(start, stop)):
            for end in range(run.stop, run.start, -512):
                yield from reversed(positions_in(self.log.kinds, range(max(run.start, end - 512), end), kinds))

    def last(self, kinds: bytes, start: int = 0, stop: int | None = None) -> int | None:
        return next(self.backwards(kinds, start, stop), None)

    def common_ancestor(self, other: "Branch") -> int:
        ancestor = ROOT
        for mine, theirs in zip(self.runs, other.runs, strict=False):
            if mine.start != theirs.start:
                break
            ancestor = min(mine.stop, theirs.stop) - 1
        return ancestor

    @cached_property
    def edits(self) -> list[Edit]:
        return [edit for edit in edits_in(self.log) if edit.position in self]

    def _runs_between(self, start: int, stop: int | None) -> list[range]:
        stop = self.leaf + 1 if stop is None else stop
        runs = self.runs[max(bisect_right(self._starts, start) - 1, 0) : bisect_right(self._starts, stop)]
        return [range(max(run.start, start), min(run.stop, stop)) for run in runs]


def edits_in(log: Log) -> list[Edit]:
    edits = []
    for position, entry in log.notes(Kind.EDIT):
        target = log.by_id.get(as_text(entry.get("targetId")))
        if target is not None:
            replacement = entry.get("replacement")
            content = None if replacement is None else normalize_content(as_dict(replacement).get("content"))
            edits.append(Edit(position, target, content, entry.get("by") == AUTHOR))
    return edits


def edited(log: Log, positions: Iterable[int], edits: dict[int, Edit]) -> Iterator[tuple[int, Message]]:
    wanted, read = tee(positions)
    for position, stored in zip(wanted, log.messages(read), strict=True):
        message = edits[position].apply(stored) if position in edits else stored
        if message is not None:
            yield position, message


def positions_in(column: bytes, run: range, kinds: bytes) -> list[int]:
    if run.stop <= run.start:
        return []
    return [found.start() for found in _pattern(kinds).finditer(column, run.start, run.stop)]


@cache
def _pattern(kinds: bytes) -> re.Pattern[bytes]:
    return re.compile(b"[" + re.escape(kinds) + b"]")
