"""Commands that talk to the agent."""

import asyncio
import re
from uuid import uuid4

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.agent.prompts import Expansion, Mode, Prompt, Selection, Typed
from pi_lsp.commands.registry import Arguments, Limit, Text, command
from pi_lsp.display import transcript as transcripts
from pi_lsp.display.answers import Answer
from pi_lsp.display.shape import Said
from pi_lsp.display.wording import counted, fenced
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.session.messages import Block, text_block

_SHELL = re.compile(r"(!!?)\s*(\S.*)", re.DOTALL)


class Say(Arguments):
    text: str
    mode: Mode = "steer"
    selection: Selection | None = None
    summarizer: Text | None = None
    id: Text | None = None


class TranscriptPage(Arguments):
    after: Text | None = None
    before: Text | None = None
    limit: Limit = 100


class Stopped(Said):
    aborted: bool


class TakeUnsent(Arguments):
    in_doubt: list[Typed] = msgspec.field(default_factory=list)


class Unsent(Said):
    """Prompts to put back in the input. `text` holds them all, with their selections."""

    prompts: list[Typed]
    text: str


@command("prompt", progress="Running")
async def prompt(project: Project, args: Say) -> Answer:
    from pi_lsp.commands.invoking import Called, meaning_of
    from pi_lsp.commands.slash import Invoked

    if not args.text.strip():
        raise UsageError("The prompt is empty. Type what the agent should do.")
    meaning = meaning_of(args.text, project)
    attached = (_attachment(args.selection),) if args.selection else ()
    expansion = meaning if isinstance(meaning, Expansion) else None
    sent = Prompt(args.id or uuid4().hex, args.text, args.mode, attached, expansion)
    try:
        # With no session opened for it, /new and /resume can lead away from a file that is broken.
        if isinstance(meaning, Called) and not meaning.command.queues:
            return await meaning.command.run(project, Invoked(sent, meaning.text, args.summarizer))
        agent = await project.agent(fresh=not isinstance(meaning, Called))
        with project.outbox.holding(Typed(sent.id, args.text, args.selection), agent.session):
            if isinstance(meaning, Called):
                answer = await meaning.command.run(project, Invoked(sent, meaning.text, args.summarizer))
                sent.stored = answer.stored
                return answer
            shell = _SHELL.fullmatch(args.text.strip())
            ending = await (
                agent.run_command(sent, shell[2], exclude=shell[1] == "!!") if shell else agent.prompt(sent)
            )
            return Answer.of(ending.stop_reason, ending.text, ending.error_message, stored=sent.stored)
    except PiLspError:
        project.outbox.settle(sent.id)  # The caller hears of it, and may try another way.
        raise
    finally:
        if sent.stored:
            project.outbox.settle(sent.id)
        project.frontend.changed()


@command("takeUnsent")
async def take_unsent(project: Project, args: TakeUnsent) -> Unsent:
    agent = await project.agent()
    await agent.reader.view()
    prompts = project.outbox.take(agent.session, args.in_doubt)
    texts = [f"{one.text}\n\n{_quoted(one.selection)}" if one.selection else one.text for one in prompts]
    project.frontend.changed()
    return Unsent(prompts, "\n\n".join(texts), message=f"{counted(len(prompts), 'prompt')} had not been sent.")


@command("abort")
async def abort(project: Project, args: Arguments) -> Stopped:
    aborted = project.open_agent is not None and await project.open_agent.operations.abort()
    return Stopped(aborted=aborted, message="Aborted." if aborted else "Nothing is running.")


@command("transcript")
async def transcript(project: Project, args: TranscriptPage) -> transcripts.Transcript:
    agent = await project.agent()
    branch, traits_of = (await agent.reader.view()).branch, agent.toolbox.traits_of
    return await asyncio.to_thread(transcripts.transcript, branch, traits_of, args.after, args.before, args.limit)


def _attachment(selection: Selection) -> Block:
    lines = f"Lines {selection.start_line} to {selection.end_line}, selected in the editor:\n{fenced(selection.text)}"
    diagnostics = "".join(f"\nDiagnostic: {diagnostic}" for diagnostic in selection.diagnostics)
    return text_block(f'<file path="{selection.path}">\n{lines}{diagnostics}\n</file>')


def _quoted(selection: Selection) -> str:
    return f"{selection.path}, lines {selection.start_line} to {selection.end_line}:\n{fenced(selection.text)}"
