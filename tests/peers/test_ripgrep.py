"""Searches give the same answers with ripgrep as without it."""

import os
import random

import pytest

from pi_lsp.search.deadline import Deadline
from pi_lsp.search.listing import files_under
from pi_lsp.search.ripgrep import ripgrep_names
from tests.support.local import Local
from tests.support.mcp import results
from tests.support.places import RIGS
from tests.support.resources import put

NAMES = ["a", "b", "ab", "a.log", "b.txt", ".c", "é x", "#a", "!b", "A"]
RULES = [*NAMES, "*.log", "a*", "?", "[ab]", "[!a]", "a/b", "a/*", "a/**", "**/b", "a/**/b", r"\#a", r"\!b", "b  ", "*"]


@pytest.fixture
def both_ways(monkeypatch, project):
    def both_ways(work):
        monkeypatch.setenv("PATH", os.devnull)
        assert ripgrep_names(project, ["--files"], Deadline()) is None
        without = work()
        monkeypatch.setenv("PATH", str(RIGS / "ripgrep" / "bin"))
        assert ripgrep_names(project, ["--files"], Deadline()) is not None
        return without, work()

    return both_ways


def grow(folder, rng, depth):
    folder.mkdir(exist_ok=True)
    rules = (rng.choice(["", "", "!", "/"]) + rule + rng.choice(["", "", "/"]) for rule in rng.sample(RULES, 3))
    put(folder / ".gitignore", "\n".join(rules))
    for name in rng.sample(NAMES, 6):
        grow(folder / name, rng, depth - 1) if depth and rng.random() < 0.4 else put(folder / name, "")


@pytest.mark.parametrize("seed", range(60))
def test_the_same_files_are_ignored(project, both_ways, seed):
    grow(project, random.Random(seed), 3)
    if seed % 2:
        put(project / ".git" / "info" / "exclude", "b.txt")
        put(project.parent / ".gitignore", "*")
    for folder in [project, *filter(os.path.isdir, project.glob("[ab]"))]:
        without, with_it = both_ways(lambda folder=folder: files_under(folder, Deadline()))
        assert without == with_it


def test_the_same_lines_are_found(project, model, both_ways):
    put(project / "a.txt", "\ufeffstart here\r\nÉcole 42\r\n-flag (x)\r\n\r\n")
    put(project / "sub" / "b.py", "def start():\n\treturn 'école'")
    put(project / ".envrc", "start")
    put(project / "binary", "start\0")
    (project / "wide.txt").write_text("start wide\n", encoding="utf-16")
    (project / "link").symlink_to(project / "a.txt")
    patterns = [
        "^start",
        "here$",
        r"\d+",
        "[[:space:]]return",
        r"\p{Lu}",
        "(?<=def )start",
        "-flag",
        "^$",
        r"\bécole\b",
    ]
    calls = [("grep", {"pattern": pattern}) for pattern in patterns]
    calls += [("grep", {"pattern": "école", "ignoreCase": True}), ("grep", {"pattern": "g (x", "literal": True})]
    with Local(project) as local:
        without, with_it = both_ways(lambda: results(local, model, *calls))
    assert without == with_it and "No matches found." not in without
