"""The project and session that a verb works on."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pi_lsp.agent.choice import is_in_untrusted_project
from pi_lsp.agent.project import Project
from pi_lsp.cli.terminal import Terminal
from pi_lsp.places import agent_dir
from pi_lsp.session.lines import read_header, reading
from pi_lsp.settings.store import SettingsStore


@asynccontextmanager
async def opened(session: Path | None, title: str, *, warn: bool = True) -> AsyncIterator[Project]:
    """Open the session under a spinner. Its project is its own folder if that exists, else the current one."""
    root = Path.cwd()
    if session:
        session = session.expanduser().absolute()
        with reading(session) as file:
            cwd = read_header(file)[0].cwd
        root = Path(cwd) if os.path.isabs(cwd) and os.path.isdir(cwd) else root
    terminal = Terminal()
    # A stranger's file must not borrow the trust of a project by naming it.
    store = SettingsStore(root)
    borrowed = session is not None and store.trusted and is_in_untrusted_project(session.resolve(), store)
    project = Project(root, terminal, restricted=borrowed)
    try:
        with terminal.working(title):
            if session:
                await project.open(session, foreign=not _is_users_own(session.resolve(), project))
            yield project
        for notice in project.notices() if warn else ():
            terminal.tell("warning", notice)
    finally:
        await project.close()


def _is_users_own(path: Path, project: Project) -> bool:
    """Whether the file may choose its model. An editor shows the model before it sends anything, and a verb cannot."""
    folders = (agent_dir().resolve(), project.folder.resolve())
    return any(map(path.is_relative_to, folders)) or SettingsStore(path.parent).trusted
