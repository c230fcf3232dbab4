"""One settings.json: its good values, and what is wrong with it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pi_lsp.settings.files import JsonMistake, JsonObject, parse_object, read_json_text
from pi_lsp.settings.schema import DECLARED, KeyPath, declared_as
from pi_lsp.settings.validation import Problem, check, is_section, repeated

Values = dict[KeyPath, object]

MAX_REPORTED = 20


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        # A key with a mistake, or a whole file that does not parse, keeps its last good values.
        self.values: Values = {}
        self.problems: list[Problem] = []
        self.was_good = False
        self._text: str | None = None
        self._mistake_line = 1

    def refresh(self) -> None:
        """The text is compared, since two quick saves can share a size and a time."""
        try:
            text = read_json_text(self.path)
            if text == self._text and (text is not None or not self.problems):
                return
            self._text = text
            values, problems = valid_values(_members(parse_object(text or "")))
        except JsonMistake as mistake:
            self._text, self._mistake_line = None, mistake.line
            values, problems = {}, [Problem((), str(mistake), is_error=True)]
        broken = {problem.path for problem in problems if problem.is_error}
        held = {k: v for k, v in self.values.items() if any(k[:n] in broken for n in range(len(k) + 1))}
        self.values, self.problems = held | values, problems
        if not broken:
            self.was_good = self._text is not None

    def describe(self, problems: list[Problem]) -> list[str]:
        """Each problem with this file's name and the line of its key."""
        if not problems:
            return []
        from pi_lsp.settings.outline import outline  # A good file never pays for tree-sitter.

        text = self._text or ""
        keys = outline(text)
        described = []
        for problem in sorted(problems, key=lambda problem: not problem.is_error)[:MAX_REPORTED]:
            member = keys.find(problem.path)
            line = text.count("\n", 0, member.key_span[0]) + 1 if member else self._mistake_line
            described.append(f"{self.path}, line {line}: {problem.message}")
        return described


def valid_values(members: Iterable[tuple[KeyPath, object]]) -> tuple[Values, list[Problem]]:
    values: Values = {}
    problems = []
    seen = set()
    for path, value in members:
        about = DECLARED.get(declared_as(path))
        if about and path in seen:
            problems.append(repeated(path))
        seen.add(path)
        if problem := check(path, value):
            problems.append(problem)
        elif about and not is_section(path):
            values[path] = about.kind.convert(value)
    return values, list(dict.fromkeys(problems))


def _members(section: JsonObject, path: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    for key, value in section.items():
        yield (*path, key), value
        if key in section.repeated:
            yield (*path, key), value
        if isinstance(value, JsonObject) and is_section((*path, key)):
            yield from _members(value, (*path, key))
