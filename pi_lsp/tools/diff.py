"""A unified diff, in time that follows the size of the texts."""

import re
from difflib import Match, SequenceMatcher

from pi_lsp.tools.replacements import with_ending

_CONTEXT_LINES = 3
# This many equal lines in a row show that the texts are in step again.
_ANCHOR_LINES = 3
# Up to here, difflib's own search is quick, and it finds shorter matches.
_SMALL_GAP_LINES = 200


def unified_diff(name: str, old: str, new: str) -> str:
    """The diff of the two texts, whatever their line endings."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", with_ending(text, "\n")) for text in (old, new))
    lines = []
    for hunk in _LinearMatcher(before, after).get_grouped_opcodes(_CONTEXT_LINES):
        lines.append(f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n")
        for kind, start, stop, new_start, new_stop in hunk:
            lines += [(" " if kind == "equal" else "-") + line for line in before[start:stop]]
            lines += [] if kind == "equal" else [f"+{line}" for line in after[new_start:new_stop]]
    body = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return body and f"--- {name}\n+++ {name}\n{body}"


class _LinearMatcher(SequenceMatcher[str]):
    """difflib's search is quadratic at worst. This one walks both texts once, and leaves it only the small gaps."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        before, after = self._before, self._after
        blocks, old, new = [], 0, 0
        while old < len(before) and new < len(after):
            size = 0
            while old + size < len(before) and new + size < len(after) and before[old + size] == after[new + size]:
                size += 1
            blocks.append(Match(old, new, size))
            old, new = old + size, new + size
            next_old, next_new = self._next_anchor(old, new)
            if max(next_old - old, next_new - new) <= _SMALL_GAP_LINES:
                within = SequenceMatcher(None, before[old:next_old], after[new:next_new]).get_matching_blocks()
                blocks += [Match(old + block.a, new + block.b, block.size) for block in within[:-1]]
            old, new = next_old, next_new
        return [*blocks, Match(len(before), len(after), 0)]

    def _next_anchor(self, old: int, new: int) -> tuple[int, int]:
        """The nearest lines from which the texts agree again, or else their ends."""
        before, after = self._before, self._after
        in_before: dict[tuple[str, ...], int] = {}
        in_after: dict[tuple[str, ...], int] = {}
        for step in range(max(len(before) - old, len(after) - new)):
            run_before = tuple(before[old + step : old + step + _ANCHOR_LINES])
            run_after = tuple(after[new + step : new + step + _ANCHOR_LINES])
            in_before.setdefault(run_before, old + step)
            in_after.setdefault(run_after, new + step)
            for run in (run_before, run_after):
                if run and run in in_before and run in in_after:
                    return in_before[run], in_after[run]
        return len(before), len(after)


def _range(start: int, stop: int) -> str:
    return str(start + 1) if stop - start == 1 else f"{start + 1 if stop > start else start},{stop - start}"
