"""A file as an image for the model."""

import re
from pathlib import Path

from pi_lsp.buffers import MAX_EDITABLE_BYTES
from pi_lsp.errors import ToolError
from pi_lsp.models import images
from pi_lsp.session.messages import Block
from pi_lsp.settings.files import read_start
from pi_lsp.settings.schema import ImageSettings

MAX_FILE_BYTES = 50_000_000
# Providers refuse an image whose declared type is not its real one, so the name cannot decide.
_IMAGE_TYPES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def image_block(path: Path, data: bytes, settings: ImageSettings) -> Block | None:
    """None if the data is not an image. Of a large file, `data` is only the start."""
    mime_type = next((name for name, signature in _IMAGE_TYPES.items() if re.match(signature, data)), None)
    if mime_type is None:
        return None
    if settings.block_images:
        raise ToolError(f"{path} is an image, and images.blockImages keeps images from the model.")
    if settings.auto_resize:
        if len(data) > MAX_EDITABLE_BYTES:
            data = read_start(path, MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ToolError(f"{path} is an image of over {MAX_FILE_BYTES:,} bytes. Use a smaller copy.")
        try:
            data, mime_type = images.fit(data) or (data, mime_type)
        except images.TooManyPixels:
            raise ToolError(f"{path} is an image of over {images.MAX_PIXELS:,} pixels. Use a smaller copy.") from None
    if len(data) > images.MAX_BYTES:
        raise ToolError(f"{path} is an image of over {images.MAX_BYTES:,} bytes. Use a smaller copy.")
    return images.as_block(data, mime_type)
