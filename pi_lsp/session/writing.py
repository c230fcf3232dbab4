"""The writes that a session file can undergo: creation, appending, and one migration."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from xxhash import xxh3_64_intdigest

from pi_lsp.errors import SessionError
from pi_lsp.places import make_private_dir, replacing, state_dir
from pi_lsp.session.lines import VERSION, decode_entry, encode
from pi_lsp.session.log import Log, Stamp

_LOCK_SECONDS = 30
# Sessions share a fixed set of lock files, so that none are left lying beside them.
_LOCKS = 64


@contextmanager
def locked(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # Slow to import, and only writers need it.

    folder = state_dir() / "locks"
    number = xxh3_64_intdigest(os.fsencode(os.path.normcase(path))) % _LOCKS
    with ExitStack() as stack:
        try:
            make_private_dir(folder)
            lock = FileLock(folder / f"{number}.lock", mode=0o600)
            stack.enter_context(lock.acquire(timeout=_LOCK_SECONDS, poll_interval=0.002))
        except Timeout:
            raise SessionError(f"Another pi-lsp has kept {path} locked for too long. Try again.") from None
        except OSError as error:
            raise SessionError(f"Cannot lock {path} through {folder}: {error.strerror}.") from None
        yield


def create_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def append_bytes(path: Path, body: bytes) -> None:
    """Append all of the body, on a line of its own, or none of it."""
    # Append mode, so that a line from Pi, which takes no lock, is never overwritten.
    with open(path, "a+b", buffering=0, opener=_without_creating) as file:
        size = file.seek(-1, io.SEEK_END) + 1
        whole = memoryview(body if file.read(1) == b"\n" else b"\n" + body)
        written = 0
        try:
            while written < len(whole):
                written += file.write(whole[written:])
        except OSError:
            with suppress(OSError):
                if os.fstat(file.fileno()).st_size == size + written:  # Else Pi has written too.
                    file.truncate(size)
            raise


def flush_to_disk(path: Path) -> None:
    """Make what was appended safe from a power cut, as far as the system allows."""
    with suppress(OSError), path.open("r+b") as file:
        os.fsync(file.fileno())


def migrate(log: Log) -> None:
    """Rewrite a version 1 or 2 file as version 3. The original stays beside it."""
    path, index = log.path, log.index
    positions = {offset: position for position, offset in enumerate(index.offsets)}
    entries = log.entries(range(len(log)))
    with replacing(path) as new:
        # Opened for writing, so that a read-only file is refused and not replaced.
        with path.open("r+b") as old:
            header = decode_entry(old.read(index.stretches[0][0]).strip(b"\xef\xbb\xbf \t\r\n")) or {}
            new.write(encode({"type": "session", "version": VERSION} | header | {"version": VERSION}))
            offset = old.tell()
            for line in old:
                entry = next(entries) if offset in positions else None
                new.write(encode(entry) if entry else line)
                offset += len(line)
        next(entries, None)
        new.flush()
        os.fsync(new.fileno())
        _keep_original(path, index.header.version)
        if Stamp.at(path) != log.stamp:
            raise SessionError(f"{path} changed while it was being migrated. Try again.")


def _keep_original(path: Path, version: int) -> None:
    names = (f"{path.name}.v{version}{f'-{number}' if number > 1 else ''}.bak" for number in count(1))
    backup = next(path.with_name(name) for name in names if not os.path.lexists(path.with_name(name)))
    with replacing(backup) as copy, path.open("rb") as original:
        shutil.copyfileobj(original, copy)
        copy.flush()
        os.fsync(copy.fileno())


def _without_creating(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_CREAT)
