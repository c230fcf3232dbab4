"""Commands for an editor with no pi-lsp plugin: questions in place of arguments, and pages in place of views."""

from pathlib import Path
from typing import Any, get_args

import msgspec
from pygls.lsp.server import LanguageServer

from pi_lsp.commands.chat import Unsent
from pi_lsp.commands.compacting import Drafted, Recalled
from pi_lsp.commands.earlier_prompts import EarlierPrompts
from pi_lsp.commands.first_run import SetUp, set_up
from pi_lsp.commands.registry import PREFIX, Arguments, Command
from pi_lsp.commands.setup import FileToOpen, Level, list_models
from pi_lsp.display.answers import Answer, Choice
from pi_lsp.display.pages import hits_page
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.engine.excerpts import one_line
from pi_lsp.server.folders import Folder
from pi_lsp.server.plain_pages import FOLLOWED, Pages

_MESSAGE_CHARS = 1000
_CHOICE_CHARS = 100
# Commands whose argument is a line of a page.
_PAGE_TO_CHOOSE_FROM = dict.fromkeys(("navigate", "label", "pin", "entry"), "tree") | {
    **dict.fromkeys(("drop", "restore", "selection"), "context"),
    "deleteSession": "sessions",
}
_EXAMPLES: dict[str, dict[str, Any]] = {
    "prompt": {"text": "Fix the build"},
    "complete": {"text": "/"},
    "editDraft": {"summary": "## Goal"},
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
            listed = await list_models(project, Arguments())
            if not listed.models:
                await self.offer_set_up(folder)
                return None
            choices = {model.model: {"model": model.model} for model in listed.models}
        elif name == "setThinkingLevel":
            choices = {level: {"level": level} for level in get_args(Level)}
        elif name == "trust":
            choices = {f"Trust {project.root}": {"trusted": True}, "Do not trust it": {"trusted": False}}
        if choices and (answer := await folder.editor.ask(f"{PREFIX}{name}", list(choices))):
            return choices[answer]
        example = (_EXAMPLES.get(name) or next(iter(choices.values()))) | {"detach": True}
        folder.editor.tell("info", f"Give {PREFIX}{name} an argument, such as {msgspec.json.encode(example).decode()}")
        return None

    async def offer_set_up(self, folder: Folder) -> None:
        menu = await set_up(folder.project, SetUp())
        await self.pages.show_menu(folder, menu.message, menu.choices or [])

    async def show(self, folder: Folder, command: Command, asked: Arguments, result: Shape | None) -> None:
        """Show a result as a page or a message."""
        name, message = command.name, result.message if isinstance(result, WithMessage) else ""
        if name in FOLLOWED:
            await self.pages.follow(folder, FOLLOWED[name], asked)
        elif name == "rejoin":
            pass  # It is for a client that shows the stream.
        elif isinstance(result, EarlierPrompts) and result.prompts:
            again = [Choice(one_line(text, _CHOICE_CHARS), "", text) for text in result.prompts]
            await self.pages.show_menu(folder, "Send a prompt again", again)
        elif result is None:
            folder.editor.tell("info", "Nothing to compact.")
        elif isinstance(result, Answer) and result.show == "tree":
            await self.pages.show(folder, "tree")
        elif isinstance(result, Answer) and result.choices:
            await self.pages.show_menu(folder, message, result.choices)
        elif isinstance(result, Answer) and result.file:
            await self.pages.open(folder, Path(result.file), message)
        elif isinstance(result, Answer) and result.prefix:
            example = msgspec.json.encode({"text": f"{result.prefix}…", "detach": True}).decode()
            folder.editor.tell("info", f"{message}. Give it to {PREFIX}prompt, as in {example}")
        elif isinstance(result, FileToOpen):
            await self.pages.open(folder, Path(result.path), "")
        elif isinstance(result, Drafted) and not result.cancelled:
            advice = f"Edit it, then run {PREFIX}acceptDraft or {PREFIX}discardDraft."
            await self.pages.show(folder, "draft", result.summary + "\n", advice)
        elif isinstance(result, Unsent) and result.prompts:
            await self.pages.show(folder, "unsent", result.text + "\n", message)
        elif isinstance(result, Recalled) and result.hits:
            await self.pages.show(folder, name, hits_page(result.hits), message)
        elif markdown := getattr(result, "markdown", None):
            await self.pages.show(folder, name.removesuffix("Compaction"), markdown, message)
        else:
            if editor_text := getattr(result, "editor_text", None):
                message += f" You had written: {editor_text}"
            failed = isinstance(result, Answer) and result.error_message
            folder.editor.tell("error" if failed else "info", one_line(message, _MESSAGE_CHARS))
