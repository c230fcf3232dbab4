"""The built-in summariser. It needs no model: it fills the format with sentences from the conversation."""

import re
from collections import defaultdict

from pi_lsp.engine import sections as s
from pi_lsp.engine.excerpts import one_line, sentences
from pi_lsp.engine.rules import Force, rules_in
from pi_lsp.engine.span import Span
from pi_lsp.engine.turns import Turn, Work, plain_lines

_REQUEST_CHARS = 130
_RESULT_CHARS = 260
_REPORT_CHARS = 1800
_NOTES_CHARS = 4000
# Characters for each section that accumulates.
_LIMITS = {s.CONSTRAINTS: 2000, s.DONE: 6500, s.DECISIONS: 2400}

_LATEST_REQUEST = "Latest request: "
_OWN_SUBHEADS = ("**Focus**", "**The assistant's last report**", "**Latest commands**", "**Commits**")
_EARLIER_NOTES = "**Earlier notes** (older than all of the above, and may be out of date)"
_DECISION = re.compile(
    r"\b(?:because|instead of|rather than|root cause|decided|we'll use|so that|that way|"
    r"the (?:real |actual |main )?(?:issue|problem|bug|cause|fix|solution) (?:is|was))\b|因为|决定|原因|ため",
    re.IGNORECASE,
)
_GUESS = re.compile(r"\b(?:should|might|maybe|could|probably|perhaps|i bet|i think|let me)\b|可能", re.IGNORECASE)
# A bare "should" is mostly a remark on the work in hand.
_WISH = re.compile(r"prefer|want|make sure|\b(?:keep|use|only|no|not|never|always)\b|n't|[^\x00-\x7f]", re.IGNORECASE)
_PASTED = re.compile(r'\\n|":|\bat \S+:\d+')
_LEAD_IN = re.compile(r"(?:now,? )?(?:let me|let's|here(?:'s| is| are))\b.*|(?:\S+ ){0,2}\S+:", re.IGNORECASE)
_REASON = re.compile(r",? (?=(?:because|since|so that) )|，(?=因为)")
_PLAN_HEADING = re.compile(r"next steps?|remaining|to ?do|still need|left to do|下一步|接下来", re.IGNORECASE)
_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[ \] )?(.+)")
_INSTRUCTING = {"focus", "keep", "about", "with", "that", "what", "summary", "mention", "details", "include"}


def extract_summary(span: Span, instructions: str | None) -> str:
    work = Work(span.read(span.history + span.prefix), span.view.log.index.header.cwd, span.traits_of)
    earlier = s.parse(span.previous)
    turns = work.turns
    last = turns[-1] if turns else Turn()
    unfinished = bool(turns) and (bool(span.prefix) or not last.report)
    closed = turns[:-1] if unfinished else turns
    found: s.Sections = defaultdict(list)
    found[s.GOAL] = _goal(earlier[s.GOAL], turns)
    found[s.CONSTRAINTS] = _constraints(earlier[s.CONSTRAINTS], turns)
    found[s.DONE] = _done(earlier[s.PROGRESS] + earlier[s.DONE], closed)
    found[s.IN_PROGRESS] = _in_progress(last, earlier[s.IN_PROGRESS]) if unfinished else []
    found[s.BLOCKED] = [f"- {error}" for error in work.open_errors()]
    found[s.DECISIONS] = _newest(earlier[s.DECISIONS] + _decisions(turns), _LIMITS[s.DECISIONS])
    found[s.NEXT_STEPS] = _next_steps(last, unfinished=unfinished, abandoned=span.abandoned)
    report = next((turn.report for turn in reversed(turns) if len(turn.report) > 200), last.report)
    parts = [_focus(instructions, turns), _quoted(report), work.latest_commands(), work.commits[-12:]]
    for subhead, lines in zip(_OWN_SUBHEADS, parts, strict=True):
        found[s.CRITICAL] += [subhead, *lines] if lines else []
    if notes := _earlier_notes(earlier):
        found[s.CRITICAL] += [_EARLIER_NOTES, *s.first_lines(notes, _NOTES_CHARS)]
    return s.render(found)


def _goal(earlier: list[str], turns: list[Turn]) -> list[str]:
    requests = [turn.request for turn in turns if turn.is_substantial] or [t.request for t in turns if t.request]
    opening = [line for line in earlier if not line.startswith(_LATEST_REQUEST)]
    if not opening and requests:
        opening = [one_line(requests.pop(0), 700)]
    return (
        [*s.first_lines(opening, 1200), _LATEST_REQUEST + one_line(requests[-1], 500)]
        if requests
        else earlier or opening
    )


def _constraints(earlier: list[str], turns: list[Turn]) -> list[str]:
    rules = [(Force.RULE, line) for line in earlier]
    for turn in turns:
        # Past its first lines a message is usually a paste, where "should" binds nobody.
        opening = turn.request[:400]
        rules += [
            (force, f"- {one_line(rule.lstrip('-*• '), 300)}")
            for force, rule in rules_in(turn.request)
            if len(rule.encode()) > 15
            and not _PASTED.search(rule)
            and (force is Force.RULE or (rule in opening and _WISH.search(rule)))
        ]
    ranked = sorted(range(len(rules)), key=lambda n: (-rules[n][0], n if rules[n][0] is Force.RULE else -n))
    chosen = set(s.first_lines(list(dict.fromkeys(rules[n][1] for n in ranked)), _LIMITS[s.CONSTRAINTS]))
    return [line for line in dict.fromkeys(line for _, line in rules) if line in chosen]


