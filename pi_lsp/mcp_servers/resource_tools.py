"""Pi's three tools for what servers offer as resources."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import msgspec

from pi_lsp.errors import ToolError
from pi_lsp.mcp_servers.results import content_of
from pi_lsp.mcp_servers.server import Server
from pi_lsp.session.messages import compact_json
from pi_lsp.tools.tool import Invocation, Tool, ToolResult

if TYPE_CHECKING:
    from pi_lsp.mcp_servers.connection import Connection

Lister = Callable[["Connection", object], Awaitable[list[dict[str, Any]]]]

_SHOWN_FIELDS = ("uri", "uriTemplate", "name", "description", "mimeType")


class ListArguments(msgspec.Struct):
    server: str | None = None


class ReadArguments(msgspec.Struct):
    server: str
    uri: str


def resource_tools(servers: list[Server]) -> list[Tool[Any]]:
    """None unless one of the servers is known to have resources."""
    offering = [server for server in servers if server.has_resources and server.config.entry.exposure != "hidden"]
    if not offering:
        return []
    return [
        ListResources("resources", offering, lambda connection, _: connection.resources()),
        ListResources("resource templates", offering, lambda connection, _: connection.resource_templates()),
        ReadResource(offering),
    ]


class ListResources(Tool[ListArguments]):
    arguments = ListArguments

    def __init__(self, what: str, servers: list[Server], lister: Lister) -> None:
        self.name = f"list_mcp_{what.replace(' ', '_')}"
        self.description = f"List the {what} of one MCP server, or of all."
        self._servers = servers
        self._lister = lister

    async def run(self, arguments: ListArguments, invocation: Invocation) -> ToolResult:
        lines = []
        for server in [_named(arguments.server, self._servers)] if arguments.server else self._servers:
            try:
                for listed in await server.ask(self._lister):
                    shown = {field: listed[field] for field in _SHOWN_FIELDS if field in listed}
                    lines.append(compact_json({"server": server.name, **shown}))
            except ToolError as error:
                lines.append(str(error))
        return ToolResult.of_text("\n".join(lines) or "There are none.")


class ReadResource(Tool[ReadArguments]):
    name = "read_mcp_resource"
    description = "Read one of an MCP server's resources."
    arguments = ReadArguments

    def __init__(self, servers: list[Server]) -> None:
        self._servers = servers

    async def run(self, arguments: ReadArguments, invocation: Invocation) -> ToolResult:
        result = await _named(arguments.server, self._servers).ask(lambda connection, _: connection.read(arguments.uri))
        images = invocation.workspace.store.current().images
        return ToolResult(await asyncio.to_thread(content_of, result["contents"], images))


def _named(name: str, servers: list[Server]) -> Server:
    for server in servers:
        if server.name == name:
            return server
    raise ToolError(f"The servers with resources are {', '.join(server.name for server in servers)}.")
