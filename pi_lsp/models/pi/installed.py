"""Whether Pi is installed, and whether what decides its models has changed. Runs nothing."""

import os
import shutil
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pi_lsp import state
from pi_lsp.models.known_keys import is_secret_variable
from pi_lsp.models.providers import BUILT_IN
from pi_lsp.settings.files import JsonMistake, parse_object, read_json_text

_LOOK_FOR_PI_SECONDS = 10
_SETTINGS = ("packages", "extensions", "httpProxy")
_VARIABLES = {name for provider in BUILT_IN.values() for name in provider.pi_variables}


def find_pi() -> str | None:
    return _which_pi(os.environ.get("PATH"), int(time.monotonic() / _LOOK_FOR_PI_SECONDS))


@lru_cache(maxsize=1)
def _which_pi(path: str | None, period: int) -> str | None:
    found = shutil.which("pi", path=path)
    # A relative answer lies in the current folder, which may be a stranger's project.
    return found if found and os.path.isabs(found) else None


def setup_of(program: str, agent_dir: Path) -> str:
    """A digest that changes with Pi's version, models.json, extensions and kinds of credential. It covers no key."""
    extensions = agent_dir / "extensions"
    files = [Path(program), agent_dir / "models.json", *extensions.glob("*"), *extensions.glob("*/*")]
    settings = _json_at(agent_dir / "settings.json")
    parts = (
        [(str(path), _stamp(path)) for path in sorted(files)],
        [settings.get(name) for name in _SETTINGS],
        sorted(_json_at(agent_dir / "auth.json")),
        sorted(name for name in os.environ if name in _VARIABLES or is_secret_variable(name)),
    )
    return state.name_for(repr(parts))


def has_extensions(agent_dir: Path) -> bool:
    """Whether an installed Pi may load code that adds providers or APIs."""
    settings = _json_at(agent_dir / "settings.json")
    named = settings.get("packages") or settings.get("extensions")
    return bool(find_pi() and (named or any((agent_dir / "extensions").glob("*"))))


def _stamp(path: Path) -> tuple[int, int, int] | None:
    with suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns
    return None


def _json_at(path: Path) -> dict[str, object]:
    with suppress(JsonMistake):
        return parse_object(read_json_text(path) or "")
    return {}
