"""The life of one server: started when it is needed, and again after it has died or hung."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pi_lsp.errors import ToolError
from pi_lsp.mcp_servers.config import ServerConfig
from pi_lsp.mcp_servers.launch import launch_of, runs_apart
from pi_lsp.mcp_servers.listing import ListedTool, listed_tools
from pi_lsp.mcp_servers.signals import Signals
from pi_lsp.models.credentials import Secrets

if TYPE_CHECKING:
    from pi_lsp.mcp_servers.connection import Connection

T = TypeVar("T")
State = Literal["not started", "starting", "running", "failed"]

_PROBE_SECONDS = 2


class Server:
    """Its tools stay known after it has stopped, so that its death does not change the model's list of tools."""

    def __init__(self, config: ServerConfig, secrets: Secrets, on_failure: Callable[[str], None]) -> None:
        self.config = config
        self.name = config.name
        self.state: State = "not started"
        self.failure = ""
        self.tools: list[ListedTool] = []
        self.instructions = ""
        self.has_resources = False
        self._secrets = secrets
        self._on_failure = on_failure
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._started_at = 0.0
        self._settled = asyncio.Event()
        self._signals = Signals()

    def start(self) -> None:
        """Begin to connect, unless that is done or under way."""
        if self._task is None or self._task.done():
            self.state, self.failure, self._signals = "starting", "", Signals()
            self._started_at, self._settled = time.monotonic(), asyncio.Event()
            self._task = asyncio.create_task(self._serve())

    async def settle(self, seconds: float | None = None) -> None:
        """Wait until it has connected or failed, or else until it has been starting for this long."""
        if self.state == "starting":
            left = None if seconds is None else self._started_at + seconds - time.monotonic()
            waiting = asyncio.create_task(self._settled.wait())
            try:
                await asyncio.wait([waiting], timeout=left)
            finally:
                waiting.cancel()

    async def connection(self) -> "Connection":
        """Start it if need be. Raises ToolError."""
        if self._connection and (self._signals.closed or (self._task and self._task.cancelling())):
            await self.stop()
        self.start()
        await self.settle()
        if self._connection is None:
            raise ToolError(self.failure or f"The MCP server {self.name} was stopped.")
        return self._connection

    async def ask(
        self, request: Callable[["Connection", Callable[[], None]], Awaitable[T]], *, again: bool = True
    ) -> T:
        """Make one request, which is handed a function that renews its time. Raises ToolError."""
        connection, seconds = await self.connection(), self.config.entry.timeout
        from pi_lsp.mcp_servers.connection import cause_of, is_lost, was_forgotten

        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(seconds) as limit:
                return await request(connection, lambda: limit.reschedule(loop.time() + seconds))
        except TimeoutError:
            cause, lost = f"it did not answer within {seconds:g} seconds", not await _answers(connection)
        except Exception as error:
            # Any other failure may have come after the work was done, so it is never repeated.
            if again and was_forgotten(error):
                await self.stop()
                return await self.ask(request, again=False)
            cause, lost = cause_of(error), is_lost(error)
        if not lost:
            raise ToolError(f"The request to the MCP server {self.name} failed: {cause}.")
        await self.stop()
        self._fail(cause)
        raise ToolError(f"{self.failure}\nThe call may have run in part. The next one connects again.")

    async def stop(self) -> None:
        if self._task and not self._task.done():
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])
        self.state = "not started"
        self._settled.set()

    async def _serve(self) -> None:
        """The SDK's connection has to be opened and closed by one task."""
        # The import takes most of a second.
        sdk: Any = await asyncio.to_thread(import_module, "pi_lsp.mcp_servers.connection")
        seconds, changed = self.config.entry.timeout, self._signals.tools_changed
        try:
            async with asyncio.timeout(seconds) as limit:
                launch = await launch_of(self.config, self._secrets)
                async with sdk.connected(self.config, launch, self._signals) as connection:
                    while True:
                        self.tools = listed_tools(self.config, await connection.tools())
                        self.instructions, self.has_resources = connection.instructions, connection.has_resources
                        self._connection, self.state = connection, "running"
                        self._settled.set()
                        limit.reschedule(None)
                        await changed.wait()
                        changed.clear()
        except Exception as error:
            self._fail(f"it did not start within {seconds:g} seconds" if limit.expired() else sdk.cause_of(error))
            self._on_failure(self.failure)
        finally:
            self._connection = None
            self._settled.set()

    def _fail(self, cause: str) -> None:
        never_ran = not self.tools and runs_apart(self.config)
        place = ["Until this project is trusted, the server is run outside it."] if never_ran else []
        self.state = "failed"
        self.failure = "\n".join([f"The MCP server {self.name} failed: {cause}.", *self._signals.last_words(), *place])


async def _answers(connection: "Connection") -> bool:
    """Whether it is still alive. One slow call is no reason to lose what a server holds, such as a browser."""
    try:
        async with asyncio.timeout(_PROBE_SECONDS):
            await connection.tools()
    except Exception:
        return False
    return True
