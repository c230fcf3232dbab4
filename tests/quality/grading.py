"""Handing the summaries to a grader under letters, and adding up its marks."""

import json
import random
from statistics import mean

from tests.quality.summaries import AUTHORS, save

KINDS = ("wishes", "decisions", "findings", "changes", "state")
TITLES = {"pi": "Pi's prompt", "model": "Ours, the same model", "builtin": "Ours, built-in"}


def letters(cut):
    authors = list(AUTHORS)
    random.Random(cut.name).shuffle(authors)
    return dict(zip(authors, "ABC", strict=True))


def blind(cut, folder):
    for author, letter in letters(cut).items():
        save(folder / "blind" / f"{letter}.md", _summary(folder, author))


def table(cuts, root):
    """A row for each author. A question that is answered in part counts half."""
    yield ["Summary", "Answered", *(kind.capitalize() for kind in KINDS), "False statements", "Mean characters"]
    for author in AUTHORS:
        marks, false, lengths = [], 0, []
        for cut in cuts:
            folder = root / cut.name
            grades = _read(folder / "grades.json")[letters(cut)[author]]
            kinds = [question["kind"] for question in _read(folder / "questions.json")]
            marks += zip(kinds, grades["marks"], strict=True)
            false += len(grades["false"])
            lengths.append(len(_summary(folder, author)))
        shares = [mean(mark for kind, mark in marks if kind in wanted) for wanted in (KINDS, *zip(KINDS))]
        yield [TITLES[author], *(f"{share:.0%}" for share in shares), false, f"{mean(lengths):,.0f}"]


def _summary(folder, author):
    return (folder / "summaries" / f"{author}.md").read_text(encoding="utf-8")


def _read(path):
    return json.loads(path.read_text(encoding="utf-8"))
