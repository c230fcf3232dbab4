"""Whether an open file's newest text is in the editor or on disk."""

import codecs
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from pi_lsp.settings.files import read_start

MAX_EDITABLE_BYTES = 10_000_000

# "unsaved": only the buffer has changed. "outdated": only the file has. "conflict": both have.
Standing = Literal["same", "unsaved", "outdated", "conflict"]


class _Tracked(msgspec.Struct):
    text: str
    # The fingerprint of the file when the buffer was last in step with it. None if there was no file.
    base: int | None
    stamp: object
    # That and each later version of the file. A buffer that holds one of them has nothing of the user's.
    versions: set[int | None] = msgspec.field(default_factory=set)


class Buffers:
    """Follows each open buffer from the moment that it opens, since neither side alone says which is newer."""

    def __init__(self) -> None:
        self._open: dict[Path, _Tracked] = {}

    def in_step(self, path: Path, text: str) -> None:
        """The editor has just loaded or saved the file."""
        stamp, base = _stamp(path), _fingerprint(_read(path))
        self._open[path] = _Tracked(text, base, stamp, {base})

    def changed(self, path: Path, text: str) -> None:
        tracked = self._open.get(path)
        if tracked is None:
            self.in_step(path, text)
            return
        earlier, tracked.text = tracked.text, text
        if _stamp(path) != tracked.stamp:
            # The editor may have reloaded the file, or saved it without saying so.
            on_disk = _fingerprint(_read(path))
            tracked.versions.add(on_disk)
            if on_disk in (_fingerprint(text), _fingerprint(earlier)):
                self.in_step(path, text)

    def closed(self, path: Path) -> None:
        self._open.pop(path, None)

    def standing(self, path: Path, text: str, disk: bytes | None) -> Standing:
        """How the buffer's text stands to these contents of its file."""
        tracked, in_editor, on_disk = self._open.get(path), _fingerprint(text), _fingerprint(disk)
        if in_editor == on_disk:
            self._open[path] = _Tracked(text, on_disk, None, {on_disk})
            return "same"
        if tracked is None or on_disk == tracked.base:
            return "unsaved"
        tracked.versions.add(on_disk)
        return "outdated" if in_editor in tracked.versions else "conflict"


def _fingerprint(content: str | bytes | None) -> int | None:
    """The same for a file and for its buffer, whatever the editor makes of marks and line endings."""
    if content is None:
        return None
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hash(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").removesuffix(b"\n"))


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        return read_start(path, MAX_EDITABLE_BYTES + 1)
    return None


def _stamp(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None
