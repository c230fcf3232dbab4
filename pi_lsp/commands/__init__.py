"""Every command, declared once, for the server and the command line alike."""

from pi_lsp.commands import chat, compacting, completing, editing, first_run, history, sessions, setup, tree
from pi_lsp.commands.registry import COMMANDS, PREFIX, Command, execute

__all__ = [
    "COMMANDS",
    "PREFIX",
    "Command",
    "chat",
    "compacting",
    "completing",
    "editing",
    "execute",
    "first_run",
    "history",
    "sessions",
    "setup",
    "tree",
]
