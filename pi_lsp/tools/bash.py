"""The bash tool, and the commands that the user runs with `!`."""

from typing import Annotated

import msgspec

from pi_lsp.events import ToolPrinted
from pi_lsp.session.messages import Message, now_ms
from pi_lsp.tools.shell import Finished
from pi_lsp.tools.tool import MAX_OUTPUT_BYTES, Invocation, Tool, ToolResult
from pi_lsp.tools.workspace import Workspace
from pi_lsp.view.exchanges import SHELL_TOOL, Action

# The `callId` under which the user's own command is streamed.
USER_CALL_ID = "user"


class BashArguments(msgspec.Struct):
    command: Annotated[str, msgspec.Meta(min_length=1)]
    timeout: Annotated[float, msgspec.Meta(ge=0, le=1e9, description="Seconds; no limit if omitted")] | None = None


class Bash(Tool[BashArguments]):
    name = SHELL_TOOL
    description = "Run a command in a new shell in the workspace, with no input. Long output loses its middle."
    arguments = BashArguments

    async def approve(self, arguments: BashArguments, invocation: Invocation) -> None:
        await invocation.workspace.approvals.command(arguments.command)

    async def run(self, arguments: BashArguments, invocation: Invocation) -> ToolResult:
        finished = await _run(invocation.workspace, arguments, invocation.call_id, invocation.max_bytes)
        text = finished.output or "(no output)"
        if finished.exit_code is None:
            text = f"{text.rstrip()}\n\nCommand timed out after {arguments.timeout:g} seconds"
        elif finished.exit_code:
            text = f"{text.rstrip()}\n\nCommand exited with code {finished.exit_code}"
        return ToolResult.of_text(text, failed=finished.exit_code != 0)

    def command(self, action: Action) -> str:
        return action.text("command")


TOOL = Bash()


async def run_user_command(workspace: Workspace, command: str, *, exclude: bool) -> Message:
    """Run the user's own command, and return its message. Raises ToolError if no shell can be started."""
    finished = await _run(workspace, BashArguments(command), USER_CALL_ID, MAX_OUTPUT_BYTES)
    return {
        "role": "bashExecution",
        "content": [],
        "command": command,
        "output": finished.output,
        "exitCode": finished.exit_code,
        "cancelled": False,
        "truncated": finished.truncated,
        "excludeFromContext": exclude,
        "timestamp": now_ms(),
    }


async def _run(workspace: Workspace, arguments: BashArguments, call_id: str, max_bytes: int) -> Finished:
    with workspace.documents.during_command():
        return await workspace.shell.run(
            arguments.command,
            timeout=arguments.timeout or None,
            max_bytes=max_bytes,
            stream=lambda text: workspace.frontend.emit(ToolPrinted(call_id, text)),
        )
