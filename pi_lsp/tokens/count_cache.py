"""Uncalibrated counts of one session's texts, each made once."""

from xxhash import xxh3_64_intdigest

from pi_lsp import cache
from pi_lsp.tokens import vocabulary

_MAX_REMEMBERED = 20_000


class CountCache:
    """Counts texts with tiktoken, and remembers the counts across processes.

    They are keyed by content, so they are never stale, and reopening a session loads no vocabulary.
    """

    def __init__(self, session_key: str) -> None:
        self._key = session_key
        self._counts = cache.load("counts", session_key, dict[int, int]) or {}
        self._unsaved = False

    def count(self, text: str) -> int:
        key = xxh3_64_intdigest(text.encode("utf-8", "replace"))
        count = self._counts.get(key)
        if count is None:
            if len(self._counts) >= _MAX_REMEMBERED:
                self._counts = {}
            count = self._counts[key] = vocabulary.count(text)
            self._unsaved = True
        return count

    def save(self) -> None:
        if self._unsaved:
            self._unsaved = False
            cache.save("counts", self._key, dict(self._counts))
