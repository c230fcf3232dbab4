"""What a summariser is asked to do."""

import msgspec

from pi_lsp.engine.span import Span
from pi_lsp.engine.task import Task


class Brief(msgspec.Struct, frozen=True):
    """Write notes on the span in at most this many tokens."""

    span: Span
    task: Task
    instructions: str | None
    tokens: int
    # The size of the blocks that the engine will add to the notes.
    attached_tokens: int
    # The user's words before this position no longer fit beside the notes. 0 if they all do.
    words_dropped_before: int
