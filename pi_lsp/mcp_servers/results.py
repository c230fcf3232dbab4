"""What a server gives back, as content for the model."""

import base64
from pathlib import Path
from typing import Any

from pi_lsp.errors import ToolError
from pi_lsp.session.messages import Block, compact_json, text_block
from pi_lsp.settings.schema import ImageSettings
from pi_lsp.tools.images import image_block

MAX_IMAGES = 5
MAX_BYTES = 10_000_000


def content_of(parts: list[dict[str, Any]], images: ImageSettings) -> list[Block]:
    """One block of text, so that one limit bounds it all, and then the images."""
    texts, pictures = [], list[Block]()
    for part in parts:
        part = part.get("resource", part)
        if "text" in part:
            texts.append(part["text"])
        elif part.get("type") == "resource_link":
            texts.append(f"[A resource, for read_mcp_resource: {compact_json(part)}]")
        elif len(pictures) == MAX_IMAGES:
            texts.append(f"[Left out: a result holds at most {MAX_IMAGES} images.]")
        else:
            try:
                pictures.append(_picture(part, images))
            except (ToolError, ValueError) as error:
                texts.append(f"[Left out: {error}]")
    return [text_block("\n".join(texts) or ("(image)" if pictures else "(no output)")), *pictures]


def _picture(part: dict[str, Any], images: ImageSettings) -> Block:
    data = base64.b64decode(part.get("data") or part.get("blob") or "")
    block = image_block(Path("This"), data, images) if len(data) <= MAX_BYTES else None
    if block is None:
        raise ToolError(f"{len(data):,} bytes of {part.get('mimeType', 'binary data')}.")
    return block
