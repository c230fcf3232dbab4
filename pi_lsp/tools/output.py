"""Keeping output within bounds, however much of it there is."""

import asyncio
import codecs
import re
from collections.abc import Callable

MAX_STREAMED_CHARS = 250_000
_CHARS_PER_UPDATE = 8000
_SECONDS_PER_UPDATE = 0.1
_GAP = "\n[… output omitted …]\n"
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\0-\x08\x0b-\x1f\x7f-\x9f]")


def clip(text: str, max_bytes: int) -> str:
    """Both ends of the text, with more of the last: that is where errors are."""
    data = text.encode(errors="replace")
    room = max_bytes - len(_GAP.encode())
    if len(data) <= max_bytes or room <= 0:
        return data[:max_bytes].decode(errors="ignore")
    head = room // 5
    return data[:head].decode(errors="ignore") + _GAP + data[head - room :].decode(errors="ignore")


class CommandOutput:
    """Keeps both ends of what a command prints, and passes on a few updates a second."""

    def __init__(self, max_bytes: int, stream: Callable[[str], None]) -> None:
        self._max_bytes = max_bytes
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._kept = ""
        self._dropped = False
        self._unsent = ""
        self._streamed = 0
        self._timer: asyncio.TimerHandle | None = None

    def add(self, data: bytes) -> None:
        text = self._decoder.decode(data, final=not data)
        self._dropped |= len(self._kept) + len(text) > 2 * self._max_bytes
        self._kept = _ends(self._kept + text, self._max_bytes, self._max_bytes)
        if self._streamed < MAX_STREAMED_CHARS:
            self._unsent = _ends(self._unsent + text, 0, _CHARS_PER_UPDATE)
            self._timer = self._timer or asyncio.get_running_loop().call_later(_SECONDS_PER_UPDATE, self._send)

    def finish(self) -> tuple[str, bool]:
        """The output, and whether some was left out."""
        self.add(b"")
        self._send()
        text = _plain(self._kept)
        clipped = clip(text, self._max_bytes)
        return clipped, self._dropped or clipped != text

    def _send(self) -> None:
        if self._timer:
            self._timer.cancel()
        text, self._unsent, self._timer = _plain(self._unsent), "", None
        if text:
            self._streamed += len(text)
            self._stream(text + (_GAP if self._streamed >= MAX_STREAMED_CHARS else ""))


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else text[:head] + _GAP + text[len(text) - tail :]


def _plain(text: str) -> str:
    # A progress bar redraws its line after a bare carriage return.
    return _TERMINAL_CODES.sub("", re.sub(r"\r(?=[^\r\n])", "\n", text))
