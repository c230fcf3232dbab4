"""What a prompt does when it starts with a slash."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pi_lsp.agent.project import Project
from pi_lsp.commands.compacting import Compact, compact
from pi_lsp.display.answers import Answer
from pi_lsp.errors import Aborted

_TYPED = re.compile(r"/(\S+)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Typed:
    """What followed the command's name, and the summariser that the prompt asked for."""

    text: str
    summarizer: str | None


@dataclass(frozen=True)
class SlashCommand:
    description: str
    run: Callable[[Project, Typed], Awaitable[Answer]]


async def _compact(project: Project, typed: Typed) -> Answer:
    try:
        await (await project.agent()).operations.await_turn()
    except Aborted:
        return Answer.of("aborted", stored=False)
    result = await compact(project, Compact(instructions=typed.text or None, summarizer=typed.summarizer))
    answer = Answer.of("aborted" if result.cancelled else "stop", result.message, stored=True)
    answer.compaction = result
    return answer


SLASH_COMMANDS = {
    "compact": SlashCommand("Summarise the older part of the context", _compact),
}


async def run_slash_command(project: Project, text: str, summarizer: str | None) -> Answer | None:
    """None if the text is not a slash command."""
    found = _TYPED.fullmatch(text)
    if found is None or found[1] not in SLASH_COMMANDS:
        return None
    return await SLASH_COMMANDS[found[1]].run(project, Typed(found[2], summarizer))
