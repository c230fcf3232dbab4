"""The prompts that the user has sent before, to send again."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, command
from pi_lsp.display.shape import WithMessage
from pi_lsp.display.wording import counted, printable
from pi_lsp.engine.user_message import as_typed
from pi_lsp.errors import SessionError
from pi_lsp.session.branch import positions_in
from pi_lsp.session.folders import list_sessions
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log

MAX_PROMPTS = 100
MAX_PROMPT_CHARS = 50_000
# Other sessions are read only while there are fewer prompts than this, and only the latest few.
_ENOUGH_PROMPTS = 20
_OTHER_SESSIONS = 3


class EarlierPrompts(WithMessage):
    """Newest first, each once."""

    prompts: list[str]


@command("earlierPrompts")
async def earlier_prompts(project: Project, args: Arguments) -> EarlierPrompts:
    log = (await (await project.agent()).reader.view()).log
    prompts = await asyncio.to_thread(_newest, log, project.folder, project.root)
    return EarlierPrompts(prompts, message=f"{counted(len(prompts), 'earlier prompt')}.")


def _newest(log: Log, folder: Path, root: Path) -> list[str]:
    found: dict[str, None] = {}
    for one in _logs(log, folder, root):
        for text in _typed_in(one):
            found[text] = None
            if len(found) == MAX_PROMPTS:
                break
        if len(found) >= _ENOUGH_PROMPTS:
            break
    return list(found)


def _logs(log: Log, folder: Path, root: Path) -> Iterator[Log]:
    yield log
    paths = [Path(os.fsdecode(listed.path)) for listed in list_sessions(folder, root)]
    for path in [path for path in paths if path != log.path][:_OTHER_SESSIONS]:
        with suppress(SessionError):
            yield Log.load(path)


def _typed_in(log: Log) -> Iterator[str]:
    """On every branch, newest first."""
    for position in reversed(positions_in(log.kinds, range(len(log)), only(EntryKind.USER, EntryKind.BASH))):
        message = log.message(position)
        if message["role"] == "user":
            text = as_typed(message)
        else:
            text = f"{'!!' if message.get('excludeFromContext') else '!'}{message['command']}"
        if 0 < len(text) <= MAX_PROMPT_CHARS:
            yield printable(text)
