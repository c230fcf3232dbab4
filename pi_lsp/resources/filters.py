"""Pi's lists of paths: `!glob` leaves out, `+path` puts one back, and `-path` leaves one out whatever else is said."""

import os
from collections.abc import Sequence
from pathlib import Path

from pi_lsp.resources.skills import SKILL_FILE
from pi_lsp.search.globs import matcher

_SIGNS = ("!", "+", "-")


class Filter:
    """Decides on files by a list's entries. If some have no sign, a file has to match one of those."""

    def __init__(self, entries: Sequence[str], base: Path) -> None:
        self._base = base
        self._entries = entries
        wanted, excluded = unsigned(entries), _marked(entries, "!")
        self._wanted = matcher(map(_tidy, wanted)) if wanted else None
        self._excluded = matcher(map(_tidy, excluded)) if excluded else None

    def admits(self, file: Path) -> bool:
        verdict = self.verdict(file)
        return self._wanted is None if verdict is None else verdict

    def verdict(self, file: Path) -> bool | None:
        """None if no entry speaks of the file."""
        places = [file, file.parent] if file.name == SKILL_FILE else [file]
        for sign, verdict in (("-", False), ("+", True)):
            if any(located(entry, self._base) in places for entry in _marked(self._entries, sign)):
                return verdict
        for matches, verdict in ((self._excluded, False), (self._wanted, True)):
            if matches and any(matches(name) for place in places for name in self._names_of(place)):
                return verdict
        return None

    def _names_of(self, place: Path) -> list[str]:
        names = [place.name, place.as_posix()]
        if place.drive == self._base.drive:
            names.append(Path(os.path.relpath(place, self._base)).as_posix())
        return names


def unsigned(entries: Sequence[str]) -> list[str]:
    return [entry for entry in entries if not entry.startswith(_SIGNS)]


def signed(entries: Sequence[str]) -> list[str]:
    return [entry for entry in entries if entry.startswith(_SIGNS)]


def is_glob(entry: str) -> bool:
    return "*" in entry or "?" in entry


def located(entry: str, base: Path) -> Path:
    """Where a path in a settings file leads. Links are kept, as the user wrote them."""
    return Path(os.path.normpath(base / os.path.expanduser(entry.strip())))


def _marked(entries: Sequence[str], sign: str) -> list[str]:
    return [entry[1:] for entry in entries if entry.startswith(sign)]


def _tidy(pattern: str) -> str:
    return pattern.replace(os.sep, "/").removeprefix("./")
