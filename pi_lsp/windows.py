"""Where Windows differs: finding Git Bash, its spelling of paths, and mapped drives."""

import ntpath
import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path
from string import ascii_uppercase

# Git Bash, WSL and Cygwin name drive C as /c, /mnt/c and /cygdrive/c.
_SHELL_PATH = re.compile(r"/(?:mnt/|cygdrive/)?([a-z])(?:/([^\\]*))?", re.IGNORECASE)


def is_windows() -> bool:
    return sys.platform == "win32"


def find_bash() -> str | None:
    """Git's Bash, or else any on PATH."""
    # Full paths only: a bare name is first looked up in the current folder, which a repository fills.
    folders = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    installed = [Path(root, "Git") for name in ("ProgramFiles", "ProgramFiles(x86)") if (root := os.getenv(name))]
    installed += [folder.parent for folder in folders if os.path.isfile(folder / "git.exe")]
    candidates = (str(folder / "bash.exe") for folder in [*(git / "bin" for git in installed), *folders])
    return next(filter(None, map(shutil.which, candidates)), None)


def is_wsl_launcher(shell: str) -> bool:
    """Whether it is the bash.exe that starts WSL, where another shell reads its arguments first."""
    return ntpath.normcase(shell).endswith(("\\system32\\bash.exe", "\\sysnative\\bash.exe"))


def native_path(given: str) -> str:
    """On Windows, `C:\\a` for the `/c/a` that the model saw in a command's output."""
    if is_windows() and (found := _SHELL_PATH.fullmatch(given)):
        return f"{found[1].upper()}:\\" + (found[2] or "").replace("/", "\\")
    return given


def spellings(folder: Path) -> list[str]:
    """The names that Pi may have for a resolved folder, the likeliest first.

    Python resolves a mapped drive to its share, where Pi keeps the drive's letter.
    """
    name = str(folder)
    if not (is_windows() and name.startswith("\\\\")):
        return [name]
    on_drives = [
        drive + name[len(share) :]
        for drive, share in _mapped_drives()
        if ntpath.normcase(f"{name}\\").startswith(ntpath.normcase(share))
    ]
    return [*on_drives, name]


@cache
def _mapped_drives() -> list[tuple[str, str]]:
    """Each drive that leads to a share, with that share. Both end in a backslash."""
    targets = ((f"{letter}:\\", os.path.realpath(f"{letter}:\\")) for letter in ascii_uppercase)
    return [(drive, target.rstrip("\\") + "\\") for drive, target in targets if target.startswith("\\\\")]
