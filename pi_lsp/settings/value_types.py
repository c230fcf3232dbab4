"""The kinds of value that a setting can take."""

import json
from collections.abc import Callable
from typing import Any

import msgspec


class ValueType(msgspec.Struct, frozen=True):
    # Completes the sentence "It must be …".
    expected: str
    accepts: Callable[[Any], bool]
    # The values to offer in completion.
    choices: tuple[object, ...] = ()
    convert: Callable[[Any], object] = lambda value: value


class Package(msgspec.Struct, frozen=True):
    """An entry of `packages`. Each filter is None if it was left out."""

    source: str
    skills: tuple[str, ...] | None = None
    prompts: tuple[str, ...] | None = None
    autoload: bool = True
    # Whether it was written as an object.
    filtered: bool = False


def one_of(*choices: str) -> ValueType:
    *most, last = map(json.dumps, choices)
    return ValueType(f"{', '.join(most)} or {last}", lambda value: value in choices, choices)


def is_model_ref(value: object) -> bool:
    return _is_line(value) and all(str(value).partition("/"))


def _is_count(value: object) -> bool:
    # JSON has one kind of number, so 16384.0 and 2e4 are whole too.
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53 and value % 1 == 0


def _is_line(value: object) -> bool:
    return isinstance(value, str) and not any(char < " " or "\ud800" <= char <= "\udfff" for char in value)


def _is_lines(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_line, value))


def _paths_in(value: Any) -> Any:
    """Older versions of Pi wrote `skills` as an object."""
    return value.get("customDirectories", []) if isinstance(value, dict) else value


def _is_package(value: object) -> bool:
    if isinstance(value, dict):
        return _is_line(value.get("source")) and all(_is_lines(value.get(key, [])) for key in ("skills", "prompts"))
    return _is_line(value)


def _package(value: Any) -> Package:
    if isinstance(value, str):
        return Package(value)
    skills, prompts = (tuple(value[key]) if key in value else None for key in ("skills", "prompts"))
    return Package(value["source"], skills, prompts, value.get("autoload") is not False, filtered=True)


def _optional_text(expected: str, accepts: Callable[[Any], bool]) -> ValueType:
    return ValueType(expected, lambda value: value is None or accepts(value), convert=lambda value: value or None)


SWITCH = ValueType("true or false, without quotes", lambda value: isinstance(value, bool), (True, False))
# A smaller number was meant as a percentage or in thousands.
CONTEXT_SIZE = ValueType(
    "a whole number of tokens, 2000 or more", lambda value: _is_count(value) and value >= 2000, convert=int
)
COUNT = ValueType("a whole number, 0 or more, without quotes", _is_count, convert=int)
TIMEOUT = ValueType(
    'a whole number, 0 or more, or "disabled"',
    lambda value: value == "disabled" or _is_count(value),
    ("disabled",),
    lambda value: 0 if value == "disabled" else int(value),
)
NAME = _optional_text("a string on one line", _is_line)
# "C:\bin\new" is valid JSON, for a path with a backspace and a line break in it.
PATH = _optional_text("a path in quotes, with each backslash written twice", _is_line)
SCRIPT = _optional_text("a string", lambda value: isinstance(value, str) and _is_line("".join(value.split())))
SUMMARIZER = ValueType(
    '"auto", "builtin" or "provider/modelId"',
    lambda value: value in ("auto", "builtin") or is_model_ref(value),
    ("auto", "builtin"),
)
PATHS = ValueType(
    "a list of paths in quotes, with each backslash written twice",
    lambda value: _is_lines(_paths_in(value)),
    convert=lambda value: tuple(_paths_in(value)),
)
PACKAGES = ValueType(
    'a list of sources such as "npm:name", or of objects with a "source"',
    lambda value: isinstance(value, list) and all(map(_is_package, value)),
    convert=lambda value: tuple(map(_package, value)),
)
SECTION = ValueType("an object in braces", lambda value: isinstance(value, dict))
