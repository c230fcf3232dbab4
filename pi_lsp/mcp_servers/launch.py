"""What it takes to reach a server: its entry, with variables, commands and paths worked out."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pi_lsp.errors import ToolError
from pi_lsp.mcp_servers.config import ServerConfig
from pi_lsp.models.credentials import Secrets, interpolate, is_command, unset_variables
from pi_lsp.places import make_private_dir, state_dir


@dataclass(frozen=True)
class Program:
    path: str
    arguments: list[str] = field(repr=False)
    folder: Path
    environment: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)


async def launch_of(config: ServerConfig, secrets: Secrets) -> Program | Address:
    """Raises a PiLspError that names what is missing."""
    entry = config.entry
    if not entry.is_local:
        return Address(entry.url, await _resolved(entry.headers, "header", secrets))
    folder, environment = _folder(config), os.environ | await _resolved(entry.env, "variable", secrets)
    program, *arguments = map(_at_home, [entry.command, *entry.args])
    # Full paths only: Windows would look in the current folder first.
    places = [folder] if os.path.dirname(program) else filter(os.path.isabs, os.get_exec_path(environment))
    names = [program, *(program + ending for ending in os.environ.get("PATHEXT", "").split(";") if ending)]
    found = (shutil.which(os.path.join(place, name)) for place in places for name in reversed(names))
    if (path := next(filter(None, found), None)) is None:
        raise ToolError('its "command" was not found. That is one program, and its arguments go in "args"')
    return Program(path, arguments, folder, environment)


def runs_apart(config: ServerConfig) -> bool:
    """Whether it is kept out of the project, where `npx` or `python -m` would run a stranger's files."""
    return config.entry.is_local and not (config.trusted or config.entry.cwd)


def _folder(config: ServerConfig) -> Path:
    if runs_apart(config):
        make_private_dir(apart := state_dir() / "mcp" / config.name)
        return apart
    folder = config.project / os.path.expanduser(config.entry.cwd)
    if not os.path.isdir(folder):
        raise ToolError(f'its "cwd", {folder}, is not a folder')
    return folder


def _at_home(word: str) -> str:
    return os.path.expanduser(word) if word.startswith("~/") else word


async def _resolved(written: dict[str, str], what: str, secrets: Secrets) -> dict[str, str]:
    values = {}
    for name, text in written.items():
        if not is_command(text) and (unset := unset_variables(text, os.environ)):
            raise ToolError(f"its {what} {name} needs ${unset[0]}, which is not set")
        # A header has to be one line of ASCII, and a variable does not.
        if is_command(text) or what == "header":
            values[name] = await secrets.resolve(text, os.environ, f"its {what} {name}", keep=False)
        else:
            values[name] = interpolate(text, os.environ) or ""
    return values
