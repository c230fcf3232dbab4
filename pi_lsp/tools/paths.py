"""Where a path that the model gave really leads, and whether that place is sensitive."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pi_lsp.places import agent_dir
from pi_lsp.windows import native_path

# Other programs run or obey what is in these, so writing one is as good as running a command.
_CONFIGURATION = {
    *(".pi", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".mcp.json"),
    *(".git", ".gitconfig", ".gitmodules", ".githooks", ".husky", ".pre-commit-config.yaml", ".hg", ".jj"),
    *(".vscode", ".devcontainer", ".idea", ".zed", ".helix", ".dir-locals.el"),
    *(".nvim.lua", ".nvimrc", ".lazy.lua", ".exrc", ".vimrc"),
    *(".envrc", ".npmrc", ".netrc", ".ssh", ".aws", ".config"),
    *(".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile"),
}


def resolve(given: str, project: Path) -> Path:
    path = project / os.path.expanduser(native_path(given))
    # Following links would already log on to that server.
    return Path(os.path.abspath(path) if is_foreign_share(path, project) else os.path.realpath(path))


def is_foreign_share(path: Path, project: Path) -> bool:
    return path.drive.startswith("\\\\") and path.drive.lower() != project.drive.lower()


def configures_tools(project: Path, *paths: Path) -> bool:
    roots = [os.path.realpath(root).casefold() for root in _configuration_roots(project)]
    return any(
        any(map(_is_configuration, (path.relative_to(project) if path.is_relative_to(project) else path).parts))
        or any(map(Path(str(path).casefold()).is_relative_to, roots))
        for path in set(paths)
    )


def _is_configuration(name: str) -> bool:
    # Windows ignores trailing dots and spaces, and reads what follows a colon as a stream of the same file.
    name = name.casefold().partition(":")[0].rstrip(". ")
    return name in _CONFIGURATION or name.endswith(".code-workspace")


def _configuration_roots(project: Path) -> Iterator[Path]:
    """Configuration may be a link to a place with an innocent name, as in a repository of dotfiles."""
    for root in (agent_dir(), *(project / entry.name for entry in _entries(project) if _is_configuration(entry.name))):
        yield root
        yield from (root / entry.name for entry in _entries(root) if entry.is_symlink())


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        return list(os.scandir(folder))
    return []
