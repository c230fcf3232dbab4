"""The Pi process that is kept for requests. `pi_scripts/kept_pi.ts` is the other end."""

import asyncio
import json
import os
from asyncio.subprocess import Process
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from pi_lsp import processes
from pi_lsp.models.child import running, within
from pi_lsp.models.failures import scrub
from pi_lsp.models.model import ProviderError
from pi_lsp.models.pi.link import PiLink, parse_line
from pi_lsp.places import make_private_dir, state_dir
from pi_lsp.session.messages import as_text

START_SECONDS = 60
# Pi may be saving a renewed sign-in, which a kill would lose.
_EXIT_SECONDS = 2
_COMPLAINT_BYTES = 10_000
_SCRIPT = Path(__file__).parents[2] / "pi_scripts" / "kept_pi.ts"
_CHANNEL = "pi-lsp"
# The user's own extensions still load, because one of them may be the provider.
_BARE = (
    *("--mode", "rpc", "--no-session", "--no-tools", "--no-mcp", "--no-approve"),
    *("--no-context-files", "--no-skills", "--no-prompt-templates", "--no-themes"),
)


class KeptPi:
    """Starts Pi when it is needed, and again after it has died or its setup has changed."""

    def __init__(self, agent_dir: Path, secrets: Callable[[], Iterable[str]]) -> None:
        self._agent_dir = agent_dir
        self._secrets = secrets
        self._current: _PiProcess | None = None
        self._living: set[_PiProcess] = set()

    @asynccontextmanager
    async def link(self, program: str, setup: str, *, keep: bool) -> AsyncIterator[PiLink]:
        """A link to a Pi that has read this `setup`. Unless some user says `keep`, Pi ends after the last one."""
        if self._current and (self._current.setup != setup or self._current.task.done() or self._current.ending):
            self.retire()
        if not self._current:
            started = self._current = _PiProcess(program, self._agent_dir, setup, self._secrets)
            self._living.add(started)
            started.task.add_done_callback(lambda _: self._living.discard(started))
        process = self._current
        process.users += 1
        process.kept = process.kept or keep
        try:
            yield await process.ready()
        finally:
            process.users -= 1
            if not process.users and not (process.kept and process is self._current):
                process.stop()

    def retire(self) -> None:
        """Give later requests a new Pi. Those under way finish first."""
        process, self._current = self._current, None
        if process and not process.users:
            process.stop()

    async def aclose(self) -> None:
        self._current = None
        for process in self._living:
            process.stop()
        await asyncio.gather(*(process.task for process in self._living), return_exceptions=True)


class _PiProcess:
    """One Pi, from its start to its end, and the lines to and from it."""

    def __init__(self, program: str, agent_dir: Path, setup: str, secrets: Callable[[], Iterable[str]]) -> None:
        self.setup = setup
        self.users = 0
        self.kept = False
        self.ending = False
        self._secrets = secrets
        self._link = PiLink(self._send)
        self._child: Process | None = None
        # Requests wait here until the script asks for the next, in the dialog with this id.
        self._unsent: deque[str] = deque()
        self._open_dialog: str | None = None
        self._listening = False
        self._settled = asyncio.Event()
        self._complaint = b""
        self.task = asyncio.create_task(self._run(program, agent_dir))
        self.task.add_done_callback(self._ended)

    async def ready(self) -> PiLink:
        try:
            await within(START_SECONDS, self._settled.wait())
        except TimeoutError:
            self._complaint = f"it took more than {START_SECONDS} seconds".encode()
            self.stop()
        if not self._listening:
            remedy = "Check that `pi` works in a terminal, and is up to date."
            raise ProviderError(f"Pi did not start: {self._last_words()}. {remedy}", "refused")
        return self._link

    def stop(self) -> None:
        if not self.ending:
            self.ending = True
            self.task.cancel()

    async def _run(self, program: str, agent_dir: Path) -> None:
        # An empty folder, so that nothing is loaded from any project.
        folder = state_dir() / "pi"
        command = [program, *_BARE, "--extension", str(_SCRIPT)]
        environment = {**os.environ, "PI_CODING_AGENT_DIR": str(agent_dir), "PI_LSP_CHILD": "1"}
        try:
            make_private_dir(folder)
            async with running(command, folder, environment, **processes.detached()) as child:
                await self._attend(child)
        except (OSError, ValueError) as error:
            self._complaint = str(error).encode(errors="replace")

    async def _attend(self, child: Process) -> None:
        assert child.stdin and child.stdout
        self._child = child
        watchdog = processes.Watchdog(child.pid)
        complaints = asyncio.create_task(self._hear_complaints(child))
        try:
            while line := await child.stdout.readline():
                self._read(line)
        finally:
            self.ending = True
            child.stdin.close()
            try:
                await asyncio.wait([complaints], timeout=_EXIT_SECONDS)
            finally:
                complaints.cancel()
                processes.kill_tree(child.pid)
                watchdog.dismiss()

    async def _hear_complaints(self, child: Process) -> None:
        assert child.stderr
        while chunk := await child.stderr.read(1 << 16):
            # The start says what went wrong. Far more is kept than shown, so that no key is cut in two.
            self._complaint = (self._complaint + chunk)[:_COMPLAINT_BYTES]

    def _ended(self, task: object) -> None:
        self._settled.set()
        self._link.lose(f"Pi stopped in the middle of a request: {self._last_words()}.")

    def _last_words(self) -> str:
        return scrub(self._complaint.decode(errors="replace"), self._secrets()).rstrip(".") or "no reason given"

    def _read(self, line: bytes) -> None:
        record = parse_line(line)
        if record.get("type") != "extension_ui_request":
            return
        if record.get("statusKey") == _CHANNEL:
            self._link.receive(as_text(record.get("statusText")))
        elif record.get("method") == "input" and record.get("title") == _CHANNEL:
            self._open_dialog, self._listening = as_text(record.get("id")), True
            # Whatever it has said so far did not stop it.
            self._complaint = b""
            self._settled.set()
            self._flush()

    def _send(self, line: str) -> None:
        self._unsent.append(line)
        self._flush()

    def _flush(self) -> None:
        if self._unsent and self._open_dialog and self._child and self._child.stdin and not self.ending:
            answer = {"type": "extension_ui_response", "id": self._open_dialog, "value": self._unsent.popleft()}
            self._open_dialog = None
            self._child.stdin.write(json.dumps(answer).encode() + b"\n")
