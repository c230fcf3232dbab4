"""Shortening text without losing its point, and sharing out room among many texts."""

import re
from collections.abc import Sequence
from itertools import islice

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\d\.)\s+|(?<=[。！？])")
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
# The forms in which compilers and test runners report a failure.
_REPORTED_ERROR = re.compile(r"\b(?:error|ERROR)\b[^:\n]{0,12}: |\bFAIL(?:ED)?\b|Error: |\bpanic: |\b[1-9]\d* fail|✗|✖")
_ERROR_HINTS = ("rror", "ERROR", "FAIL", "panic: ", " fail", "✗", "✖")
_BOILERPLATE = ("import ", "from ", "use ", "#include", "}", ")", "]", "/*", "*/", '"')
_SCANNED_CHARS = 200_000


def both_ends(text: str, head: int, tail: int, note: str = "") -> str:
    """The first and last characters, cut at line breaks where one is near."""
    if len(text) <= head + tail + 40 + len(note):
        return text
    start, end = text[:head], text[len(text) - tail :]
    if (offset := start.rfind("\n")) > head // 2:
        start = start[:offset]
    if 0 <= (offset := end.find("\n")) < tail // 2:
        end = end[offset + 1 :]
    return f"{start}\n[… {len(text) - len(start) - len(end):,} characters left out{note} …]\n{end}"


def prose_within(text: str, chars: int) -> str:
    """A document or a report: mostly its start."""
    return both_ends(text, chars * 3 // 4, chars // 4)


def output_within(text: str, chars: int) -> str:
    """A command's output: its start, its end, and the errors reported in between."""
    if len(text) <= chars + 40:
        return without_colours(text)
    text = without_colours(both_ends(text, _SCANNED_CHARS, _SCANNED_CHARS))
    middle = text[chars // 4 : len(text) - chars // 2]
    errors = "\n".join(line[:240] for line in islice(dict.fromkeys(error_lines(middle)), chars // 300 + 1))
    spare = max(chars // 4 - len(errors), 0)
    return both_ends(text, chars // 4 + spare, chars // 2, f", among them:\n{errors}\n" if errors else "")


def code_within(text: str, chars: int) -> str:
    """Source code: its least indented lines, which are its declarations and the comments on them."""
    if len(text) <= chars:
        return text
    if chars < 80:
        return ""
    lines = text[:_SCANNED_CHARS].split("\n")
    depths = sorted(
        (len(line) - len(bare), number)
        for number, line in enumerate(lines)
        if len(bare := line.lstrip()) > 8 and not bare.startswith(_BOILERPLATE)
    )
    chosen = []
    for _, number in depths:
        chars -= min(len(lines[number]), 200) + 1
        if chars < 0:
            break
        chosen.append(number)
    shown = [lines[number][:200] for number in sorted(chosen)]
    return "\n".join([f"({len(shown)} of {len(lines)} lines)", *shown])


def error_lines(text: str) -> list[str]:
    """The lines that report an error."""
    hints = [hint for hint in _ERROR_HINTS if hint in text]
    lines = (line for line in text.split("\n") if any(map(line.__contains__, hints))) if hints else ()
    return [line.strip() for line in lines if _REPORTED_ERROR.search(line[:400])]


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 8].split())
    if len(line) <= limit:
        return line
    space = line.rfind(" ", limit * 3 // 4, limit)
    return line[: space if space > 0 else limit - 1] + "…"


def whole_sentences(text: str, limit: int) -> str:
    """The start of the text on one line, cut where a sentence ends. Half a sentence can say the opposite."""
    line = " ".join(text[: limit * 8].split())
    if len(line) <= limit:
        return line
    ends = [found.start() for found in _SENTENCE_END.finditer(line, 0, limit * 3 // 2)]
    fitting = [end for end in ends if limit // 2 <= end <= limit]
    end = fitting[-1] if fitting else min(ends, key=lambda end: abs(end - limit), default=None)
    return one_line(line, limit) if end is None or end < limit // 4 else f"{line[:end]} …"


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := " ".join(part.split()))]


def shares(sizes: Sequence[int], weights: Sequence[float], total: int) -> list[int]:
    """Share the total out in proportion to the weights. None gets more than its size, and the rest goes round."""
    given, weight_left = [0] * len(sizes), sum(weights)
    wanting = (number for number, weight in enumerate(weights) if weight > 0)
    for number in sorted(wanting, key=lambda number: sizes[number] / weights[number]):
        given[number] = min(sizes[number], max(round(total * weights[number] / max(weight_left, 1e-9)), 0))
        total -= given[number]
        weight_left -= weights[number]
    return given


def without_colours(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def without_folder(text: str, folder: str) -> str:
    """Paths made relative to the folder. A short name is left, since it could be part of any other path."""
    folder = folder.rstrip("/\\")
    if len(folder) <= 8 or folder not in text:
        return text
    return text.replace(f"cd {folder} && ", "").replace(f"{folder}/", "").replace(f"{folder}\\", "")
