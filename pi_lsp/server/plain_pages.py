"""Markdown files that stand in for views, in an editor with no pi-lsp plugin."""

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

import xxhash
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from pi_lsp import cache
from pi_lsp.commands import PREFIX
from pi_lsp.commands.chat import TranscriptPage, transcript
from pi_lsp.commands.registry import Arguments
from pi_lsp.commands.sessions import list_sessions, session_status
from pi_lsp.commands.tree import TreePage, tree
from pi_lsp.display.answers import Choice
from pi_lsp.display.pages import (
    ROW_END,
    PageAction,
    menu_page,
    row_actions,
    session_actions,
    sessions_page,
    transcript_page,
    tree_page,
)
from pi_lsp.display.sessions import SessionItem
from pi_lsp.display.tree import Row
from pi_lsp.errors import PiLspError
from pi_lsp.places import replacing
from pi_lsp.server.editor import Editor, path_of
from pi_lsp.server.folders import Folder
from pi_lsp.server.positions import lines_of

# The commands whose pages follow the session, and what each page is called.
FOLLOWED = {"tree": "tree", "transcript": "transcript", "listSessions": "sessions"}
_TREE_ROWS = 2000


@dataclass
class Page:
    folder: Folder
    name: str
    # The session that it is of, or else the project.
    key: Path | None = None
    # What each line stands for, by the id that ends it.
    subjects: Mapping[str, Row | SessionItem | Choice] = field(default_factory=dict)


class Pages:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._pages: dict[Path, Page] = {}
        self._writing = asyncio.Lock()

    async def show(self, folder: Folder, name: str, text: str | None = None, message: str = "") -> None:
        """With no text, it is one of the pages that follow the session."""
        await self.open(folder, await self._write(Page(folder, name), text), message)

    async def show_menu(self, folder: Folder, title: str, choices: list[Choice]) -> None:
        """A page, since not every editor can show a question, and a menu may be long."""
        by_key = {xxhash.xxh32_hexdigest(os.fsencode(choice.prompt)): choice for choice in choices}
        await self.open(folder, await self._write(Page(folder, "menu", subjects=by_key), menu_page(title, by_key)), "")

    async def open(self, folder: Folder, path: Path, message: str) -> None:
        window = self._server.client_capabilities.window
        if window and window.show_document and window.show_document.support:
            params = types.ShowDocumentParams(path.as_uri(), take_focus=True)
            await folder.editor.request(types.WINDOW_SHOW_DOCUMENT, params)
        elif folder.editor.buffer(path) is not None or await _load(folder.editor, path):
            name = "".join(path.suffixes)[1:] if path in self._pages else path.name
            message = f"Switch to the buffer {name}. {message}"
        else:
            message = f"Open {path}. {message}"
        if message:
            folder.editor.tell("info", message.strip())

    async def refresh(self, folder: Folder) -> None:
        for name in FOLLOWED.values():
            if self._open_path(folder, name):
                with suppress(PiLspError):
                    await self._write(Page(folder, name), None)

    def text(self, folder: Folder, name: str) -> str | None:
        """An open page, with the user's changes."""
        path = self._open_path(folder, name)
        return folder.editor.buffer(path) if path else None

    def keep_edits(self, path: Path, text: str) -> None:
        """Pass on what the user has typed in the page of a draft."""
        page = self._pages.get(path)
        if (
            page
            and page.name == "draft"
            and (agent := page.folder.project.open_agent)
            and page.key == agent.session.path
        ):
            with suppress(PiLspError):
                agent.drafts.edit(text)

    def code_actions(self, document: TextDocument, line: int) -> list[types.CodeAction]:
        page = self._pages.get(path_of(document.uri) or Path())
        found = page and re.search(ROW_END, "".join(lines_of(document)[line : line + 1]))
        if not page or not found or found[1] not in page.subjects:
            return []
        subject = page.subjects[found[1]]
        routing = {"folder": str(page.folder.project.root), "detach": True}
        return [
            types.CodeAction(title, command=types.Command(title, command=PREFIX + name, arguments=[argument | routing]))
            for title, name, argument in _actions(subject, found[2].strip())
        ]

    def _open_path(self, folder: Folder, name: str) -> Path | None:
        paths = (path for path, page in self._pages.items() if page.folder is folder and page.name == name)
        return next((path for path in paths if folder.editor.buffer(path) is not None), None)

    async def _write(self, page: Page, text: str | None) -> Path:
        """An open page changes in the editor only, since editors refuse to save over a file that has changed."""
        folder = page.folder
        async with self._writing:
            text = await _compose(page) if text is None else text
            # In the cache and under the session's key, so that it is private and goes when the session does.
            agent = folder.project.open_agent
            key = page.key = agent.session.path if agent else folder.project.root
            path = self._open_path(folder, page.name) or cache.path_of(f"{page.name}.md", str(key)).resolve()
            self._pages[path] = page
            if folder.editor.buffer(path) is None or not await _patch(folder.editor, path, text):
                with replacing(path) as file:
                    file.write(text.encode())
        return path


def _actions(subject: Row | SessionItem | Choice, typed: str) -> list[PageAction]:
    if isinstance(subject, Choice):
        return [("Choose it", "prompt", {"text": subject.prompt})]
    return row_actions(subject, typed) if isinstance(subject, Row) else session_actions(subject)


async def _compose(page: Page) -> str:
    """The text of a page that follows the session. It notes what each line stands for."""
    project = page.folder.project
    if page.name == "transcript":
        return transcript_page(await transcript(project, TranscriptPage()))
    status = await session_status(project, Arguments())
    if page.name == "tree":
        rows = await tree(project, TreePage(limit=_TREE_ROWS))
        page.subjects = {row.id: row for row in rows.rows}
        return tree_page(status, rows)
    sessions = (await list_sessions(project, Arguments())).sessions
    by_key = {xxhash.xxh32_hexdigest(os.fsencode(session.path)): session for session in sessions}
    page.subjects = by_key
    return sessions_page(status, by_key)


async def _patch(editor: Editor, path: Path, text: str) -> bool:
    """Hunk by hunk, because an editor moves a cursor that lies inside an edit."""
    old, new = (editor.buffer(path) or "").splitlines(keepends=True), text.splitlines(keepends=True)
    for kind, start, stop, new_start, new_stop in reversed(SequenceMatcher(None, old, new).get_opcodes()):
        if kind != "equal":
            before = "".join(old)
            old[start:stop] = new[new_start:new_stop]
            if not await editor.edit_buffer(path, before, "".join(old)):
                return False
    return True


async def _load(editor: Editor, path: Path) -> bool:
    """An empty edit is the only way to make an editor without `window/showDocument` load a file."""
    nothing = types.TextEdit(types.Range(types.Position(0, 0), types.Position(0, 0)), "")
    edit = types.WorkspaceEdit(changes={path.as_uri(): [nothing]})
    result = await editor.request(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(edit))
    return bool(getattr(result, "applied", False))
