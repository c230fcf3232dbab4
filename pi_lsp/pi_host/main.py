"""The child process: JSON lines from Pi's extension in, and answers out. It ends when its input does."""

import asyncio
import json
import logging
import os
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, BinaryIO, Literal, NoReturn

import msgspec

from pi_lsp.display.saving import saved
from pi_lsp.display.wording import printable
from pi_lsp.errors import BusyError, PiLspError
from pi_lsp.frontend import Frontend
from pi_lsp.models.pi.link import PiLink
from pi_lsp.pi_host import commands, sharing
from pi_lsp.pi_host.models import HostModels
from pi_lsp.pi_host.session import PiSession
from pi_lsp.pi_host.upkeep import Answer, Upkeep
from pi_lsp.pi_host.wire import VERSION, Call
from pi_lsp.session.lines import decode_entry
from pi_lsp.streams import private_streams
from pi_lsp.tokens import vocabulary
from pi_lsp.view.view import View

_ALIVE_SECONDS = 1

_HANDLERS: dict[str, Callable[[PiSession, Call], Awaitable[Answer]]] = {
    "waitForTurn": sharing.wait_for_turn,
    "lookOutside": sharing.look_outside,
    "recall": commands.recall,
    "checkCall": commands.check_call,
    "context": commands.context,
    "pin": commands.pin,
    "unpin": commands.unpin,
    "prune": commands.prune,
    "drop": commands.drop,
    "restore": commands.restore,
    "undo-compaction": commands.undo,
}
_CHANGING = ("pin", "unpin", "prune", "drop", "restore")


class Host(Frontend):
    """Answers the calls one at a time, in order."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._link = PiLink(lambda line: write(b'{"model":%s}\n' % line.encode()))
        self._models = HostModels(self._link)
        self._open: tuple[PiSession, Upkeep] | None = None
        self._forked_from: View | None = None
        self._turn = asyncio.Lock()
        self._running: dict[int, asyncio.Task[None]] = {}
        self._progress = ""

    def send(self, **fields: Any) -> None:
        self._write(json.dumps(fields).encode() + b"\n")

    def tell(self, level: Literal["info", "warning", "error"], text: str) -> None:
        self.send(notice=printable(text), level=level)

    def progress(self, text: str) -> None:
        if text != self._progress:
            self._progress = text
            self.send(progress=printable(text))

    def receive(self, line: bytes) -> None:
        message = decode_entry(line) or {}
        if "model" in message:
            self._link.receive(json.dumps(message["model"]))
        elif task := self._running.get(message.get("cancel", -1)):
            task.cancel()
        elif "name" in message:
            self._running[message["id"]] = asyncio.create_task(self._answer(message))

    async def show_life(self) -> None:
        """So that the extension can tell a long summary from a child that hangs."""
        while True:
            await asyncio.sleep(_ALIVE_SECONDS)
            if self._running:
                self.send(alive=True)

    async def close(self) -> None:
        for task in self._running.values():
            task.cancel()
        if self._open:
            await self._open[0].close()

    async def _answer(self, message: dict[str, Any]) -> None:
        answer: Answer
        try:
            async with self._turn:
                answer = await self._run(msgspec.convert(message, Call))
        except asyncio.CancelledError:
            answer = {"cancel": True}
        except PiLspError as error:
            answer = {"error": printable(str(error)), "code": error.code}
        except Exception as error:
            logging.getLogger(__name__).exception("The call %s failed.", message["name"])
            answer = {"error": f"an internal error ({type(error).__name__})", "code": "internal"}
        del self._running[message["id"]]
        self._progress = ""
        if self._open:
            costs = self._open[0].ledger.unwritten
            answer["usage"], costs[:] = list(costs), []
        self.send(id=message["id"], **answer)

    async def _run(self, call: Call) -> Answer:
        if self._open is None or not self._open[0].is_at(call.place):
            if self._open:
                await self._open[0].close()
            with suppress(OSError):
                os.chdir(call.place.cwd)  # For hooks.
            session = PiSession(call.place, self._models, self)
            self._open = session, Upkeep(session)
        session, upkeep = self._open
        await session.follow(call.place)
        if call.name == "close":
            await session.close()
            return {}
        if call.name == "fork":
            self._forked_from = (await session.snapshot()).view
            return {}
        if call.name == "forked":
            origin, self._forked_from = self._forked_from, None
            return {"entries": commands.carried_over(origin, (await session.snapshot()).view) if origin else []}
        if call.name in _HANDLERS:
            if call.name in _CHANGING and (owner := session.claim and session.claim.other_owner()):
                raise BusyError(f"The session is busy {owner}. Wait for that to end.")
            return await _HANDLERS[call.name](session, call)
        if call.name == "step" and call.text == "idle":
            session.release()
        answer: Answer = await getattr(upkeep, call.name)(call)
        if call.name == "step":
            answer["status"] = saved(await session.snapshot()).short
        return answer


async def _serve(requests: BinaryIO, responses: BinaryIO) -> None:
    loop, ended = asyncio.get_running_loop(), asyncio.Event()

    def write(line: bytes) -> None:
        with suppress(OSError):  # Pi has gone, and the input is about to end.
            responses.write(line)
            responses.flush()

    def read() -> None:
        for line in requests:
            loop.call_soon_threadsafe(host.receive, line)
        loop.call_soon_threadsafe(ended.set)

    host = Host(write)
    threading.Thread(target=read, daemon=True).start()
    host.send(version=VERSION)
    vocabulary.fetch_in_background()
    life = asyncio.create_task(host.show_life())
    await ended.wait()
    life.cancel()
    with suppress(TimeoutError):
        await asyncio.wait_for(host.close(), 1)


def serve_pi() -> NoReturn:
    asyncio.new_event_loop().run_until_complete(_serve(*private_streams()))
    # A hook may still be running in a thread, and nothing should wait for it.
    os._exit(0)
