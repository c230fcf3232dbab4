"""Finding and ending all that a shell started."""

import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress

import psutil


def started_by(shell_pid: int) -> list[psutil.Process]:
    """The shell and its offspring, orphans included. Call it while the id cannot have been reused."""
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if _belongs(pid, shell_pid):
                found.append(psutil.Process(pid))
    return _with_descendants(found)


def kill_tree(shell_pid: int) -> None:
    # Listed first: a child in a session of its own is only found through a living parent.
    processes = started_by(shell_pid)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(shell_pid, signal.SIGKILL)  # One signal, which a forking loop cannot outrun.
    kill(processes)


def kill(processes: Iterable[psutil.Process]) -> None:
    """psutil checks each one's start time, so a stranger that inherited an id is safe."""
    for process in _with_descendants(processes):
        with suppress(psutil.Error):
            process.kill()


def _belongs(pid: int, shell_pid: int) -> bool:
    if sys.platform == "win32":
        # An orphan keeps its parent's id, which an earlier process may have had too.
        process = psutil.Process(pid)
        return shell_pid in (pid, process.ppid()) and process.create_time() >= psutil.Process().create_time()
    return os.getsid(pid) == shell_pid


def _with_descendants(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    found: dict[psutil.Process, None] = {}
    for process in processes:
        if process not in found:
            with suppress(psutil.Error):
                found |= dict.fromkeys([process, *process.children(recursive=True)])
    return list(found)
