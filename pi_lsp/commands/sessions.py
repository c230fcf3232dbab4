"""Commands on sessions as a whole."""

import asyncio
from pathlib import Path

import msgspec

from pi_lsp.agent.navigation import destination
from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, FilePath, Text, command
from pi_lsp.display.meter import MeterReport, meter_report
from pi_lsp.display.sessions import SessionList, fork_name, session_list
from pi_lsp.display.shape import WithMessage
from pi_lsp.display.status import Status, status
from pi_lsp.display.wording import counted
from pi_lsp.errors import UsageError
from pi_lsp.session.branch import Branch
from pi_lsp.session.notes import name_entry


class Open(Arguments):
    path: FilePath | None = None


class Rename(Arguments):
    name: str


class Fork(Arguments):
    entry_id: Text | None = None


class Delete(Arguments):
    path: FilePath


class ContextEntries(WithMessage):
    entry_ids: list[str]
    tokens: int


class Forked(Status, kw_only=True):
    """The status of a fork, and the user's message that it stops short of."""

    editor_text: str | None


@command("status")
async def session_status(project: Project, args: Arguments) -> Status:
    return await status(project, await project.agent())


@command("meter")
async def meter(project: Project, args: Arguments) -> MeterReport:
    agent = await project.agent()
    now, optional = await agent.reader.snapshot(), agent.reader.optional_overhead()
    return await asyncio.to_thread(lambda: meter_report(now, agent.totals.of(now.view.log), optional))


@command("context")
async def context(project: Project, args: Arguments) -> ContextEntries:
    now = await (await project.agent()).reader.snapshot()
    ids = [now.view.log.ids[position] for position in now.view.positions]
    message = f"The model sees {counted(len(ids), 'entry')}, {now.meter.total:,} tokens."
    return ContextEntries(ids, now.meter.total, message=message)


@command("listSessions")
async def list_sessions(project: Project, args: Arguments) -> SessionList:
    return session_list(await project.sessions(), project.folder)


@command("openSession", progress="Opening the session")
async def open_session(project: Project, args: Open) -> Status:
    agent = await project.open(Path(args.path) if args.path else None)
    return await status(project, agent, f"Opened {agent.session.path.name}.")


@command("newSession")
async def new_session(project: Project, args: Arguments) -> Status:
    return await status(project, await project.new(), "Started a new session.")


@command("renameSession")
async def rename_session(project: Project, args: Rename) -> Status:
    agent = await project.agent()
    agent.writer.append(name_entry(args.name))
    return await status(project, agent, "Renamed the session.")


@command("forkSession")
async def fork_session(project: Project, args: Fork) -> Forked:
    agent = await project.agent()
    branch, editor_text = (await agent.reader.view()).branch, None
    if not agent.session.exists:
        raise UsageError("There is no session to fork. Send a prompt first.")
    if args.entry_id:
        leaf, editor_text = destination(branch.log, branch.log.position(args.entry_id))
        branch = Branch(branch.log, leaf)
    sessions = session_list(await project.sessions(), project.folder).sessions
    name = fork_name(agent.session.branch, sessions)
    fork = await project.fork(agent, branch)
    fork.writer.append(name_entry(name))
    forked = await status(project, fork, "Forked into a new session.")
    return Forked(**msgspec.structs.asdict(forked), editor_text=editor_text)


@command("deleteSession")
async def delete_session(project: Project, args: Delete) -> WithMessage:
    await project.delete(Path(args.path))
    return WithMessage(message=f"Moved {Path(args.path).name} to the trash.")
