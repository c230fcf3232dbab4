"""The exception tree. Every message is written for the user: the cause, then the remedy."""


class PiLspError(Exception):
    pass


class SessionError(PiLspError):
    """A session file cannot be read or written."""


class SettingsError(PiLspError):
    """A configuration file holds a mistake."""


class UsageError(PiLspError):
    """The request cannot be met as it was asked."""


class BusyError(PiLspError):
    """Another operation is changing the session."""


class SummaryError(PiLspError):
    """No usable summary was written."""


class Aborted(PiLspError):
    """The user stopped the operation before it wrote anything."""
