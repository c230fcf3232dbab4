"""The bash tool, and the commands that the user runs with `!`."""

from collections.abc import Callable
from typing import Annotated

import msgspec

from pi_lsp.session.messages import Message, now_ms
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
        finished = await invocation.workspace.shell.run(
            arguments.command,
            timeout=arguments.timeout or None,
            max_bytes=invocation.max_bytes,
            stream=invocation.stream,
        )
        text = finished.output or "(no output)"
        if finished.exit_code is None:
            text = f"{text.rstrip()}\n\nCommand timed out after {arguments.timeout:g} seconds"
        elif finished.exit_code:
            text = f"{text.rstrip()}\n\nCommand exited with code {finished.exit_code}"
        return ToolResult.of_text(text, failed=finished.exit_code != 0)

    def command(self, action: Action) -> str:
        return action.text("command")


TOOL = Bash()


def user_command_message(command: str, *, exclude: bool) -> Message:
    """The message of the user's own command, as it stands until the command has ended."""
    return {
        "role": "bashExecution",
        "content": [],
        "command": command,
        "output": "",
        "exitCode": None,
        "cancelled": True,
        "truncated": False,
        "excludeFromContext": exclude,
        "timestamp": now_ms(),
    }


async def run_user_command(workspace: Workspace, message: Message, stream: Callable[[str], None]) -> Message:
    """Run the command of a `user_command_message`, and fill that in. Raises ToolError if no shell can be started."""
    finished = await workspace.shell.run(message["command"], timeout=None, max_bytes=MAX_OUTPUT_BYTES, stream=stream)
    return message | {
        "output": finished.output,
        "exitCode": finished.exit_code,
        "cancelled": False,
        "truncated": finished.truncated,
    }
