"""The exception tree. Every message is written for the user: the cause, then the remedy."""

from typing import Any, ClassVar, Literal

import msgspec

ErrorCode = Literal[
    "session",
    "settings",
    "usage",
    "busy",
    "noModel",
    "nothingToCompact",
    "draftEdited",
    "summary",
    "provider",
    "tool",
    "aborted",
]


class Retry(msgspec.Struct, frozen=True):
    """Another way to do what failed: the same command, with these fields added to its argument."""

    title: str
    # The same in fewer words.
    button: str
    argument: dict[str, Any]


class ErrorData(msgspec.Struct, omit_defaults=True):
    """The `data` of an LSP error."""

    code: ErrorCode
    retry: Retry | None = None


class PiLspError(Exception):
    """A failure that the user can act on. Clients tell the kinds apart by `code`."""

    code: ClassVar[ErrorCode]
    retry: Retry | None = None


class SessionError(PiLspError):
    """A session file cannot be read or written."""

    code = "session"


class SettingsError(PiLspError):
    """A configuration file holds a mistake."""

    code = "settings"


class UsageError(PiLspError):
    """The request cannot be met as it was asked."""

    code: ClassVar[ErrorCode] = "usage"


class NoModel(UsageError):
    """No model is chosen, or the chosen one cannot be reached."""

    code = "noModel"


class NothingToCompact(UsageError):
    """A compaction would summarise nothing."""

    code = "nothingToCompact"


class BusyError(PiLspError):
    """Another operation is changing the session."""

    code = "busy"


class SummaryError(PiLspError):
    """No usable summary was written."""

    code = "summary"


class ToolError(PiLspError):
    """A tool call was refused or failed. The message tells the model what to do next."""

    code = "tool"


class Aborted(PiLspError):
    """The user stopped the operation before it wrote anything."""

    code = "aborted"
