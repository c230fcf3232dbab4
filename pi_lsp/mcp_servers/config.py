"""The entries of mcp.json: the user's, and over them a trusted project's."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pi_lsp.settings.files import JsonMistake, parse_object, read_json_text
from pi_lsp.settings.store import SettingsStore
from pi_lsp.settings.validation import key_name

Exposure = Literal["codemode", "codemode-deferred", "deferred", "direct", "hidden"]

_NAME = re.compile(r"[A-Za-z0-9_-]+")
# All that a project may change in one of the user's servers without defining its own.
_OVERRIDES = ("enabled", "exposure", "toolExposure")


class ServerEntry(msgspec.Struct, rename="camel", frozen=True):
    """One server, as written. Fields that we do not know are passed over, as Pi passes them over."""

    type: Literal["stdio", "http", "streamable-http"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    timeout: Annotated[float, msgspec.Meta(gt=0, le=1e9)] = 60
    protocol: Literal["auto", "2026-07-28"] = "auto"
    enabled: bool = True
    exposure: Exposure = "codemode"
    tool_exposure: dict[str, Exposure] = {}
    description: str = ""

    @property
    def is_local(self) -> bool:
        return self.type == "stdio" if self.type else bool(self.command)

    @property
    def exposures(self) -> set[Exposure]:
        return {self.exposure, *self.tool_exposure.values()}

    def exposure_of(self, tool: str) -> Exposure:
        by_pattern = (exposure for pattern, exposure in self.tool_exposure.items() if fnmatchcase(tool, pattern))
        return self.tool_exposure.get(tool) or next(by_pattern, self.exposure)


class ServerConfig(msgspec.Struct, frozen=True):
    name: str
    entry: ServerEntry
    # The file that defines it.
    source: Path
    project: Path
    trusted: bool


def read_configs(store: SettingsStore) -> tuple[list[ServerConfig], list[str]]:
    """The servers, and the mistakes. A mistake in an entry costs only that server."""
    trusted, problems = store.trusted, list[str]()
    files = [store.global_path, store.project_path] if trusted else [store.global_path]
    written: dict[str, tuple[str, Any, Path]] = {}
    for path in dict.fromkeys(file.with_name("mcp.json") for file in files):
        for name, fields in _entries_in(path, problems).items():
            earlier = written.get(identifier(name))
            if earlier and earlier[2] == path:
                problems.append(_mistake(path, name, f'it differs from {earlier[0]} only in "-" and "_". Rename it'))
            elif earlier and isinstance(earlier[1], dict) and _only_overrides(fields):
                changed = {key: fields[key] for key in _OVERRIDES if key in fields}
                written[identifier(name)] = earlier[0], earlier[1] | changed, earlier[2]
            else:
                written[identifier(name)] = name, fields, path
    configs = []
    for name, fields, path in written.values():
        try:
            configs.append(ServerConfig(name, _checked(name, fields), path, store.project, trusted))
        except (ValueError, msgspec.ValidationError) as error:
            if not (isinstance(fields, dict) and fields.get("enabled") is False):
                problems.append(_mistake(path, name, str(error)))
    return configs, problems


def identifier(name: str) -> str:
    """A name as it stands in the name of a tool."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def _entries_in(path: Path, problems: list[str]) -> dict[str, Any]:
    try:
        document = parse_object(read_json_text(path) or "")
    except JsonMistake as mistake:
        problems.append(f"{path}, line {mistake.line}: {mistake}")
        return {}
    entries = document.get("mcpServers", None if "servers" in document else {})
    if not isinstance(entries, dict):
        problems.append(f'{path}: the servers must be in "mcpServers", as an object with their names for keys.')
        return {}
    return entries


def _only_overrides(fields: object) -> bool:
    return isinstance(fields, dict) and not fields.keys() & {"command", "url", "type"}


def _checked(name: str, fields: Any) -> ServerEntry:
    if not _NAME.fullmatch(name):
        raise ValueError('its name may hold only letters, digits, "_" and "-"')
    if isinstance(fields, dict) and fields.get("type") == "sse":
        raise ValueError('SSE is not supported. Use its streamable HTTP address, often /mcp, with "type": "http"')
    entry = msgspec.convert(fields, ServerEntry)
    if not (entry.command if entry.is_local else entry.url.startswith(("http://", "https://"))):
        raise ValueError('it needs a "command", or a "url" that starts with https:// or http://')
    if "auth" in fields:
        raise ValueError('"auth" would use Pi\'s credentials. Give it an Authorization header instead')
    return entry


def _mistake(path: Path, name: str, cause: str) -> str:
    return f"{path}: the server {key_name((name,))} is left out: {cause}."
