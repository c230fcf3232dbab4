"""A transport to a server that is our child.

The SDK's own does not tell the child's id, which the watchdog needs, and leaves running what the child started.
"""

import asyncio
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from pi_lsp.mcp_servers.launch import Program
from pi_lsp.mcp_servers.signals import Signals
from pi_lsp.processes import Watchdog, detached, kill_tree

MAX_MESSAGE_BYTES = 32_000_000
_GRACE_SECONDS = 1
_POLL_SECONDS = 0.5

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]


@asynccontextmanager
async def child_transport(program: Program, signals: Signals) -> AsyncIterator[Streams]:
    signals.closed = False
    pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "limit": MAX_MESSAGE_BYTES}
    child = await asyncio.create_subprocess_exec(
        program.path, *program.arguments, cwd=program.folder, env=program.environment, **pipes, **detached()
    )
    watchdog = Watchdog(child.pid)
    received, incoming = anyio.create_memory_object_stream[Incoming]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    logging = asyncio.create_task(_pass_on_log(child, signals))
    reaping = asyncio.create_task(_reap(child))
    pumps = [asyncio.create_task(_receive(child, received, signals)), asyncio.create_task(_send(child, to_send))]
    try:
        yield incoming, outgoing
    finally:
        try:
            with anyio.CancelScope(shield=True):
                await _ask_to_end(child)
        finally:
            if not reaping.done():
                kill_tree(child.pid)
            watchdog.dismiss()
            for task in (reaping, *pumps):
                task.cancel()
            with anyio.CancelScope(shield=True):
                await asyncio.wait([logging, asyncio.create_task(child.wait())], timeout=_GRACE_SECONDS)
            logging.cancel()


async def _receive(child: Process, received: MemoryObjectSendStream[Incoming], signals: Signals) -> None:
    assert child.stdout
    with received, suppress(anyio.BrokenResourceError, OSError):
        try:
            async for line in child.stdout:
                # Many servers print a banner or a log line among their messages.
                with suppress(ValueError):
                    message = jsonrpc_message_adapter.validate_json(line.decode(errors="replace"), by_name=False)
                    await received.send(SessionMessage(message))
        except ValueError:
            signals.log(f"\nA message was over the limit of {MAX_MESSAGE_BYTES:,} bytes.")
        signals.closed = True


async def _send(child: Process, to_send: MemoryObjectReceiveStream[SessionMessage]) -> None:
    assert child.stdin
    with to_send:
        async for one in to_send:
            # Never waited for: a child that has stopped reading must not hold up an abort.
            child.stdin.write(one.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")


async def _pass_on_log(child: Process, signals: Signals) -> None:
    assert child.stderr
    while piece := await child.stderr.read(65536):
        signals.log(piece.decode(errors="replace"))


async def _reap(child: Process) -> None:
    """End what a dead child left running, which would hold its pipes open and so hide its death."""
    while child.returncode is None:
        await asyncio.sleep(_POLL_SECONDS)
    kill_tree(child.pid)


async def _ask_to_end(child: Process) -> None:
    assert child.stdin
    for ask in (child.stdin.close, child.terminate):
        if child.returncode is None:
            with suppress(TimeoutError, OSError):
                ask()
                async with asyncio.timeout(_GRACE_SECONDS):
                    await child.wait()
