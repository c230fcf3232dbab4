"""What a prompt does when it starts with a slash."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pi_lsp.agent.project import Project
from pi_lsp.agent.prompts import Prompt
from pi_lsp.commands.compacting import Compact, compact
from pi_lsp.display.answers import Answer
from pi_lsp.errors import Aborted

_TYPED = re.compile(r"/(\S+)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Invoked:
    """The prompt, what followed the command's name in it, and the summariser that it asked for."""

    prompt: Prompt
    text: str
    summarizer: str | None


@dataclass(frozen=True)
class SlashCommand:
    description: str
    run: Callable[[Project, Invoked], Awaitable[Answer]]


async def _compact(project: Project, invoked: Invoked) -> Answer:
    try:
        await (await project.agent()).await_turn(invoked.prompt)
    except Aborted:
        return Answer.of("aborted", stored=False)
    result = await compact(project, Compact(instructions=invoked.text or None, summarizer=invoked.summarizer))
    answer = Answer.of("aborted" if result.cancelled else "stop", result.message, stored=True)
    answer.compaction = result
    return answer


SLASH_COMMANDS = {
    "compact": SlashCommand("Summarise the older part of the context", _compact),
}


def slash_command(text: str) -> tuple[SlashCommand, str] | None:
    """The command that the text names, and what follows its name."""
    found = _TYPED.fullmatch(text.strip())
    return (SLASH_COMMANDS[found[1]], found[2]) if found and found[1] in SLASH_COMMANDS else None
