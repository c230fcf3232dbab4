"""What the user sends to the agent."""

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


class Ending(msgspec.Struct, frozen=True):
    """How a run ended."""

    stop_reason: StopReason
    text: str = ""
    error_message: str | None = None


class Expansion(msgspec.Struct, frozen=True):
    """What a skill or a template makes of a prompt."""

    text: str
    # The part whose @paths are attached.
    mentions: str


class Prompt(msgspec.Struct, eq=False):
    """A prompt on its way into the session."""

    id: str
    text: str
    mode: Mode = "steer"
    attached: tuple[Block, ...] = ()
    expansion: Expansion | None = None
    stored: bool = False
    # How the run that took it in ended.
    ending: Ending | None = None
