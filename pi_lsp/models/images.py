"""Images in a size that every provider accepts."""

import base64
import io
from collections import OrderedDict
from threading import Lock
from typing import TYPE_CHECKING

import xxhash

from pi_lsp.session.messages import Block, Message, blocks_of

if TYPE_CHECKING:
    from PIL.Image import Image

# Anthropic's limit in a request of more than 20 images, and the size that Pi scales to.
MAX_SIDE = 2000
# 5 MB in base64, the lowest limit among the providers.
MAX_BYTES = 3_750_000
# Decoding takes four bytes a pixel.
MAX_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_JPEG_QUALITY = 80
_REMEMBERED_CHARS = 32 << 20


class TooManyPixels(ValueError):
    """An image is past MAX_PIXELS."""


def fit(data: bytes) -> tuple[bytes, str] | None:
    """The image within the limits, and its type. None if it cannot be decoded. Raises TooManyPixels."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            # A camera's JPEG with a second picture in it opens as MPO.
            kind = "JPEG" if image.format == "MPO" else str(image.format)
            if max(image.size) <= MAX_SIDE and len(data) <= MAX_BYTES:
                return data, f"image/{kind.lower()}"
            if image.width * image.height <= MAX_PIXELS:
                return _shrunk(ImageOps.exif_transpose(image).convert("RGBA"), lossless=kind != "JPEG")
    except Image.DecompressionBombError:
        pass
    except (OSError, ValueError, SyntaxError, EOFError):
        return None
    raise TooManyPixels


def _shrunk(image: "Image", *, lossless: bool) -> tuple[bytes, str]:
    from PIL import Image

    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    if lossless and len(png := _encoded(image, "PNG")) <= MAX_BYTES:
        return png, "image/png"
    opaque = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    while len(jpeg := _encoded(opaque, "JPEG")) > MAX_BYTES:
        opaque.thumbnail((max(opaque.size) * 3 // 4,) * 2)
    return jpeg, "image/jpeg"


def _encoded(image: "Image", kind: str) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, quality=_JPEG_QUALITY)
    return file.getvalue()


def as_block(data: bytes, mime_type: str) -> Block:
    return {"type": "image", "data": base64.b64encode(data).decode(), "mimeType": mime_type}


class ImageFitter:
    """Fits the images that a session already holds, each only once, since every request sends them again."""

    def __init__(self) -> None:
        # None for an image that is sent as it is.
        self._fitted: OrderedDict[int, Block | None] = OrderedDict()
        self._lock = Lock()

    def messages(self, messages: list[Message]) -> list[Message]:
        """Slow for a new image, so call it in a worker thread."""
        with self._lock:
            return [
                {**message, "content": [*map(self._block, message["content"])]}
                if blocks_of(message, "image")
                else message
                for message in messages
            ]

    def _block(self, block: Block) -> Block:
        if block["type"] != "image":
            return block
        key = xxhash.xxh3_128_intdigest(f"{block['mimeType']} {block['data']}".encode(errors="replace"))
        if key not in self._fitted:
            while sum(len(kept["data"]) for kept in self._fitted.values() if kept) > _REMEMBERED_CHARS:
                self._fitted.popitem(last=False)
            self._fitted[key] = _changed(block)
        return self._fitted[key] or block


def _changed(block: Block) -> Block | None:
    """None if the image is within the limits, or is one that only the provider can judge."""
    try:
        data = base64.b64decode(block["data"])
        fitted = fit(data)
    except ValueError:
        return None
    return as_block(*fitted) if fitted and fitted != (data, block["mimeType"]) else None
