"""A bounded store of derived data. Anything missing, damaged or foreign reads as absent."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import xxhash

from pi_lsp import __version__
from pi_lsp.places import cache_dir, replacing

T = TypeVar("T")

MAX_BYTES = 256 << 20
MAX_FILES = 2000
_SEAL_BYTES = 8


def load(kind: str, key: str, shape: type[T]) -> T | None:
    path = path_of(kind, key)
    with suppress(OSError, msgspec.DecodeError):
        stored = memoryview(path.read_bytes())
        if stored[:_SEAL_BYTES] == _seal(kind, key, stored[_SEAL_BYTES:]):
            os.utime(path)
            return msgspec.msgpack.decode(stored[_SEAL_BYTES:], type=shape)
    return None


def save(kind: str, key: str, value: object) -> None:
    body = msgspec.msgpack.encode(value)
    path = path_of(kind, key)
    # A full or read-only cache costs speed, never an answer.
    with suppress(OSError):
        with replacing(path) as file:
            file.write(_seal(kind, key, body) + body)
        _evict(path.parent)


def forget(key: str) -> None:
    """Remove what every kind holds under `key`."""
    pattern = path_of("*", key)
    for path in pattern.parent.glob(pattern.name):
        path.unlink(missing_ok=True)


def path_of(kind: str, key: str) -> Path:
    return cache_dir() / "derived" / f"{xxhash.xxh3_128_hexdigest(os.fsencode(key))}.{kind}"


def _seal(kind: str, key: str, body: bytes | memoryview) -> bytes:
    digest = xxhash.xxh3_64(os.fsencode(f"{__version__}\0{kind}\0{key}\0"))
    digest.update(body)
    return digest.digest()


def _evict(folder: Path) -> None:
    files = sorted(os.scandir(folder), key=lambda file: -file.stat().st_mtime)
    total = 0
    for rank, file in enumerate(files):
        total += file.stat().st_size
        if total > MAX_BYTES or rank >= MAX_FILES:
            os.unlink(file)
