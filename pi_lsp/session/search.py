"""Finding text in a session by scanning its bytes, so that only likely entries are decoded."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO

from pi_lsp.session.index import CHUNK_BYTES
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, blocks_of, text_of


def terms_of(query: str) -> list[str]:
    return query.lower().split()


def searchable_text(message: Message, *, thinking: bool = False) -> str:
    """All that a message says and does, less its images."""
    parts = [
        f"(thinking) {block['thinking']}" for block in blocks_of(message, "thinking") if thinking and block["thinking"]
    ]
    parts.append(text_of(message))
    for block in blocks_of(message, "toolCall"):
        arguments = (
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in block["arguments"].items()
        )
        parts.append("\n".join([f"[{block['name']}]", *arguments]))
    return "\n".join(filter(None, parts))


def candidates(log: Log, terms: list[str], stop: int) -> Iterator[int]:
    """The positions before `stop` that may hold every term, newest first."""
    return (position for position, _ in term_holders(log, [" ".join(terms)], stop))


def term_holders(log: Log, terms: list[str], stop: int) -> Iterator[tuple[int, set[int]]]:
    """Each position before `stop` that may hold a term, newest first, with the numbers of those that it may hold."""
    spellings = list(map(_needles, terms))
    numbers = {
        needle: {n for n, some in enumerate(spellings) if needle in some} for all_ in spellings for needle in all_
    }
    # A term whose spelling cannot be foreseen may be anywhere.
    if not all(spellings) or not stop:
        yield from ((position, set(range(len(terms)))) for position in range(stop - 1, -1, -1))
        return
    offsets = log.index.offsets
    with log.open() as file:
        found = find_backwards(file, offsets[stop] if stop < len(log) else log.index.end, list(numbers), fold=True)
        for position, hits in groupby(found, lambda hit: bisect_right(offsets, hit[0]) - 1):
            if 0 <= position < stop:
                yield position, set().union(*(numbers[needle] for _, needle in hits))


def find_backwards(
    file: BinaryIO, end: int, needles: list[bytes], *, fold: bool = False
) -> Iterator[tuple[int, bytes]]:
    """Offsets at which a needle starts, with the needle, last first. A line of a chunk gives each once at most."""
    overlap = max(map(len, needles)) - 1
    while end > 0:
        start = max(end - CHUNK_BYTES, 0)
        file.seek(start)
        chunk = file.read(end - start + overlap)
        chunk = chunk.lower() if fold else chunk
        found = []
        for needle in needles:
            offset = chunk.find(needle)
            while 0 <= offset < end - start:
                found.append((start + offset, needle))
                line_end = chunk.find(b"\n", offset)
                offset = chunk.find(needle, line_end) if line_end >= 0 else -1
        yield from sorted(found, reverse=True)
        end = start


def _needles(term: str) -> list[bytes]:
    """The spellings, in a file, of the longest piece of a term whose spelling can be foreseen.

    JSON writers differ on which signs they escape, and `bytes.lower` knows only ASCII letters.
    """
    foreseeable = "".join(c if c.isascii() or c.upper() == c else " " for c in term)
    pieces = re.findall(r"[a-z0-9_.-]+|[^\x00-\x7f]+", foreseeable)
    if not pieces:
        return []
    piece = max(pieces, key=lambda piece: len(piece.encode()))
    return list({piece.encode(), json.dumps(piece)[1:-1].encode()})
