"""The table of commands, once every module has declared its own. A verb imports only the module that it needs."""

from pi_lsp.commands import chat, compacting, completing, earlier_prompts, editing, first_run, sessions, setup, tree
from pi_lsp.commands.registry import COMMANDS, execute

__all__ = [
    "COMMANDS",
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
