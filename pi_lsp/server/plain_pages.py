"""Markdown files that stand in for views, in an editor with no pi-lsp plugin."""

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

import msgspec
import xxhash
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from pi_lsp import cache
from pi_lsp.commands.chat import TranscriptPage, transcript
from pi_lsp.commands.editing import RequestPage, request
from pi_lsp.commands.registry import PREFIX, Arguments
from pi_lsp.commands.sessions import list_sessions, session_status
from pi_lsp.commands.tree import TreePage, tree
from pi_lsp.display.answers import Choice
from pi_lsp.display.page_actions import PageAction, item_actions, row_actions, session_actions, stretch_actions
from pi_lsp.display.pages import ROW_END, menu_page, request_page, sessions_page, transcript_page, tree_page
from pi_lsp.display.request import RequestItem
from pi_lsp.display.rows import Row
from pi_lsp.display.sessions import SessionItem
from pi_lsp.errors import PiLspError
from pi_lsp.places import replacing
from pi_lsp.server.editor import Editor, path_of
from pi_lsp.server.folders import Folder
from pi_lsp.server.positions import lines_of

# The commands whose pages follow the session, and what each page is called.
FOLLOWED = {"tree": "tree", "transcript": "transcript", "listSessions": "sessions", "request": "context"}
_MOST_ROWS = 2000

Subject = Row | RequestItem | SessionItem | Choice


class Page(msgspec.Struct):
    folder: Folder
    name: str
    # The argument of the command that opened it.
    asked: Arguments | None = None
    # The session that it is of, or else the project.
    key: Path | None = None
    # What each line stands for, by the id that ends it.
    subjects: Mapping[str, Subject] = msgspec.field(default_factory=dict)


class Pages:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._pages: dict[Path, Page] = {}
        self._writing = asyncio.Lock()

    async def show(self, folder: Folder, name: str, text: str | None = None, message: str = "") -> None:
        """With no text, it is one of the pages that follow the session."""
        await self.open(folder, await self._write(Page(folder, name), text), message)

    async def follow(self, folder: Folder, name: str, asked: Arguments) -> None:
        """Show one of the pages that follow the session, with this filter, order or folding."""
        await self.open(folder, await self._write(Page(folder, name, asked), None), "")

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
            if path := self._open_path(folder, name):
                with suppress(PiLspError):
                    await self._write(self._pages[path], None)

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

    def code_actions(self, document: TextDocument, selected: types.Range) -> list[types.CodeAction]:
        page = self._pages.get(path_of(document.uri) or Path())
        if page is None:
            return []
        first, end = selected.start.line, selected.end
        # A selection of whole lines ends at the start of the next.
        stop = max(end.line + bool(end.character), first + 1)
        ends = (re.search(ROW_END, line) for line in lines_of(document)[first:stop])
        lines = [(page.subjects[end[1]], end[2].strip()) for end in ends if end and end[1] in page.subjects]
        routing = {"folder": str(page.folder.project.root), "detach": True}
        return [
            types.CodeAction(title, command=types.Command(title, command=PREFIX + name, arguments=[argument | routing]))
            for title, name, argument in _actions(page, lines)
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


def _actions(page: Page, lines: list[tuple[Subject, str]]) -> list[PageAction]:
    """For the selected lines, each with what the user has typed after it."""
    if not lines:
        return []
    subject, typed = lines[0]
    if isinstance(subject, Choice):
        return [("Choose it", "prompt", {"text": subject.prompt})]
    if isinstance(subject, SessionItem):
        return session_actions(subject)
    by_size = isinstance(page.asked, RequestPage) and page.asked.order == "largest"
    if len(lines) > 1 and not by_size:
        return stretch_actions([one for one, _ in lines if isinstance(one, Row | RequestItem)])
    if isinstance(subject, Row):
        return row_actions(subject, typed, _tree_asked(page).unfolded or [])
    reorder = ("List in order", {"order": "sent"}) if by_size else ("List the largest first", {"order": "largest"})
    return [*item_actions(subject), ("Prune now", "prune", {}), (reorder[0], "request", reorder[1])]


def _tree_asked(page: Page) -> TreePage:
    asked = page.asked if isinstance(page.asked, TreePage) else TreePage()
    return TreePage(asked.filter, asked.query, limit=_MOST_ROWS, unfolded=asked.unfolded or [])


async def _compose(page: Page) -> str:
    """The text of a page that follows the session. It notes what each line stands for."""
    project = page.folder.project
    if page.name == "transcript":
        return transcript_page(await transcript(project, TranscriptPage()))
    if page.name == "context":
        order = page.asked.order if isinstance(page.asked, RequestPage) else "sent"
        listed = await request(project, RequestPage(order, _MOST_ROWS, with_dropped=True))
        page.subjects = {item.entry_id: item for item in listed.items}
        return request_page(listed)
    status = await session_status(project, Arguments())
    if page.name == "tree":
        rows = await tree(project, _tree_asked(page))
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
