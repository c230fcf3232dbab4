"""The tools of one open session."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from pi_lsp.agent.frontend import Frontend
from pi_lsp.agent.tools import reading
from pi_lsp.agent.tools.approval import Approvals
from pi_lsp.agent.tools.documents import Document, Documents
from pi_lsp.agent.tools.output import clip
from pi_lsp.agent.tools.paths import is_foreign_share, resolve
from pi_lsp.agent.tools.replacements import line_ending, replace, unified_diff, with_ending
from pi_lsp.agent.tools.shell import Shell
from pi_lsp.agent.tools.specs import SPECS, Bash, Edit, Read, ToolError, Write, parse_arguments
from pi_lsp.session.messages import Block, Message, now_ms, text_block, tool_result
from pi_lsp.settings.store import SettingsStore

MAX_OUTPUT_BYTES = 50_000
MAX_DIFF_BYTES = 100_000
# The `callId` under which the output of the user's own command is streamed.
USER_CALL_ID = "user"


class Toolbox:
    def __init__(self, store: SettingsStore, frontend: Frontend) -> None:
        self.specs = list(SPECS)
        self._store = store
        self._frontend = frontend
        self._approvals = Approvals(store, frontend)
        self._documents = Documents(frontend)
        self._shell = Shell(store)

    async def run(self, call: Block, *, max_bytes: int = MAX_OUTPUT_BYTES) -> Message:
        """The call's result, whatever goes wrong. Cancelling it ends all that a command started."""
        try:
            match parse_arguments(call["name"], call["arguments"]):
                case Read(path, offset, limit):
                    block = await self.read(path, offset=offset, limit=limit, max_bytes=max_bytes)
                    result = tool_result(call, [block], failed=False)
                case Write() | Edit() as change:
                    result = await self._change(call, change)
                case Bash() as command:
                    result = await self._bash(call, command, max_bytes)
        # A ValueError is a NUL in a path, or half a surrogate pair in a text.
        except (ToolError, OSError, ValueError) as error:
            result = tool_result(call, [text_block(str(error))], failed=True)
        for block in result["content"]:
            if block["type"] == "text":
                block["text"] = clip(block["text"], max_bytes)
        return result

    async def read(self, given: str, *, offset: int | None = None, limit: int | None = None, max_bytes: int) -> Block:
        """Raises ToolError or OSError."""
        path = await self._approvals.path("read", given)
        return await reading.read(
            path,
            self._documents,
            first=offset or 1,
            count=limit or reading.MAX_LINES,
            max_bytes=max_bytes,
            images=not self._store.current().images.block_images,
        )

    async def run_user_command(self, command: str, *, exclude: bool) -> Message:
        """Raises ToolError if no shell can be started."""
        with self._documents.during_command():
            outcome = await self._shell.run(
                command, timeout=None, max_bytes=MAX_OUTPUT_BYTES, stream=self._stream(USER_CALL_ID)
            )
        return {
            "role": "bashExecution",
            "content": [],
            "command": command,
            "output": outcome.output,
            "exitCode": outcome.exit_code,
            "cancelled": False,
            "truncated": outcome.truncated,
            "excludeFromContext": exclude,
            "timestamp": now_ms(),
        }

    def close(self) -> None:
        """End what commands left running. This also happens when the interpreter exits."""
        self._shell.close()

    async def _bash(self, call: Block, bash: Bash, max_bytes: int) -> Message:
        await self._approvals.command(bash.command)
        with self._documents.during_command():
            outcome = await self._shell.run(
                bash.command,
                timeout=bash.timeout or None,
                max_bytes=max_bytes,
                stream=self._stream(call["id"]),
            )
        text = outcome.output or "(no output)"
        if outcome.exit_code is None:
            text = f"{text.rstrip()}\n\nCommand timed out after {bash.timeout:g} seconds"
        elif outcome.exit_code:
            text = f"{text.rstrip()}\n\nCommand exited with code {outcome.exit_code}"
        return tool_result(call, [text_block(text)], failed=outcome.exit_code != 0)

    async def _change(self, call: Block, change: Write | Edit) -> Message:
        before = self._before_approval(change.path)
        path = await self._approvals.path("change", change.path)
        document = self._documents.load(path)
        unseen = self._documents.has_unseen_changes(document) or (before is not None and before.data != document.data)
        old = document.text()
        new = _new_text(change, document, old, unseen=unseen)
        diff = await asyncio.to_thread(unified_diff, self._name(path), old, new)
        await self._documents.store(document, new)
        if not unseen:
            self._documents.mark_seen(path, new.encode())
        text = f"{'Changed' if document.exists else 'Created'} {change.path}."
        if unseen:
            text += " It also has changes that you have not read."
        result = tool_result(call, [text_block(text)], failed=False)
        result["details"] = {"diff": clip(diff, MAX_DIFF_BYTES)}
        return result

    def _before_approval(self, given: str) -> Document | None:
        """Only to notice a change made while the question is open. The model learns nothing of it."""
        path = resolve(given, self._store.project)
        return None if is_foreign_share(path, self._store.project) else self._documents.peek(path)

    def _name(self, path: Path) -> str:
        project = self._store.project
        return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()

    def _stream(self, call_id: str) -> Callable[[str], None]:
        return lambda text: self._frontend.emit("toolOutput", callId=call_id, text=text)


def _new_text(change: Write | Edit, document: Document, old: str, *, unseen: bool) -> str:
    if isinstance(change, Edit):
        if not document.exists:
            raise ToolError(f"{change.path} does not exist. Use write to create it.")
        return replace(old, change.edits, whole_lines=unseen)
    if unseen:
        raise ToolError(f"{change.path} has changes that you have not seen. Read it, and keep them.")
    return with_ending(change.content, line_ending(old)) if "\n" in old else change.content
