"""Running the tool calls of a reply, and the user's own commands."""

import asyncio

from pi_lsp.agent.reader import Reader
from pi_lsp.agent.writer import Writer
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.events import ToolStarted
from pi_lsp.models.client import Models
from pi_lsp.session.messages import Block, Message, text_block, tool_result
from pi_lsp.tools.bash import USER_CALL_ID, run_user_command
from pi_lsp.tools.masking import masked
from pi_lsp.tools.tool import MAX_OUTPUT_BYTES, Invocation
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.tools.workspace import Workspace
from pi_lsp.view.exchanges import Action

_ABORTED_CALL = "Aborted by the user. It may have run in part, or not at all."


class Calls:
    """Runs calls and stores their results."""

    def __init__(self, reader: Reader, writer: Writer, toolbox: Toolbox, workspace: Workspace, models: Models) -> None:
        self._reader = reader
        self._writer = writer
        self._toolbox = toolbox
        self._workspace = workspace
        self._models = models

    async def run(self, calls: list[Block], now: Snapshot) -> None:
        """Run them in order. Each gets a result, even if the run is aborted."""
        toolbox, frontend = self._toolbox, self._workspace.frontend
        for number, call in enumerate(calls):
            title = toolbox.traits_of(call["name"]).title(Action(call["name"], call["arguments"]))
            frontend.emit(ToolStarted(call["id"], title))
            frontend.progress(title)
            view = self._reader.last_view
            invocation = Invocation(self._workspace, view, toolbox.traits_of, call["id"], result_bytes(now))
            try:
                result = await toolbox.run(call, invocation)
            except asyncio.CancelledError:
                for unanswered in calls[number:]:
                    self._writer.store_streamed(tool_result(unanswered, [text_block(_ABORTED_CALL)], failed=True))
                raise
            self._writer.store_streamed(masked(result, self._models.keys()))

    async def run_for_user(self, command: str, *, exclude: bool) -> Message:
        self._workspace.frontend.emit(ToolStarted(USER_CALL_ID, f"$ {command}"))
        message = await run_user_command(self._workspace, command, exclude=exclude)
        self._writer.store_streamed(masked(message, self._models.keys()))
        return message


def result_bytes(now: Snapshot) -> int:
    """The most that one result may hold: about a fifth of the threshold, so that it cannot fill a small window."""
    return max(min(MAX_OUTPUT_BYTES, now.budgets.threshold * 4 // 5), 1000)
