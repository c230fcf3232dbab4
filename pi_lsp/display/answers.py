"""How a prompt ended."""

from pi_lsp.agent.prompts import StopReason
from pi_lsp.display.compactions import Compacted
from pi_lsp.display.shape import Said


class Answer(Said, kw_only=True):
    """The end of a prompt. If `stored` is false, the prompt never reached the session."""

    stop_reason: StopReason
    text: str
    error_message: str | None
    stored: bool
    compaction: Compacted | None = None

    @classmethod
    def of(cls, stop_reason: StopReason, text: str = "", error: str | None = None, *, stored: bool) -> "Answer":
        message = error or text or f"The run ended: {stop_reason}."
        return cls(stop_reason=stop_reason, text=text, error_message=error, stored=stored, message=message)
