"""Changing a text without disturbing its line endings."""

import re
from bisect import bisect_left
from collections.abc import Callable

import msgspec

from pi_lsp.errors import ToolError

# Whether the model has seen a text between two offsets.
WasSeen = Callable[[str, int, int], bool]


class Replacement(msgspec.Struct, rename="camel"):
    old_text: str
    new_text: str


def replace(text: str, edits: list[Replacement], was_seen: WasSeen | None = None) -> str:
    """The text after the edits.

    With `was_seen`, a line that has not been seen must be quoted in full: the rest of it may be the user's newer text.
    """
    plain = with_ending(text, "\n")
    found = []
    for number, edit in enumerate(edits, 1):
        name = f"The oldText of edit {number}" if len(edits) > 1 else "oldText"
        start, end = _find(plain, with_ending(edit.old_text, "\n"), name)
        if was_seen and not _knows_lines(plain, start, end, was_seen):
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


def _knows_lines(text: str, start: int, end: int, was_seen: WasSeen) -> bool:
    """Whether the lines that hold this range are quoted in full, or were seen as they are."""
    first = text.rfind("\n", 0, start) + 1
    last = text.find("\n", end - 1) % (len(text) + 1)
    return not (text[first:start] + text[end:last]).strip() or was_seen(text, first, last)
