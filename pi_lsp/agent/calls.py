"""Running the tool calls of a reply, and the user's own commands."""

import asyncio
from collections.abc import Callable

from pi_lsp.agent.prompts import Ending, Prompt
from pi_lsp.agent.reader import Reader
from pi_lsp.agent.streaming import Streaming, interrupted
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.excerpts import without_folder
from pi_lsp.errors import ToolError
from pi_lsp.events import ToolPrinted, ToolStarted
from pi_lsp.mcp_servers.listing import with_server_named
from pi_lsp.session.messages import Block, Message, text_block, tool_result
from pi_lsp.tools.bash import USER_CALL_ID, run_user_command, user_command_message
from pi_lsp.tools.shell import Interrupted
from pi_lsp.tools.tool import Invocation, result_bytes
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.tools.workspace import Workspace
from pi_lsp.view.exchanges import Action

NOT_RUN = "It was not run."
_ABORTED = "Aborted by the user."


class Calls:
    """Runs calls and stores their results. An abort keeps the output so far."""

    def __init__(self, reader: Reader, streaming: Streaming, toolbox: Toolbox, workspace: Workspace) -> None:
        self._reader = reader
        self._streaming = streaming
        self._toolbox = toolbox
        self._workspace = workspace

    async def run(self, calls: list[Block], now: Snapshot) -> None:
        """Run them in order. Each gets a result, even if the run is aborted."""
        for number, call in enumerate(calls):
            try:
                await self._run_one(call, result_bytes(now.budgets))
            except asyncio.CancelledError:
                for unanswered in calls[number + 1 :]:
                    result = tool_result(unanswered, [text_block(f"{_ABORTED} {NOT_RUN}")], failed=True)
                    self._streaming.begin(result)
                    self._streaming.store(result)
                raise

    async def run_for_user(self, prompt: Prompt, command: str, *, exclude: bool) -> None:
        """Run a `!command`, and give the prompt its ending."""
        empty = user_command_message(command, exclude=exclude)
        self._streaming.begin(empty, prompt.id)
        self._streaming.emit(ToolStarted(USER_CALL_ID, f"$ {command}"))
        try:
            message = await run_user_command(self._workspace, empty, self._stream(USER_CALL_ID))
        except asyncio.CancelledError as error:
            message = self._aborted(empty, error)
        except ToolError:
            self._streaming.discard()
            raise
        self._streaming.store(message)
        prompt.stored = True
        prompt.ending = Ending("aborted" if message["cancelled"] else "stop", message["output"])

    async def _run_one(self, call: Block, max_bytes: int) -> None:
        toolbox, empty = self._toolbox, tool_result(call, [], failed=True)
        title = toolbox.traits_of(call["name"]).title(Action(call["name"], call["arguments"]))
        title = with_server_named(without_folder(title, str(self._workspace.store.project)))
        self._streaming.begin(empty)
        self._streaming.emit(ToolStarted(call["id"], title))
        self._workspace.frontend.progress(title)
        view, stream = self._reader.last_view, self._stream(call["id"])
        try:
            result = await toolbox.run(
                call, Invocation(self._workspace, view, toolbox.traits_of, call["id"], stream, max_bytes)
            )
        except asyncio.CancelledError as error:
            self._streaming.store(self._aborted(empty, error))
            raise
        self._streaming.store(result)

    def _stream(self, call_id: str) -> Callable[[str], None]:
        return lambda text: self._streaming.emit(ToolPrinted(call_id, text))

    def _aborted(self, empty: Message, error: asyncio.CancelledError) -> Message:
        output = error.output if isinstance(error, Interrupted) else None
        return interrupted(empty, self._streaming.events, _ABORTED, output)
