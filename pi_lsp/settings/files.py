"""Reading files that a stranger may have made: never blocking, never without a bound."""

import errno
import json
import os
import re
import stat
from collections import Counter
from pathlib import Path
from typing import IO, Any

MAX_JSON_BYTES = 1_000_000
MAX_JSON_DEPTH = 64

# What stands where the parser stopped, for the slips that people make.
_SYNTAX_HINTS = (
    (("//", "/*", "#"), "JSON has no comments"),
    (("'", "“", "”", "‘", "’"), 'JSON needs straight double quotes (")'),
    (("True", "False", "TRUE", "FALSE"), "write true and false in lower case"),
    (("\\",), "write each backslash twice"),
    (("\0",), "the file is not UTF-8 text; save it as UTF-8"),
)


class JsonMistake(ValueError):
    def __init__(self, message: str, *, line: int = 1, offset: int = 0) -> None:
        super().__init__(message)
        self.line = line
        self.offset = offset


class JsonObject(dict[str, Any]):
    """Remembers the keys that were given twice, which a plain dict would hide."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = {key for key, count in Counter(key for key, _ in pairs).items() if count > 1}


def open_regular(path: Path) -> IO[bytes]:
    """Raises OSError for a folder, a device or a pipe, where opening or reading could wait for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0)))


def read_start(path: Path, limit: int) -> bytes:
    with open_regular(path) as file:
        return file.read(limit) or b""


def read_json_text(path: Path) -> str | None:
    """None if there is no such file."""
    try:
        data = read_start(path, MAX_JSON_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise JsonMistake(f"The file cannot be read: {error.strerror}.") from None
    _check_size(len(data))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise JsonMistake("The file is not UTF-8 text. Save it as UTF-8.", line=line) from None


def parse_object(text: str) -> JsonObject:
    """A blank text is an empty object."""
    _check_size(len(text))
    too_deep = JsonMistake(f"Values are nested more than {MAX_JSON_DEPTH} deep. Flatten them.")
    try:
        # Python refuses integers of thousands of digits, where JSON does not.
        document = json.loads(text if text.strip() else "{}", parse_int=float, object_pairs_hook=JsonObject)
    except json.JSONDecodeError as error:
        raise JsonMistake(_explain(error), line=error.lineno, offset=error.pos) from None
    except RecursionError:
        raise too_deep from None
    if not isinstance(document, JsonObject):
        raise JsonMistake('The file must hold one object in braces, such as {"key": true}.')
    level: list[Any] = [document]
    for _ in range(MAX_JSON_DEPTH):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise too_deep
    return document


def _check_size(size: int) -> None:
    if size > MAX_JSON_BYTES:
        raise JsonMistake(f"The file is larger than {MAX_JSON_BYTES:,} bytes. Shorten it.")


def _explain(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    hint = next((hint for starts, hint in _SYNTAX_HINTS if rest.startswith(starts)), None)
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("}", "]"))):
        hint = "remove the comma after the last item"
    elif "escape" in error.msg:
        hint = "write each backslash twice"
    elif re.search(r"\d,?$", error.doc[max(0, error.pos - 2) : error.pos]) and re.match(r"[\w']| \d", rest):
        hint = "write a number with digits only, such as 20000"
    elif not rest:
        hint = "the file ends before every brace is closed"
    elif not hint and not rest[0].isascii():
        hint = f"retype the character U+{ord(rest[0]):04X} in plain ASCII"
    cause = hint or error.msg.lower().removesuffix(" at").removesuffix(" starting")
    return f"Not valid JSON at column {error.colno}: {cause}."
