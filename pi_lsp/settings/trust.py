"""Decisions about projects, in the trust.json that Pi reads and writes too."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pi_lsp.errors import SettingsError
from pi_lsp.places import make_private_dir, replacing
from pi_lsp.settings.files import JsonMistake, parse_object, read_json_text
from pi_lsp.settings.validation import key_name
from pi_lsp.windows import spellings

LOCK_WAIT_SECONDS = 2.0
# The lock is held for one small write, so an older one was left by a process that died.
_STALE_SECONDS = 30


def saved_decision(trust_file: Path, project: Path) -> bool | None:
    """The decision for the project or its nearest ancestor. Raises SettingsError if the file is damaged."""
    decisions = _read(trust_file)
    for folder in (project, *project.parents):
        found = [decisions[name] for name in _names_of(folder, decisions) if decisions[name] is not None]
        if found:
            return all(found)
    return None


def save_decision(trust_file: Path, project: Path, trusted: bool) -> None:
    try:
        make_private_dir(trust_file.parent)
        with _locked(trust_file):
            decisions = _read(trust_file)
            decisions |= dict.fromkeys([spellings(project)[0], *_names_of(project, decisions)], trusted)
            # Resolved, so that a link into the user's dotfiles stays a link.
            with replacing(trust_file.resolve()) as file:
                file.write(json.dumps(decisions, indent=2, sort_keys=True).encode() + b"\n")
    except OSError as error:
        raise SettingsError(f"Cannot write {trust_file}: {error.strerror}.") from None


def _names_of(folder: Path, decisions: dict[str, Any]) -> list[str]:
    """The keys that name this folder. On Windows they may differ in letter case, or go through a mapped drive."""
    wanted = {os.path.normcase(name) for name in spellings(folder)}
    return [name for name in decisions if os.path.normcase(name) in wanted]


def _read(trust_file: Path) -> dict[str, Any]:
    try:
        text = read_json_text(trust_file) or ""
        decisions = parse_object(text)
        for folder, decision in decisions.items():
            if not isinstance(decision, bool | None):
                line = text.count("\n", 0, max(0, text.find(json.dumps(folder, ensure_ascii=False)))) + 1
                raise JsonMistake(f"{key_name((folder,))} must be true, false or null.", line=line)
    except JsonMistake as mistake:
        raise SettingsError(
            f"{trust_file}, line {mistake.line}: {mistake} No project is trusted until this is mended."
        ) from None
    return decisions


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Pi's lock is a directory. The plain file that filelock would leave under that name breaks Pi."""
    lock = path.with_name(f"{path.name}.lock")
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        with suppress(FileExistsError):
            lock.mkdir()
            break
        with suppress(OSError):
            if time.time() - lock.stat().st_mtime > _STALE_SECONDS:
                lock.rmdir()
        if time.monotonic() > deadline:
            raise SettingsError(f"{path} is locked. Try again, or remove {lock} if Pi is not running.")
        time.sleep(0.02)
    try:
        yield
    finally:
        lock.rmdir()
