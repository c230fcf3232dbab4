"""The servers of one project. They outlive a change of session, and end with the project."""

import asyncio
import os
from typing import TYPE_CHECKING, Any

from pi_lsp.frontend import Frontend
from pi_lsp.models.credentials import Secrets
from pi_lsp.models.known_keys import KnownKeys
from pi_lsp.session.secrets import Keys, looks_secret, masked
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.tool import Tool
from pi_lsp.tools.toolbox import ToolSource
from pi_lsp.view.view import View

if TYPE_CHECKING:
    from pi_lsp.mcp_servers.config import ServerConfig
    from pi_lsp.mcp_servers.server import Server


class Servers:
    """Follows mcp.json and trust. A server whose entry changes is stopped, and starts anew when it is needed."""

    def __init__(self, store: SettingsStore, frontend: Frontend, other_keys: Keys) -> None:
        self.disabled: list[ServerConfig] = []
        self._problems: list[str] = []
        self._store = store
        self._files = [path.with_name("mcp.json") for path in (store.global_path, store.project_path)]
        self._in_use = False
        self._frontend = frontend
        self._other_keys = other_keys
        self._secrets = Secrets(store.global_path.parent)
        self._project_keys: KnownKeys | None = None
        self._servers: list[Server] = []
        self._stopping: set[asyncio.Task[None]] = set()

    def current(self) -> list["Server"]:
        """The enabled ones. It starts none."""
        self._in_use = self._in_use or any(map(os.path.lexists, self._files))
        if not self._in_use:
            return []
        from pi_lsp.mcp_servers.config import read_configs
        from pi_lsp.mcp_servers.server import Server

        configs, self._problems = read_configs(self._store)
        self.disabled = [config for config in configs if not config.entry.enabled]
        if any(config.source.parent == self._store.project_path.parent for config in configs):
            self._project_keys = self._project_keys or KnownKeys(self._store.project_path.parent)
        kept = {server.name: server for server in self._servers if server.config in configs}
        for server in self._servers:
            if server.name not in kept:
                self._stopping.add(task := asyncio.create_task(server.stop()))
                task.add_done_callback(self._stopping.discard)
        self._servers = [
            kept.get(config.name) or Server(config, self._secrets, self._report)
            for config in configs
            if config.entry.enabled
        ]
        return self._servers

    def problems(self) -> list[str]:
        """The mistakes in mcp.json."""
        self.current()
        return self._problems

    def keys(self) -> set[str]:
        """Every known credential, with those in a project's mcp.json and those that its commands have printed."""
        # "Bearer abc" holds the key abc.
        fetched = filter(looks_secret, (value.rpartition(" ")[2] for value in self._secrets.fetched))
        return {*self._other_keys(), *fetched, *(self._project_keys.current() if self._project_keys else ())}

    async def stop(self) -> None:
        await asyncio.gather(*(server.stop() for server in self._servers), *self._stopping)

    def _report(self, failure: str) -> None:
        self._frontend.tell("warning", masked(failure, self.keys()))


class ServerTools(ToolSource):
    """One session's way to the servers' tools. It is empty, and costs nothing, until there is a server."""

    def __init__(self, servers: Servers) -> None:
        self._servers = servers
        self._loadout: ToolSource | None = None

    async def prepare(self, view: View) -> None:
        await self._source().prepare(view)

    def declared(self, view: View, threshold: int) -> list[Tool[Any]]:
        return self._source().declared(view, threshold)

    async def undeclared(self, name: str) -> Tool[Any] | None:
        return await self._source().undeclared(name)

    def _source(self) -> ToolSource:
        if self._loadout is None and self._servers.current():
            from pi_lsp.mcp_servers.loadout import Loadout

            self._loadout = Loadout(self._servers.current)
        return self._loadout or ToolSource()
