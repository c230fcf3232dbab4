"""The command line, as a process."""

import os
import subprocess
import sys
from subprocess import PIPE


def started(*arguments, cwd, env=None, **streams):
    command = [sys.executable, "-m", "pi_lsp", *map(str, arguments)]
    env = os.environ | {"PYTHONIOENCODING": "utf-8"} | (env or {})
    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams
    return subprocess.Popen(command, cwd=cwd, env=env, encoding="utf-8", **streams)


def cli(*arguments, cwd, input="", **env):
    with started(*arguments, cwd=cwd, env=env) as process:
        output = process.communicate(input)
    return subprocess.CompletedProcess(process.args, process.returncode, *output)
