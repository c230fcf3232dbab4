"""Asking the user before a command runs or a sensitive path is touched."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pi_lsp.errors import ToolError
from pi_lsp.frontend import Frontend
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.command_words import MOST_LEADING_WORDS, Words, leading_words, simple_commands
from pi_lsp.tools.paths import configures_tools, resolve

ONCE, ALWAYS, DENY = CHOICES = ("Allow once", "Always for this session", "Deny")
THIS_COMMAND = "Always this command"
# How the result of a call starts if it was not allowed.
DENIED, NOT_APPROVED = "The user denied", "The user did not approve"

_MOST_STARTS_IN_A_CHOICE = 3

# What may be done, and to what.
Grant = tuple[str, Path | Words | str | None]
# Gives the diff of the change that is asked about, or nothing. It is called only if the user is asked.
Preview = Callable[[], Awaitable[str]]


class Approvals:
    """Each method returns if the action may go ahead, and raises ToolError if not."""

    def __init__(self, store: SettingsStore, frontend: Frontend, is_skill_file: Callable[[Path], bool]) -> None:
        self._store = store
        self._frontend = frontend
        self._is_skill_file = is_skill_file
        self._granted: set[Grant] = set()

    async def command(self, command: str) -> None:
        parts = simple_commands(command)
        new_parts = [words for words in parts or () if not self._covers(words)]
        if ("command", command) in self._granted or (parts and not new_parts):
            return
        lines = command.count("\n") + 1
        # The size comes first, in case the editor shows only the start of a long question.
        size = f" ({len(command):,} characters, {lines} lines)" if lines > 1 or len(command) > 200 else ""
        question = f'Run this command{size}? "{ALWAYS}" covers every command.\n\n{visible(command)}'
        narrower: dict[str, list[Grant]] = {THIS_COMMAND: [("command", command)], **_choices_by_start(new_parts)}
        await self._ask(question, ("shell", None), "running this command", narrower)

    async def call(self, tool: str, arguments: Mapping[str, Any], known_as: str | None = None) -> None:
        """`known_as` is what the user would call the tool."""
        lines = [visible(f"{name}: {json.dumps(value, ensure_ascii=False)}") for name, value in arguments.items()]
        asked = f'Let the agent use {visible(known_as or tool)}? "Always" covers this tool.'
        question = "\n".join([asked, "", *lines]).strip()
        await self._ask(question, ("tool", tool), f"using {tool}")

    async def path(
        self, action: Literal["read", "change", "search"], given: str, preview: Preview | None = None
    ) -> None:
        """To search a folder is to read all that is under it, so leave to read does not cover it."""
        project = self._store.project
        path = resolve(given, project)
        sensitive = configures_tools(project, path, project / given)
        if (path.is_relative_to(project) and not sensitive) or ("change", path) in self._granted:
            return
        if action == "read" and self._is_skill_file(path):
            return
        # Hidden files tend to hold secrets, so leave to read their neighbours does not cover them.
        whole_folder = action == "read" and not sensitive and not path.name.startswith(".")
        covered = "the files in its folder" if whole_folder else "this file only"
        question = (
            f"Let the agent {'search all of' if action == 'search' else action} {visible(str(path))}? "
            f"It {'configures tools' if sensitive else 'is outside the workspace'}. "
            f'"Always" covers {"searches of this folder" if action == "search" else covered}.'
        )
        grant = ("read in", path.parent) if whole_folder else (action, path)
        await self._ask(question, grant, f"access to {path}", preview=preview)
        if resolve(given, project) != path:
            raise ToolError(f"{given} led somewhere else by the time it was approved. Try again.")

    def _covers(self, words: Words) -> bool:
        return any(("start", words[:count]) in self._granted for count in range(1, MOST_LEADING_WORDS + 1))

    async def _ask(
        self,
        question: str,
        grant: Grant,
        subject: str,
        narrower: Mapping[str, list[Grant]] = {},
        preview: Preview | None = None,
    ) -> None:
        mode = self._store.current().language_server.approval
        if grant in self._granted or mode == "allow" or (mode == "allow-if-trusted" and self._store.trusted):
            return
        # The usual three keep their places, since a hand learns where "Deny" is.
        choices, frontend = [*CHOICES, *narrower], self._frontend
        diff = await preview() if preview else ""
        answer = await (frontend.ask_about_change(question, choices, diff) if diff else frontend.ask(question, choices))
        if answer == ALWAYS:
            self._granted.add(grant)
        elif answer and answer in narrower:
            self._granted.update(narrower[answer])
        elif answer == DENY:
            raise ToolError(f"{DENIED} {subject}. Do not try to get the same result another way.")
        elif answer != ONCE:
            raise ToolError(
                f"{NOT_APPROVED} {subject}: the question was dismissed or could not be shown. "
                "If their editor cannot ask, they can set languageServer.approval in their own settings."
            )


def _choices_by_start(parts: list[Words]) -> dict[str, list[Grant]]:
    """For one command, a choice for each of its starts. For several, one choice that names a start of each."""
    starts = [leading_words(words) for words in parts]
    if not (starts and all(starts)):
        return {}
    offers = [[start] for start in starts[0]] if len(starts) == 1 else [list(dict.fromkeys(one[-1] for one in starts))]
    return {
        "Always " + " and ".join(f'"{" ".join(start)} …"' for start in offer): [("start", start) for start in offer]
        for offer in offers
        if len(offer) <= _MOST_STARTS_IN_A_CHOICE
    }


def visible(text: str) -> str:
    """The text with its control characters spelt out, since they could make one command look like another."""
    shown = (char if char.isprintable() else "↵\n" if char == "\n" else ascii(char)[1:-1] for char in text)
    return "".join(shown)


def visible_lines(text: str) -> str:
    """Like `visible`, for a file's text, in which line breaks and tabs are what they seem."""
    return "".join(part if part in "\n\t" else visible(part) for part in re.split(r"([\n\t])", text))
