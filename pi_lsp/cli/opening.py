"""The project and session that a verb works on."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from pi_lsp.agent.choice import is_in_untrusted_project
from pi_lsp.agent.project import Project
from pi_lsp.cli.terminal import Terminal
from pi_lsp.errors import SessionError
from pi_lsp.places import agent_dir
from pi_lsp.session.lines import read_header, reading
from pi_lsp.settings.store import SettingsStore


@asynccontextmanager
async def opened(session: Path | None, title: str) -> AsyncIterator[Project]:
    """Open the session, or else the current folder's latest, under a spinner."""
    terminal = Terminal()
    async with closing(project_of(session, terminal)) as project:
        with terminal.working(title):
            await open_in(project, session)
            yield project


@asynccontextmanager
async def current_project(title: str, *, warn: bool = True) -> AsyncIterator[Project]:
    """The current folder with no session open, under a spinner."""
    terminal = Terminal()
    async with closing(project_of(None, terminal), warn=warn) as project:
        with terminal.working(title):
            yield project


@asynccontextmanager
async def closing(project: Project, *, warn: bool = True) -> AsyncIterator[Project]:
    """Close the project afterwards. If all went well, say first what is wrong with its configuration."""
    try:
        yield project
        for notice in project.notices() if warn else ():
            project.frontend.tell("warning", notice)
    finally:
        await project.close()


def project_of(session: Path | None, terminal: Terminal) -> Project:
    """The session's own folder if that exists, else the current one."""
    if session is None:
        return Project(Path.cwd(), terminal)
    with reading(_in_full(session)) as file:
        cwd = read_header(file)[0].cwd
    root = Path(cwd) if os.path.isabs(cwd) and os.path.isdir(cwd) else Path.cwd()
    # A stranger's file must not borrow the trust of a project by naming it.
    store = SettingsStore(root)
    borrowed = store.trusted and is_in_untrusted_project(_in_full(session).resolve(), store)
    return Project(root, terminal, restricted=borrowed)


async def open_in(project: Project, session: Path | None) -> None:
    if session is None:
        await project.open(None)
    else:
        await project.open(_in_full(session), foreign=not is_users_own(session, project))


def is_users_own(session: Path, project: Project) -> bool:
    """Whether the file may choose its model. An editor shows the model before it sends anything, and a verb cannot."""
    path, folders = _in_full(session).resolve(), (agent_dir().resolve(), project.folder.resolve())
    return any(map(path.is_relative_to, folders)) or SettingsStore(path.parent).trusted


def session_and_words(first: str | None, rest: list[str]) -> tuple[Path | None, list[str]]:
    """A verb's arguments, of which the first may or may not be a session."""
    words = [first, *rest] if first else rest
    return (Path(words[0]), words[1:]) if words and _names_a_session(words[0]) else (None, words)


def _names_a_session(word: str) -> bool:
    """Whether an argument that could be something else is meant as a session file."""
    with suppress(SessionError), reading(Path(os.path.expanduser(word))) as file:
        read_header(file)
        return True
    return word.endswith(".jsonl")


def _in_full(session: Path) -> Path:
    return session.expanduser().absolute()
