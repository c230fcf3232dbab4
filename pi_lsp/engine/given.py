"""What the engine is given, and how it shares out the room."""

from functools import cached_property
from typing import Self

import msgspec
from msgspec.structs import replace

from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import searchable_text
from pi_lsp.session.secrets import Keys
from pi_lsp.settings.budgets import HEADROOM, Budgets
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.view import View

# Counts are a few percent off the bill, and headroom must hold by the bill.
_MARGIN = 0.92
_PIN_MARK_TOKENS = 30
_SMALLEST_THRESHOLD_AFTER_OVERFLOW = 6000


class Given(msgspec.Struct, frozen=True, dict=True):
    """A measured view, the budgets that it must keep to, each tool's traits, and the keys to leave out."""

    meter: Meter
    budgets: Budgets
    traits_of: TraitsOf
    keys: Keys

    @property
    def view(self) -> View:
        return self.meter.view

    @cached_property
    def allowance(self) -> "Allowance":
        pinned = self.view.log.messages(pins_of(self.view.log))
        pinned_tokens = sum(self.meter.text(searchable_text(message)) + _PIN_MARK_TOKENS for message in pinned)
        return Allowance.within(self.budgets, self.meter.overhead, pinned_tokens)

    def overflowed(self) -> Self:
        """The same with a threshold below the view's size, for when the provider has refused it."""
        threshold = min(self.budgets.threshold, max(self.meter.total, _SMALLEST_THRESHOLD_AFTER_OVERFLOW))
        return replace(self, budgets=replace(self.budgets, window=threshold + self.budgets.reserve))


class Allowance(msgspec.Struct, frozen=True):
    """The tokens that a summary and the kept tail may take up between them."""

    total: int
    summary: int
    pins: int = 0

    @classmethod
    def within(cls, budgets: Budgets, overhead: int, pinned_tokens: int) -> "Allowance":
        total = int(budgets.ceiling * _MARGIN) - overhead
        if total < budgets.threshold // 10:
            total = max(int((budgets.threshold - overhead) * HEADROOM), budgets.threshold // 10)
        summary = min(budgets.summary, total // 2)
        return cls(total, summary, min(pinned_tokens, (total - summary) // 2))

    @property
    def tail(self) -> int:
        return self.total - self.summary - self.pins
