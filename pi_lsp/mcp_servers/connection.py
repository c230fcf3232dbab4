"""One connection to a server, through the SDK. What it gives out is plain JSON."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from pi_lsp import __version__
from pi_lsp.errors import ToolError
from pi_lsp.mcp_servers.config import ServerConfig
from pi_lsp.mcp_servers.launch import Address, Program
from pi_lsp.mcp_servers.signals import Signals
from pi_lsp.mcp_servers.stdio import child_transport

Json = dict[str, Any]

MAX_LISTED = 2000

# The SDK logs tracebacks that can hold addresses with keys in them. Each failure is reported in our own words.
logging.getLogger("mcp").propagate = False
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Connection:
    """Each method raises whatever the SDK does. `cause_of` and `is_lost` explain it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.instructions = client.instructions or ""
        self.has_resources = client.server_capabilities.resources is not None

    async def tools(self) -> list[Json]:
        return await _every(self._client.list_tools, "tools") if self._client.server_capabilities.tools else []

    async def resources(self) -> list[Json]:
        return await _every(self._client.list_resources, "resources")

    async def resource_templates(self) -> list[Json]:
        return await _every(self._client.list_resource_templates, "resourceTemplates")

    async def read(self, uri: str) -> Json:
        return _plain(await self._client.read_resource(uri))

    async def call(self, tool: str, arguments: Json, on_progress: Callable[[str], None]) -> Json:
        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            on_progress(message or "")

        return _plain(await self._client.call_tool(tool, arguments, progress_callback=progressed))


@asynccontextmanager
async def connected(config: ServerConfig, launch: Program | Address, signals: Signals) -> AsyncIterator[Connection]:
    async with AsyncExitStack() as stack:
        try:
            # Old servers stop answering after a request that they do not know, so the old handshake comes first.
            stateless = config.entry.protocol != "auto"
            client = await stack.enter_async_context(_client(config.project, launch, signals, stateless))
        except Exception as error:
            if stateless or not isinstance(_innermost(error), MCPError) or is_lost(error):
                raise
            client = await stack.enter_async_context(_client(config.project, launch, signals, stateless=True))
        stack.callback(asyncio.create_task(_listen(client, signals)).cancel)
        yield Connection(client)


def cause_of(error: BaseException) -> str:
    """The failure in a few words, which hold no address."""
    error = _innermost(error)
    if isinstance(error.__cause__, httpx2.HTTPError):
        error = error.__cause__
    if isinstance(error, httpx2.HTTPError):
        return f"it cannot be reached ({type(error).__name__})"
    if isinstance(error, ConnectionClosedError):
        return "it closed the connection"
    return str(error)[:1000].removesuffix(".") or type(error).__name__


def is_lost(error: BaseException) -> bool:
    """Whether the connection is of no more use."""
    return isinstance(_innermost(error), ConnectionClosedError | SessionNotFoundError | httpx2.HTTPError)


def was_forgotten(error: BaseException) -> bool:
    """Whether the server no longer knows this connection, as after a restart, and so did nothing."""
    return isinstance(_innermost(error), SessionNotFoundError)


@asynccontextmanager
async def _client(project: Path, launch: Program | Address, signals: Signals, stateless: bool) -> AsyncIterator[Client]:
    async def roots(context: object) -> types.ListRootsResult:
        return types.ListRootsResult.model_validate({"roots": [{"uri": project.as_uri(), "name": project.name}]})

    async def notice(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            signals.tools_changed.set()

    async with Client(
        child_transport(launch, signals) if isinstance(launch, Program) else _http_transport(launch, signals),
        mode="auto" if stateless else "legacy",
        client_info=types.Implementation(name="pi-lsp", version=__version__),
        list_roots_callback=roots,
        message_handler=notice,
        validate_tool_results=False,
        cache=None,
    ) as client:
        yield client


@asynccontextmanager
async def _http_transport(address: Address, signals: Signals) -> AsyncIterator[Any]:
    async def note_status(response: httpx2.Response) -> None:
        """The SDK's error does not give it."""
        if response.is_error and response.request.method == "POST":
            signals.log(f"\nHTTP {response.status_code}.")
            if response.status_code in (401, 403):
                signals.log(' Give it a valid Authorization header in "headers". Signing in is not supported.')

    # The server's own timeout is kept by the caller.
    http = httpx2.AsyncClient(headers=address.headers, timeout=None, event_hooks={"response": [note_status]})
    async with http, streamable_http_client(address.url, http_client=http, keep_open_on_network_error=True) as streams:
        yield streams


async def _listen(client: Client, signals: Signals) -> None:
    """A stateless server tells of changes only when asked to. Any other refuses, and tells unasked."""
    with suppress(Exception):
        async with client.listen(tools_list_changed=True) as changes:
            async for _ in changes:
                signals.tools_changed.set()


async def _every(list_page: Callable[..., Awaitable[Any]], field: str) -> list[Json]:
    found: list[Json] = []
    cursor = None
    while True:
        page = _plain(await list_page(cursor=cursor))
        found += page[field]
        if len(found) > MAX_LISTED:
            raise ToolError(f"it lists more than {MAX_LISTED:,} {field}")
        if not (cursor := page.get("nextCursor")):
            return found


def _plain(result: Any) -> Json:
    return dict(result.model_dump(mode="json", by_alias=True, exclude_none=True))


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
