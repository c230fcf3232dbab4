"""The files that the conversation names, for a client to open."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pi_lsp.agent.mentions import mentions_in
from pi_lsp.display.chat_shapes import Link
from pi_lsp.display.wording import printable
from pi_lsp.tools.paths import is_foreign_share, resolve

MAX_LINKS = 50
_MAX_PATH_CHARS = 1024
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]{1,300})`(?!`)")
# As compilers and people give a place: a.py, a.py:12, a.py:12:5, a.py:12-20 or a.py#L12.
_PLACE = re.compile(r"(.+?)(?:(?::|#L)(\d{1,9})(?:[:-]L?\d+)?)?")


def link_to(name: str, root: Path, line: int = 1) -> Link:
    """Its text is the path as the user would write it."""
    given = Path(name[:_MAX_PATH_CHARS])
    text = given.relative_to(root).as_posix() if given.is_relative_to(root) else name[:_MAX_PATH_CHARS]
    return Link(" ".join(printable(text).splitlines()), _file(name, root), max(line, 1))


def code_links(markdown: str, root: Path) -> list[Link]:
    """The code spans of a reply that name a file."""
    spans = list(dict.fromkeys(_CODE_SPAN.findall(markdown)))[: 4 * MAX_LINKS]
    places = filter(None, map(_PLACE.fullmatch, spans))
    links = [Link(place[0], _file(place[1], root), int(place[2] or 1) or 1) for place in places]
    return [link for link in links if link.path][:MAX_LINKS]


def mention_links(typed: str, root: Path) -> list[Link]:
    """The @paths of a prompt that name a file."""
    links = []
    for spellings in mentions_in(typed)[:MAX_LINKS]:
        found = (Link(name, _file(name, root)) for name in spellings)
        if link := next((link for link in found if link.path), None):
            links.append(link)
    return links


def _file(name: str, root: Path) -> str | None:
    with suppress(OSError, ValueError):
        if len(name) <= _MAX_PATH_CHARS and not is_foreign_share(path := resolve(name, root), root):
            return str(path) if os.path.isfile(path) else None
    return None
