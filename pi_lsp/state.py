"""Small files that outlive the process: what the user typed, saw or chose, outside any session's history."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import xxhash

from pi_lsp.places import replacing, state_dir

T = TypeVar("T")


def folder_of(subject: Path) -> Path:
    """Where the state of a session file, or of a project folder, is kept."""
    return state_dir() / "state" / name_for(os.path.normcase(subject))


def name_for(key: str) -> str:
    """A file name that stands for any text."""
    return xxhash.xxh3_128_hexdigest(os.fsencode(key))


def load(path: Path, shape: type[T]) -> T | None:
    """None if the file is absent or unreadable."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=shape)
    return None


def save(path: Path, value: object) -> bool:
    """Whether it was saved. A full disk must not stop work that can go on from memory."""
    try:
        with replacing(path) as file:
            file.write(msgspec.json.encode(value))
    except (OSError, UnicodeError):
        return False
    return True


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def forget(subject: Path) -> None:
    """Remove all the state of a session that has been deleted."""
    shutil.rmtree(folder_of(subject), ignore_errors=True)
