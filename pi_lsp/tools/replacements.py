"""Changing a text without disturbing its line endings, and describing the change."""

import difflib
import operator
import re
from bisect import bisect_left
from itertools import takewhile

import msgspec

from pi_lsp.errors import ToolError

_CONTEXT_LINES = 3


class Replacement(msgspec.Struct, rename="camel"):
    old_text: str
    new_text: str


def replace(text: str, edits: list[Replacement], *, whole_lines: bool) -> str:
    """The text after the edits. With `whole_lines`, each must quote its lines in full, as they may be newer."""
    plain = with_ending(text, "\n")
    found = []
    for number, edit in enumerate(edits, 1):
        name = f"The oldText of edit {number}" if len(edits) > 1 else "oldText"
        start, end = _find(plain, with_ending(edit.old_text, "\n"), name)
        if whole_lines and not _covers_lines(plain, start, end):
            raise ToolError("The file has changes that you have not seen. Read it again, then edit it.")
        found.append((start, end, edit.new_text))

    # Splicing the original keeps every other line's ending, even where they are mixed.
    dropped = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    ending, pieces, done = line_ending(text), [], 0
    for start, end, new in sorted(found):
        start += bisect_left(dropped, start)
        if start < done:
            raise ToolError("Two edits overlap. Merge them into one.")
        pieces += [text[done:start], with_ending(new, ending)]
        done = end + bisect_left(dropped, end)
    changed = "".join(pieces) + text[done:]
    if changed == text:
        raise ToolError("The edit changes nothing: newText is the same as oldText.")
    return changed


def line_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_ending(text: str, ending: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", ending)


def unified_diff(name: str, old: str, new: str) -> str:
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", with_ending(text, "\n")) for text in (old, new))
    # difflib is quadratic at worst, so it is shown only the part that differs.
    head = _surplus(before, after)
    tail = _surplus(before[head:][::-1], after[head:][::-1])
    lines = difflib.unified_diff(
        before[head : len(before) - tail], after[head : len(after) - tail], name, name, n=_CONTEXT_LINES
    )
    shown = []
    for line in lines:
        if line.startswith("@@"):
            line = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        shown.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(shown)


def _surplus(before: list[str], after: list[str]) -> int:
    """How many equal lines at the start are not needed as context."""
    equal = sum(takewhile(bool, map(operator.eq, before, after)))
    return max(0, equal - _CONTEXT_LINES)


def _find(text: str, old: str, name: str) -> tuple[int, int]:
    if not old:
        raise ToolError(f"{name} is empty. Quote the text to replace, or use write.")
    start = text.find(old)
    if start < 0:
        near = "".join(old.split()) in "".join(text.split())
        advice = "Its white space differs from the file's." if near else "The file may have changed."
        raise ToolError(f"{name} is not in the file. {advice} Read the file and quote it exactly.")
    if text.find(old, start + 1) >= 0:
        raise ToolError(f"{name} occurs more than once. Quote more of the lines around it.")
    return start, start + len(old)


def _covers_lines(text: str, start: int, end: int) -> bool:
    before = text[:start].rpartition("\n")[2]
    after = "" if text[end - 1] == "\n" else text[end:].partition("\n")[0]
    return not (before + after).strip()
