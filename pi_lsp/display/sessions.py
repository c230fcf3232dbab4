"""A folder's sessions, for a picker."""

import os
from pathlib import Path

from pi_lsp.display.shape import Said, Shape
from pi_lsp.display.wording import counted, printable
from pi_lsp.engine.excerpts import one_line
from pi_lsp.session.batch import timestamp
from pi_lsp.session.folders import Listed


class SessionItem(Shape, kw_only=True):
    path: str
    name: str | None
    first_message: str
    title: str
    modified: str
    bytes: int


class SessionList(Said, kw_only=True):
    sessions: list[SessionItem]


def session_list(found: list[Listed], folder: Path) -> SessionList:
    sessions = [
        SessionItem(
            path=os.fsdecode(listed.path),
            name=listed.name,
            first_message=listed.first_message,
            title=printable(one_line(listed.name or listed.first_message or "(empty session)", 100)),
            modified=timestamp(listed.stamp.modified / 1e9),
            bytes=listed.stamp.size,
        )
        for listed in found
    ]
    return SessionList(sessions=sessions, message=f"{counted(len(sessions), 'session')} in {folder}.")
