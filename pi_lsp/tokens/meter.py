"""The size of a context and of its parts."""

import random
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import MESSAGES, EntryKind, only
from pi_lsp.session.messages import Message, is_unfinished, normalize, text_block
from pi_lsp.tokens.calibration import Calibration, calibration_of, is_billed, prompt_tokens
from pi_lsp.tokens.counters import TextCounter, estimate, message_counter, pi_tokens
from pi_lsp.tokens.overhead import billed_overhead, resent_reasoning
from pi_lsp.view.view import View

Method = Literal["tiktoken", "estimate", "pi"]

# More entries than any model's window holds.
_MAX_COUNTED_ENTRIES = 10_000
_SAMPLE_ENTRIES = 2000
_REPLIES_SEARCHED = 20


class Meter:
    """Measures a view and its parts, in the tokens that the provider bills.

    `own_prompt` is the system prompt and tools that would be sent with it. `count` is what `method` names.
    """

    def __init__(
        self, view: View, window: int, own_prompt: str = "", method: Method = "estimate", count: TextCounter = estimate
    ) -> None:
        self._window = window
        self.view = view
        self.method = method
        self._count_text = count
        self._count = message_counter(count)
        self._own_prompt = own_prompt

    def of(self, view: View) -> "Meter":
        """The same meter, for another view."""
        return Meter(view, self._window, self._own_prompt, self.method, self._count_text)

    def quick(self) -> "Meter":
        """A meter for many entries at once, where tiktoken would keep the user waiting."""
        method: Method = "pi" if self.method == "pi" else "estimate"
        return self if method == self.method else Meter(self.view, self._window, self._own_prompt, method)

    @cached_property
    def total(self) -> int:
        """Billed usage where it still applies, and counts for the rest."""
        if self.billed is None:
            return self._after_edits or self.counted
        position, tokens = self.billed
        return tokens + self.sum(self.view.branch.positions(MESSAGES, position + 1))

    @cached_property
    def billed(self) -> tuple[int, int] | None:
        """The newest reply whose usage still describes the context: its position and its tokens."""
        branch, log = self.view.branch, self.view.log
        for position in branch.backwards(only(EntryKind.ASSISTANT), self.view.last_change + 1):
            if is_billed(message := log.message(position)):
                return position, message["usage"]["totalTokens"]
        return None

    @cached_property
    def counted(self) -> int:
        return self.overhead + self._hidden(self.view) + self._messages_in(self.view)

    @property
    def unbilled(self) -> int:
        """The part of the total that rests on counting alone."""
        if self.billed:
            return self.total - self.billed[1]
        return 0 if self._after_edits else self.total - self.overhead

    @cached_property
    def _after_edits(self) -> int | None:
        """The last bill, in proportion to how the messages have changed. None if a compaction has come since."""
        view, log = self.view, self.view.log
        replies = islice(view.branch.backwards(only(EntryKind.ASSISTANT), view.compaction or 0), _REPLIES_SEARCHED)
        reply = next((position for position in replies if is_billed(log.message(position))), None)
        if reply is None or self.method == "pi":
            return None
        then = View(Branch(log, log.parent(reply)))
        billed = prompt_tokens(log.message(reply)) - self.overhead - self._hidden(then)
        counted = self._messages_in(then)
        if not 0.7 * counted < billed < 1.4 * counted:
            return None
        return self.overhead + self._hidden(view) + self._messages_in(view) * billed // counted

    def _messages_in(self, view: View) -> int:
        return self._sum(view, [one for one in view.positions if view.log.kinds[one] != EntryKind.SYSTEM])

    def _hidden(self, view: View) -> int:
        return resent_reasoning(view, self._count, self._calibration)

    @cached_property
    def overhead(self) -> int:
        """The system prompt and the tools."""
        view = self.view
        state = view.system_state()
        stored = self.message(normalize(state)) if state else 0
        if self.method == "pi":
            return stored
        billed = billed_overhead(view, self._count, self._calibration)
        own = self.text(self._own_prompt)
        # A prompt that would fill this window and is far from ours belonged to some other set-up.
        if billed is not None and billed < max(self._window * 0.4, own / self.scale * 1.6):
            stored = billed
        return max(stored, own)

    @property
    def scale(self) -> float:
        """Billed tokens per counted token."""
        return self._calibration.scale

    @cached_property
    def _calibration(self) -> Calibration:
        return Calibration() if self.method == "pi" else calibration_of(self.view.branch, self._count)

    def sum(self, positions: Sequence[int]) -> int:
        """The size of these entries as the model sees them."""
        return self._sum(self.view, positions)

    def _sum(self, view: View, positions: Sequence[int]) -> int:
        sample = positions if self.method == "pi" else sampled(positions)
        return sum(map(self.message, view.outlines(sample))) * len(positions) // (len(sample) or 1)

    def message(self, message: Message) -> int:
        if self.method == "pi":
            return pi_tokens(message)
        # A failed reply stays in the context, but no request holds it.
        counted = 0 if is_unfinished(message) else self._count(message)
        return round(counted * self.scale) if counted else 0

    def text(self, text: str) -> int:
        """The size of a message that holds this text."""
        return self.message({"role": "user", "content": [text_block(text)]}) if text else 0

    def fragment(self, text: str) -> int:
        """The size of part of a larger text, which has no framing of its own."""
        return round(self._count_text(text) * self.scale)


def sampled(positions: Sequence[int]) -> Sequence[int]:
    """All the positions, or a fixed sample if they are more than any window holds."""
    if len(positions) <= _MAX_COUNTED_ENTRIES:
        return positions
    return sorted(random.Random(0).sample(positions, _SAMPLE_ENTRIES))
