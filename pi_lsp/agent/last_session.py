"""The session that a project had open, so that a reload or a crash comes back to it."""

import os
import time
from pathlib import Path

import msgspec

from pi_lsp import state

# A session that Pi writes to during a reload is no reason to leave the open one.
_RELOAD_SECONDS = 60


class _Note(msgspec.Struct):
    path: str
    # None while it is open, and after a crash.
    closed: float | None


def remember(project: Path, session: Path, *, closing: bool = False) -> None:
    state.save(_path(project), _Note(str(session), time.time() if closing else None))


def session_to_resume(project: Path, latest: Path | None) -> Path | None:
    """The session that was open, unless the user has since worked in another while the editor was closed."""
    note = state.load(_path(project), _Note)
    if note is None or not os.path.isfile(note.path):
        return latest
    moved_on = latest and note.closed and os.path.getmtime(latest) > note.closed + _RELOAD_SECONDS
    return latest if moved_on else Path(note.path)


def _path(project: Path) -> Path:
    return state.folder_of(project) / "session.json"
