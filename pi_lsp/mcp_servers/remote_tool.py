"""A server's tool, as one of the agent's."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pi_lsp.mcp_servers.listing import ListedTool
from pi_lsp.mcp_servers.results import content_of
from pi_lsp.mcp_servers.server import Server
from pi_lsp.session.messages import compact_json
from pi_lsp.tools.tool import Invocation, Tool, ToolResult

if TYPE_CHECKING:
    from pi_lsp.mcp_servers.connection import Connection

Json = dict[str, Any]


class RemoteTool(Tool[Json]):
    """Every call needs approval, whatever the server says of the tool. The server checks the arguments."""

    arguments = Json

    def __init__(self, server: Server, listed: ListedTool) -> None:
        self.server = server
        self.direct = listed.direct
        self.name, self.description, self.spec = listed.spec.name, listed.spec.description, listed.spec
        self._own_name = listed.own_name

    async def approve(self, arguments: Json, invocation: Invocation) -> None:
        known_as = f"{self._own_name}, from the MCP server {self.server.name}"
        await invocation.workspace.approvals.call(self.name, arguments, known_as)

    async def run(self, arguments: Json, invocation: Invocation) -> ToolResult:
        async def call(connection: "Connection", renew_time: Callable[[], None]) -> Json:
            def progressed(message: str) -> None:
                renew_time()
                if message:
                    invocation.workspace.frontend.progress(f"{self.name}: {message[:200]}")

            return await connection.call(self._own_name, arguments, progressed)

        result = await self.server.ask(call)
        parts = result["content"]
        if not parts and "structuredContent" in result:
            parts = [{"text": compact_json(result["structuredContent"])}]
        images = invocation.workspace.store.current().images
        content = await asyncio.to_thread(content_of, parts, images)
        return ToolResult(content, result.get("isError", False), {"server": self.server.name, "tool": self._own_name})
