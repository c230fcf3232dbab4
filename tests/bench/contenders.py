"""The two programs behind one interface, each in a private home."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from tests.support.client import Client, LspError
from tests.support.local import configure
from tests.support.pi import EXTENSION, Pi
from tests.support.places import RIGS


class Ours:
    name = "pi-lsp"

    def __init__(self, project):
        self.client = Client(project)
        self.process = self.client.process

    def close(self):
        self.client.close()

    def open(self, path):
        return self.client.run("openSession", path=str(path))["contextTokens"]

    def tree(self):
        return self.client.run("tree")

    def prompt(self, text):
        self.client.start("prompt", text=text).result(600)

    def compact(self):
        try:
            return bool(self.client.run("compact"))
        except LspError:
            return False


class Peer:
    name = "Pi"

    arguments = ()

    def __init__(self, project):
        self.pi = Pi(project, *self.arguments)
        self.process = self.pi.process
        self.pi.call("get_state")

    def close(self):
        self.pi.__exit__()

    def open(self, path):
        self.pi.call("switch_session", sessionPath=str(path))
        return self.pi.call("get_session_stats").get("contextUsage", {}).get("tokens")

    def tree(self):
        """Left unparsed: it nests as deeply as the session is long, and parsing is not Pi's time."""
        self.pi.send("get_tree")
        response = next(line for line in self.process.stdout if b'"get_tree"' in line[:200])
        assert b'"success":true' in response[:200]

    def prompt(self, text):
        self.pi.prompt(text)

    def compact(self):
        try:
            return bool(self.pi.call("compact"))
        except AssertionError:
            return False


class Inside(Peer):
    name = "Pi with our extension"
    arguments = ("-e", EXTENSION)


CONTENDERS = (Peer, Ours)
ALL_THREE = (Peer, Inside, Ours)


@contextmanager
def private_home(**settings):
    """Yields the project and the agent folder."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        project, agent_dir = home / "project", home / ".pi" / "agent"
        project.mkdir()
        agent_dir.mkdir(parents=True)
        configure(agent_dir, retry={"baseDelayMs": 1}, cacheWarming="off", **settings)
        env = {key: value for key, value in os.environ.items() if key in ("PATH", "SYSTEMROOT", "TMPDIR", "TEMP")}
        env |= {"HOME": str(home), "USERPROFILE": str(home), "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(home)}
        with patch.dict(
            os.environ, env | {"PI_OFFLINE": "1", "TIKTOKEN_CACHE_DIR": str(RIGS / "tiktoken")}, clear=True
        ):
            yield project, agent_dir
