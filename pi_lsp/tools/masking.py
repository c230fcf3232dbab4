"""Keeping the user's keys out of the session, when a command or a file shows one."""

from typing import Any, TypeVar

from pi_lsp.errors import ToolError
from pi_lsp.session.messages import Block, compact_json

T = TypeVar("T")

MASK = "[key hidden by pi-lsp]"


def masked(value: T, keys: set[str]) -> T:
    def mask(part: Any) -> Any:
        if isinstance(part, str):
            for key in sorted(keys, key=len, reverse=True):
                part = part.replace(key, MASK)
        elif isinstance(part, dict):
            return {name: mask(child) for name, child in part.items()}
        elif isinstance(part, list):
            return list(map(mask, part))
        return part

    result: T = mask(value) if keys else value
    return result


def refuse_masks(call: Block) -> None:
    """Raise ToolError for a call that holds the mask, which could only be meant to write it over a key."""
    if MASK in compact_json(call["arguments"]):
        raise ToolError(f"{MASK} stands for a key, so writing it would destroy the key. Work around it.")
