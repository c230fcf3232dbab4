"""The prompts that wait for a run to take them in."""

from dataclasses import dataclass, field
from typing import Literal

from pi_lsp.session.messages import Block

Mode = Literal["steer", "followUp"]
StopReason = Literal["stop", "length", "aborted", "error"]


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    stop_reason: StopReason
    text: str = ""
    error_message: str | None = None


@dataclass(eq=False)
class Prompt:
    text: str
    mode: Mode = "steer"
    attached: list[Block] = field(default_factory=list)
    stored: bool = False
    # How the run that took it in ended.
    ending: Ending | None = None
