"""What the help in every configuration file shares. Positions are character offsets into the text."""

import json
import re
from collections.abc import Callable
from typing import Literal

import msgspec

from pi_lsp.settings.files import MAX_JSON_BYTES, JsonMistake
from pi_lsp.settings.outline import Outline, outline
from pi_lsp.settings.schema import KeyPath

MAX_DIAGNOSTICS = 100

Severity = Literal["error", "warning", "info"]

# One token of a line: a string, a string that lacks its closing quote, or a bare word.
_TOKEN = re.compile(r'"(?:[^"\\\r]|\\.)*"|"[^\s,{}]*|[\w.+-]+')


class Diagnostic(msgspec.Struct, frozen=True):
    start: int
    end: int
    severity: Severity
    message: str


class Completion(msgspec.Struct, frozen=True):
    # The range that `text` replaces. It is on one line and holds the cursor.
    start: int
    end: int
    label: str
    text: str
    kind: Literal["key", "value"]
    detail: str


class Hover(msgspec.Struct, frozen=True):
    start: int
    end: int
    markdown: str


def syntax_error(text: str, mistake: JsonMistake) -> Diagnostic:
    start = max(0, min(mistake.offset, len(text.rstrip()) - 1))
    return Diagnostic(start, start + 1, "error", str(mistake))


def completions_at(
    text: str,
    offset: int,
    keys_in: Callable[[KeyPath], dict[str, str]],
    values_of: Callable[[KeyPath], dict[object, str]],
) -> list[Completion]:
    """The two functions give the choices for a section and for a key, each with its description."""
    start, end = _token_at(text, offset)
    # What is being typed is left out, because half a token would upset the parse of the rest.
    unclosed = outline_of(text[:start]).unclosed
    if not unclosed or unclosed[-1].is_array or (section := unclosed[-1].path) is None:
        return []
    if member := unclosed[-1].pending:
        choices = values_of(member.path) if unclosed[-1].after_colon else {}
        return [
            Completion(
                start, end, value if isinstance(value, str) else json.dumps(value), json.dumps(value), "value", detail
            )
            for value, detail in choices.items()
        ]
    taken = {member.path for member in outline_of(f'{text[:start]}""{text[end:]}').members if member.value_span}
    colon = "" if text[end:].lstrip().startswith(":") else ": "
    return [
        Completion(start, end, key, json.dumps(key) + colon, "key", detail)
        for key, detail in keys_in(section).items()
        if (*section, key) not in taken
    ]


def hover_at(text: str, offset: int, describe: Callable[[KeyPath], str | None]) -> Hover | None:
    """`describe` gives the Markdown for a key."""
    for member in outline_of(text).members:
        for start, end in filter(None, (member.key_span, member.value_span)):
            if start <= offset < end and (markdown := describe(member.path)):
                return Hover(start, end, markdown)
    return None


def outline_of(text: str) -> Outline:
    return outline(text if len(text) <= MAX_JSON_BYTES else "")


def _token_at(text: str, offset: int) -> tuple[int, int]:
    line_end = text.find("\n", offset)
    for token in _TOKEN.finditer(text, text.rfind("\n", 0, offset) + 1, len(text) if line_end < 0 else line_end):
        if token.start() <= offset <= token.end():
            return token.span()
    return offset, offset
