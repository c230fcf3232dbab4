"""A folder's sessions, for a picker."""

import os
import re
from itertools import count
from pathlib import Path

from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import counted, printable
from pi_lsp.engine.excerpts import one_line
from pi_lsp.engine.user_message import own_words
from pi_lsp.session.batch import timestamp
from pi_lsp.session.branch import Branch
from pi_lsp.session.folders import Listed
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.notes import name_of


class SessionItem(Shape, kw_only=True):
    path: str
    name: str | None
    first_message: str
    title: str
    modified: str
    bytes: int


class SessionList(WithMessage, kw_only=True):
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


def fork_name(origin: Branch, others: list[SessionItem]) -> str:
    """A name that differs from its origin's, and from other forks', at the start, which a narrow list still shows."""
    log, first = origin.log, origin.positions(only(EntryKind.USER))[:1]
    title = name_of(log) or "".join(own_words(message) for message in log.messages(first)) or "an empty session"
    title = one_line(re.sub(r"^Fork (\d+ )?of ", "", title), 60)
    taken = {other.name for other in others}
    names = (f"Fork of {title}" if number == 1 else f"Fork {number} of {title}" for number in count(1))
    return next(name for name in names if name not in taken)
