"""Who writes a summary's prose: a model, or the built-in summariser."""

import asyncio
import re
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from pi_lsp.compaction import prompts
from pi_lsp.compaction.builtin import extract_summary
from pi_lsp.compaction.digest import Digest
from pi_lsp.compaction.sections import fit, has_headings, merge
from pi_lsp.compaction.span import Span
from pi_lsp.errors import SummaryError
from pi_lsp.models.client import Models, Policy
from pi_lsp.models.model import Model, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import Message, Usage, blocks_of, text_block, text_of, user_message
from pi_lsp.tokens.counters import estimate

BUILTIN = "builtin"

# The estimate runs low for code, and a piece that overflows costs a round trip.
_CAUTION = 1.45
_SMALLEST_PIECE = 100
_MOST_WORDS = 1200
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCED = re.compile(r"\A```\w*\n(.*)\n```\Z", re.DOTALL)


class Summarizer:
    """The built-in summariser, and the interface of the other. One instance writes one summary."""

    name = BUILTIN

    def __init__(self) -> None:
        # The usage of every request, failed ones included.
        self.spent: list[Usage] = []

    async def write(self, span: Span, instructions: str | None, tokens: int) -> str:
        return await asyncio.to_thread(extract_summary, span, instructions)


class ModelSummarizer(Summarizer):
    def __init__(
        self, models: Models, model: Model, policy: Policy, progress: Callable[[str], None], reserve: int = 0
    ) -> None:
        super().__init__()
        self.name = model.ref
        self.model = model
        self._models = models
        self._policy = policy
        self._progress = progress
        self._reserve = reserve
        self._received = 0

    async def write(self, span: Span, instructions: str | None, tokens: int) -> str:
        async def half(positions: list[int], task: str, notes: str) -> str:
            if not positions:
                return notes
            digest = Digest(span.context.log.index.header.cwd, notes)
            items = await asyncio.to_thread(lambda: digest.of(span.read(positions)))
            return await self._fold(task, notes, deque(items), instructions, tokens)

        task = prompts.ABANDONED if span.abandoned else prompts.HISTORY
        if not span.prefix and not span.history:
            return await self._fold(task, span.previous, deque(), instructions, tokens)
        if not span.prefix:
            return await half(span.history, task, span.previous)
        if self.model.serial:
            history = await half(span.history, task, span.previous)
            prefix = await half(span.prefix, prompts.PREFIX, "")
        else:
            # Not a TaskGroup: in Python 3.11, a failure in one leaves the caller marked as cancelled.
            halves = [
                asyncio.create_task(half(span.history, task, span.previous)),
                asyncio.create_task(half(span.prefix, prompts.PREFIX, "")),
            ]
            try:
                history, prefix = await asyncio.gather(*halves)
            finally:
                for unfinished in halves:
                    unfinished.cancel()
                await asyncio.gather(*halves, return_exceptions=True)
        return merge(history, prefix) if history else prefix

    async def _fold(self, task: str, notes: str, items: deque[str], instructions: str | None, tokens: int) -> str:
        """Summarise as much as fits, then go on from those notes, until nothing is left."""
        limit = self.model.context_window
        while True:
            window = self.model.context_window
            output = min(self.model.max_tokens, window // 4)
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
                notes = await self._ask(text, output)
            except ProviderError as error:
                if error.failure not in ("overflow", "too_large"):
                    raise
                items.extendleft(reversed(piece))
                limit = estimate(prompts.SYSTEM + text) * 2 // 3
                self.model = replace(self.model, context_window=min(error.window or window, window))
                continue
            if not items:
                return notes
            if estimate(notes) > room // 2:
                notes = fit(notes, room // 2, estimate)

    async def _ask(self, text: str, output: int) -> str:
        fault = ""
        for _ in range(2):
            asked = f"{text}\n\n{prompts.AGAIN.format(fault=fault)}" if fault else text
            reply = Reply(self.model, self._report)
            request = Request(prompts.SYSTEM, [user_message(text_block(asked))], output)
            try:
                await self._models.stream(self.model, request, reply, self._policy, self._progress)
            finally:
                self.spent.append(reply.message()["usage"])
            notes = _FENCED.sub(r"\1", _THINKING.sub("", text_of(reply.message())).strip())
            if not (fault := _fault(reply.message(), notes)):
                return notes
        raise SummaryError(f"{self.name} did not write a summary: {fault}.")

    def _report(self, kind: str, text: str) -> None:
        before, self._received = self._received, self._received + len(text)
        if self._received // 400 > before // 400:
            self._progress(f"{self.name} has written {self._received:,} characters")


def _take(items: deque[str], tokens: int) -> list[str]:
    """The next items that fit. One that is too long by itself is split."""
    piece: list[str] = []
    while items and (size := estimate(items[0]) + 1) <= tokens:
        piece.append(items.popleft())
        tokens -= size
    if items and not piece:
        item = items.popleft()
        at = max(len(item) * tokens // (estimate(item) + 1), 1)
        piece.append(item[:at])
        items.appendleft(f"[…continued] {item[at:]}")
    return piece


def _fault(reply: Message, notes: str) -> str:
    if blocks_of(reply, "toolCall"):
        return "it called a tool"
    if reply["stopReason"] != "stop":
        return "it was cut off"
    if not notes:
        return "it was empty"
    return "" if has_headings(notes) else "it had none of the summary's headings"
