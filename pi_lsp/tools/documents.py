"""Files as the user has them now, in the editor or on disk."""

import codecs
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pi_lsp.errors import ToolError
from pi_lsp.frontend import Frontend
from pi_lsp.places import replacing
from pi_lsp.settings.files import read_start
from pi_lsp.tools.replacements import line_ending, with_ending

MAX_EDITABLE_BYTES = 10_000_000


@dataclass(frozen=True)
class Document:
    path: Path
    # None if there is no such file.
    disk: bytes | None
    buffer: str | None
    # Whether a command rewrote the file and the editor has yet to load it again.
    buffer_is_outdated: bool = False

    @property
    def in_editor(self) -> bool:
        return self.buffer is not None and not self.buffer_is_outdated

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

    @property
    def unsaved(self) -> bool:
        return _fingerprint(self.data) != _fingerprint(self.disk or b"")

    def text(self) -> str:
        """Raises ToolError for a file that could not be written back unharmed."""
        if self.too_large:
            raise ToolError(f"{self.path} is over {MAX_EDITABLE_BYTES:,} bytes. Change it with a command.")
        return (self.buffer or "") if self.in_editor else _decode(self.data, self.path)


class Documents:
    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend
        # What each open file held when its buffer and the disk last agreed.
        self._agreed: dict[Path, int] = {}
        self._outdated_buffers: dict[Path, str | None] = {}

    def load(self, path: Path) -> Document:
        try:
            disk = read_start(path, MAX_EDITABLE_BYTES + 1)
        except FileNotFoundError:
            disk = None
        buffer = self._frontend.buffer(path)
        if self._outdated_buffers.get(path) != buffer:
            self._outdated_buffers.pop(path, None)
        document = Document(path, disk, buffer, path in self._outdated_buffers)
        if document.in_editor and not document.unsaved:
            self._agreed[path] = _fingerprint(document.data)
        return document

    def peek(self, path: Path) -> Document | None:
        with suppress(OSError):
            return self.load(path)
        return None

    @contextmanager
    def during_command(self) -> Iterator[None]:
        """Editors are slow to reload a file that a formatter rewrote, and saving would undo its work."""
        open_files = (self.peek(path) for path in list(self._agreed) if self._frontend.buffer(path) is not None)
        saved = [document for document in open_files if document and not document.unsaved]
        try:
            yield
        finally:
            for before in saved:
                if (after := self.peek(before.path)) and after.buffer == before.buffer and after.unsaved:
                    self._outdated_buffers[after.path] = after.buffer

    async def store(self, document: Document, text: str) -> None:
        """Put `text` in place of the document, unless that has changed since it was loaded."""
        path, disk = document.path, document.disk or b""
        if document.disk is not None and not os.access(path, os.W_OK):
            raise ToolError(f"{path} is read-only.")
        if disk and document.unsaved and self._agreed.get(path) == _fingerprint(document.data):
            raise ToolError(f"{path} changed on disk but not in the editor. Ask the user to reload it.")
        bom = codecs.BOM_UTF8 if disk.startswith(codecs.BOM_UTF8) else b""
        # Encoding comes first, so that text which cannot be saved never reaches the buffer.
        data = bom + text.encode().removeprefix(bom)
        if self.load(path) != document:
            raise ToolError(f"{path} changed just now, so it was left alone. Read it again.")
        if document.buffer is not None and not await self._frontend.edit_buffer(path, document.buffer, text):
            raise ToolError(f"The editor refused the edit: {path} changed just now, or is read-only. Read it again.")
        if document.buffer is None:
            _write_whole(path, data)
            return
        if not await self._frontend.save_buffer(path):
            _save_for_editor(path, data, disk)
        self._agreed[path] = _fingerprint(data)


def _save_for_editor(path: Path, data: bytes, disk: bytes) -> None:
    """A buffer does not say how its file is encoded, or always how its lines end."""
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


def _fingerprint(data: bytes) -> int:
    """The same for a file and for its buffer, whatever the editor makes of marks and line endings."""
    return hash(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").removesuffix(b"\n"))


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
