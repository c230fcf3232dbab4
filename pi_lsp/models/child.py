"""A child process that does not outlive the block it was started for."""

import asyncio
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pi_lsp.models.model import MAX_REPLY_BYTES

T = TypeVar("T")


@asynccontextmanager
async def running(
    command: str | list[str], cwd: Path, env: Mapping[str, str], **options: Any
) -> AsyncIterator[Process]:
    """A string is run by the shell."""
    options |= {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "limit": MAX_REPLY_BYTES}
    if isinstance(command, str):
        child = await asyncio.create_subprocess_shell(command, cwd=cwd, env=dict(env), **options)
    else:
        child = await asyncio.create_subprocess_exec(*command, cwd=cwd, env=dict(env), **options)
    try:
        yield child
    finally:
        if child.returncode is None:
            _kill_tree(child.pid)
            # A descendant that got away may hold the pipes open.
            with suppress(TimeoutError):
                await within(2, child.wait())


async def within(seconds: float | None, work: Awaitable[T]) -> T:
    """In Python 3.11, `asyncio.wait_for` loses a cancellation that comes just as the work ends."""
    async with asyncio.timeout(seconds):
        return await work


def _kill_tree(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()
