"""Asking the user before a command runs or a sensitive path is touched."""

from pathlib import Path
from typing import Literal

from pi_lsp.errors import ToolError
from pi_lsp.frontend import Frontend
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.paths import configures_tools, resolve

ONCE, ALWAYS, DENY = CHOICES = ("Allow once", "Always for this session", "Deny")

Grant = tuple[str, Path | None]


class Approvals:
    """Each method returns if the action may go ahead, and raises ToolError if not."""

    def __init__(self, store: SettingsStore, frontend: Frontend) -> None:
        self._store = store
        self._frontend = frontend
        self._granted: set[Grant] = set()

    async def command(self, command: str) -> None:
        lines = command.count("\n") + 1
        # The size comes first, in case the editor shows only the start of a long question.
        size = f" ({len(command):,} characters, {lines} lines)" if lines > 1 or len(command) > 200 else ""
        await self._ask(f"Run this command{size}?\n{visible(command)}", ("shell", None), "running this command")

    async def call(self, tool: str, arguments: str) -> None:
        question = f'Let the agent use {visible(tool)}? "Always" covers this tool.\n{visible(arguments)}'
        await self._ask(question, (f"tool {tool}", None), f"using {tool}")

    async def path(self, action: Literal["read", "change"], given: str) -> None:
        project = self._store.project
        path = resolve(given, project)
        sensitive = configures_tools(project, path, project / given)
        if (path.is_relative_to(project) and not sensitive) or ("change", path) in self._granted:
            return
        # Hidden files tend to hold secrets, so leave to read their neighbours does not cover them.
        whole_folder = action == "read" and not sensitive and not path.name.startswith(".")
        question = (
            f"Let the agent {action} {visible(str(path))}? "
            f"It {'configures tools' if sensitive else 'is outside the workspace'}. "
            f'"Always" covers {"the files in its folder" if whole_folder else "this file only"}.'
        )
        grant = ("read in", path.parent) if whole_folder else (action, path)
        await self._ask(question, grant, f"access to {path}")
        if resolve(given, project) != path:
            raise ToolError(f"{given} led somewhere else by the time it was approved. Try again.")

    async def _ask(self, question: str, grant: Grant, subject: str) -> None:
        mode = self._store.current().language_server.approval
        if grant in self._granted or mode == "allow" or (mode == "allow-if-trusted" and self._store.trusted):
            return
        answer = await self._frontend.ask(question, CHOICES)
        if answer == ALWAYS:
            self._granted.add(grant)
        elif answer == DENY:
            raise ToolError(f"The user denied {subject}. Do not try to get the same result another way.")
        elif answer != ONCE:
            raise ToolError(
                f"The user did not approve {subject}: the question was dismissed or could not be shown. "
                "If their editor cannot ask, they can set languageServer.approval in their own settings."
            )


def visible(text: str) -> str:
    """The text with its control characters spelt out, since they could make one command look like another."""
    shown = (char if char.isprintable() else "↵\n" if char == "\n" else ascii(char)[1:-1] for char in text)
    return "".join(shown)
