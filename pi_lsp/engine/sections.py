"""The summary format: reading it, writing it, and making a summary fit."""

import re
from collections import defaultdict
from collections.abc import Callable

from pi_lsp.engine.excerpts import shares

GOAL = "Goal"
CONSTRAINTS = "Constraints & Preferences"
PROGRESS = "Progress"
DONE = "Done"
IN_PROGRESS = "In Progress"
BLOCKED = "Blocked"
DECISIONS = "Key Decisions"
NEXT_STEPS = "Next Steps"
CRITICAL = "Critical Context"
HEADINGS = (GOAL, CONSTRAINTS, PROGRESS, DONE, IN_PROGRESS, BLOCKED, DECISIONS, NEXT_STEPS, CRITICAL)
HISTORY_TAG = "user-history"
WORKING_SET_TAG = "working-set"

Sections = defaultdict[str, list[str]]

# A Markdown heading, or a line in bold. Either may be numbered.
_HEADING = re.compile(r"(?:(#{1,4}) +|(?=(?:\d+[.)] +)?\*\*[^*]+\*\*:?\s*$))[*\s]*(?:\d[\d.]*\)? +)?\**(.+?)[*:\s]*$")
_OWN_TAGS = f"(?:{HISTORY_TAG}|{WORKING_SET_TAG})"
_APPENDIX = re.compile(rf"^<{_OWN_TAGS}>\n.*^</{_OWN_TAGS}>$", re.MULTILINE | re.DOTALL)
_HISTORY = re.compile(rf"^<{HISTORY_TAG}>\n(.*)^</{HISTORY_TAG}>$", re.MULTILINE | re.DOTALL)
_OWN_TAG_LINE = re.compile(rf"^\s*</?{_OWN_TAGS}>\s*$", re.MULTILINE)
_FILE_LIST = re.compile(r"^<(read|modified)-files>\n.*?^</\1-files>$", re.MULTILINE | re.DOTALL)
_NOTHING = re.compile(r"[-*\s(\[\]\d.]*(?:none|n/a|nothing)[.)\s]*", re.IGNORECASE)
_NUMBERED = re.compile(r"\d+\. ")
_CHECKBOX = re.compile(r"^- \[[ x]\] ", re.MULTILINE)


def prose_of(summary: str) -> str:
    """The summary without the blocks that the engine rebuilds each time."""
    return _FILE_LIST.sub("", _APPENDIX.sub("", summary)).strip()


def history_of(summary: str) -> str:
    """The user's words in the summary."""
    return found[1] if (found := _HISTORY.search(summary)) else ""


def has_own_tags(text: str) -> bool:
    """Whether a line of the text would be taken for the edge of one of the engine's blocks."""
    return _OWN_TAG_LINE.search(text) is not None


def with_our_headings(text: str) -> str | None:
    """The notes with each heading as the format spells it, or None if they do not follow the format."""
    lines, headings, fenced = text.split("\n"), {}, False
    for number, line in enumerate(lines):
        fenced ^= line.lstrip().startswith("```")
        if not fenced and (found := _HEADING.match(line)) and (found[1] or _known(found[2], exactly=True)):
            headings[number] = found[2]
    known = {number: name for number, title in headings.items() if (name := _known(title))}
    if len(known) * 2 < len(headings) == len(HEADINGS):
        known = dict(zip(headings, HEADINGS, strict=True))  # Translated, and in the format's order.
    if not known:
        foreign = not all(title.isascii() for title in headings.values())
        translated = len(headings) >= 2 and (foreign or len(headings) >= 6 or _CHECKBOX.search(text))
        return text if translated else None
    for number, name in known.items():
        if _known(headings[number], exactly=True) or not _known(headings[number]):
            lines[number] = _heading_line(name)
    return "\n".join(lines)


def has_content(text: str) -> bool:
    """Whether it holds more than headings."""
    return any(line.strip() and not line.startswith("#") for line in text.split("\n"))


def parse(prose: str) -> Sections:
    """Lines by heading. Whatever sits under no heading of ours is critical context."""
    sections: Sections = defaultdict(list)
    current, fenced = CRITICAL, False
    for line in prose.split("\n"):
        fenced ^= line.lstrip().startswith("```")
        heading = _HEADING.match(line) if line.startswith("#") and not fenced else None
        if heading and "preferences" in heading[2].lower():
            current = CONSTRAINTS
        elif heading and (known := _known(heading[2])):
            current = known
        elif heading:
            current = CRITICAL if len(heading[1]) <= 2 else current
            sections[current].append(f"**{heading[2]}**")
        elif fenced or (line.strip() and not _NOTHING.fullmatch(line)):
            sections[current].append(line.rstrip())
    return sections


def render(sections: Sections) -> str:
    blocks = []
    for heading in HEADINGS:
        lines = sections[heading]
        if heading == NEXT_STEPS:
            numbers = iter(range(1, len(lines) + 1))
            lines = [_NUMBERED.sub(f"{next(numbers)}. ", line, 1) if _NUMBERED.match(line) else line for line in lines]
        blocks.append("\n".join([_heading_line(heading), *lines]))
    return "\n\n".join(blocks).replace(f"## {PROGRESS}\n\n#", f"## {PROGRESS}\n#", 1)


def fit(prose: str, budget: int, count: Callable[[str], int]) -> str:
    """Shorten the longest sections until the whole fits. Finished work loses its oldest lines first."""
    tokens = count(prose)
    if tokens <= budget:
        return prose
    sections = parse(prose)
    allowed = len(prose)
    while tokens > budget and allowed:
        allowed = int(allowed * max(budget, 0) / tokens * 0.95)
        sizes = [sum(len(line) + 1 for line in lines) + 1 for lines in sections.values()]
        for (heading, lines), share in zip(sections.items(), shares(sizes, [1] * len(sizes), allowed), strict=True):
            step = -1 if heading in (PROGRESS, DONE, DECISIONS) else 1
            sections[heading] = first_lines(lines[::step], share)[::step]
        prose = render(sections)
        tokens = count(prose)
    return prose


def first_lines(lines: list[str], chars: int) -> list[str]:
    kept: list[str] = []
    for line in lines:
        if len(line) >= chars:
            kept += [line[: chars - 2] + "…"] if chars > 60 else []
            break
        kept.append(line)
        chars -= len(line) + 1
    fences = sum(line.lstrip().startswith("```") for line in kept)
    return [*kept, "```"] if fences % 2 else kept


def _heading_line(heading: str) -> str:
    return f"{'###' if heading in (DONE, IN_PROGRESS, BLOCKED) else '##'} {heading}"


def _known(title: str, *, exactly: bool = False) -> str | None:
    """The heading of ours that the title is, or starts with."""
    title = title.lower().replace(" and ", " & ")
    if title == "constraints":
        return CONSTRAINTS
    end = "$" if exactly else r"\b"
    return next((heading for heading in HEADINGS if re.match(rf"{heading.lower()}s?{end}", title)), None)
