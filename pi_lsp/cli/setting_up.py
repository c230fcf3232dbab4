"""The verb `setup`: choosing a model in a terminal."""

from argparse import Namespace

from pi_lsp.cli.conversation import Conversation, has_keyboard, typed_line
from pi_lsp.cli.opening import closing, project_of
from pi_lsp.cli.prompting import show_answer
from pi_lsp.cli.terminal import say
from pi_lsp.commands import chat
from pi_lsp.display.answers import Answer
from pi_lsp.session.messages import well_formed

_SCOPE_OF_THE_CHOICE = "That holds in this folder. For all, set defaultProvider and defaultModel in your settings.json."


async def setup(options: Namespace) -> int:
    terminal = Conversation(streams=False)
    async with closing(project_of(None, terminal)) as project:
        answer = await chat.prompt(project, chat.Say(f"/setup {well_formed(options.address or '')}"))
        while has_keyboard() and answer.show in ("menu", "input"):
            if not (step := await _next_step(answer, terminal)):
                return 1
            answer = await chat.prompt(project, chat.Say(step))
        await show_answer(answer, project)
        if answer.show == "notice":
            say(_SCOPE_OF_THE_CHOICE, "dim")
    return 0


async def _next_step(answer: Answer, terminal: Conversation) -> str | None:
    """The prompt that the user's answer stands for, or None if they gave none."""
    if answer.show == "input":
        typed = await typed_line(f"{answer.message}: ")
        return typed and f"{answer.prefix}{typed}"
    steps = {f"{choice.label}  ({choice.description})": choice.prompt for choice in answer.choices or ()}
    return steps.get(await terminal.choose(answer.message, list(steps), "stop") or "")
