"""The built-in summariser. It cannot reason, so it keeps a record of who said what, and gives no verdict."""

import re
from collections import defaultdict

from pi_lsp.engine import sections as s
from pi_lsp.engine.brief import Brief
from pi_lsp.engine.excerpts import (
    one_line,
    sentences,
    whole_sentences,
)
from pi_lsp.engine.quotes import Quote, lines_within, quotes_in, quotes_of, typed_in
from pi_lsp.engine.runs import command_lines, commit_lines
from pi_lsp.engine.task import is_terse
from pi_lsp.engine.user_message import UserMessage
from pi_lsp.tokens.counters import estimate

_MOST_CHARS = 16_000
_FEWEST_CHARS = 1200
_COMMITS = 15

_PREFACE = "A record in quotations, oldest first, with gaps. A later line may overturn an earlier one; none is checked."
_NO_RULES = "Not picked out. The user's own words are below."
_COMMANDS_HEAD = "**Some of the latest commands, each as it last ran**"
_COMMITS_HEAD = "**Commits**"
_FOCUS_HEAD = "**Focus**"
_OLDER_NOTES = "**Older notes** (written before all of the above, and perhaps out of date)"


def record_of(brief: Brief) -> str:
    """Notes under the format's headings. An earlier record goes on, and other earlier notes are marked as older."""
    span, earlier = brief.span, s.parse(brief.span.previous)
    is_record = earlier[s.PROGRESS][:1] == [_PREFACE]
    quotes = [*quotes_in(earlier[s.PROGRESS] if is_record else []), *quotes_of(span)]
    # An old order must not outlive the user's later words, which may have lifted it.
    oldest = brief.words_dropped_before
    quotes = [quote for quote in quotes if span.view.log.by_id.get(quote.entry_id, oldest) >= oldest]
    chars = _room(brief, quotes)
    carried = _parts_of(earlier[s.CRITICAL]) if is_record else {_OLDER_NOTES: _as_older_notes(span.previous)}
    older = _older_notes(carried.get(_OLDER_NOTES, []), chars * 2 // 5, rules_may_be_lifted=oldest > 0)
    parts = {
        _FOCUS_HEAD: _focus(brief.instructions, quotes),
        _COMMANDS_HEAD: command_lines(span, carried.get(_COMMANDS_HEAD, []), chars // 6),
        _COMMITS_HEAD: (carried.get(_COMMITS_HEAD, []) + commit_lines(span))[-_COMMITS:],
        _OLDER_NOTES: older,
    }
    found: s.Sections = defaultdict(list)
    found[s.CRITICAL] = [line for head, lines in parts.items() if lines for line in (head, *lines)]
    found[s.GOAL], found[s.IN_PROGRESS] = _requests(brief, earlier[s.GOAL] if is_record else [])
    found[s.CONSTRAINTS] = [_NO_RULES]
    found[s.PROGRESS] = [
        _PREFACE,
        *lines_within(quotes, chars - sum(len(line) for part in found.values() for line in part)),
    ]
    if span.kind == "compaction":
        found[s.NEXT_STEPS] = ["1. Carry on from the messages that follow this summary, which are newer than it."]
    return s.render(found)


def _room(brief: Brief, quotes: list[Quote]) -> int:
    """The characters that the brief's tokens come to, in the script of this conversation."""
    sample = "".join(quote.text[:200] for quote in quotes[-50:]) or "text"
    return max(min(int(brief.tokens * 0.85 * len(sample) / estimate(sample)), _MOST_CHARS), _FEWEST_CHARS)


def _requests(brief: Brief, earlier_goal: list[str]) -> tuple[list[str], list[str]]:
    """The lines of Goal and of In Progress."""
    span, task = brief.span, brief.task
    spoken = [step for step in span.exchanges if step.message["role"] == "user"]
    # A word or two, such as "continue", names no goal.
    asked = [step.position for step in spoken if not is_terse(step.message)] or [step.position for step in spoken]

    def quoted(position: int) -> str:
        texts = (typed_in(UserMessage(message)) for _, message in span.read([position]))
        return f"[{span.view.log.ids[position]}] {whole_sentences(next(texts, ''), 400)}"

    first = [line for line in earlier_goal if line.startswith("First request")]
    if asked and not span.previous:
        first = [f"First request: {quoted(asked[0])}"]
    goal = [] if brief.words_dropped_before else first
    latest = task.origin if task.origin is not None and task.origin in span.covers else asked[-1] if asked else None
    if latest is not None and not any(span.view.log.ids[latest] in line for line in goal):
        goal.append(f"Later request: {quoted(latest)}")
    if not task.in_progress or task.request is None or task.request not in span.covers:
        return goal, []
    replied_to = f", in reply to [{span.view.log.ids[task.plans[-1]]}] in the working set" if task.plans else ""
    return goal, [f"- [ ] The request {quoted(task.request)}{replied_to}"]


def _focus(instructions: str | None, quotes: list[Quote]) -> list[str]:
    """The instructions, and the sentences that hold their rarest words."""
    if not instructions:
        return []
    said = [(quote.entry_id, sentence) for quote in quotes for sentence in sentences(quote.text)]
    scores = [0.0] * len(said)
    for term in set(re.findall(r"[^\W\u3000-\u9fff]{4,}|[\u3040-\u9fff]{2}", instructions.lower())):
        holders = [number for number, (_, sentence) in enumerate(said) if term in sentence.lower()]
        for number in holders:
            scores[number] += len(term) / len(holders) ** 0.5
    best = sorted((number for number in range(len(said)) if scores[number]), key=lambda n: (-scores[n], -n))[:12]
    return [one_line(instructions, 500), *(f"- [{said[n][0]}] {one_line(said[n][1], 400)}" for n in sorted(best))]


def _parts_of(critical: list[str]) -> dict[str, list[str]]:
    """The lines under each of our own subheads."""
    parts: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in critical:
        if line in (_FOCUS_HEAD, _COMMANDS_HEAD, _COMMITS_HEAD, _OLDER_NOTES):
            lines = parts[line] = []
        else:
            lines.append(line)
    return parts


def _as_older_notes(notes: str) -> list[str]:
    """Quoted, so that their headings stay out of the record's."""
    return [f"> {line}" for line in notes.split("\n") if line.strip()]


def _older_notes(quoted: list[str], chars: int, *, rules_may_be_lifted: bool) -> list[str]:
    notes = "\n".join(line.removeprefix("> ") for line in quoted)
    if rules_may_be_lifted and notes:
        # Some of what the user said since is gone, and it may have overturned these.
        parsed = s.parse(notes)
        parsed[s.CONSTRAINTS] = []
        notes = s.render(parsed)
    return _as_older_notes(s.fit(notes, chars, len)) if notes else []
