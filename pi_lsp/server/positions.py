"""Offsets in a document's text, to and from LSP positions.

pygls's own conversion also breaks lines at form feeds and U+2028, which editors do not.
"""

import re

from lsprotocol import types
from pygls.workspace import TextDocument

_LINE_END = re.compile(r"\r\n|\r|\n")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def lines_of(document: TextDocument) -> list[str]:
    return _LINE_END.split(document.source)


def range_of(document: TextDocument, start: int, end: int) -> types.Range:
    return types.Range(_position(document, start), _position(document, end))


def offset_of(document: TextDocument, position: types.Position) -> int:
    starts = [0, *(found.end() for found in _LINE_END.finditer(document.source))]
    if position.line >= len(starts):
        return len(document.source)
    codec, width = _units(document)
    before = lines_of(document)[position.line].encode(codec)[: position.character * width]
    return starts[position.line] + len(before.decode(codec, "ignore"))


def _position(document: TextDocument, offset: int) -> types.Position:
    lines = _LINE_END.split(document.source[:offset])
    codec, width = _units(document)
    return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // width)


def _units(document: TextDocument) -> tuple[str, int]:
    encoding = document.position_codec.encoding
    return _UNITS.get(getattr(encoding, "value", encoding) or "", _UNITS["utf-16"])
