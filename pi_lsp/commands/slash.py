"""The slash commands that are built in. Each runs the command that an editor's own menu would."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime
from itertools import islice
from typing import get_args

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.agent.prompts import Prompt
from pi_lsp.commands import first_run, sessions, setup
from pi_lsp.commands.compacting import Compact, compact
from pi_lsp.commands.registry import Arguments
from pi_lsp.display.answers import Answer, Choice
from pi_lsp.display.captions import caption
from pi_lsp.display.servers import servers_page
from pi_lsp.display.wording import counted
from pi_lsp.errors import Aborted, UsageError
from pi_lsp.session.kinds import EntryKind, only

MAX_FORK_CHOICES = 500


class Invoked(msgspec.Struct, frozen=True):
    """The prompt, what followed the command's name in it, and the summariser that it asked for."""

    prompt: Prompt
    text: str
    summarizer: str | None


class SlashCommand(msgspec.Struct, frozen=True):
    description: str
    run: Callable[[Project, Invoked], Awaitable[Answer]]
    # What may follow its name. With none, anything there is refused rather than lost.
    argument_hint: str = ""
    # Whether it waits for a run to end, and so has to be kept as a prompt is.
    queues: bool = False


async def _compact(project: Project, invoked: Invoked) -> Answer:
    try:
        await (await project.agent()).await_turn(invoked.prompt)
    except Aborted:
        return Answer.of("aborted", stored=False)
    result = await compact(project, Compact(instructions=invoked.text or None, summarizer=invoked.summarizer))
    answer = Answer.of("aborted" if result.cancelled else "stop", result.message, stored=True)
    answer.compaction = result
    return answer


async def _model(project: Project, invoked: Invoked) -> Answer:
    """A bare id chooses its model if only one provider has it, and any other word narrows the menu."""
    if all(invoked.text.partition("/")):
        return Answer.showing("notice", (await setup.set_model(project, setup.ChooseModel(invoked.text))).message)
    return await first_run.choose_among(project, invoked.text)


async def _setup(project: Project, invoked: Invoked) -> Answer:
    return await first_run.set_up(project, first_run.SetUp(invoked.text))


async def _thinking(project: Project, invoked: Invoked) -> Answer:
    levels = get_args(setup.Level)
    if not invoked.text:
        choices = [Choice(level, "", f"/thinking {level}") for level in levels]
        return Answer.showing("menu", "Choose a thinking level", choices=choices)
    if invoked.text not in levels:
        raise UsageError(f"The thinking levels are {', '.join(levels)}.")
    chosen = setup.ChooseThinking(levels[levels.index(invoked.text)])
    return Answer.showing("notice", (await setup.set_thinking_level(project, chosen)).message)


async def _tree(project: Project, invoked: Invoked) -> Answer:
    return Answer.showing("tree", "The session's tree")


async def _new(project: Project, invoked: Invoked) -> Answer:
    return Answer.showing("notice", (await sessions.new_session(project, Arguments())).message)


async def _resume(project: Project, invoked: Invoked) -> Answer:
    if invoked.text:
        opened = await sessions.open_session(project, sessions.Open(invoked.text.replace("\0", "")))
        return Answer.showing("notice", opened.message)
    listed = await sessions.list_sessions(project, Arguments())
    if not listed.sessions:
        raise UsageError(listed.message)
    choices = [
        Choice(one.title, f"{datetime.fromisoformat(one.modified).astimezone():%Y-%m-%d %H:%M}", f"/resume {one.path}")
        for one in listed.sessions
    ]
    return Answer.showing("menu", "Resume a session", choices=choices)


async def _fork(project: Project, invoked: Invoked) -> Answer:
    if invoked.text:
        return await _clone(project, invoked)
    agent = await project.agent()
    branch = (await agent.reader.view()).branch
    log = branch.log

    def choices() -> list[Choice]:
        return [
            Choice(
                caption(log, position, log.message(position), agent.toolbox.traits_of), "", f"/fork {log.ids[position]}"
            )
            for position in islice(branch.backwards(only(EntryKind.USER)), MAX_FORK_CHOICES)
        ]

    if not (found := await asyncio.to_thread(choices)):
        raise UsageError("There is no message to fork from. Send a prompt first.")
    return Answer.showing("menu", "Fork from one of your messages", choices=found)


async def _clone(project: Project, invoked: Invoked) -> Answer:
    forked = await sessions.fork_session(project, sessions.Fork(invoked.text or None))
    return Answer.showing("notice", forked.message, editor_text=forked.editor_text)


async def _name(project: Project, invoked: Invoked) -> Answer:
    if invoked.text:
        return Answer.showing("notice", (await sessions.rename_session(project, sessions.Rename(invoked.text))).message)
    name = (await sessions.session_status(project, Arguments())).name
    return Answer.showing("notice", f"This session is called {name}." if name else "To name this session: /name NAME")


async def _session(project: Project, invoked: Invoked) -> Answer:
    return Answer.showing("page", "Context", markdown=(await sessions.meter(project, Arguments())).markdown)


async def _mcp(project: Project, invoked: Invoked) -> Answer:
    from pi_lsp.mcp_servers.catalogue import start_all

    servers = project.servers.current()
    for server in servers:
        server.start()
    await start_all(servers)
    agent = project.current_agent()
    await agent.reader.snapshot(measured=False)
    page = servers_page(project.servers, {spec.name for spec in agent.toolbox.specs})
    return Answer.showing("page", "MCP servers", markdown=page)


async def _reload(project: Project, invoked: Invoked) -> Answer:
    project.current_agent().operations.require_idle()
    await project.servers.stop()
    found = project.library.reload()
    loaded = f"Loaded {counted(len(found.skills), 'skill')} and {counted(len(found.templates), 'template')}."
    return Answer.showing("notice", " ".join([loaded, *found.problems]))


SLASH_COMMANDS = {
    "compact": SlashCommand("Summarise the older part of the context", _compact, "[instructions]", queues=True),
    "model": SlashCommand("Choose the model", _model, "[provider/modelId]"),
    "setup": SlashCommand("Set up a model: a key, a sign-in or a server of your own", _setup, "[address]"),
    "thinking": SlashCommand("Choose the thinking level", _thinking, "[level]"),
    "tree": SlashCommand("Show the session's tree", _tree),
    "new": SlashCommand("Start a new session", _new),
    "resume": SlashCommand("Open another session", _resume, "[file]"),
    "fork": SlashCommand("Start a new session from one of your messages", _fork, "[entry id]"),
    "clone": SlashCommand("Copy this session into a new one", _clone),
    "name": SlashCommand("Name this session", _name, "[name]"),
    "session": SlashCommand("Show what fills the context, and the session's cost", _session),
    "mcp": SlashCommand("Connect to the MCP servers, and show their tools", _mcp),
    "reload": SlashCommand("Read skills and templates again, and restart MCP servers", _reload),
}
