"""The files under a folder that are not ignored. Links are left out, so nothing listed lies outside it."""

import os
from contextlib import suppress
from pathlib import Path

from pi_lsp.search.deadline import Deadline
from pi_lsp.search.ignoring import Rules, is_ignored, with_rules_of, with_slash
from pi_lsp.search.ripgrep import ripgrep_names

# The bit of a Windows reparse tag that says the entry stands for another place.
_LINK_TAG = 0x20000000


def files_under(folder: Path, deadline: Deadline) -> list[str]:
    """Their paths from the folder, in order."""
    listed = ripgrep_names(folder, ["--files"], deadline)
    return sorted(_walk(folder, deadline) if listed is None else listed)


def folders_of(files: list[str]) -> list[str]:
    """The folders that hold these files, each with a closing slash."""
    found: set[str] = set()
    for path in files:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return sorted(f"{path}/" for path in found)


def _walk(root: Path, deadline: Deadline) -> list[str]:
    inherited: list[Rules] = []
    for above in reversed(root.parents):
        inherited = with_rules_of(str(above), inherited)
    top = with_slash(str(root))
    found, waiting = [], [(top, inherited)]
    while waiting:
        deadline.seconds_left()
        folder, inherited = waiting.pop()
        rules = with_rules_of(folder, inherited)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                path, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
                if entry.name == ".git" or is_ignored(path, is_folder, rules):
                    continue
                # A junction on Windows is a link that passes for a folder.
                if is_folder and not getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) & _LINK_TAG:
                    waiting.append((f"{path}/", rules))
                elif entry.is_file(follow_symlinks=False):
                    found.append(path[len(top) :])
    return found
