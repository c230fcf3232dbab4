"""The terminal as a front end. Session text reaches it only as plain, printable text."""

import errno
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Literal, TextIO

import msgspec

from pi_lsp.display.compactions import Compacted, summarizer_name
from pi_lsp.display.pages import LEGEND, row_lead
from pi_lsp.display.shape import Shape
from pi_lsp.display.tree import Rows
from pi_lsp.display.wording import printable
from pi_lsp.frontend import Frontend

if TYPE_CHECKING:
    from rich.console import Console
    from rich.status import Status

# The exit status after Ctrl-C.
INTERRUPTED = 130

_KIND_STYLES = {"user": "bold", "compaction": "bold magenta", "branchSummary": "magenta"}


class Terminal(Frontend):
    def __init__(self) -> None:
        self._status: Status | None = None

    def tell(self, level: Literal["info", "warning", "error"], text: str) -> None:
        write(f"pi-lsp: {printable(text)}\n", sys.stderr)

    def progress(self, text: str) -> None:
        if self._status:
            from rich.text import Text

            self._status.update(Text(printable(text)))
        else:
            self.tell("info", text)

    @contextmanager
    def working(self, title: str) -> Iterator[None]:
        """A spinner, where someone is watching."""
        if not sys.stderr.isatty():
            yield
            return
        with _console(stderr=True).status(title) as self._status:
            try:
                yield
            finally:
                self._status = None


def say(text: str = "", style: str | None = None) -> None:
    if style and sys.stdout.isatty():
        _console().print(printable(text), style=style, soft_wrap=True)
    else:
        write(printable(text) + "\n", sys.stdout)


def write(text: str, stream: TextIO) -> None:
    """Write at once. If the reader has gone, as `head` does, the work goes on and the rest is dropped."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is Windows's word for it.
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def printed_json(options: Namespace, result: Shape | None) -> bool:
    """Print the result as JSON if that was asked for, and say whether it was."""
    if options.json:
        say(json.dumps(msgspec.to_builtins(result)))
    return bool(options.json)


def show_compaction(result: Compacted) -> None:
    say(result.summary + "\n")
    sizes = f"Before: {result.tokens_before:,} tokens. After: {result.tokens_after:,} tokens."
    say(f"Compacted with {summarizer_name(result.summarizer)}. {sizes}", "bold green")


def show_tree(tree: Rows) -> None:
    from rich.text import Text

    console, rows = _console(), tree.rows
    if tree.offset:
        say(f"… {tree.offset:,} earlier rows", "dim")
    sizes = max((len(row.description) for row in rows), default=0)
    lines = []
    for row in rows:
        style = "red" if row.failed else _KIND_STYLES.get(row.kind, "")
        line = Text(row_lead(row) + row.text, style if row.state == "context" else f"{style} dim")
        tail = f" {row.description:>{sizes}}  {' ' * 8 if row.kind == 'fork' else printable(row.id)}"
        line.truncate(max(console.width - len(tail), 20), overflow="ellipsis", pad=True)
        lines.append(Text.assemble(line, (tail, "dim")))
    with console.capture() as drawn:
        console.print(Text("\n").join(lines), soft_wrap=True)
    write(drawn.get(), sys.stdout)
    if later := max(tree.total - tree.offset - len(rows), 0):
        say(f"… {later:,} later rows", "dim")
    say(LEGEND if rows else "No entries.", "dim")


@cache
def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 110
    )
