"""Commands that talk to the agent."""

import asyncio
import re

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.agent.prompts import Mode, Prompt
from pi_lsp.commands.registry import Arguments, Limit, Text, command
from pi_lsp.commands.slash import run_slash_command
from pi_lsp.display import transcript as transcripts
from pi_lsp.display.answers import Answer
from pi_lsp.display.shape import Said
from pi_lsp.display.wording import fenced
from pi_lsp.errors import UsageError
from pi_lsp.session.messages import Block, text_block

_SHELL = re.compile(r"(!!?)\s*(\S.*)", re.DOTALL)


class Selection(Arguments):
    """Lines of a file, counted from 1."""

    path: str
    start_line: int
    end_line: int
    text: str
    diagnostics: list[str] = msgspec.field(default_factory=list)


class Say(Arguments):
    text: str
    mode: Mode = "steer"
    selection: Selection | None = None
    summarizer: Text | None = None


class TranscriptPage(Arguments):
    after: Text | None = None
    before: Text | None = None
    limit: Limit = 100


class Stopped(Said):
    aborted: bool


@command("prompt", progress="Running")
async def prompt(project: Project, args: Say) -> Answer:
    typed = args.text.strip()
    if not typed:
        raise UsageError("The prompt is empty. Type what the agent should do.")
    if answer := await run_slash_command(project, typed, args.summarizer):
        return answer
    agent = await project.agent(fresh=True)
    if shell := _SHELL.fullmatch(typed):
        ending = await agent.run_command(shell[2], exclude=shell[1] == "!!")
        return Answer.of(ending.stop_reason, ending.text, stored=ending.stop_reason == "stop")
    queued = Prompt(args.text, args.mode, [_attachment(args.selection)] if args.selection else [])
    ending = await agent.prompt(queued)
    return Answer.of(ending.stop_reason, ending.text, ending.error_message, stored=queued.stored)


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
