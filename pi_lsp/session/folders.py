"""A project's sessions: where they are, listing, forking and deleting."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from pi_lsp import cache, state
from pi_lsp.errors import SessionError
from pi_lsp.places import agent_dir
from pi_lsp.session.index import CHUNK_BYTES
from pi_lsp.session.lines import MAX_LINE_BYTES, decode_entry, read_header, reading
from pi_lsp.session.log import Log, Stamp
from pi_lsp.session.messages import as_text, normalize, text_of
from pi_lsp.session.notes import label_entry, labels_of, pins_to_carry
from pi_lsp.session.search import find_backwards
from pi_lsp.session.store import Session
from pi_lsp.windows import spellings

_FIRST_MESSAGE_CHARS = 200
_NAME_MARK = b'session_info"'


class Listed(msgspec.Struct):
    path: bytes
    stamp: Stamp
    cwd: str
    name: str | None
    first_message: str


def session_folder(project: Path, configured: str | None) -> Path:
    if chosen := os.environ.get("PI_CODING_AGENT_SESSION_DIR") or configured:
        return project / os.path.expanduser(chosen)
    names = (re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", spelling)) for spelling in spellings(project))
    folders = [agent_dir() / "sessions" / f"--{name}--" for name in names]
    return next(filter(os.path.isdir, folders), folders[0])


def list_sessions(folder: Path, project: Path) -> list[Listed]:
    """Newest first. A folder that several projects share gives only this project's sessions."""
    folder = folder.resolve()
    remembered = cache.load("list", str(folder), list[Listed]) or []
    known = {listed.path: listed for listed in remembered}
    sessions, settled = [], []
    for path in sorted(folder.glob("*.jsonl")):
        with suppress(SessionError, OSError):
            stamp, listed = Stamp.of(path.stat()), known.get(bytes(path))
            if listed is None or listed.stamp != stamp:
                provable = stamp.settled
                listed = _describe(path, stamp)
                if provable:
                    settled.append(listed)
            else:
                settled.append(listed)
            sessions.append(listed)
    if settled != remembered:
        cache.save("list", str(folder), settled)
    foreign = {cwd for cwd in {listed.cwd for listed in sessions} if _is_foreign(folder, cwd, project)}
    ours = [listed for listed in sessions if listed.cwd not in foreign]
    return sorted(ours, key=lambda listed: (listed.stamp.modified, listed.path), reverse=True)


def latest_session(folder: Path, project: Path) -> Path | None:
    """The first of `list_sessions`, found without reading the others."""
    modified = {}
    for path in folder.glob("*.jsonl"):
        with suppress(OSError):
            modified[path] = path.stat().st_mtime_ns
    for path in sorted(modified, key=lambda path: (modified[path], path), reverse=True):
        with suppress(SessionError), reading(path) as file:
            if not _is_foreign(folder, read_header(file)[0].cwd, project):
                return path
    return None


def fork_session(log: Log, positions: list[int], folder: Path, project: Path, origin: str = "") -> Session:
    """A new session that holds these entries, with their ids, parents, labels and pins."""
    fork = Session.blank(folder, project, {"parentSession": str(log.path)} | ({"origin": origin} if origin else {}))
    with fork.writing() as batch:
        for position, entry in zip(positions, log.entries(positions), strict=True):
            batch.move_to(log.id_at(log.parent(position)))
            batch.add(entry, entry["id"])
    # Labels and pins belong to the file, so some were set or cleared from other branches.
    labels, copied = labels_of(log), labels_of(fork.log)
    wanted = {log.ids[position]: label for position, label in labels.items() if log.ids[position] in fork.log.by_id}
    present = {fork.log.ids[position]: label for position, label in copied.items()}
    fork.append(
        *(label_entry(id_, wanted.get(id_)) for id_ in wanted | present if wanted.get(id_) != present.get(id_)),
        *pins_to_carry(log, fork.log),
    )
    return fork


def delete_session(path: Path) -> None:
    """Move the session, and the originals of its migration, to the trash."""
    from send2trash import send2trash

    with reading(path) as file:
        read_header(file)
    backup = re.compile(re.escape(path.name) + r"\.v\d(-\d+)?\.bak")
    try:
        send2trash([path, *(other for other in path.parent.iterdir() if backup.fullmatch(other.name))])
    except OSError as error:
        raise SessionError(f"Cannot move {path} to the trash: {error}. It was left in place.") from None
    state.forget(path)
    cache.forget(str(path))
    cache.forget(str(path.parent))


def _is_foreign(folder: Path, cwd: str, project: Path) -> bool:
    shared = folder.resolve().parent != (agent_dir() / "sessions").resolve()
    return shared and os.path.isdir(cwd) and os.path.realpath(cwd) != str(project)


def _describe(path: Path, stamp: Stamp) -> Listed:
    with reading(path) as file:
        header, _ = read_header(file)
        first_message = _first_message(file)
        return Listed(bytes(path), stamp, header.cwd, _last_name(file, stamp.size), first_message)


def _first_message(file: BinaryIO) -> str:
    while line := file.readline(MAX_LINE_BYTES):
        if b'"user"' in line:
            message = normalize((decode_entry(line) or {}).get("message"))
            if message["role"] == "user" and (text := text_of(message).strip()):
                return text[:_FIRST_MESSAGE_CHARS]
    return ""


def _last_name(file: BinaryIO, size: int) -> str | None:
    """Searches the bytes from the end, since a name can be anywhere and most files have none."""
    for offset, _ in find_backwards(file, size, [_NAME_MARK]):
        start = max(offset - 4096, 0)
        file.seek(start)
        file.seek(start + file.read(offset - start).rfind(b"\n") + 1)
        entry = decode_entry(file.readline(CHUNK_BYTES)) or {}
        if entry.get("type") == "session_info":
            return as_text(entry.get("name")).strip() or None
    return None
