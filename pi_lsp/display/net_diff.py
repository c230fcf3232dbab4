"""One diff for a series of changes to a file, worked out from their diffs alone."""

import re

import msgspec

from pi_lsp.tools.diff import unified_diff

_HUNK = re.compile(r"^@@ -(\d{1,6})(?:,(\d+))? \+(\d{1,6})(?:,(\d+))? @@\n", re.MULTILINE)
_NO_NEWLINE = "\n\\ No newline at end of file\n"
# It stands for a line that no diff shows. Tools change no file that holds one.
_UNSEEN = "\0"


class _Line(msgspec.Struct, eq=False):
    """The file before and the file after share the lines that were left alone, so what is learnt holds for both."""

    text: str | None = None


def net_diff(name: str, diffs: list[str]) -> str | None:
    """None unless they are whole unified diffs that follow on from one another."""
    before: list[_Line] = []
    after: list[_Line] = []
    if not all(_apply(diff, before, after) for diff in diffs):
        return None
    unseen = {line: f"{_UNSEEN}{number}\n" for number, line in enumerate(before)}
    old, new = ("".join(line.text or unseen[line] for line in lines) for lines in (before, after))
    diff = unified_diff(name, old, new)
    return None if _UNSEEN in diff else diff


def _apply(diff: str, before: list[_Line], after: list[_Line]) -> bool:
    """Make the change in `after`, and say whether it fitted."""
    hunks = list(_HUNK.finditer(diff))
    for hunk, end in zip(hunks, [*(later.start() for later in hunks[1:]), len(diff)], strict=False):
        old_count, new_count = int(hunk[2] or 1), int(hunk[4] or 1)
        # The hunks before this one have been made, so its place is the one in the new text.
        start = int(hunk[3]) - 1 if new_count else int(hunk[3])
        rows = _rows(diff[hunk.end() : end])
        counts = (sum(row[0] in " -" for row in rows), sum(row[0] in " +" for row in rows))
        if start < 0 or counts != (old_count, new_count) or any(row[0] not in " -+" for row in rows):
            return False
        further = [_Line() for _ in range(start + old_count - len(after))]
        before += further
        after += further
        old_lines, new_lines = iter(after[start : start + old_count]), []
        for row in rows:
            line = _Line() if row[0] == "+" else next(old_lines)
            if line.text not in (None, row[1:]) or not row[1:]:
                return False
            line.text = row[1:]
            if row[0] != "-":
                new_lines.append(line)
        after[start : start + old_count] = new_lines
    return bool(hunks)


def _rows(body: str) -> list[str]:
    """Each line of a hunk, with its line break if it has one in the file."""
    return [row for part in body.split(_NO_NEWLINE) for row in re.findall(r"[^\n]*\n|[^\n]+", part)]
