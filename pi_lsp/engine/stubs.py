"""The short texts that stand in for what was pruned. Each says what was there, and how to get it back."""

import re
from itertools import islice

from pi_lsp.engine.excerpts import one_line, without_colours

STUB_REFUSED = (
    "The call holds a “[pruned: …]” note, so nothing was done. Such notes only stand for text that was removed from "
    "earlier calls to save room. Give the real text in full."
)

_OPENING = "[pruned: "
# As a model would imitate one, with other numbers and words.
_IMITATION = re.compile(r"\[pruned: (?:\d[\d,]* (?:lines?|characters)|an image)\b")
# A function or a type, a variable at the top level, or a method.
_DECLARED = re.compile(
    r"^(?:(?:export )?(?:const|var|let) +|[ \t]{0,4}(?:(?:export|default|pub|public|private|static|abstract|async) )*"
    r"(?:(?:def|class|func|function|fn|interface|type|struct|enum|trait) +(?:\([^)\n]*\) *)?|(?=\w+\(.*\{$)))(\w{4,})",
    re.MULTILINE,
)
_FILE_NAME = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)*\.[a-z]{1,4}(?=[:\s]|$)")
_SCANNED_CHARS = 60_000
_MOST_OUTLINE_CHARS = 400
_CHARS_PER_OUTLINE_CHAR = 10
_ENDING_CHARS = 90


def stub(what: str, how: str, entry_id: str) -> str:
    """`how` is the way back for an agent that has no recall tool."""
    return f"{_OPENING}{what} {how}, or recall {entry_id}.]"


def is_stub(text: str) -> bool:
    return text.endswith("]") and _OPENING in text[-1200:]


def holds_a_stub(text: str) -> bool:
    return _OPENING in text and _IMITATION.search(text) is not None


def size_of(text: str) -> str:
    lines = text.count("\n") + 1
    return f"{lines} lines" if lines > 1 else f"{len(text)} characters"


def ending_of(output: str) -> str:
    """The last two lines."""
    lines = [line for line in without_colours(output[-1000:]).split("\n") if line.strip()][-2:]
    return " | ".join(one_line(line, _ENDING_CHARS // len(lines)) for line in lines)


def outline_of(text: str, *, with_files: bool = False) -> str:
    """A clause that lists what the text declares, and perhaps the files that it names. Empty if there are none."""
    start = text[:_SCANNED_CHARS]
    declared = _DECLARED.findall(start)
    files = [found[0] for found in islice(_FILE_NAME.finditer(start), 500)] if with_files else []
    listed = ", ".join(dict.fromkeys(declared + files)) + ", "
    shown = listed[: min(_MOST_OUTLINE_CHARS, len(text) // _CHARS_PER_OUTLINE_CHAR)].rpartition(", ")[0]
    return f", with {shown}" if shown else ""
