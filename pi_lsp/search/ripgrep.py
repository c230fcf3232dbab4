"""Asking ripgrep for the names of files."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from pi_lsp.places import agent_dir
from pi_lsp.search.deadline import Deadline

_POLL_SECONDS = 0.05


def ripgrep_names(folder: Path, options: list[str], deadline: Deadline) -> list[str] | None:
    """What ripgrep lists with these options, relative to the folder. None if it is absent or refuses them."""
    from pi_lsp.processes import detached

    program = _program()
    if program is None:
        return None
    command = [program, "--no-config", "--no-messages", "--no-ignore-global", "--hidden", "--glob=!.git", "--null"]
    # Inside a repository this would also bring in the ignore files above it.
    if not any(os.path.lexists(above / ".git") for above in (folder, *folder.parents)):
        command.append("--no-require-git")
    pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    try:
        child = subprocess.Popen([*command, "--path-separator=/", *options, "."], cwd=folder, **pipes, **detached())
    except (OSError, ValueError):
        return None
    with child:
        try:
            output, complaint = _finished(child, deadline)
        finally:
            child.kill()
    # An unreadable file gives status 2 as well, but no complaint.
    if child.returncode not in (0, 1, 2) or (child.returncode == 2 and complaint):
        return None
    return [name.removeprefix("./") for name in os.fsdecode(output).split("\0")[:-1]]


def _finished(child: "subprocess.Popen[bytes]", deadline: Deadline) -> tuple[bytes, bytes]:
    while True:
        try:
            return child.communicate(timeout=min(_POLL_SECONDS, deadline.seconds_left()))
        except subprocess.TimeoutExpired:
            continue


def _program() -> str | None:
    """From PATH or from where Pi downloads it, and never from the current folder, which a repository fills."""
    name = "rg.exe" if sys.platform == "win32" else "rg"
    folders = [*filter(os.path.isabs, os.get_exec_path()), str(agent_dir() / "bin")]
    return next(filter(os.path.isfile, (os.path.join(folder, name) for folder in folders)), None)
