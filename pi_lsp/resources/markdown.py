"""A Markdown file with YAML front matter."""

import re
from functools import lru_cache
from pathlib import Path

import msgspec

from pi_lsp import cache
from pi_lsp.errors import SettingsError
from pi_lsp.session.messages import well_formed
from pi_lsp.settings.files import read_start

MAX_BYTES = 1_000_000
_MAX_FRONT_MATTER_CHARS = 20_000
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)


class Markdown(msgspec.Struct, frozen=True):
    """The fields of the front matter that are plain text, and what follows it."""

    fields: dict[str, str]
    body: str


def read_markdown(path: Path) -> Markdown:
    """Raises SettingsError, which names the file."""
    try:
        data = read_start(path, MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
        if b"\0" in data:
            raise ValueError("it is not UTF-8 text")
        text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        found = _FRONT_MATTER.match(text)
        return Markdown(_fields(found[1]), text[found.end() :].strip()) if found else Markdown({}, text)
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path} was not loaded: {getattr(error, 'strerror', error)}.") from None


@lru_cache(maxsize=4096)
def _fields(front_matter: str) -> dict[str, str]:
    """Kept on disk too, since importing the parser would slow every start."""
    fields = cache.load("fields", front_matter, dict[str, str])
    if fields is None:
        fields = _parsed(front_matter)
        cache.save("fields", front_matter, fields)
    return fields


def _parsed(front_matter: str) -> dict[str, str]:
    import yaml

    if len(front_matter) > _MAX_FRONT_MATTER_CHARS:
        raise ValueError(f"its front matter is over {_MAX_FRONT_MATTER_CHARS:,} characters")
    try:
        # This loader leaves every value as text, where the others would read "no" as false.
        document = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 2}" if mark else ""
        raise ValueError(f'its front matter is not YAML{place}. Put quotes round a value that holds ": "') from None
    items = document.items() if isinstance(document, dict) else ()
    # An escape can spell half a surrogate pair, which no request can carry.
    return {well_formed(key): well_formed(value) for key, value in items if isinstance(value, str)}
