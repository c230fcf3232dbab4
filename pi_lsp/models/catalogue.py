"""Context windows and prices, from a cached snapshot of genai-prices."""

import asyncio
import importlib.util
import re
import subprocess
import sys
import threading
import time
from functools import cache as once
from pathlib import Path
from typing import Any

import msgspec

from pi_lsp import cache
from pi_lsp.models.config import Rates

_NOT_FOR_CHAT = re.compile(
    r"embed|tts|audio|realtime|transcri|whisper|image|moderation|live|decision|robotics|ocr|guard|search|"
    r"instruct$|computer-use|^ft:|maas$|^gemini-(1|pro|flash-1)"
)
# genai-prices gives no window for these.
_GEMINI_PRO = re.compile(r"gemini-[2-9][\d.]*-pro(-preview)?")
_GEMINI_PRO_WINDOW = 1_048_576


class Listing(msgspec.Struct, array_like=True):
    id: str
    # [test, operand], where the operand of "or_" and "and_" is a list of the same.
    names: list[Any]
    window: int | None
    rates: Rates
    deprecated: bool

    def __post_init__(self) -> None:
        if not self.window and _GEMINI_PRO.fullmatch(self.id):
            self.window = _GEMINI_PRO_WINDOW


class Catalogue:
    def __init__(self) -> None:
        self._shelves: dict[str, list[Listing]] = {"": []}
        self._found: dict[tuple[str, str], Listing | None] = {}

    async def find(self, provider: str, model_id: str) -> Listing | None:
        key = (provider, model_id)
        if key not in self._found:
            shelf, name = await self._shelf(provider), model_id.lower()
            by_id = (listing for listing in shelf if listing.id == model_id)
            by_alias = (listing for listing in shelf if _matches(listing.names, name))
            self._found[key] = next(by_id, None) or next(by_alias, None)
        return self._found[key]

    async def chat_models(self, provider: str) -> list[str]:
        listings = await self._shelf(provider)
        return [it.id for it in listings if it.window and not it.deprecated and not _NOT_FOR_CHAT.search(it.id)]

    async def _shelf(self, provider: str) -> list[Listing]:
        if provider not in self._shelves:
            packed = (await load_snapshot()).get(provider)
            self._shelves[provider] = msgspec.msgpack.decode(packed, type=list[Listing]) if packed else []
        return self._shelves[provider]


def _matches(clause: list[Any], name: str) -> bool:
    match clause:
        case ["or_", clauses]:
            return any(_matches(each, name) for each in clauses)
        case ["and_", clauses]:
            return all(_matches(each, name) for each in clauses)
        case ["regex", pattern]:
            return re.search(pattern, name) is not None
        case ["starts_with", text]:
            return name.startswith(text.lower())
        case ["ends_with", text]:
            return name.endswith(text.lower())
        case ["contains", text]:
            return text.lower() in name
    return bool(name == clause[1].lower())


_loading = threading.Lock()


async def load_snapshot() -> dict[str, bytes]:
    """Each provider's listings, still packed."""

    def load() -> dict[str, bytes]:
        with _loading:
            return _snapshot()

    return await asyncio.to_thread(load)


@once
def _snapshot() -> dict[str, bytes]:
    package = importlib.util.find_spec("genai_prices")
    if not package or not package.origin:
        return {}
    # Prices have start dates, so a snapshot also ages.
    key = f"{package.origin} {Path(package.origin).stat().st_mtime_ns} {time.strftime('%Y-%m')}"
    if snapshot := cache.load("catalogue", key, dict[str, bytes]):
        return snapshot
    # In a child, the import costs this process neither memory nor the interpreter lock.
    command = [sys.executable, "-P", str(Path(__file__).with_name("catalogue_snapshot.py"))]
    try:
        child = subprocess.run(command, input=b"", capture_output=True, check=True, timeout=60)
        snapshot = msgspec.msgpack.decode(child.stdout, type=dict[str, bytes])
    except (OSError, subprocess.SubprocessError, msgspec.DecodeError):
        return {}
    cache.save("catalogue", key, snapshot)
    return snapshot