def _done(earlier: list[str], turns: list[Turn]) -> list[str]:
    """The newest turns all appear. Of the older ones, those that changed the most stay."""
    turns = [turn for turn in turns if turn.changed or (turn.report and (turn.is_substantial or turn.steps))]
    room = _LIMITS[s.DONE] - min(sum(map(len, earlier)), _LIMITS[s.DONE] // 3)
    recent = len(turns) - 6
    lines: dict[int, str] = {}
    for n in sorted(range(len(turns)), key=lambda n: (n < recent, -turns[n].weight, -n)):
        line = _done_line(turns[n])
        room -= len(line)
        if room < 0:
            break
        lines[n] = line
    return _newest(earlier + [lines[n] for n in sorted(lines)], _LIMITS[s.DONE])


def _done_line(turn: Turn) -> str:
    lines = plain_lines(turn.report or "".join(turn.remarks[-1:]))
    gist = one_line(" ".join([line for line in lines if not _LEAD_IN.fullmatch(line)] or lines), _RESULT_CHARS)
    request = f"“{one_line(turn.request, _REQUEST_CHARS)}” → " if turn.request else ""
    if turn.report:
        return f"- [x] {request}{gist}{_changed(turn)}"
    return f"- {request}not reported as finished; last said: {gist}{_changed(turn)}"


def _unlisted(line: str) -> str:
    return item[1] if (item := _ITEM.match(line)) else line


def _changed(turn: Turn) -> str:
    names = list(dict.fromkeys(re.split(r"[/\\]", path)[-1] for path in turn.changed))
    more = f" +{len(names) - 5}" if len(names) > 5 else ""
    return f" [{', '.join(names[:5])}{more}]" if names else ""


def _in_progress(turn: Turn, earlier: list[str]) -> list[str]:
    remarks = [one_line(" ".join(plain_lines(remark)), _RESULT_CHARS) for remark in turn.remarks[-4:]]
    task = [f"- [ ] {one_line(turn.request, 500)}{_changed(turn)}"] if turn.request else earlier[:1]
    return [*task, *(f"  - {remark}" for remark in remarks if remark)]


def _decisions(turns: list[Turn]) -> list[str]:
    """One a turn, the last: an early diagnosis is often wrong."""
    lines = []
    for turn in turns:
        said = [part for remark in turn.remarks[-6:] for line in plain_lines(remark) for part in sentences(line)]
        found = [one for one in said if 40 < len(one.encode()) < 400 and one[-1] not in ":?" and _DECISION.search(one)]
        found = [one for one in found if not _GUESS.search(one)]
        if found and (turn.changed or turn.report):
            decision, *reason = _REASON.split(_unlisted(found[-1]), 1)
            lines.append(f"- **{decision}**: {reason[0]}" if reason else f"- {decision}")
    return lines


def _next_steps(turn: Turn, *, unfinished: bool, abandoned: bool) -> list[str]:
    steps = []
    if unfinished and turn.request and not abandoned:
        steps.append(f"Finish: {one_line(turn.request, 200)}")
    planning = False
    for line in turn.remarks[-1].split("\n") if turn.remarks else []:
        if item := _ITEM.match(line):
            steps += [one_line(item[1], 200)] if planning or "[ ]" in line else []
        elif line.strip():
            planning = len(line) < 100 and bool(_PLAN_HEADING.search(line))
    if turn.report.endswith(("?", "？")):
        steps.append(f"The assistant asked: {one_line(sentences(turn.report)[-1], 300)}")
    if not abandoned:
        steps = [*steps[:7], "Carry on from the messages that follow this summary, which are newer than it."]
    return [f"{number}. {step}" for number, step in enumerate(steps[:8], 1)]


def _focus(instructions: str | None, turns: list[Turn]) -> list[str]:
    """The instructions, and the sentences that hold their rarest words."""
    if not instructions:
        return []
    texts = (text for turn in turns for text in (turn.request, *turn.remarks))
    said = list(dict.fromkeys(one for text in texts for line in plain_lines(text) for one in sentences(line)))
    scores = [0.0] * len(said)
    for term in set(re.findall(r"[^\W\u3000-\u9fff]{4,}|[\u3040-\u9fff]{2}", instructions.lower())) - _INSTRUCTING:
        holders = [n for n, sentence in enumerate(said) if term in sentence.lower() and len(sentence.encode()) > 30]
        for n in holders:
            scores[n] += 1 / len(holders) ** 0.5
    best = sorted((n for n in range(len(said)) if scores[n]), key=lambda n: (-scores[n], -n))[:12]
    return [one_line(instructions, 500), *(f"- {one_line(said[n].lstrip('- '), 300)}" for n in sorted(best))]


def _quoted(report: str) -> list[str]:
    """Quoted, so that the report's own headings stay out of the summary's."""
    lines = [line for line in report.split("\n") if line.strip()]
    return [f"> {line}" for line in s.first_lines(lines, _REPORT_CHARS)]


def _earlier_notes(earlier: s.Sections) -> list[str]:
    """What a model or a person wrote as critical context. Our own extracts are made afresh."""
    lines = earlier[s.CRITICAL]
    if _EARLIER_NOTES in lines:
        return lines[lines.index(_EARLIER_NOTES) + 1 :]
    if lines and lines[0] in _OWN_SUBHEADS:
        return []
    pending = earlier[s.IN_PROGRESS] + earlier[s.BLOCKED] + earlier[s.NEXT_STEPS]
    return [*(["**Open at that time**", *pending] if pending else []), *lines]


def _newest(lines: list[str], chars: int) -> list[str]:
    return s.first_lines(list(dict.fromkeys(reversed(lines))), chars)[::-1]
