"""Files as the user has them now, in the editor or on disk."""

import codecs
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from pi_lsp.buffers import MAX_EDITABLE_BYTES, Standing
from pi_lsp.errors import ToolError
from pi_lsp.frontend import Frontend
from pi_lsp.places import replacing
from pi_lsp.settings.files import read_start
from pi_lsp.tools.replacements import line_ending, with_ending


class Document(msgspec.Struct, frozen=True):
    """A file's newest text, with where that is."""

    path: Path
    # None if there is no such file.
    disk: bytes | None
    buffer: str | None
    standing: Standing = "same"

    @property
    def in_editor(self) -> bool:
        """Whether the buffer holds the newest text. It does not once the file has been moved or deleted."""
        gone = self.disk is None and self.standing == "conflict"
        return self.buffer is not None and self.standing != "outdated" and not gone

    @property
    def data(self) -> bytes:
        return (self.buffer or "").encode(errors="replace") if self.in_editor else self.disk or b""

    @property
    def exists(self) -> bool:
        return self.in_editor or self.disk is not None

    @property
    def too_large(self) -> bool:
        """If so, `data` is only the start of the file."""
        return not self.in_editor and len(self.data) > MAX_EDITABLE_BYTES

    def text(self) -> str:
        """Raises ToolError for a file that could not be written back unharmed."""
        if self.too_large:
            raise ToolError(f"{self.path} is over {MAX_EDITABLE_BYTES:,} bytes. Change it with a command.")
        return (self.buffer or "") if self.in_editor else _decode(self.data, self.path)


class Documents:
    """Loads and stores files without ever replacing newer text, on disk or in the editor."""

    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend

    def load(self, path: Path) -> Document:
        try:
            disk = read_start(path, MAX_EDITABLE_BYTES + 1)
        except FileNotFoundError:
            disk = None
        buffer = self._frontend.buffer(path)
        return Document(path, disk, buffer, "same" if buffer is None else self._frontend.standing(path, disk))

    def peek(self, path: Path) -> Document | None:
        """Like `load`, but None for a file that cannot be read."""
        with suppress(OSError):
            return self.load(path)
        return None

    async def store(self, document: Document, text: str) -> None:
        """Put `text` in place of the document, unless that has changed since it was loaded."""
        path, disk = document.path, document.disk or b""
        if document.disk is not None and not os.access(path, os.W_OK):
            raise ToolError(f"{path} is read-only.")
        if document.standing == "conflict":
            raise ToolError(
                f"{path} has unsaved text in the editor and has also changed on disk, so it was left alone. "
                "Ask the user to save or reload it."
            )
        bom = codecs.BOM_UTF8 if disk.startswith(codecs.BOM_UTF8) else b""
        # Encoding comes first, so that text which cannot be saved never reaches the buffer.
        data = bom + text.encode().removeprefix(bom)
        latest = self.load(path)
        if (latest.disk, latest.data) != (document.disk, document.data):
            raise ToolError(f"{path} changed just now, so it was left alone. Read it again.")
        if latest.in_editor:
            await self._store_in_editor(latest, text, data)
            return
        _write_whole(path, data)
        # An editor that saves would take this edit for unsaved text, and reloads the file by itself.
        if latest.buffer is not None and not self._frontend.saves:
            await self._frontend.edit_buffer(path, latest.buffer, text)

    async def _store_in_editor(self, document: Document, text: str, data: bytes) -> None:
        path = document.path
        if not await self._frontend.edit_buffer(path, document.buffer or "", text):
            raise ToolError(f"The editor refused the edit: {path} changed just now, or is read-only. Read it again.")
        unchanged = self.load(path).disk == document.disk
        if unchanged and not self._frontend.saves:
            _save_for_editor(path, data, document.disk or b"")
        elif not (unchanged and await self._frontend.save_buffer(path)):
            raise ToolError(
                f"The change to {path} is in the editor, but the editor did not save it: the file may be newer. "
                "Commands still see the file on disk. Ask the user to save it."
            )
        self.load(path)  # Notes that the buffer and the file are in step.


def _save_for_editor(path: Path, data: bytes, disk: bytes) -> None:
    """Write the file as its editor would. A buffer does not say how it is encoded, or always how its lines end."""
    try:
        ending = line_ending(_decode(disk, path))
    except ToolError:
        raise ToolError(f"{path} was changed in the editor only. Ask the user to save it.") from None
    _write_whole(path, with_ending(data.decode(), ending).encode() if ending == "\r\n" else data)


def _decode(data: bytes, path: Path) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    raise ToolError(f"{path} is not UTF-8 text, and changing it as text would corrupt it. Use a command.")


def _write_whole(path: Path, data: bytes) -> None:
    is_new = not path.exists()
    if is_new:
        # The user's source files get the usual permissions, not the private ones of our own files.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    original = path.stat()
    try:
        with replacing(path) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform != "win32":  # There, a new file inherits its folder's access rules.
                with suppress(PermissionError):
                    os.fchown(file.fileno(), original.st_uid, original.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(original.st_mode))
    except OSError:
        if is_new:
            path.unlink(missing_ok=True)
        raise
