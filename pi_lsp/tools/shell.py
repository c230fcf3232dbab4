"""Running one command at a time in a new shell, and ending what it leaves behind."""

import asyncio
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import msgspec

from pi_lsp import windows
from pi_lsp.errors import ToolError
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.output import CommandOutput

if TYPE_CHECKING:
    import psutil

# How long output may trail the shell's exit. A background child can hold the pipe for ever.
_TRAILING_SECONDS = 0.25
# Git Bash silently cuts an argument at about 8 KB, which quoting can double. Linux refuses one of 128 KB.
_WINDOWS_ARGUMENT_BYTES = 4000
_ARGUMENT_BYTES = 100_000


class Finished(msgspec.Struct, frozen=True):
    """How a command ended."""

    output: str
    truncated: bool
    # None if the command timed out.
    exit_code: int | None


class Interrupted(asyncio.CancelledError):
    """The cancellation of a command, with what it had printed."""

    def __init__(self, output: str) -> None:
        self.output = output


class Shell:
    """Runs a session's commands, and keeps track of what they leave running."""

    def __init__(self, store: SettingsStore) -> None:
        self._store = store
        self._jobs: set[_Job] = set()

    async def run(
        self, command: str, *, timeout: float | None, max_bytes: int, stream: Callable[[str], None]
    ) -> Finished:
        settings = self._store.current()
        shell = find_shell(settings.shell_path, self._store.project)
        script = "\n".join(filter(None, [settings.shell_command_prefix, command]))
        output = CommandOutput(max_bytes, stream)
        job = _Job(output)
        starting = asyncio.ensure_future(self._start(job, shell, script))
        exit_code = None
        try:
            await asyncio.shield(starting)
            await asyncio.wait([job.exited], timeout=timeout)
            if job.exited.done():
                exit_code = job.exited.result()
            else:
                job.kill()
            await asyncio.wait([job.drained], timeout=_TRAILING_SECONDS)
        except asyncio.CancelledError:
            await asyncio.wait([starting])  # Else a shell that is just starting would escape.
            job.kill()
            raise Interrupted(output.finish()[0]) from None
        finally:
            job.output = None
            text, truncated = output.finish()
            self._jobs = {other for other in self._jobs if not other.is_over()}
        return Finished(text, truncated, exit_code)

    def close(self) -> None:
        for job in self._jobs:
            job.kill()
        self._jobs.clear()

    async def _start(self, job: "_Job", shell: str, script: str) -> None:
        from pi_lsp.processes import detached

        try:
            with _handed_over(shell, script) as (arguments, stdin):
                await asyncio.get_running_loop().subprocess_exec(
                    lambda: job,
                    *(shell, *arguments),
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    cwd=self._store.project,
                    env={"GIT_TERMINAL_PROMPT": "0", **os.environ},
                    **detached(),
                )
        except (OSError, ValueError) as error:
            raise ToolError(f"Cannot start {shell}: {error}.") from None
        self._jobs.add(job)


@contextmanager
def _handed_over(shell: str, script: str) -> Iterator[tuple[list[str], IO[bytes] | int]]:
    """The arguments and the standard input that make the shell run the whole script."""
    limit = _WINDOWS_ARGUMENT_BYTES if windows.is_windows() else _ARGUMENT_BYTES
    if len(os.fsencode(script)) <= limit and not windows.is_wsl_launcher(shell):
        yield ["-c", script], subprocess.DEVNULL
        return
    if "\0" in script:
        raise ValueError("embedded null byte")
    with tempfile.TemporaryFile() as file:
        # As one word, so that no command in it can read the rest of the script as its input.
        file.write(os.fsencode(f"eval {shlex.quote(script)} </dev/null\n"))
        file.seek(0)
        yield [], file


def find_shell(configured: str | None, project: Path) -> str:
    if configured:
        name = os.path.expanduser(configured)
        if found := shutil.which(project / name if os.path.dirname(name) else name):
            return str(found)
        raise ToolError(f"shellPath is {configured}, which is not a program. Correct it in settings.json.")
    others = (shutil.which(name) for name in ("/bin/bash", "bash", "sh"))
    if shell := windows.find_bash() if windows.is_windows() else next(filter(None, others), None):
        return shell
    raise ToolError("Bash was not found. Install it (Git for Windows has one), or set shellPath in settings.json.")


class _Job(asyncio.SubprocessProtocol):
    """A protocol and not a stream, because `Process.wait` also waits for the pipe to close."""

    def __init__(self, output: CommandOutput) -> None:
        from pi_lsp import processes  # psutil stays out of start-up.

        loop = asyncio.get_running_loop()
        # None once the command has returned. A background child's output is then read and dropped.
        self.output: CommandOutput | None = output
        self.exited: asyncio.Future[int] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()
        self._processes = processes
        self._transport: asyncio.SubprocessTransport | None = None
        self._watchdog: processes.Watchdog | None = None
        self._survivors: list[psutil.Process] = []

    def kill(self) -> None:
        if self._transport and not self.exited.done():
            self._processes.kill_tree(self._transport.get_pid())
        self._processes.kill(self._survivors)
        self._dismiss_watchdog()

    def is_over(self) -> bool:
        if not self.exited.done() or any(process.is_running() for process in self._survivors):
            return False
        self._dismiss_watchdog()
        return True

    def _dismiss_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.dismiss()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport
        self._watchdog = self._processes.Watchdog(transport.get_pid())
        # A loop cancels its tasks as it shuts down, which is the last chance to close a pipe still held open.
        self._closer = asyncio.create_task(asyncio.wait([self.drained]))
        self._closer.add_done_callback(lambda _: transport.close())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if self.output:
            self.output.add(data)

    def process_exited(self) -> None:
        assert self._transport
        self._survivors = self._processes.started_by(self._transport.get_pid())
        code = self._transport.get_returncode() or 0
        self.exited.set_result(128 - code if code < 0 else code)  # As shells report a signal.

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)
