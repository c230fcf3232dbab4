"""Where files live: Pi's where Pi has them, ours in the platform's folders."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import platformdirs


def agent_dir() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser().absolute()


def cache_dir() -> Path:
    """Everything under it is private to the user and safe to delete."""
    return platformdirs.user_cache_path("pi-lsp", appauthor=False)


def state_dir() -> Path:
    """What must outlive the process but is no part of a session's history. It is private to the user."""
    return platformdirs.user_state_path("pi-lsp", appauthor=False)


def offline() -> bool:
    return bool(os.environ.get("PI_OFFLINE"))


def make_private_dir(path: Path) -> None:
    """`mkdir(parents=True)` would give the missing parents default permissions."""
    for folder in reversed([path, *path.parents]):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a private file that takes the place of `path` whole, or not at all."""
    make_private_dir(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            yield file
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)
