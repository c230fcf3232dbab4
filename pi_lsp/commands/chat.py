"""Commands that talk to the agent."""

import asyncio
import re

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.agent.run import Ending, Mode, Prompt
from pi_lsp.commands.compacting import Compact, compact
from pi_lsp.commands.registry import Arguments, Limit, Result, Text, command
from pi_lsp.errors import Aborted, UsageError
from pi_lsp.session.messages import Block, text_block
from pi_lsp.views import transcript as views
from pi_lsp.views.wording import fenced

_SHELL = re.compile(r"(!!?)\s*(\S.*)", re.DOTALL)
_COMPACT = re.compile(r"/compact(?:\s+(.*))?", re.DOTALL)


class Selection(Arguments):
    path: str
    start_line: int
    end_line: int
    text: str
    diagnostics: list[str] = msgspec.field(default_factory=list)


class Say(Arguments):
    text: str
    mode: Mode = "steer"
    selection: Selection | None = None


class Transcript(Arguments):
    after: Text | None = None
    before: Text | None = None
    limit: Limit = 100


@command("prompt", progress="Running")
async def prompt(project: Project, args: Say) -> Result:
    typed = args.text.strip()
    if not typed:
        raise UsageError("The prompt is empty. Type what the agent should do.")
    if asked := _COMPACT.fullmatch(typed):
        try:
            await (await project.agent()).host.await_turn()
        except Aborted:
            return _result(Ending("aborted"), stored=False)
        result = await compact(project, Compact(instructions=asked[1])) or {}
        ending = Ending("aborted" if result.get("cancelled") else "stop", result["message"])
        return _result(ending, stored=True) | {"compaction": result}
    agent = await project.agent(fresh=True)
    if shell := _SHELL.fullmatch(typed):
        ending = await agent.run_command(shell[2], exclude=shell[1] == "!!")
        return _result(ending, stored=ending.stop_reason == "stop")
    queued = Prompt(args.text, args.mode, [_attachment(args.selection)] if args.selection else [])
    return _result(await agent.prompt(queued), stored=queued.stored)


@command("abort")
async def abort(project: Project, args: Arguments) -> Result:
    aborted = project.open_agent is not None and await project.open_agent.host.abort()
    return {"aborted": aborted, "message": "Aborted." if aborted else "Nothing is running."}


@command("transcript")
async def transcript(project: Project, args: Transcript) -> Result:
    host = (await project.agent()).host
    await host.refresh()
    page = await asyncio.to_thread(views.transcript, host.session.branch, args.after, args.before, args.limit)
    return page | {"path": str(host.session.path) if host.session.exists else None}


def _result(ending: Ending, *, stored: bool) -> Result:
    return {
        "stopReason": ending.stop_reason,
        "text": ending.text,
        "errorMessage": ending.error_message,
        "stored": stored,
        "message": ending.error_message or ending.text or f"The run ended: {ending.stop_reason}.",
    }


def _attachment(selection: Selection) -> Block:
    lines = f"Lines {selection.start_line} to {selection.end_line}, selected in the editor:\n{fenced(selection.text)}"
    diagnostics = "".join(f"\nDiagnostic: {diagnostic}" for diagnostic in selection.diagnostics)
    return text_block(f'<file path="{selection.path}">\n{lines}{diagnostics}\n</file>')
