"""Commands on sessions as a whole."""

import asyncio
import os
from pathlib import Path

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.host import uninterrupted
from pi_lsp.agent.navigation import destination
from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, FilePath, Result, Text, command
from pi_lsp.compaction.excerpts import one_line
from pi_lsp.errors import UsageError
from pi_lsp.session.branch import Branch
from pi_lsp.session.notes import name_entry
from pi_lsp.session.store import timestamp
from pi_lsp.views import status as views
from pi_lsp.views.wording import counted, printable


class Open(Arguments):
    path: FilePath | None = None


class Rename(Arguments):
    name: str


class Fork(Arguments):
    entry_id: Text | None = None


class Delete(Arguments):
    path: FilePath


async def status_of(agent: Agent, message: str = "") -> Result:
    result = views.status(agent, await uninterrupted(agent.host.situation()))
    return result | {"message": f"{message} Context: {result['meterText']}.".strip()}


@command("status")
async def status(project: Project, args: Arguments) -> Result:
    return await status_of(await project.agent())


@command("meter")
async def meter(project: Project, args: Arguments) -> Result:
    agent = await project.agent()
    now = await agent.host.situation()
    report = await asyncio.to_thread(lambda: views.meter_report(now, agent.totals.of(now.meter.context.log)))
    return report | {"message": ", ".join(f"{part['name']}: {part['tokens']:,}" for part in report["parts"])}


@command("context")
async def context(project: Project, args: Arguments) -> Result:
    meter = (await (await project.agent()).host.situation()).meter
    ids = [meter.context.log.ids[position] for position in meter.context.positions]
    message = f"The model sees {counted(len(ids), 'entry')}, {meter.total:,} tokens."
    return {"entryIds": ids, "tokens": meter.total, "message": message}


@command("listSessions")
async def list_sessions(project: Project, args: Arguments) -> Result:
    sessions = [
        {
            "path": os.fsdecode(listed.path),
            "name": listed.name,
            "firstMessage": listed.first_message,
            "title": printable(one_line(listed.name or listed.first_message or "(empty session)", 100)),
            "modified": timestamp(listed.stamp.modified / 1e9),
            "bytes": listed.stamp.size,
        }
        for listed in await project.sessions()
    ]
    return {"sessions": sessions, "message": f"{counted(len(sessions), 'session')} in {project.folder}."}


@command("openSession", progress="Opening the session")
async def open_session(project: Project, args: Open) -> Result:
    agent = await project.open(Path(args.path) if args.path else None)
    result = await status_of(agent, f"Opened {agent.host.session.path.name}.")
    await asyncio.to_thread(agent.host.tally.save)
    return result


@command("newSession")
async def new_session(project: Project, args: Arguments) -> Result:
    return await status_of(await project.new(), "Started a new session.")


@command("renameSession")
async def rename_session(project: Project, args: Rename) -> Result:
    agent = await project.agent()
    agent.host.append(name_entry(args.name))
    return await status_of(agent, "Renamed the session.")


@command("forkSession")
async def fork_session(project: Project, args: Fork) -> Result:
    host = (await project.agent()).host
    await host.refresh()
    if not host.session.exists:
        raise UsageError("There is no session to fork. Send a prompt first.")
    branch, editor_text = host.session.branch, None
    if args.entry_id:
        leaf, editor_text = destination(branch.log, branch.log.position(args.entry_id))
        branch = Branch(branch.log, leaf)
    return await status_of(await project.fork(branch), "Forked into a new session.") | {"editorText": editor_text}


@command("deleteSession")
async def delete_session(project: Project, args: Delete) -> Result:
    await project.delete(Path(args.path))
    return {"message": f"Moved {Path(args.path).name} to the trash."}
