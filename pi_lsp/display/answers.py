"""How a prompt ended."""

from typing import Literal

from pi_lsp.agent.prompts import StopReason
from pi_lsp.display.compactions import Compacted
from pi_lsp.display.shape import Shape, WithMessage

EMPTY_REPLY = "The model sent an empty reply."

Show = Literal["notice", "menu", "page", "tree", "input", "file"]


class Choice(Shape):
    """One line of a menu. To choose it is to send `prompt`."""

    label: str
    description: str
    prompt: str


class Answer(WithMessage, kw_only=True):
    """The end of a prompt. If `stored` is false, it neither reached the session nor was carried out."""

    stop_reason: StopReason
    text: str
    error_message: str | None
    stored: bool
    compaction: Compacted | None = None
    # What a slash command asks the client to show. `message` is the notice, or the title of the menu or the page.
    show: Show | None = None
    choices: list[Choice] | None = None
    markdown: str | None = None
    editor_text: str | None = None
    # For "input": the prompt to send is this, and then what the user types.
    prefix: str | None = None
    # For "file": the path to open.
    file: str | None = None

    @classmethod
    def of(cls, stop_reason: StopReason, text: str = "", error: str | None = None, *, stored: bool) -> "Answer":
        message = error or text or f"The run ended: {stop_reason}."
        return cls(stop_reason=stop_reason, text=text, error_message=error, stored=stored, message=message)

    @classmethod
    def showing(
        cls,
        show: Show,
        message: str,
        *,
        choices: list[Choice] | None = None,
        markdown: str | None = None,
        editor_text: str | None = None,
    ) -> "Answer":
        """The answer of a slash command that has been carried out."""
        answer = cls.of("stop", message, stored=True)
        answer.show, answer.choices, answer.markdown, answer.editor_text = show, choices, markdown, editor_text
        return answer
