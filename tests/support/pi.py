"""Installed Pi, as a library and as a running program."""

import json
import os
import subprocess
from pathlib import Path

import psutil

from tests.support.client import eventually
from tests.support.places import NODE, PI_PACKAGE, ROOT, path_with_rigs

EXTENSION = ROOT / "pi_lsp" / "pi_scripts"


def pi_reads(jobs):
    """Pi's context and plan for each (path, keepRecentTokens)."""
    asked = json.dumps([{"path": str(path), "keep": keep} for path, keep in jobs])
    command = [NODE, Path(__file__).with_name("pi_oracle.mjs"), PI_PACKAGE]
    return json.loads(subprocess.run(command, input=asked.encode(), stdout=subprocess.PIPE, check=True).stdout)


def pi_command(*arguments):
    program = json.loads((PI_PACKAGE / "package.json").read_text())["bin"]["pi"]
    return [NODE, PI_PACKAGE / program, *arguments]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Pi:
    """`pi --mode rpc`, under the current environment's home."""

    def __init__(self, cwd, *arguments, path=None, trust="--approve"):
        # What extensions have shown the user.
        self.notices, self.status = [], None
        self.process = subprocess.Popen(
            pi_command("--mode", "rpc", trust, *arguments),
            cwd=cwd,
            env=os.environ | {"PATH": path or path_with_rigs()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=1 << 20,
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            children = psutil.Process(self.process.pid).children()
        except psutil.NoSuchProcess:
            children = []
        self.process.kill()
        self.process.communicate()
        # Our extension's child writes its caches as it ends.
        eventually(lambda: all(map(has_ended, children)))

    def send(self, type, **fields):
        self.process.stdin.write(json.dumps({"type": type, **fields}).encode() + b"\n")
        self.process.stdin.flush()

    def call(self, type, **fields):
        self.send(type, **fields)
        response = self.wait_for("response")
        assert response["success"], response
        return response.get("data")

    def prompt(self, message):
        self.call("prompt", message=message)
        self.wait_for("agent_settled")

    def command(self, text):
        """Run an extension's command, and return what it said."""
        self.notices.clear()
        self.call("prompt", message=text)
        return "\n".join(self.notices)

    def wait_for(self, type):
        for line in self.process.stdout:
            event = json.loads(line)
            if event.get("method") == "notify":
                self.notices.append(event["message"])
            elif event.get("method") == "setStatus":
                self.status = event.get("statusText")
            if event["type"] == type:
                return event
        raise AssertionError(f"Pi exited before {type}")
