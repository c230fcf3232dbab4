"""Every command, declared once, for the server and the command line alike."""

from pi_lsp.commands import chat, compacting, completing, earlier_prompts, editing, first_run, sessions, setup, tree
from pi_lsp.commands.registry import COMMANDS, PREFIX, Command, execute

__all__ = [
    "COMMANDS",
    "PREFIX",
    "Command",
    "chat",
    "compacting",
    "completing",
    "earlier_prompts",
    "editing",
    "execute",
    "first_run",
    "sessions",
    "setup",
    "tree",
]
