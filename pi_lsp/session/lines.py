"""One line of a session file, to and from JSON."""

import json
import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from pi_lsp.errors import SessionError
from pi_lsp.session.messages import as_text, well_formed

T = TypeVar("T")
Entry = dict[str, Any]

VERSION = 3
MAX_FILE_BYTES = 8 << 30
MAX_LINE_BYTES = 256 << 20
_MAX_HEADER_BYTES = 1 << 20
UNREADABLE = (ValueError, RecursionError)

_ENTRY = msgspec.json.Decoder(Entry)


class Header(msgspec.Struct, frozen=True):
    id: str
    cwd: str
    version: int
    # Version 1 names its first model here.
    provider: str = ""
    model_id: str = ""
    # The file in an untrusted project that this one was forked from.
    origin: str = ""

    @property
    def continuation(self) -> str:
        """The `continues` field of an entry whose write goes on. It names the file, so a fork's copy is inert."""
        return self.id[-8:]


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise SessionError(f"{path} is not a file. Give the path of a session's .jsonl file.")
        if found.st_size > MAX_FILE_BYTES:
            raise SessionError(f"{path} is over the {MAX_FILE_BYTES >> 30} GiB limit for a session file.")
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise SessionError(f"{path} does not exist. Choose one from the list of sessions.") from None
    except OSError as error:
        raise SessionError(f"Cannot read {path}: {error.strerror}.") from None


def read_header(file: BinaryIO) -> tuple[Header, int]:
    """The header and the number of lines read. Leaves the file just after them."""
    line, count = b"\n", 0
    while line and not line.strip() and file.tell() < _MAX_HEADER_BYTES:
        line = file.readline(_MAX_HEADER_BYTES).removeprefix(BOM_UTF8)
        count += line.endswith(b"\n")
    fields = decode_entry(line) or {}
    version = fields.get("version") or 1
    if fields.get("type") != "session":
        raise SessionError(
            f"{os.fsdecode(file.name)} is not a Pi session: it must be UTF-8 JSON Lines, "
            'with a {"type": "session"} header as its first line.'
        )
    if version not in range(1, VERSION + 1):
        raise SessionError(
            f"{os.fsdecode(file.name)} has session format version {version!r:.20}, and pi-lsp reads versions "
            f"1 to {VERSION}. Upgrade pi-lsp."
        )
    id_, cwd, *rest = (as_text(fields.get(key)) for key in ("id", "cwd", "provider", "modelId", "origin"))
    return Header(id_, cwd, int(version), *rest), count


def decode(line: bytes, decoder: msgspec.json.Decoder[T]) -> T | None:
    try:
        return decoder.decode(line)
    except UNREADABLE:
        pass
    # Older Pi versions wrote lone surrogate escapes, which only the standard library accepts.
    try:
        loose = json.loads(line.decode("utf-8-sig", "replace"))
        return decoder.decode(well_formed(json.dumps(loose, ensure_ascii=False)))
    except UNREADABLE:
        return None


def decode_entry(line: bytes) -> Entry | None:
    return decode(line, _ENTRY)


def encode(entry: Entry) -> bytes:
    try:
        return msgspec.json.encode(entry) + b"\n"
    except UnicodeEncodeError:
        return well_formed(json.dumps(entry, ensure_ascii=False, separators=(",", ":"))).encode() + b"\n"
