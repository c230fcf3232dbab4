"""What grep, find and ls share: how far a search may see, and how its result is bounded."""

from collections.abc import Iterable
from pathlib import Path

from pi_lsp.errors import ToolError
from pi_lsp.tools.approval import visible
from pi_lsp.tools.paths import configures_tools, is_foreign_share
from pi_lsp.tools.workspace import Workspace

_NOTE_BYTES = 150


async def approve_search(workspace: Workspace, given: str) -> None:
    path = workspace.resolve(given)
    is_file = not is_foreign_share(path, workspace.store.project) and path.is_file()
    await workspace.approvals.path("read" if is_file else "search", given)


def existing_folder(workspace: Workspace, given: str) -> Path:
    path = workspace.resolve(given)
    if not path.is_dir():
        raise ToolError(f"{path} is not a folder." if path.exists() else f"{path} does not exist.")
    return path


class SearchScope:
    """An approved folder, less what under it would need an approval of its own."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._project = workspace.store.project
        self._folder = folder
        # If so, the user was told that, and asked about all of it.
        self._sensitive = configures_tools(self._project, folder)

    def includes(self, name: str) -> bool:
        """`name` is a path from the folder, with no link in it."""
        path = self._folder / name
        if not path.is_relative_to(self._project) and (name.startswith(".") or "/." in name):
            return False
        return self._sensitive or not configures_tools(self._project, path)


def shown_name(name: str) -> str:
    """A file's name on one line, so that it cannot pass for another result."""
    return visible(name).replace("↵\n", "\\n")


def bounded(items: Iterable[str], limit: int, max_bytes: int, noun: str) -> str:
    """As many of the items as fit, with a note if there are more."""
    shown: list[str] = []
    room = max_bytes - _NOTE_BYTES
    for item in items:
        room -= len(item.encode(errors="replace")) + 1
        if len(shown) == limit:
            return "\n".join([*shown, f"\n[The first {limit} {noun}. Narrow the search, or raise limit.]"])
        if room < 0 and shown:
            return "\n".join([*shown, f"\n[The first {len(shown)} {noun}, since no more fit. Narrow the search.]"])
        shown.append(item)
    return "\n".join(shown)
