"""Commands that talk to the agent."""

import asyncio
import re
from pathlib import Path
from typing import Annotated
from uuid import uuid4

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.agent.prompts import Expansion, Mode, Prompt, Selection, Typed
from pi_lsp.commands.registry import Arguments, FilePath, Limit, Text, command
from pi_lsp.display.answers import EMPTY_REPLY, Answer
from pi_lsp.display.chat_shapes import Obstacle, Transcript
from pi_lsp.display.shape import WithMessage
from pi_lsp.display.wording import counted, fenced, printable
from pi_lsp.engine.user_message import Cursor
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.models.client import SET_UP_ADVICE
from pi_lsp.session.messages import Block, text_block

LineNumber = Annotated[int, msgspec.Meta(ge=1, lt=10**9)]

_SHELL = re.compile(r"(!!?)\s*(\S.*)", re.DOTALL)


class Place(Arguments):
    """Where the user is in a file. Lines are counted from 1."""

    path: FilePath
    line: LineNumber
    end_line: LineNumber = 1


class Say(Arguments):
    text: str
    mode: Mode = "steer"
    selection: Selection | None = None
    place: Place | None = None
    summarizer: Text | None = None
    id: Text | None = None


class TranscriptPage(Arguments):
    after: Text | None = None
    before: Text | None = None
    limit: Limit = 100


class Stopped(WithMessage):
    aborted: bool
    # If nothing ran here: another workspace folder in which something does.
    running_in: str | None = None


class TakeUnsent(Arguments):
    in_doubt: list[Typed] = msgspec.field(default_factory=list)


class Unsent(WithMessage):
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
    expansion = meaning if isinstance(meaning, Expansion) else None
    sent = Prompt(args.id or uuid4().hex, args.text, args.mode, _attached(args, project.root), expansion)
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
            answer = Answer.of(ending.stop_reason, ending.text, ending.error_message, stored=sent.stored)
            if not shell and ending.stop_reason == "stop" and not ending.text.strip():
                answer.message = EMPTY_REPLY
            return answer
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
    agent = project.open_agent
    aborted = agent is not None and await agent.operations.abort()
    if agent and not aborted and (owner := agent.operations.claim.other_owner()):
        return Stopped(aborted=False, message=f"The session is busy {owner}. Stop it there.")
    return Stopped(aborted=aborted, message="Aborted." if aborted else "Nothing is running.")


@command("transcript")
async def transcript(project: Project, args: TranscriptPage) -> Transcript:
    from pi_lsp.display.items import Items
    from pi_lsp.display.transcript import page_of

    agent = await project.agent()
    now, owner = await agent.reader.snapshot(measured=False), agent.operations.claim.other_owner()
    running = bool(agent.operations.activity or owner)
    page = await asyncio.to_thread(
        page_of, Items(now, project.root), args.after, args.before, args.limit, running=running
    )
    if owner:
        page.obstacle = Obstacle(f"The session is busy {owner}. You can send a prompt when that ends.")
    elif cause := project.models.obstacle(now.model):
        cause = printable(cause.removesuffix(SET_UP_ADVICE).strip())
        page.obstacle = Obstacle(cause, "Set up a model", "/setup")
    return page


@command("rejoin")
async def rejoin(project: Project, args: Arguments) -> None:
    if project.open_agent:
        project.open_agent.streaming.repeat()


def _attached(args: Say, root: Path) -> tuple[Block, ...]:
    """A selection says where the user is, too."""
    from pi_lsp.display.links import link_to

    if args.selection:
        return (_attachment(args.selection),)
    if (place := args.place) is None:
        return ()
    return (text_block(str(Cursor(link_to(place.path, root).text, place.line, max(place.line, place.end_line)))),)


def _attachment(selection: Selection) -> Block:
    lines = f"Lines {selection.start_line} to {selection.end_line}, selected in the editor:\n{fenced(selection.text)}"
    diagnostics = "".join(f"\nDiagnostic: {diagnostic}" for diagnostic in selection.diagnostics)
    return text_block(f'<file path="{selection.path}">\n{lines}{diagnostics}\n</file>')


def _quoted(selection: Selection) -> str:
    return f"{selection.path}, lines {selection.start_line} to {selection.end_line}:\n{fenced(selection.text)}"
