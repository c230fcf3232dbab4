"""A terminal program under tmux, on a socket of its own. A socket's path has to be short."""

import os
import shlex
import shutil
import subprocess
import tempfile

import pytest

from tests.support.client import eventually
from tests.support.places import path_with_rigs

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


class Tmux:
    def __init__(self, command, cwd, columns=120, lines=45):
        self._folder = tempfile.TemporaryDirectory()
        self._command = ["tmux", "-u", "-f", os.devnull, "-S", f"{self._folder.name}/tmux"]
        program = shlex.join(["env", f"PATH={path_with_rigs()}", *map(str, command)])
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(lines), "-c", cwd, program)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            print(self.screen())
        self.tmux("kill-server")
        self._folder.cleanup()

    def tmux(self, *arguments):
        return subprocess.run([*self._command, *arguments], capture_output=True, encoding="utf-8").stdout

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def press(self, *keys, until):
        self.keys(*keys)
        self.shows(until)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, text):
        return eventually(lambda: text in (screen := self.screen()) and screen)
