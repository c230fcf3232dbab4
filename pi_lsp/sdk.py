"""The public Python names, for hooks. See docs/hooks.md."""

from pi_lsp.hooks.events import (
    BeforeCompact,
    BeforeTree,
    BranchSummary,
    Cancel,
    Compacted,
    CompactFailed,
    Compaction,
    Context,
    Moved,
)
from pi_lsp.hooks.loader import Registry
from pi_lsp.session.conversation import convert_to_llm, serialize_conversation

__all__ = [
    "BeforeCompact",
    "BeforeTree",
    "BranchSummary",
    "Cancel",
    "CompactFailed",
    "Compacted",
    "Compaction",
    "Context",
    "Moved",
    "Registry",
    "convert_to_llm",
    "serialize_conversation",
]
