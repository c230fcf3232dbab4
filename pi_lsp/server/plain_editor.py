"""Commands for an editor with no pi-lsp plugin: questions in place of arguments, and pages in place of views."""

from pathlib import Path
from typing import Any, get_args

import msgspec
from pygls.lsp.server import LanguageServer

from pi_lsp.commands import PREFIX, Command, Result, execute
from pi_lsp.commands.setup import Level
from pi_lsp.compaction.excerpts import one_line
from pi_lsp.errors import UsageError
from pi_lsp.server.folders import Folder
from pi_lsp.server.plain_pages import FOLLOWED, Pages
from pi_lsp.views.pages import hits_page

_MESSAGE_CHARS = 1000
# Commands whose argument is a line of a page.
_PAGE_TO_CHOOSE_FROM = dict.fromkeys(("navigate", "label", "pin", "entry"), "tree") | {"deleteSession": "sessions"}
_EXAMPLES: dict[str, dict[str, Any]] = {
    "prompt": {"text": "Fix the build"},
    "recall": {"query": "timeout"},
    "renameSession": {"name": "Login"},
}


class PlainEditor:
    def __init__(self, server: LanguageServer) -> None:
        self.pages = Pages(server)

    def needs_input(self, command: Command) -> bool:
        return command.name in _EXAMPLES or any(field.required for field in msgspec.structs.fields(command.arguments))

    async def ask_for_input(self, folder: Folder, command: Command) -> dict[str, Any] | None:
        """The argument that a bare command stands for, or None if there is nothing more to do."""
        project, name = folder.project, command.name
        if name == "acceptDraft":
            return {"summary": self.pages.text(folder, "draft")}
        if not self.needs_input(command):
            return {}
        if name in _PAGE_TO_CHOOSE_FROM:
            await self.pages.show(folder, _PAGE_TO_CHOOSE_FROM[name], message="Use a code action on one of its lines.")
            return None
        choices: dict[str, dict[str, Any]] = {}
        if name == "setModel":
            listed = await execute(project, "listModels", {}) or {}
            if not listed["models"]:
                raise UsageError(listed["message"])
            choices = {model["model"]: {"model": model["model"]} for model in listed["models"]}
        elif name == "setThinkingLevel":
            choices = {level: {"level": level} for level in get_args(Level)}
        elif name == "trust":
            choices = {f"Trust {project.root}": {"trusted": True}, "Do not trust it": {"trusted": False}}
        if choices and (answer := await folder.editor.ask(f"{PREFIX}{name}", list(choices))):
            return choices[answer]
        example = (_EXAMPLES.get(name) or next(iter(choices.values()))) | {"detach": True}
        folder.editor.tell("info", f"Give {PREFIX}{name} an argument, such as {msgspec.json.encode(example).decode()}")
        return None

    async def show(self, folder: Folder, command: Command, result: Result | None) -> None:
        name = command.name
        if name in FOLLOWED:
            await self.pages.show(folder, FOLLOWED[name])
        elif result is None:
            folder.editor.tell("info", "Nothing to compact.")
        elif name == "projectSettings":
            await self.pages.open(folder, Path(result["path"]), "")
        elif name == "draftCompaction" and "summary" in result:
            advice = f"Edit it, then run {PREFIX}acceptDraft or {PREFIX}discardDraft."
            await self.pages.show(folder, "draft", result["summary"] + "\n", advice)
        elif name == "recall" and result["hits"]:
            await self.pages.show(folder, name, hits_page(result["hits"]), result["message"])
        elif "markdown" in result:
            await self.pages.show(
                folder, name.removesuffix("Compaction"), result["markdown"], result.get("message", "")
            )
        else:
            handed_back = f" You had written: {result['editorText']}" if result.get("editorText") else ""
            text = one_line(result["message"] + handed_back, _MESSAGE_CHARS)
            folder.editor.tell("error" if result.get("errorMessage") else "info", text)
