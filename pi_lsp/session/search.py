"""Finding text in a session by scanning its bytes, so that only likely entries are decoded."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import BinaryIO

from pi_lsp.session.index import CHUNK_BYTES
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, text_of


def terms_of(query: str) -> list[str]:
    return query.lower().split()


def searchable_text(message: Message) -> str:
    """All that a message says and does, less thinking and images."""
    parts = [text_of(message)]
    for block in message["content"]:
        if block["type"] == "toolCall":
            arguments = (
                f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
                for name, value in block["arguments"].items()
            )
            parts.append("\n".join([f"[{block['name']}]", *arguments]))
    return "\n".join(filter(None, parts))


def candidates(log: Log, terms: list[str], stop: int) -> Iterator[int]:
    """The positions before `stop` that may hold every term, newest first."""
    offsets = log.index.offsets
    needles = _needles(terms)
    if not needles or not stop:
        yield from range(stop - 1, -1, -1)
        return
    last = stop
    with log.open() as file:
        for offset in find_backwards(file, offsets[stop] if stop < len(log) else log.index.end, needles, fold=True):
            position = bisect_right(offsets, offset) - 1
            if 0 <= position < last:
                last = position
                yield position


def find_backwards(file: BinaryIO, end: int, needles: list[bytes], *, fold: bool = False) -> Iterator[int]:
    """Offsets at which a needle starts, last first. Each line of a chunk gives at most one per needle."""
    overlap = max(map(len, needles)) - 1
    while end > 0:
        start = max(end - CHUNK_BYTES, 0)
        file.seek(start)
        chunk = file.read(end - start + overlap)
        chunk = chunk.lower() if fold else chunk
        found = []
        for needle in needles:
            offset = chunk.find(needle)
            while offset >= 0:
                found.append(start + offset)
                line_end = chunk.find(b"\n", offset)
                offset = chunk.find(needle, line_end) if line_end >= 0 else -1
        yield from sorted(found, reverse=True)
        end = start


def _needles(terms: list[str]) -> list[bytes]:
    """The spellings, in a file, of the longest piece of a term whose spelling can be foreseen.

    JSON writers differ on which signs they escape, and `bytes.lower` knows only ASCII letters.
    """
    foreseeable = "".join(c if c.isascii() or c.upper() == c else " " for c in " ".join(terms))
    pieces = re.findall(r"[a-z0-9_.-]+|[^\x00-\x7f]+", foreseeable)
    if not pieces:
        return []
    piece = max(pieces, key=lambda piece: len(piece.encode()))
    return list({piece.encode(), json.dumps(piece)[1:-1].encode()})
