"""The skills or templates that one file or folder holds."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pi_lsp.errors import SettingsError
from pi_lsp.resources.skills import SKILL_FILE
from pi_lsp.search.ignoring import Rules, is_ignored, with_rules_of, with_slash

Kind = Literal["skills", "prompts"]
# Where a Markdown file counts by itself: in the folder that was named, in the folders below it, or in both.
Loose = Literal["top", "below", "anywhere"]

MAX_FOLDERS = 2000


def scan(path: Path, kind: Kind, loose: Loose | None = None) -> list[Path]:
    """The file itself, or what is in the folder. Raises SettingsError for a folder that is too large."""
    if not os.path.isdir(path):
        return [path] if path.suffix == ".md" and os.path.isfile(path) else []
    loose = loose or ("top" if kind == "skills" else "anywhere")
    visited: set[str] = set()

    def walk(folder: str, inherited: list[Rules], level: Loose) -> Iterator[Path]:
        # Links are followed, and may form a loop.
        if (real := os.path.realpath(folder)) in visited:
            return
        visited.add(real)
        if len(visited) > MAX_FOLDERS:
            raise SettingsError(f"{path} was not loaded: it holds over {MAX_FOLDERS:,} folders. Name smaller ones.")
        rules = with_rules_of(folder, inherited)
        if kind == "skills" and os.path.isfile(skill := folder + SKILL_FILE) and not is_ignored(skill, False, rules):
            yield Path(skill)
            return
        for name in _names_in(folder):
            is_folder = os.path.isdir(folder + name)
            if is_ignored(folder + name, is_folder, rules):
                continue
            if is_folder and (kind == "skills" or loose != "top"):
                yield from walk(f"{folder}{name}/", rules, "below")
            elif not is_folder and name.endswith(".md") and loose in (level, "anywhere"):
                yield Path(folder + name)

    return list(walk(with_slash(str(path)), [], "top"))


def _names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return sorted(name for name in os.listdir(folder) if not name.startswith(".") and name != "node_modules")
    return []
