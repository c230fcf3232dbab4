"""Stopping a search that runs in a thread."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from pi_lsp.errors import ToolError

T = TypeVar("T")

MAX_SECONDS = 30


class Deadline:
    """The time that a search has. It asks often, and so ends soon after it is told to."""

    def __init__(self) -> None:
        self._end = time.monotonic() + MAX_SECONDS

    def seconds_left(self) -> float:
        """Raises ToolError if there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise ToolError(f"The search took more than {MAX_SECONDS} seconds. Search a smaller folder.")
        return left

    def expire(self) -> None:
        self._end = 0


async def in_thread(search: Callable[[Deadline], T]) -> T:
    """Run the search off the event loop. Cancelling this stops it."""
    deadline = Deadline()
    try:
        return await asyncio.to_thread(search, deadline)
    finally:
        deadline.expire()
