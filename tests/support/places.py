"""Where the real programs and the shared sessions are."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RIGS = ROOT / ".rigs"
SESSIONS = ROOT.parent / "shared" / "sessions"
NODE = RIGS / "conda" / "bin" / "node"
PI_PACKAGE = RIGS / "pi" / "node_modules" / "@earendil-works" / "pi-coding-agent"

needs_sessions = pytest.mark.skipif(not SESSIONS.is_dir(), reason="../shared/sessions is absent")


def path_with_rigs():
    """A PATH that finds pi-lsp, Pi, Node, Neovim, Helix and llama-server."""
    first = [Path(sys.executable).parent, RIGS / "pi" / "node_modules" / ".bin", NODE.parent]
    return os.pathsep.join([*map(str, first), os.environ["PATH"]])


def copy_session(name, folder):
    return Path(shutil.copyfile(SESSIONS / name, folder / Path(name).name))
