"""Finding all that the user said on a branch: messages, answers to a question tool, and notes typed into a summary."""

from collections.abc import Iterator
from heapq import merge
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from pi_lsp.engine.excerpts import both_ends, one_line, sentences
from pi_lsp.engine.foreign_tools import may_ask, questions_in
from pi_lsp.engine.span import Span
from pi_lsp.engine.task import SHORT_REPLY_BYTES, Task, answered
from pi_lsp.engine.user_message import Passage, UserMessage
from pi_lsp.engine.user_words import TASK_MARK, Count, History, Said, history_block
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_text, text_of
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import searchable_text
from pi_lsp.view.exchanges import Action, action_at
from pi_lsp.view.view import View

_QUESTION_CHARS = 200
_KEPT_OF_A_PASSAGE = 8000
_BATCH = 64

# Each compaction goes through the user's messages again, so each is taken apart once.
_taken_apart: WeakKeyDictionary[Log, dict[int, Said]] = WeakKeyDictionary()


def users_history(span: Span, now: View, task: Task, budget: int, pin_budget: int, count: Count) -> History:
    """The user's words that the span's summary answers for. `now` may have grown since the span was chosen."""
    pinned = [one for one in pins_of(now.log) if one in span.covers and one in now.branch and span.kind != "abandoned"]
    pinned += [one for one in pins_of(now.log) if one not in now.branch and span.kind == "compaction"]
    current = [task.request] if task.in_progress and task.request is not None and task.request in span.covers else []
    in_hand = {
        position: replace(said := _of_message(now, position, message), marks=[TASK_MARK, *said.marks], has_more=True)
        for position, message in now.archive.disclosed(current)
    }
    spoken = merge(_messages(span, now, task), _answers(span, now), _notes(span, now), key=lambda pair: -pair[0])
    return history_block(spoken, in_hand, pins_said(now, pinned), budget, pin_budget, count)


def pins_said(view: View, pins: list[int]) -> dict[int, Said]:
    """Each pinned entry whole, with its attachments."""
    found = {}
    for position, message in view.archive.disclosed(pins):
        marks = ["pinned", *([] if message["role"] == "user" else [message["role"]])]
        marks += ["with an image"] if any(block["type"] == "image" for block in message["content"]) else []
        found[position] = Said(view.log.ids[position], [Passage(searchable_text(message), False)], marks, True)
    return found


def answer_text(action: Action) -> str:
    """The user's answer to a question tool, with any question that it does not repeat."""
    unquoted = [question for question in questions_in(action) if question not in action.output]
    return "\n".join(
        [*(f"Q: {question}" for question in unquoted), f"{'A: ' if unquoted else ''}{action.output.strip()}"]
    )


def _messages(span: Span, now: View, task: Task) -> Iterator[tuple[int, Said]]:
    """Newest first, reading no more than is consumed."""
    archive, known = now.archive, _taken_apart.setdefault(now.log, {})
    spoken = [one for one in archive.positions(only(EntryKind.USER), span.covers.stop) if one in span.covers][::-1]
    for start in range(0, len(spoken), _BATCH):
        batch = spoken[start : start + _BATCH]
        unread = [position for position in batch if position not in known or position in archive.withheld]
        fresh = {position: _abridged(_of_message(now, position, one)) for position, one in archive.disclosed(unread)}
        known |= {position: said for position, said in fresh.items() if position not in archive.withheld}
        for position in batch:
            said = fresh.get(position) if position in unread else known[position]
            if said and (said.has_more or any(passage.text for passage in said.passages)):
                yield position, replace(said, marks=[*_place_of(now, position, said, task), *said.marks])


def _of_message(view: View, position: int, message: Message) -> Said:
    parts = UserMessage(message)
    marks = [f"attached: {', '.join(parts.attached[:8])}"] if parts.attached else []
    return Said(view.log.ids[position], parts.passages, marks, bool(parts.attachments or parts.images))


def _abridged(said: Said) -> Said:
    """The same with no passage longer than any line shows, so that little is held between compactions."""
    note, half = f"; recall {said.entry_id}", _KEPT_OF_A_PASSAGE // 2
    return replace(said, passages=[replace(one, text=both_ends(one.text, half, half, note)) for one in said.passages])


def _place_of(view: View, position: int, said: Said, task: Task) -> list[str]:
    """Marks for when it was said, and what it answered."""
    if position not in view.branch:
        return ["on an abandoned path"]
    if task.in_progress and position in task.asides:
        return ["said during that task"]
    if sum(len(passage.text.encode()) for passage in said.passages) > SHORT_REPLY_BYTES // 2:
        return []
    reply = answered(view, position)
    closing = text_of(reply[1]).rstrip("*_ \n").rpartition("\n")[2] if reply else ""
    return [f"asked “{one_line(sentences(closing)[-1], _QUESTION_CHARS)}”"] if closing.endswith(("?", "？")) else []


def _answers(span: Span, now: View) -> Iterator[tuple[int, Said]]:
    """The results of question tools, newest first. The index has each result's tool, so no others are read."""
    log = now.log
    asking = [name for name in list(log.index.results_by_tool) if may_ask(name)]
    results = (position for name in asking for position in log.index.results_by_tool[name])
    covered = (one for one in results if one in span.covers and now.archive.holds_before(one, span.covers.stop))
    for position, message in now.archive.disclosed(sorted(covered, reverse=True)):
        action = action_at(log, position, message)
        if not action.failed and span.traits_of(action.tool).purpose(action) == "question":
            marks = [f"answer through the {action.tool} tool"]
            yield position, Said(log.ids[position], [Passage(answer_text(action), False)], marks)


def _notes(span: Span, now: View) -> Iterator[tuple[int, Said]]:
    """The lines that the user wrote into earlier summaries, newest first."""
    in_force = {edit.position for edit in now.edits.values() if edit.target in span.covers}
    for position in reversed(now.log.index.annotated) if span.kind != "abandoned" else ():
        # Those of a range count until it is undone, and those of a compaction for as long as it is on the branch.
        is_range = now.log.kinds[position] == EntryKind.EDIT
        target = now.log.by_id.get(as_text(now.log.entry(position).get("targetId")), -1)
        counts = position in in_force or (span.kind == "compaction" and (not is_range or target < now.start))
        if counts and position in now.branch and (text := as_text(now.log.entry(position).get("userNotes"))):
            yield position, Said(now.log.ids[position], [Passage(text, False)], ["written into a summary"])
