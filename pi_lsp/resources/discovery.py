"""Which files are skills and templates, in Pi's order: the project's, the user's, then those of packages."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from pi_lsp.errors import PiLspError
from pi_lsp.resources.filters import Filter, is_glob, located, signed, unsigned
from pi_lsp.resources.origin import Origin
from pi_lsp.resources.packages import offered, place_of
from pi_lsp.resources.scanning import Kind, Loose, scan
from pi_lsp.settings.value_types import Package


class Discovery:
    """Finds the files of one kind. The first list to speak of a file decides whether it loads."""

    def __init__(self, kind: Kind, origins: list[Origin]) -> None:
        self.problems: list[str] = []
        self._kind = kind
        self._decided: dict[str, tuple[Path, bool]] = {}
        for origin in origins:
            self._add_own(origin)
        self._add_packages(origins)

    @property
    def files(self) -> list[Path]:
        return [file for file, loads in self._decided.values() if loads]

    def _add_own(self, origin: Origin) -> None:
        entries = cast(tuple[str, ...], origin.settings.get((self._kind,), ()))
        paths = [entry for entry in unsigned(entries) if not is_glob(entry)]
        patterns = [entry for entry in entries if entry not in paths]
        for path in paths:
            self._add_place(located(path, origin.folder), None, patterns, origin.folder)
        self._add_place(origin.folder / self._kind, "top", signed(entries), origin.folder)
        for folder in origin.shared if self._kind == "skills" else ():
            self._add_place(folder, "below", signed(entries), folder.parent)

    def _add_place(self, place: Path, loose: Loose | None, patterns: list[str], base: Path) -> None:
        with self._noting_problems():
            if files := scan(place, self._kind, loose):
                chosen = Filter(patterns, base)
                self._decide({file: chosen.admits(file) for file in files})

    def _add_packages(self, origins: list[Origin]) -> None:
        listed = [
            (package, place_of(package, origin.folder), origin.folder)
            for origin in origins
            for package in cast(tuple[Package, ...], origin.settings.get(("packages",), ()))
        ]
        replaced: set[Path] = set()
        for package, place, base in listed:
            if place in replaced:
                continue
            if package.autoload:
                replaced.add(place)
            else:
                # It only changes what the user's copy loads.
                base = [folder for _, other, folder in listed if other == place][-1]
            if not os.path.exists(base / place):
                self.problems.append(f"There is no package at {base / place}. Start Pi once, so that it installs it.")
            with self._noting_problems():
                self._decide(offered(package, base / place, self._kind))

    def _decide(self, verdicts: dict[Path, bool]) -> None:
        for file, loads in verdicts.items():
            self._decided.setdefault(os.path.realpath(file), (file, loads))

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        """One place that cannot be read costs only what it holds."""
        try:
            yield
        except PiLspError as error:
            self.problems.append(str(error))
