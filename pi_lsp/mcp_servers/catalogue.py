"""All the tools that servers are known to have, and how many of them a request has room for."""

import asyncio
from collections.abc import Iterable
from typing import Any

from pi_lsp.mcp_servers.listing import providers_accept
from pi_lsp.mcp_servers.remote_tool import RemoteTool
from pi_lsp.mcp_servers.resource_tools import resource_tools
from pi_lsp.mcp_servers.server import Server
from pi_lsp.session.messages import compact_json
from pi_lsp.tools.tool import Tool

# How long a server that is starting may hold up work that could go on without it.
WAIT_SECONDS = 10
# Direct tools have this room, and those that were loaded have as much again.
MAX_TOOLS = 50
MAX_TOKENS = 20_000
THRESHOLD_SHARE = 0.1


def known_tools(servers: list[Server]) -> dict[str, Tool[Any]]:
    remote = [RemoteTool(server, listed) for server in servers for listed in server.tools]
    return {tool.name: tool for tool in [*remote, *resource_tools(servers)]}


async def start_all(servers: list[Server]) -> None:
    """Start those that have not been tried, and give them a little while."""
    for server in servers:
        if server.state == "not started":
            server.start()
    await asyncio.gather(*(server.settle(WAIT_SECONDS) for server in servers))


def fitting(tools: Iterable[Tool[Any]], threshold: int) -> list[Tool[Any]]:
    """Those that can be declared, taken in order while there is room."""
    room, taken = min(MAX_TOKENS, threshold * THRESHOLD_SHARE), list[Tool[Any]]()
    for tool in tools:
        if len(taken) < MAX_TOOLS and providers_accept(tool.spec) and (size := tokens_of(tool)) <= room:
            room -= size
            taken.append(tool)
    return taken


def tokens_of(tool: Tool[Any]) -> int:
    """A rough size that no calibration moves, so that the same tools fit from one request to the next."""
    return len(compact_json(tool.spec).encode()) // 4
