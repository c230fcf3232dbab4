"""Letting one operation at a time change a session, and stopping it."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from pi_lsp.errors import Aborted, BusyError
from pi_lsp.frontend import Frontend
from pi_lsp.session.claim import Claim

T = TypeVar("T")


class Operations:
    """Runs the operations that own the session for a while, under its claim. Reads never go through it.

    `on_claim` is called before each, once no other process can be at work on the session.
    """

    def __init__(self, claim: Claim, on_claim: Callable[[], None], frontend: Frontend) -> None:
        # What is under way, in words that follow "busy".
        self.activity: str | None = None
        self.claim = claim
        self._on_claim = on_claim
        self._frontend = frontend
        self._task: asyncio.Task[Any] | None = None
        self._aborts = 0

    def require_idle(self) -> None:
        if self.activity:
            raise BusyError(f"The session is busy {self.activity}. Wait for that to end, or abort it.")

    async def exclusively(self, activity: str, operation: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Run the operation. Raises BusyError if another is under way, and Aborted if `abort` stops it."""
        self.require_idle()
        self.claim.take(activity)
        try:
            self._on_claim()
        except BaseException:
            self.claim.release()
            raise
        self.activity = activity
        self._task = task = asyncio.create_task(operation())
        task.add_done_callback(self._finish)
        self._frontend.changed()
        try:
            return await task
        except asyncio.CancelledError:
            if is_cancelling():
                raise
            raise Aborted("It was aborted, and nothing was written.") from None

    async def idle(self) -> None:
        """Wait until nothing is running."""
        while self._task:
            await asyncio.wait([self._task])

    async def await_turn(self) -> None:
        """Like `idle`, but raises Aborted after an abort, which is meant for what waits too."""
        aborts = self._aborts
        await self.idle()
        if self._aborts != aborts:
            raise Aborted("It was aborted before it began.")

    async def abort(self) -> bool:
        """Stop what is running, and return whether anything was."""
        task = self._task
        if task:
            self._aborts += 1
            task.cancel()
            await asyncio.wait([task])
        return task is not None

    def _finish(self, _: object) -> None:
        self.claim.release()
        self.activity = self._task = None
        self._frontend.changed()


def is_cancelling() -> bool:
    """Whether the current task has been told to stop."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Finish the work despite a cancellation. It is for what follows a write, when "cancelled" would be untrue."""
    task = asyncio.create_task(work)
    while not task.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([task])
    return task.result()
