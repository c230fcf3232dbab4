"""The lines that match a pattern."""

import codecs
from pathlib import Path

from pi_lsp.errors import ToolError
from pi_lsp.search.deadline import Deadline
from pi_lsp.search.listing import files_under
from pi_lsp.search.ripgrep import ripgrep_names
from pi_lsp.settings.files import read_start

MAX_FILE_BYTES = 50_000_000
# One match cannot be interrupted, so this is also how long an abort may take to stop it.
_MATCH_SECONDS = 5


class LinePattern:
    """A regular expression or a literal text, to be found within single lines."""

    def __init__(self, pattern: str, *, literal: bool, ignore_case: bool) -> None:
        import regex

        flags = regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0)
        try:
            self._compiled = regex.compile(regex.escape(pattern) if literal else pattern, flags)
        except (regex.error, RecursionError) as error:
            raise ToolError(f"The pattern is not a regular expression: {error}. Mend it, or set literal.") from None
        self._options = ["--files-with-matches", "--crlf", f"--max-filesize={MAX_FILE_BYTES}", f"--regexp={pattern}"]
        if literal:
            self._options.append("--fixed-strings")
        if ignore_case:
            self._options.append("--ignore-case")

    def candidates(self, folder: Path, deadline: Deadline) -> list[str]:
        """The files under the folder that may hold a match, in order."""
        narrowed = ripgrep_names(folder, self._options, deadline)
        return files_under(folder, deadline) if narrowed is None else sorted(narrowed)

    def occurs_in(self, text: str, deadline: Deadline) -> bool:
        seconds = min(_MATCH_SECONDS, deadline.seconds_left())
        try:
            return self._compiled.search(text, timeout=seconds, concurrent=True) is not None
        except TimeoutError:
            raise ToolError("The pattern takes too long to match. Simplify it, or search fewer files.") from None


def searchable_text(path: Path) -> str | None:
    """The file's text with plain line ends, or None if it is binary or too large. Raises OSError."""
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        return None
    data = read_start(path, size)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").replace("\r\n", "\n")
    return None if b"\0" in data else data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
