"""Finding and ending all that a child process started, even if we are killed first."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil

# A process id and its start time, which together are never reused.
ProcessId = tuple[int, float]


class Watchdog:
    """Ends a child and all that it started when this process ends, however it dies.

    It is another process, which waits on a pipe that only the operating system has to close.
    """

    def __init__(self, pid: int) -> None:
        started = 0.0
        with suppress(psutil.Error):
            started = psutil.Process(pid).create_time()
        command = [sys.executable, "-P", "-m", __name__, str(pid), repr(started)]
        if sys.platform != "win32":
            # A shell does the waiting, since it starts far sooner than Python.
            command = ["/bin/sh", "-c", 'read _ || exec "$@"', "sh", *command]
        silent: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, **silent, **detached())

    def dismiss(self) -> None:
        """Let it go, once the child has been ended or has left nothing running."""
        if self._process.returncode is None:
            self._process.communicate(b"\n")


def detached() -> dict[str, Any]:
    """The options that start a child in a group of its own, with no window."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def this_process() -> ProcessId:
    return os.getpid(), psutil.Process().create_time()


def is_alive(process_id: ProcessId) -> bool:
    pid, started = process_id
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # A start time is worked out from the clock, so two readings of it can differ a little.
        return abs(process.create_time() - started) < 2 and process.status() != psutil.STATUS_ZOMBIE
    return False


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


def _watch(pid: int, started: float) -> None:
    dismissed = sys.stdin.readline()
    with suppress(psutil.Error):
        if abs(psutil.Process(pid).create_time() - started) >= 2:
            return  # A stranger has the id now.
    if not dismissed:
        kill_tree(pid)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), float(sys.argv[2]))
