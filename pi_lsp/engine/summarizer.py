"""Who writes a summary's prose: a model, or the built-in summariser."""

import re
from collections import deque
from collections.abc import Callable

import msgspec

from pi_lsp.engine import prompts
from pi_lsp.engine.brief import Brief
from pi_lsp.engine.builtin import record_of
from pi_lsp.engine.digest import digest_of
from pi_lsp.engine.sections import fit, has_content, has_own_tags, history_of, prose_of, with_our_headings
from pi_lsp.errors import SummaryError
from pi_lsp.session.messages import Message, Usage, blocks_of, text_of
from pi_lsp.session.secrets import without_passwords
from pi_lsp.tokens.counters import estimate

BUILTIN = "builtin"

# The estimate runs low for code, and a piece that overflows costs a round trip.
_CAUTION = 1.45
_SMALLEST_PIECE = 100
# Every later request pays for the summary, so the notes are shorter the more is attached to them.
_AIMED_TOKENS = 2400
_FEWEST_AIMED_TOKENS = 1200
# Notes are dense with paths and names.
_TOKENS_PER_WORD = 2
_THINKING = re.compile(r"\A(?:\s*<think(?:ing)?>.*?|[^#]*?)</think(?:ing)?>", re.DOTALL)
_OPEN_THINKING = re.compile(r"<think(?:ing)?>")
_FENCED = re.compile(r"\A```\w*\n(.*)\n```\Z", re.DOTALL)


class Query(msgspec.Struct, frozen=True):
    """One request to a model, with no tools and no earlier messages."""

    system: str
    text: str
    max_tokens: int


class QueryTooLarge(Exception):
    """What an `Ask` raises when the model cannot take the query. `window` is its real size, if it said."""

    def __init__(self, window: int | None = None) -> None:
        self.window = window


# Returns the model's reply as an assistant message.
Ask = Callable[[Query], Message]


class Summarizer:
    """The built-in summariser, and the interface of the other. One instance writes one summary."""

    name = BUILTIN

    def __init__(self) -> None:
        # The usage of every request, those with unusable replies included.
        self.spent: list[Usage] = []

    def write(self, brief: Brief) -> str:
        """Notes on the span, under the format's headings."""
        return record_of(brief)


class ModelSummarizer(Summarizer):
    """Has a model write the notes, in pieces if the span is larger than its window."""

    def __init__(self, name: str, ask: Ask, window: int, max_output: int, reserve: int = 0) -> None:
        super().__init__()
        self.name = name
        self._ask = ask
        self._window = window
        self._max_output = max_output
        self._reserve = reserve

    def write(self, brief: Brief) -> str:
        span, notes = brief.span, brief.span.previous
        split = span.prefix[0] if span.prefix else span.covers.stop
        history = [step for step in span.exchanges if step.position < split]
        prefix = span.exchanges[len(history) :]
        parts = [(history, prompts.TASKS[span.kind]), (prefix, prompts.PREFIX)]
        # The start of a split turn is written knowing the notes on all before it, and supersedes them.
        leaving = history_of(span.base.summary or "") if span.base and brief.words_dropped_before else ""
        for steps, task in [part for part in parts if part[0]] or parts[:1]:
            items = deque(digest_of(steps, span.traits_of, span.cwd))
            if leaving:
                items.appendleft(f"[User, in messages before this conversation]: {leaving}")
            task = f"{task} {prompts.WORDS_LEAVING}" if brief.words_dropped_before else task
            notes, leaving = self._fold(task, notes, items, brief), ""
        return notes

    def _fold(self, task: str, notes: str, items: deque[str], brief: Brief) -> str:
        """Summarise as much as fits, then go on from those notes, until nothing is left."""
        instructions = brief.instructions
        aimed = max(_AIMED_TOKENS - brief.attached_tokens, _FEWEST_AIMED_TOKENS)
        limit = self._window
        while True:
            window = self._window
            output = min(self._max_output, window // 4)
            free = int((window - max(output, min(self._reserve, window // 2))) / _CAUTION)
            room = min(free, limit) - estimate(prompts.SYSTEM + task + (instructions or "")) - 100
            if room < _SMALLEST_PIECE:
                raise SummaryError(f"The window of {self.name} is too small to write a summary in.")
            if estimate(notes) > room // 2:
                items.appendleft(f"[Earlier notes]: {notes}")
                notes = ""
            piece = _take(items, room - estimate(notes))
            words = max(min(aimed, brief.tokens, output, room // 2) // _TOKENS_PER_WORD, 50)
            text = prompts.summary_request(task, notes, piece, instructions, words)
            try:
                notes = self._notes_for(text, output)
            except QueryTooLarge as error:
                items.extendleft(reversed(piece))
                limit = estimate(prompts.SYSTEM + text) * 2 // 3
                self._window = min(error.window or window, window)
                continue
            if not items:
                return notes
            if estimate(notes) > room // 2:
                notes = fit(notes, room // 2, estimate)

    def _notes_for(self, text: str, output: int) -> str:
        """The model's notes. An unusable reply is asked for once more."""
        fault = ""
        for _ in range(2):
            asked = f"{text}\n\n{prompts.AGAIN.format(fault=fault)}" if fault else text
            reply = self._ask(Query(prompts.SYSTEM, without_passwords(asked), output))
            self.spent.append(reply["usage"])
            try:
                return _notes_in(reply)
            except ValueError as error:
                fault = str(error)
        raise SummaryError(f"{self.name} did not write a summary: {fault}.")


def _take(items: deque[str], tokens: int) -> list[str]:
    """The next items that fit. One that is too long by itself is split."""
    piece: list[str] = []
    while items and (size := estimate(items[0]) + 1) <= tokens:
        piece.append(items.popleft())
        tokens -= size
    if items and not piece:
        item = items.popleft()
        offset = max(len(item) * tokens // (estimate(item) + 1), 1)
        piece.append(item[:offset])
        items.appendleft(f"[…continued] {item[offset:]}")
    return piece


def _notes_in(reply: Message) -> str:
    """The reply's notes. Raises ValueError with what is wrong, if storing them would erase better ones."""
    if blocks_of(reply, "toolCall"):
        raise ValueError("it called a tool")
    text = _FENCED.sub(r"\1", _THINKING.sub("", text_of(reply)).strip())
    if reply["stopReason"] != "stop" or _OPEN_THINKING.match(text):
        raise ValueError("it was cut off")
    if has_own_tags(text):
        raise ValueError("it held a tag that is not for the notes")
    notes = with_our_headings(prose_of(text)) if text else ""
    if notes is None:
        raise ValueError("it had none of the summary's headings")
    if not has_content(notes):
        raise ValueError("it was empty")
    return notes
