"""What a connection tells the server that owns it, outside any request."""

import asyncio

import msgspec

_LOG_CHARS = 4000
_SHOWN_LINES = 5


class Signals(msgspec.Struct):
    tools_changed: asyncio.Event = msgspec.field(default_factory=asyncio.Event)
    # Whether the other side has gone.
    closed: bool = False
    _log: str = ""

    def log(self, text: str) -> None:
        """Note something that may explain a failure, such as what a child wrote to standard error."""
        self._log = (self._log + text)[-_LOG_CHARS:]

    def last_words(self) -> list[str]:
        return list(dict.fromkeys(self._log.strip().splitlines()))[-_SHOWN_LINES:]
