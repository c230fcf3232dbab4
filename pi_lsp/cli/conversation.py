"""A run of the agent, watched from a terminal or a script."""

import asyncio
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from pi_lsp.cli.terminal import Terminal, write
from pi_lsp.display.wording import printable, short_count
from pi_lsp.events import (
    CompactionEnded,
    CompactionStarted,
    Retrying,
    RunEvent,
    Stored,
    TextDelta,
    ToolPrinted,
    ToolStarted,
)
from pi_lsp.tools.approval import DENY
from pi_lsp.tools.bash import USER_CALL_ID


class Conversation(Terminal):
    """The agent's words go to standard output as they arrive, and what it is doing goes to standard error."""

    def __init__(self, *, streams: bool) -> None:
        super().__init__()
        # Whether any of the answer has been printed.
        self.has_spoken = False
        self._streams = streams
        self._mid_line = False

    def emit(self, event: RunEvent) -> None:
        match event:
            case TextDelta(text):
                self._speak(text)
            case ToolPrinted(call_id, text) if call_id == USER_CALL_ID:
                self._speak(text)
            case ToolStarted(call_id, title) if call_id != USER_CALL_ID:
                write(f"> {printable(title)}\n", sys.stderr)
            case Retrying(text):
                self._end_line()
                self.tell("warning", text)
            case CompactionStarted():
                self.tell("info", "Compacting the context.")
            case CompactionEnded(_, _, before, after) if after < before:
                self.tell("info", f"Compacted {short_count(before)} → {short_count(after)} tokens.")
            case Stored():
                self._end_line()

    def progress(self, text: str) -> None:
        """The events already say it."""

    async def ask(self, question: str, choices: Sequence[str]) -> str | None:
        if not has_keyboard():
            self.tell("warning", f"Denied, since there is no terminal to ask on: {question}")
            return None
        _drop_typed_ahead()
        return await self.choose(question, choices, "refuse") or (DENY if DENY in choices else None)

    async def choose(self, question: str, choices: Sequence[str], otherwise: str) -> str | None:
        """One of the choices, by its number. `otherwise` says what an empty answer does."""
        listed = "".join(f"  {number}. {choice}\n" for number, choice in enumerate(choices, 1))
        write(printable(f"\n{question}\n{listed}"), sys.stderr)
        numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
        while True:
            answer = await typed_line(f"Type 1 to {len(choices)}, or just Enter to {otherwise}: ")
            if not answer or answer in numbered:
                return numbered.get(answer)

    def _speak(self, text: str) -> None:
        if self._streams and (shown := printable(text)):
            write(shown, sys.stdout)
            self.has_spoken, self._mid_line = True, not shown.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._speak("\n")


def has_keyboard() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def _drop_typed_ahead() -> None:
    """Keys pressed before a question was shown must not answer it."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


async def typed_line(request: str) -> str:
    """Read in a daemon thread and past `sys.stdin`'s lock, so that Ctrl-C can end the program meanwhile."""
    write(request, sys.stderr)
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        line = b""
        with suppress(OSError):
            line = os.read(sys.stdin.fileno(), 4096)
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await lines.get()).decode(errors="replace").strip()
