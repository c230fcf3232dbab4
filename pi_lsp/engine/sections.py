"""The summary format: reading it, merging two summaries, and making one fit."""

import re
from collections import defaultdict
from collections.abc import Callable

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

Sections = defaultdict[str, list[str]]

_HEADING = re.compile(r"(#{1,4}) +\**(.+?)[*:\s]*$")
_APPENDIX = re.compile(rf"^<{HISTORY_TAG}>\n.*^</{HISTORY_TAG}>$", re.MULTILINE | re.DOTALL)
_FILE_LIST = re.compile(r"^<(read|modified)-files>\n.*?^</\1-files>$", re.MULTILINE | re.DOTALL)
_NOTHING = re.compile(r"[-*\s(\[\]\d.]*(?:none|n/a|nothing)[.)\s]*", re.IGNORECASE)
_NUMBERED = re.compile(r"\d+\. ")


def prose_of(summary: str) -> str:
    """The summary without the blocks that the engine rebuilds each time."""
    return _FILE_LIST.sub("", _APPENDIX.sub("", summary)).strip()


def has_headings(text: str) -> bool:
    return any((found := _HEADING.match(line)) and _known(found[2]) for line in text.split("\n"))


def parse(prose: str) -> Sections:
    """Lines by heading. Whatever sits under no heading of ours is critical context."""
    sections: Sections = defaultdict(list)
    current, fenced = CRITICAL, False
    for line in prose.split("\n"):
        fenced ^= line.lstrip().startswith("```")
        heading = None if fenced else _HEADING.match(line)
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
        level = "###" if heading in (DONE, IN_PROGRESS, BLOCKED) else "##"
        blocks.append("\n".join([f"{level} {heading}", *lines]))
    return "\n\n".join(blocks).replace(f"## {PROGRESS}\n\n", f"## {PROGRESS}\n", 1)


def merge(earlier: str, later: str) -> str:
    """One summary from those of the history and of a split turn. What is current comes first."""
    first, second = parse(earlier), parse(later)
    merged: Sections = defaultdict(list)
    for heading in HEADINGS:
        lead, rest = (second, first) if heading in (IN_PROGRESS, NEXT_STEPS) else (first, second)
        seen = {line for line in lead[heading] if len(line) > 8 and "```" not in line}
        merged[heading] = lead[heading] + [line for line in rest[heading] if line not in seen]
    return render(merged)


def fit(prose: str, budget: int, count: Callable[[str], int]) -> str:
    """Shorten the longest sections until the whole fits. Finished work loses its oldest lines first."""
    tokens = count(prose)
    if tokens <= budget:
        return prose
    sections = parse(prose)
    allowed = len(prose)
    while tokens > budget and allowed:
        allowed = int(allowed * max(budget, 0) / tokens * 0.95)
        share = _fair_share([sum(len(line) + 1 for line in lines) for lines in sections.values()], allowed)
        for heading, lines in sections.items():
            step = -1 if heading in (DONE, DECISIONS) else 1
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


def _fair_share(sizes: list[int], total: int) -> int:
    """The largest cap under which the sizes add up to the total."""
    for rank, size in enumerate(sorted(sizes)):
        share = total // (len(sizes) - rank)
        if size > share:
            return share
        total -= size
    return max(sizes, default=0) + 1


def _known(title: str) -> str | None:
    title = title.lower().replace(" and ", " & ")
    if title == "constraints":
        return CONSTRAINTS
    return next((heading for heading in HEADINGS if re.match(rf"{heading.lower()}s?\b", title)), None)
