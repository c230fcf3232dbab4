"""A file as an image for the model."""

import base64
import re
from pathlib import Path

from pi_lsp.errors import ToolError
from pi_lsp.session.messages import Block

# 5 MB in base64, the lowest limit among the providers.
MAX_IMAGE_BYTES = 3_750_000
# Providers refuse an image whose declared type is not its real one, so the name cannot decide.
_IMAGE_TYPES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def image_block(path: Path, data: bytes, *, allowed: bool) -> Block | None:
    """None if the data is not an image."""
    mime_type = next((name for name, signature in _IMAGE_TYPES.items() if re.match(signature, data)), None)
    if mime_type is None:
        return None
    if not allowed:
        raise ToolError(f"{path} is an image, and images.blockImages keeps images from the model.")
    if len(data) > MAX_IMAGE_BYTES:
        raise ToolError(f"{path} is an image of over {MAX_IMAGE_BYTES:,} bytes. Use a smaller copy.")
    return {"type": "image", "data": base64.b64encode(data).decode(), "mimeType": mime_type}
