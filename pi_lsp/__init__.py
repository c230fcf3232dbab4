"""A language server that hosts a coding agent's session and compacts its context."""

__version__ = "0.2.0"
