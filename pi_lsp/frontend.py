"""What the agent needs from whoever is in front of the user."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pi_lsp.buffers import Standing
from pi_lsp.events import RunEvent


class Frontend:
    """The defaults describe a front end with no editor and nobody to ask."""

    # Whether the editor saves a buffer when asked, and reloads one whose file has changed.
    saves = False
    # Whether it shows the transcript, so that what is said there need not be told as well.
    has_chat = False

    def emit(self, event: RunEvent) -> None:
        """Report a step of a run."""

    def changed(self) -> None:
        """Say that the status, tree, transcript or session list may have changed."""

    def tell(self, level: Literal["info", "warning", "error"], text: str) -> None:
        """Show the user a message."""

    def progress(self, text: str) -> None:
        """Say what the running operation is doing."""

    async def ask(self, question: str, choices: Sequence[str]) -> str | None:
        """The user's choice, or None if the question was dismissed or cannot be shown."""
        return None

    async def ask_about_change(self, question: str, choices: Sequence[str], diff: str) -> str | None:
        """Like `ask`, with the change that is asked about."""
        return await self.ask(f"{question}\n\n{diff}", choices)

    async def load_buffer(self, path: Path) -> None:
        """Have the editor load a file that it lists as open but has not read yet, so that its undo sees an edit."""

    def buffer(self, path: Path) -> str | None:
        """The editor's text of the file at this resolved path, if it is open."""
        return None

    async def edit_buffer(self, path: Path, old: str, new: str) -> bool:
        """Change an open buffer from `old` to `new`. False if it no longer holds `old`."""
        return False

    def standing(self, path: Path, disk: bytes | None) -> Standing:
        """How an open buffer stands to these contents of its file."""
        return "same"

    async def save_buffer(self, path: Path) -> bool:
        """Have the editor save the buffer. False is its refusal."""
        return False
