"""Who writes a summary's prose: a model, or the built-in summariser."""

import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from pi_lsp.engine import prompts
from pi_lsp.engine.builtin import extract_summary
from pi_lsp.engine.digest import Digest
from pi_lsp.engine.sections import fit, has_headings, merge
from pi_lsp.engine.span import Span
from pi_lsp.errors import SummaryError
from pi_lsp.session.messages import Message, Usage, blocks_of, text_of
from pi_lsp.session.secrets import without_passwords
from pi_lsp.tokens.counters import estimate

BUILTIN = "builtin"

# The estimate runs low for code, and a piece that overflows costs a round trip.
_CAUTION = 1.45
_SMALLEST_PIECE = 100
_MOST_WORDS = 1200
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCED = re.compile(r"\A```\w*\n(.*)\n```\Z", re.DOTALL)


@dataclass(frozen=True)
class Query:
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

    def write(self, span: Span, instructions: str | None, tokens: int) -> str:
        """Notes on the span, under the format's headings, in about this many tokens."""
        return extract_summary(span, instructions)


class ModelSummarizer(Summarizer):
    """Has a model write the notes, in pieces if the span is larger than its window."""

    def __init__(
        self, name: str, ask: Ask, window: int, max_output: int, reserve: int = 0, *, serial: bool = True
    ) -> None:
        super().__init__()
        self.name = name
        self._ask = ask
        self._window = window
        self._max_output = max_output
        self._reserve = reserve
        self._serial = serial

    def write(self, span: Span, instructions: str | None, tokens: int) -> str:
        def half(positions: list[int], task: str, notes: str) -> str:
            if not positions:
                return notes
            items = Digest(span.view.log.index.header.cwd, span.traits_of, notes).of(span.read(positions))
            return self._fold(task, notes, deque(items), instructions, tokens)

        task = prompts.ABANDONED if span.abandoned else prompts.HISTORY
        if not span.prefix and not span.history:
            return self._fold(task, span.previous, deque(), instructions, tokens)
        if not span.prefix:
            return half(span.history, task, span.previous)
        with ThreadPoolExecutor(1 if self._serial else 2) as pool:
            history, prefix = pool.map(half, (span.history, span.prefix), (task, prompts.PREFIX), (span.previous, ""))
        return merge(history, prefix) if history else prefix

    def _fold(self, task: str, notes: str, items: deque[str], instructions: str | None, tokens: int) -> str:
        """Summarise as much as fits, then go on from those notes, until nothing is left."""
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
            words = max(min(min(tokens, output, room // 2) // 2, _MOST_WORDS), 50)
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
            notes = _FENCED.sub(r"\1", _THINKING.sub("", text_of(reply)).strip())
            if not (fault := _fault(reply, notes)):
                return notes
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


def _fault(reply: Message, notes: str) -> str:
    if blocks_of(reply, "toolCall"):
        return "it called a tool"
    if reply["stopReason"] != "stop":
        return "it was cut off"
    if not notes:
        return "it was empty"
    return "" if has_headings(notes) else "it had none of the summary's headings"
