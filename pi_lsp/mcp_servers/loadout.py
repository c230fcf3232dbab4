"""Which of the servers' tools one session declares to its model.

Any change to that list loses the provider's prompt cache. So it is worked out from the context, and is the same after
a restart: a tool joins when a search loads it, and leaves when that search is summarised away or the room is needed.
"""

from collections.abc import Callable
from typing import Any

from pi_lsp.mcp_servers.catalogue import fitting, known_tools, start_all
from pi_lsp.mcp_servers.listing import prefix_of
from pi_lsp.mcp_servers.remote_tool import RemoteTool
from pi_lsp.mcp_servers.server import Server
from pi_lsp.mcp_servers.tool_search import ToolSearch
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import as_dict
from pi_lsp.tools.tool import Tool
from pi_lsp.tools.toolbox import ToolSource
from pi_lsp.view.view import View


class Loadout(ToolSource):
    def __init__(self, servers: Callable[[], list[Server]]) -> None:
        self._servers = servers
        # The names that each tool result loaded, by the result's id.
        self._loaded_by: dict[str, list[str]] = {}

    async def prepare(self, view: View) -> None:
        """Start the servers whose tools the next request should declare."""
        if servers := self._reachable():
            loaded = self._loaded(view)
            await start_all(
                [
                    server
                    for server in servers
                    if "direct" in server.config.entry.exposures or any(_may_have(server, name) for name in loaded)
                ]
            )

    def declared(self, view: View, threshold: int) -> list[Tool[Any]]:
        servers = self._reachable()
        if not servers:
            return []
        known = known_tools(servers)
        direct = fitting((tool for tool in known.values() if isinstance(tool, RemoteTool) and tool.direct), threshold)
        wanted = [known[name] for name in self._loaded(view) if name in known and known[name] not in direct]
        tools = direct + fitting(wanted, threshold)[::-1]
        return [ToolSearch(servers, {tool.name for tool in tools}, threshold), *tools]

    async def undeclared(self, name: str) -> Tool[Any] | None:
        """A model may call a tool that it knows from earlier, or from Pi."""
        servers = self._reachable()
        for server in servers:
            if name.startswith(prefix_of(server.name)) and name not in known_tools(servers):
                await server.connection()
        return known_tools(servers).get(name)

    def _reachable(self) -> list[Server]:
        return [server for server in self._servers() if server.config.entry.exposures != {"hidden"}]

    def _loaded(self, view: View) -> list[str]:
        """Newest first."""
        results = view.branch.backwards(only(EntryKind.TOOL_RESULT), view.start)
        return list(dict.fromkeys(name for position in results for name in self._loaded_at(view.log, position)))

    def _loaded_at(self, log: Log, position: int) -> list[str]:
        entry_id = log.ids[position]
        if entry_id not in self._loaded_by:
            result = log.message(position)
            loaded = as_dict(result.get("details")).get("loaded") if result["toolName"] == ToolSearch.name else None
            self._loaded_by[entry_id] = list(map(str, loaded)) if isinstance(loaded, list) else []
        return self._loaded_by[entry_id]


def _may_have(server: Server, tool: str) -> bool:
    """The tools for resources belong to every server."""
    return tool.startswith(prefix_of(server.name)) or not tool.startswith("mcp__")
