"""The tool through which the model finds the servers' tools, and has them declared."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from pi_lsp.engine.excerpts import one_line
from pi_lsp.errors import ToolError
from pi_lsp.mcp_servers.catalogue import fitting, known_tools, start_all, tokens_of
from pi_lsp.mcp_servers.remote_tool import RemoteTool
from pi_lsp.mcp_servers.server import Server
from pi_lsp.session.messages import compact_json, text_block
from pi_lsp.tools.tool import Invocation, Tool, ToolResult

DEFAULT_LIMIT = 8
# Each load costs the prompt cache, so a server this small is loaded whole, once.
SMALL_SERVER_TOKENS = 2000
_LINE_CHARS = 200
_INSTRUCTION_CHARS = 2000
_NAMES_CHARS = 2000


class SearchArguments(msgspec.Struct):
    query: str
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None


class ToolSearch(Tool[SearchArguments]):
    """Its result's `details.loaded` is all that records a load, as in Pi."""

    name = "tool_search"
    arguments = SearchArguments

    def __init__(self, servers: list[Server], declared: Collection[str], threshold: int) -> None:
        # Only what mcp.json says, so that the text is the same before and after a server has started.
        about = [
            ": ".join(filter(None, [one.name, one_line(one.config.entry.description, _LINE_CHARS)])) for one in servers
        ]
        self.description = "\n- ".join(["Find and load more tools, by keywords, from these MCP servers:", *about])
        self._servers = servers
        self._declared = declared
        self._threshold = threshold

    async def approve(self, arguments: SearchArguments, invocation: Invocation) -> None:
        """It calls no server's tool."""

    async def run(self, arguments: SearchArguments, invocation: Invocation) -> ToolResult:
        await self._start_servers(arguments.query)
        tools = list(known_tools(self._servers).values())
        matches = _ranked(arguments.query, tools)[: arguments.limit or DEFAULT_LIMIT]
        new = [tool for tool in matches if tool.name not in self._declared]
        companions = [tool for tool in _of_small_servers(new, tools) if tool.name not in self._declared]
        loaded = fitting(dict.fromkeys(new + companions), self._threshold)
        lines = ["These tools can be called from your next reply:" if matches else "No tool matches."]
        crowded_out = [tool for tool in new if tool not in loaded and fitting([tool], self._threshold)]
        lines += [self._line(tool, loaded) for tool in dict.fromkeys(matches + loaded) if tool not in crowded_out]
        if crowded_out:
            lines.append(f"{len(crowded_out)} more match, but there is no room for them. Search more narrowly.")
        for server in self._servers:
            is_loaded = any(isinstance(tool, RemoteTool) and tool.server is server for tool in loaded)
            lines += filter(None, [_note_on(server, is_loaded=is_loaded, list_names=not matches)])
        return ToolResult([text_block("\n".join(lines))], details={"loaded": [tool.name for tool in loaded]})

    def _line(self, tool: Tool[Any], loaded: list[Tool[Any]]) -> str:
        line = f"- {tool.name}: {one_line(tool.description, _LINE_CHARS)}"
        if tool in loaded or tool.name in self._declared:
            return line
        return f"{line}\n  It cannot be put in your list, but you can call it with {compact_json(tool.spec.parameters)}"

    async def _start_servers(self, query: str) -> None:
        """A server that the query names is worth a second try, and its whole timeout."""
        await start_all(self._servers)
        for server in self._servers:
            if _words(server.name) <= _words(query) and server.state != "running":
                with suppress(ToolError):
                    await server.connection()


def _ranked(query: str, tools: list[Tool[Any]]) -> list[Tool[Any]]:
    """The tools that share a word with the query. A rare word counts for more, and so does one in a name."""
    names, texts = [_words(tool.name) for tool in tools], [_words(_about(tool)) for tool in tools]
    scores = [math.inf if tool.name in query.split() else 0.0 for tool in tools]
    for word in _words(query):
        weights = [3 * (word in name) + (word in text) for name, text in zip(names, texts, strict=True)]
        rarity = math.log(1 + len(tools) / max(sum(map(bool, weights)), 1))
        scores = [score + weight * rarity for score, weight in zip(scores, weights, strict=True)]
    return [tool for score, tool in sorted(zip(scores, tools, strict=True), key=lambda pair: -pair[0]) if score]


def _about(tool: Tool[Any]) -> str:
    return f"{tool.description} {tool.server.config.entry.description if isinstance(tool, RemoteTool) else ''}"


def _words(text: str) -> set[str]:
    """In lower case and the singular, with camelCase and snake_case taken apart."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", f"{text} {spaced}".lower())}


def _of_small_servers(found: list[Tool[Any]], tools: list[Tool[Any]]) -> list[Tool[Any]]:
    companions: list[Tool[Any]] = []
    for server in dict.fromkeys(tool.server for tool in found if isinstance(tool, RemoteTool)):
        own = [tool for tool in tools if isinstance(tool, RemoteTool) and tool.server is server]
        if sum(map(tokens_of, own)) <= SMALL_SERVER_TOKENS:
            companions += own
    return companions


def _note_on(server: Server, *, is_loaded: bool, list_names: bool) -> str:
    if server.state == "starting":
        return f"The server {server.name} is still starting. To wait for it, search for its name."
    if server.state == "failed" and not server.tools:
        return server.failure
    if list_names:
        return one_line(f"{server.name} has: {', '.join(tool.own_name for tool in server.tools)}", _NAMES_CHARS)
    if is_loaded and server.instructions:
        return f"The server {server.name} says: {server.instructions[:_INSTRUCTION_CHARS]}"
    return ""
