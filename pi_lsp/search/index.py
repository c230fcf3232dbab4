"""A project's paths, kept in memory to answer each keystroke."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pi_lsp.errors import PiLspError
from pi_lsp.search.deadline import Deadline, in_thread
from pi_lsp.search.listing import files_under, folders_of

_FRESH_SECONDS = 2
# How long a keystroke waits for a new listing before the old one is used.
_WAIT_SECONDS = 0.05
# Listing takes at most one part in this many of the time, however large the project.
_REST = 10

# A path, then it and its last name in lower case. Folders end in a slash.
_Entry = tuple[str, str, str]


class PathIndex:
    """The files and folders that are not ignored, listed on first need and again as they are asked for."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._entries: list[_Entry] | None = None
        self._listing: asyncio.Task[None] | None = None
        self._fresh_until = 0.0

    async def matching(self, typed: str, limit: int) -> list[str]:
        """The paths that the user may mean, best first."""
        if self._listing is None or (self._listing.done() and time.monotonic() > self._fresh_until):
            self._listing = asyncio.create_task(self._list())
            await asyncio.wait([self._listing], timeout=_WAIT_SECONDS)
        if self._entries is None:
            await asyncio.wait([self._listing])
        return await asyncio.to_thread(_best, self._entries or [], typed.lower(), limit)

    def close(self) -> None:
        if self._listing:
            self._listing.cancel()

    async def _list(self) -> None:
        started = time.monotonic()
        with suppress(PiLspError):
            self._entries = await in_thread(self._read)
        self._fresh_until = started + max(_FRESH_SECONDS, _REST * (time.monotonic() - started))

    def _read(self, deadline: Deadline) -> list[_Entry]:
        files = files_under(self._root, deadline)
        paths = sorted(filter(str.isprintable, files + folders_of(files)), key=_rank)
        return [(path, lower := path.lower(), lower[lower.rfind("/", 0, -1) + 1 :]) for path in paths]


def _rank(path: str) -> tuple[int, bool, str]:
    """Shallow before deep, and hidden last."""
    return path.count("/", 0, -1), path.startswith(".") or "/." in path, path


def _best(entries: list[_Entry], typed: str, limit: int) -> list[str]:
    found: dict[str, None] = {}
    for path in _by_closeness(entries, typed):
        found[path] = None
        if len(found) == limit:
            break
    return list(found)


def _by_closeness(entries: list[_Entry], typed: str) -> Iterator[str]:
    # A folder that has been typed whole is no longer offered: what is in it is.
    holding = [entry for entry in entries if typed in entry[1] and not (typed == entry[1] and typed.endswith("/"))]
    yield from (path for path, lower, _ in holding if lower == typed)
    yield from (path for path, lower, _ in holding if lower.startswith(typed) and "/" not in lower[len(typed) : -1])
    yield from (path for path, _, name in holding if name.startswith(typed))
    yield from (path for path, _, name in holding if typed in name)
    yield from (path for path, _, _ in holding)
    if not holding:
        # The letters in order, with anything between them.
        scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, typed)))
        yield from (path for path, lower, _ in entries if scattered.match(lower))
