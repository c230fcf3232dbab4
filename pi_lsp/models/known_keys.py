"""Every credential that can be read without running a command, whether we use it or not."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from pi_lsp.models.credentials import interpolate, is_command
from pi_lsp.session.secrets import looks_secret
from pi_lsp.settings.files import MAX_JSON_BYTES, read_start

_FILES = ("auth.json", "models.json", "mcp.json", "mcp-auth.json", "settings.json")
# Read as text, since a file with a mistake in it still holds its keys.
_STRING = r'"((?:[^"\\\n]|\\.)*)"'
_MEMBER = re.compile(rf"{_STRING}\s*:\s*{_STRING}")
_SECRET_NAME = re.compile(
    r"(?:key|token|secret|password|passwd|pwd|credentials?|auth|authorization|cookie|signature)$|^(?:access|refresh)$",
    re.IGNORECASE,
)
_OPAQUE = re.compile(r"(?=.*\d)[\w.+/=~-]{20,}")
_HEADERS = re.compile(r'"headers"\s*:\s*\{(?:[^"{}]|"(?:[^"\\\n]|\\.)*")*')
_IN_URL = re.compile(r"://[^\s:/@]*:([^\s@/]+)@|[?&][\w-]*(?:key|token|secret)=([^&#\s]+)", re.IGNORECASE)


class KnownKeys:
    """The credentials in Pi's files and in the environment. One that has been replaced since stays known."""

    def __init__(self, agent_dir: Path) -> None:
        self._paths = [agent_dir / name for name in _FILES]
        self._stamps: dict[Path, object] = {}
        self._keys: set[str] = set()

    def current(self) -> set[str]:
        found = [os.environ[name] for name in os.environ if is_secret_variable(name)]
        for path in self._paths:
            with suppress(OSError):
                status = path.stat()
                stamp = status.st_ino, status.st_size, status.st_mtime_ns
                if self._stamps.get(path) != stamp:
                    self._stamps[path] = stamp
                    found += _credentials_in(read_start(path, MAX_JSON_BYTES).decode(errors="replace"), path.name)
        self._keys = self._keys.union(filter(looks_secret, found))
        return self._keys


def is_secret_variable(name: str) -> bool:
    return name.upper().endswith(("_KEY", "_TOKEN", "_SECRET", "PASSWORD", "_TOKEN_BEDROCK"))


def _credentials_in(text: str, file_name: str) -> list[str]:
    # There, any long opaque value is taken for a credential, whatever it is called.
    guarded = text if "auth" in file_name else "".join(_HEADERS.findall(text))
    found = []
    for name, spelt in _MEMBER.findall(text):
        with suppress(ValueError):
            written = json.loads(f'"{spelt}"')
            value = "" if is_command(written) else interpolate(written, os.environ) or written
            found += ["".join(parts) for parts in _IN_URL.findall(value)]
            # "Bearer abc" holds the key abc.
            bare = value.rpartition(" ")[2]
            if bare and (_SECRET_NAME.search(name) or (spelt in guarded and _OPAQUE.fullmatch(bare))):
                found += [bare, spelt]
    return [key for key in found if not key.startswith("$")]
