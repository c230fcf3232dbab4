"""Where a provider's key comes from, and turning `$NAME` and `!command` into values."""

import asyncio
import os
import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pi_lsp import windows
from pi_lsp.models.child import running
from pi_lsp.models.config import ProviderEntry, StoredCredential
from pi_lsp.models.model import ProviderError
from pi_lsp.models.providers import Provider

COMMAND_SECONDS = 30

_REFERENCE = re.compile(r"\$(?:([$!])|\{(\w+)\}|([A-Za-z_]\w*))", re.ASCII)
_OAUTH_TOKEN_PREFIX = "sk-ant-oat"


@dataclass(frozen=True)
class Credential:
    # The key as it is written: a literal, with `$NAME` in it, or a `!command`.
    key: str | None = field(repr=False)
    source: str
    # What shows that Pi has a way in that we must not or cannot use.
    pi_source: str
    signed_in: bool
    variables: Mapping[str, str] = field(repr=False)


def find_credential(built_in: Provider, entry: ProviderEntry, stored: StoredCredential | None) -> Credential:
    """In Pi's order: auth.json, models.json, the provider's variable. Runs no command."""
    variables: Mapping[str, str] = ChainMap(stored.env, os.environ) if stored and stored.env else os.environ
    signed_in = stored is not None and stored.type == "oauth"
    if stored and (stored.type != "api_key" or stored.env):
        pi_source = "a sign-in in auth.json" if signed_in else "auth.json"
    else:
        pi_source = next((f"${name}" for name in built_in.pi_variables if variables.get(name)), "")
    variable = built_in.key_variable and f"${built_in.key_variable}"
    for key, source in (
        (stored.key if stored and stored.type == "api_key" else None, "auth.json"),
        (entry.api_key, "models.json"),
        (variable, variable),
    ):
        if key and is_command(key):
            return Credential(key, f"a command in {source}", pi_source, signed_in, variables)
        if key and (value := interpolate(key, variables)):
            if not value.startswith(_OAUTH_TOKEN_PREFIX):
                return Credential(key, source, pi_source, signed_in, variables)
            pi_source = f"a subscription token in {source}"
    return Credential(None, "", pi_source, signed_in, variables)


def is_command(written: str) -> bool:
    return written.startswith("!")


def unset_variables(written: str, variables: Mapping[str, str]) -> list[str]:
    names = (braced or bare for _, braced, bare in _REFERENCE.findall(written))
    return [name for name in names if name and not variables.get(name)]


def interpolate(written: str, variables: Mapping[str, str]) -> str | None:
    """None if it names a variable that is not set."""
    if unset_variables(written, variables):
        return None
    return _REFERENCE.sub(lambda found: found[1] or variables[found[2] or found[3]], written).strip()


class Secrets:
    """Resolves keys and header values at the time of a request."""

    def __init__(self, folder: Path) -> None:
        # Commands run here and never in a project, where a stranger's files could stand in for a program.
        self._folder = folder
        self._outputs: dict[str, str] = {}
        self._one_command = asyncio.Lock()
        # All that commands have given.
        self.fetched: set[str] = set()

    async def resolve(self, written: str, variables: Mapping[str, str], what: str, *, keep: bool) -> str:
        """`keep` reuses a command's output, so that a password manager asks only once."""
        if is_command(written):
            async with self._one_command:
                value = self._outputs.get(written) or await self._run(written[1:], variables, what)
                self.fetched.add(value)
                if keep:
                    self._outputs[written] = value
        elif (text := interpolate(written, variables)) is None:
            raise ProviderError(f"{what} names a variable that is not set. Set it, then restart the editor.", "auth")
        else:
            value = text
        if not (value.isascii() and value.isprintable()):
            raise ProviderError(f"{what} holds a line break or a character outside ASCII. Retype it.", "auth")
        return value

    def forget(self) -> None:
        self._outputs.clear()

    async def _run(self, command: str, variables: Mapping[str, str], what: str) -> str:
        # As in Pi, cmd.exe runs it only where there is no Bash.
        bash = windows.find_bash() if windows.is_windows() else None
        program = [bash, "-c", command] if bash and not windows.is_wsl_launcher(bash) else command
        try:
            async with asyncio.timeout(COMMAND_SECONDS), running(program, self._folder, variables) as child:
                output = (await child.communicate(b""))[0].decode(errors="replace").strip()
            if output and not child.returncode:
                return output
            cause = f"ended with status {child.returncode}" if child.returncode else "printed nothing"
        except TimeoutError:
            cause = f"took more than {COMMAND_SECONDS} seconds"
        except (OSError, ValueError):
            cause = "could not be started"
        raise ProviderError(f"{what} comes from a command that {cause}. Try the command in a terminal.", "auth")
