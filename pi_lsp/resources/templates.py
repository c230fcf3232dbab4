"""A prompt template: a Markdown file that a slash command sends, with its arguments filled in."""

import re
from pathlib import Path

import msgspec

from pi_lsp.resources.markdown import read_markdown

_FIRST_LINE_CHARS = 60
# A quote counts only at the start of an argument, and only if it is closed.
_ARGUMENT = re.compile(
    r"""(?P<quote>["'])(?P<quoted>(?:\\(?P=quote)|(?!(?P=quote)).)*+)(?P=quote)(?P<rest>\S*)|\S+""", re.DOTALL
)
_PLACEHOLDER = re.compile(
    r"\$(?P<plain>[0-9]{1,9}|@|ARGUMENTS)"
    r"|\$\{(?P<optional>[0-9]{1,9}|@|ARGUMENTS):-(?P<default>[^}]*)\}"
    r"|\$\{@:(?P<first>[0-9]{1,9})(?::(?P<count>[0-9]{1,9}))?\}"
)


class Template(msgspec.Struct, frozen=True):
    name: str
    description: str
    argument_hint: str
    path: Path
    body: str

    def invoked(self, typed: str) -> str:
        """The message for `/name typed`. What an argument holds is never filled in again."""
        arguments = [_unquoted(found) for found in _ARGUMENT.finditer(typed)]
        return _PLACEHOLDER.sub(lambda found: _value(found, arguments), self.body)


def load_template(path: Path) -> Template:
    """Raises SettingsError."""
    markdown = read_markdown(path)
    line = next(filter(str.strip, markdown.body.split("\n")), "")
    opening = line[:_FIRST_LINE_CHARS] + "..." if len(line) > _FIRST_LINE_CHARS else line
    description, hint = markdown.fields.get("description") or opening, markdown.fields.get("argument-hint", "")
    return Template(path.stem, description, hint, path, markdown.body)


def _unquoted(argument: re.Match[str]) -> str:
    quote = argument["quote"]
    return argument["quoted"].replace(f"\\{quote}", quote) + argument["rest"] if quote else argument[0]


def _value(placeholder: re.Match[str], arguments: list[str]) -> str:
    if placeholder["first"]:
        rest = arguments[max(int(placeholder["first"]) - 1, 0) :]
        return " ".join(rest[: int(placeholder["count"])] if placeholder["count"] else rest)
    name = placeholder["plain"] or placeholder["optional"]
    chosen = arguments[int(name) - 1 : int(name)] if name.isdigit() else arguments
    return " ".join(chosen) or placeholder["default"] or ""
