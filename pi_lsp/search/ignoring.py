"""The rules in .gitignore files and their like."""

import os
import re
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

from pi_lsp.search.globs import Matcher, matcher
from pi_lsp.settings.files import read_start

# Of two files in one folder, the later has the last word.
IGNORE_FILES = (".gitignore", ".ignore", ".rgignore")
_MAX_BYTES = 200_000


class Rules:
    """The rules of one folder. It is asked about paths that start with `prefix`, which stands for that folder."""

    def __init__(self, lines: list[str], prefix: str) -> None:
        self._skip = len(prefix)
        patterns = [re.sub(r"(?<!\\) +$", "", line) for line in lines if line.strip() and line[0] != "#"]
        # Neighbours of one sign are tried at once, which is far quicker than one by one.
        runs = [(negated, list(run)) for negated, run in groupby(patterns, lambda pattern: pattern[0] == "!")]
        self._runs = [
            (not negated, _any_of(run, folders=False), _any_of(run, folders=True)) for negated, run in reversed(runs)
        ]

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the path is ignored, or None if no rule speaks of it."""
        for ignores, files, folders in self._runs:
            if (folders if is_folder else files)(path[self._skip :]):
                return ignores
        return None


def with_rules_of(folder: str, inherited: list[Rules]) -> list[Rules]:
    """The rules in force inside a folder, nearest first. A repository takes none from outside itself."""
    names = list(IGNORE_FILES)
    if os.path.lexists(os.path.join(folder, ".git")):
        names, inherited = [".git/info/exclude", *names], []
    lines = []
    for path in filter(os.path.isfile, (os.path.join(folder, name) for name in names)):
        with suppress(OSError):
            lines += read_start(Path(path), _MAX_BYTES).decode("utf-8-sig", errors="replace").splitlines()
    return [Rules(lines, with_slash(folder)), *inherited] if lines else inherited


def is_ignored(path: str, is_folder: bool, rules: list[Rules]) -> bool:
    for one in rules:
        if (verdict := one.verdict(path, is_folder)) is not None:
            return verdict
    return False


def with_slash(folder: str) -> str:
    return folder.replace(os.sep, "/").removesuffix("/") + "/"


def _any_of(patterns: list[str], *, folders: bool) -> Matcher:
    bare = [one.removeprefix("!").removesuffix("/") for one in patterns if folders or not one.endswith("/")]
    by_name = cache(matcher((pattern for pattern in bare if "/" not in pattern), braces=False))
    by_path = matcher((pattern.removeprefix("/") for pattern in bare if "/" in pattern), braces=False)
    return lambda path: by_name(path.rpartition("/")[2]) or by_path(path)
