"""What the user sends to the agent."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from pi_lsp.session.messages import Block

Mode = Literal["steer", "followUp"]
StopReason = Literal["stop", "length", "aborted", "error"]


class Selection(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """Lines of a file, counted from 1."""

    path: str
    start_line: int
    end_line: int
    text: str
    diagnostics: list[str] = []


class Typed(msgspec.Struct, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    """A prompt as the user left it in the input."""

    id: str
    text: str
    selection: Selection | None = None


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    stop_reason: StopReason
    text: str = ""
    error_message: str | None = None


@dataclass(frozen=True)
class Expansion:
    """What a skill or a template makes of a prompt."""

    text: str
    # The part whose @paths are attached.
    mentions: str


@dataclass(eq=False)
class Prompt:
    """A prompt on its way into the session."""

    id: str
    text: str
    mode: Mode = "steer"
    attached: tuple[Block, ...] = ()
    expansion: Expansion | None = None
    stored: bool = False
    # How the run that took it in ended.
    ending: Ending | None = None
