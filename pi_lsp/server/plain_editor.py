"""Commands for an editor with no pi-lsp plugin: questions in place of arguments, and pages in place of views."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import msgspec
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from pi_lsp import cache
from pi_lsp.commands import PREFIX, Command, Result, execute
from pi_lsp.commands.setup import Level
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.places import replacing
from pi_lsp.server.editor import path_of
from pi_lsp.server.folders import Folder
from pi_lsp.server.positions import lines_of
from pi_lsp.views.pages import ROW_ID, hits_page, transcript_page, tree_page

_TREE_ROWS = 2000
_ON_AN_ENTRY = ("navigate", "label", "pin", "entry")
_EXAMPLES = {
    "prompt": '{"text": "Fix the build"}',
    "recall": '{"query": "timeout"}',
    "renameSession": '{"name": "Login"}',
}


class PlainEditor:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._trees: dict[Path, Folder] = {}

    def needs_input(self, command: Command) -> bool:
        return command.name in _EXAMPLES or any(field.required for field in msgspec.structs.fields(command.arguments))

    async def ask_for_input(self, folder: Folder, command: Command) -> dict[str, Any] | None:
        """The argument that a bare command stands for, or None if there is nothing more to do."""
        project, name = folder.project, command.name
        if not self.needs_input(command):
            return {}
        if name in _ON_AN_ENTRY:
            await self._show_tree(folder)
            return None
        field, choices, example = "", {}, _EXAMPLES.get(name)
        if name == "setModel":
            listed = await execute(project, "listModels", {}) or {}
            if not listed["models"]:
                raise UsageError(listed["message"])
            field, choices = "model", {model["model"]: model["model"] for model in listed["models"]}
        elif name == "setThinkingLevel":
            field, choices = "level", {level: level for level in get_args(Level)}
        elif name == "trust":
            field, choices = "trusted", {f"Trust {project.root}": True, "Do not trust it": False}
        elif name == "deleteSession":
            path = (await project.agent()).host.session.path
            field, choices = "path", {f"Move {path.name} to the trash": str(path)}
        if choices and (answer := await folder.editor.ask(f"{PREFIX}{name}", list(choices))):
            return {field: choices[answer]}
        example = example or msgspec.json.encode({field: next(iter(choices.values()))}).decode()
        folder.editor.tell("info", f"Nothing was done. Give {PREFIX}{name} an argument such as {example}")
        return None

    async def show(self, folder: Folder, command: Command, result: Result | None) -> None:
        if command.name == "tree":
            await self._show_tree(folder)
        elif result is None:
            folder.editor.tell("info", "Nothing to compact.")
        elif command.name == "projectSettings":
            await self._open(folder, Path(result["path"]), result["message"])
        elif page := _page_of(command.name, result):
            await self._open(folder, await self._write(folder, command.name, page), result.get("message", ""))
        else:
            handed_back = f" The message was: {result['editorText']}" if result.get("editorText") else ""
            folder.editor.tell("error" if result.get("errorMessage") else "info", result["message"] + handed_back)

    async def refresh(self, folder: Folder) -> None:
        """Keep an open tree page up to date."""
        if any(owner is folder and folder.editor.buffer(path) is not None for path, owner in self._trees.items()):
            with suppress(PiLspError):
                await self._write_tree(folder)

    def code_actions(self, document: TextDocument, line: int) -> list[types.CodeAction]:
        folder = self._trees.get(path_of(document.uri) or Path())
        found = folder and re.search(ROW_ID + r"(.*)$", "".join(lines_of(document)[line : line + 1]))
        if not folder or not found:
            return []
        entry_id, label = found[1], found[2].strip() or "bookmark"
        actions: list[tuple[str, str, dict[str, Any]]] = [
            ("Continue from here", "navigate", {"targetId": entry_id}),
            (
                "Continue from here, summarising the branch left",
                "navigate",
                {"targetId": entry_id, "summarize": True},
            ),
            ("Show the entry", "entry", {"entryId": entry_id}),
            (f"Label it “{label}”", "label", {"entryId": entry_id, "label": label}),
            ("Remove its label", "label", {"entryId": entry_id}),
            ("Pin it", "pin", {"entryId": entry_id}),
            ("Unpin it", "pin", {"entryId": entry_id, "pinned": False}),
        ]
        routing = {"folder": str(folder.project.root), "detach": True}
        return [
            types.CodeAction(title, command=types.Command(title, command=PREFIX + name, arguments=[argument | routing]))
            for title, name, argument in actions
        ]

    async def _show_tree(self, folder: Folder) -> None:
        await self._open(folder, await self._write_tree(folder), "Code actions on a row continue from it or label it.")

    async def _write_tree(self, folder: Folder) -> Path:
        status = await execute(folder.project, "status", {}) or {}
        tree = await execute(folder.project, "tree", {"limit": _TREE_ROWS}) or {}
        path = await self._write(folder, "tree", tree_page(status, tree))
        self._trees[path] = folder
        return path

    async def _write(self, folder: Folder, name: str, page: str) -> Path:
        """In the cache and under the session's key, so that it is private and goes when the session does."""
        agent = folder.project.open_agent
        key = agent.host.session.path if agent else folder.project.root
        path = cache.path_of(f"{name}.md", str(key)).resolve()
        shown = folder.editor.buffer(path)
        if shown is not None and shown != page:
            await folder.editor.edit_buffer(path, shown, page)
        with replacing(path) as file:
            file.write(page.encode())
        return path

    async def _open(self, folder: Folder, path: Path, message: str) -> None:
        window = self._server.client_capabilities.window
        if window and window.show_document and window.show_document.support:
            await folder.editor.request(
                types.WINDOW_SHOW_DOCUMENT, types.ShowDocumentParams(path.as_uri(), take_focus=True)
            )
        else:
            # An empty edit is the only way to make such an editor load a file.
            nothing = types.TextEdit(types.Range(types.Position(0, 0), types.Position(0, 0)), "")
            edit = types.WorkspaceEdit(changes={path.as_uri(): [nothing]})
            await folder.editor.request(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(edit))
        folder.editor.tell("info", f"{message} See {path}".strip())


def _page_of(name: str, result: Result) -> str | None:
    if name == "transcript":
        return transcript_page(result["items"])
    if name == "recall" and result["hits"]:
        return hits_page(result["hits"])
    return result["summary"] if name == "draftCompaction" and "summary" in result else result.get("markdown")
