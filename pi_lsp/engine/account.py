"""What a series of requests would cost, from the sizes of their entries."""

from pi_lsp.engine.prices import CACHE_SECONDS, Prices
from pi_lsp.session.messages import Message
from pi_lsp.tokens.counters import message_tokens

# What is assumed of Pi: its system prompt and tools, its summary, and the share of a span that its summariser reads.
_OVERHEAD_TOKENS = 3000
PI_SUMMARY_TOKENS = 2500
_READ_BY_A_SUMMARIZER = 0.45


def rough_tokens(message: Message) -> int:
    """At three bytes a token, which is about what code and its output are billed at."""
    return message_tokens(message, lambda text: len(text.encode(errors="replace")) // 3)


class Account:
    """One policy's context and its bill. Any change to what was sent loses the whole cache."""

    def __init__(self) -> None:
        # In fresh input tokens. `dollars` leaves out requests whose prices are not known.
        self.units = 0.0
        self.dollars = 0.0
        self.compactions = 0
        # The size of each request.
        self.requests: list[int] = []
        self.total = _OVERHEAD_TOKENS
        self._sizes: dict[str, int] = {}
        self._original_sizes: dict[str, int] = {}
        self._summary = 0
        self._cached = 0
        self._last_time = 0.0

    def add(self, entry_id: str, tokens: int) -> None:
        self._sizes[entry_id] = self._original_sizes[entry_id] = tokens
        self.total += tokens

    def edit(self, entry_id: str, tokens: int) -> None:
        self.total += tokens - self._sizes[entry_id]
        self._sizes[entry_id], self._cached = tokens, 0

    def newest(self, tokens: int) -> set[str]:
        """The fewest newest entries that come to this many tokens."""
        found = set()
        for entry_id, size in reversed(self._sizes.items()):
            if tokens <= 0:
                break
            found.add(entry_id)
            tokens -= size
        return found

    def compact(self, kept: set[str], summary_tokens: int, prices: Prices) -> None:
        """A model is paid to write the summary, whoever wrote it."""
        span = sum(self._original_sizes[entry_id] for entry_id in self._sizes if entry_id not in kept)
        self._pay(self._summary + span * _READ_BY_A_SUMMARIZER + PI_SUMMARY_TOKENS * prices.output, prices)
        self._sizes = {entry_id: size for entry_id, size in self._sizes.items() if entry_id in kept}
        self.total = _OVERHEAD_TOKENS + summary_tokens + sum(self._sizes.values())
        self._summary, self._cached = summary_tokens, 0
        self.compactions += 1

    def request(self, time: float, output_tokens: int, prices: Prices) -> None:
        cached = self._cached if time - self._last_time <= CACHE_SECONDS else 0
        self._pay(
            cached * prices.cached + (self.total - cached) * prices.newly_cached + output_tokens * prices.output, prices
        )
        self.requests.append(self.total)
        self._cached, self._last_time = self.total, time

    def _pay(self, units: float, prices: Prices) -> None:
        self.units += units
        self.dollars += units * (prices.dollars or 0)
