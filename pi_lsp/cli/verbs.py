"""What each verb does. Every one runs the command of the same name, and prints its result."""

import asyncio
import json
import os
import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from pathlib import Path

from pi_lsp.agent.choice import is_in_untrusted_project
from pi_lsp.agent.project import Project
from pi_lsp.cli.terminal import Terminal, say, show_tree
from pi_lsp.commands import Result, execute
from pi_lsp.session.lines import read_header, reading
from pi_lsp.session.messages import well_formed
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tokens import vocabulary
from pi_lsp.views.compactions import summarizer_name

_FETCH_SECONDS = 20


async def compact(options: Namespace) -> int:
    vocabulary.fetch_in_background()
    async with opened(options.session, "Compacting") as project:
        project.store.require_valid()
        if options.dry_run:
            result = await execute(project, "previewCompaction", {"summarizer": options.summarizer})
        else:
            instructions = options.instructions and well_formed(options.instructions)
            result = await execute(project, "compact", {"instructions": instructions, "summarizer": options.summarizer})
    if not _printed_json(options, result):
        if result is None:
            say("Nothing to compact.")
        elif options.dry_run or result.get("cancelled"):
            say(result["message"])
        else:
            show_compaction(result)
            say("If Pi has this session open, resume it there to see the change.", "dim")
    return 1 if result and result.get("cancelled") else 0


def show_compaction(result: Result) -> None:
    say(result["summary"] + "\n")
    sizes = f"Before: {result['tokensBefore']:,} tokens. After: {result['tokensAfter']:,} tokens."
    say(f"Compacted with {summarizer_name(result['summarizer'])}. {sizes}", "bold green")


async def undo(options: Namespace) -> None:
    async with opened(options.session, "Undoing") as project:
        result = await call(project, "undoCompaction")
    if not _printed_json(options, result):
        say(result["message"])


async def tree(options: Namespace) -> None:
    async with opened(options.session, "Reading") as project:
        page = {"offset": options.offset, "limit": options.limit}
        result = await call(project, "tree", filter=options.filter, query=well_formed(options.search), **page)
    if not _printed_json(options, result):
        show_tree(result)


async def recall(options: Namespace) -> None:
    query, page = well_formed(" ".join(options.query)), {"offset": options.offset, "limit": options.limit}
    async with opened(options.session, "Searching") as project:
        is_id = query in (await project.agent()).host.session.log.by_id
        result = await call(project, "recall", **{"entryId" if is_id else "query": query}, **page)
    if not _printed_json(options, result):
        for hit in result["hits"]:
            say(f"{hit['entryId']} {hit['role']}", "bold")
            say(hit["text"] + "\n")
        say(result["message"], "dim")


async def sessions(options: Namespace) -> None:
    async with opened(None, "Listing") as project:
        result = await call(project, "listSessions")
    if not _printed_json(options, result):
        for session in result["sessions"]:
            modified = datetime.fromisoformat(session["modified"]).astimezone()
            say(f"{modified:%Y-%m-%d %H:%M}  {session['title']}")
            say(f"{'':18}{session['path']}", "dim")
        say(result["message"])


async def trust(options: Namespace) -> None:
    async with opened(None, "Saving") as project:
        result = await call(project, "trust", trusted=not options.revoke)
    if not _printed_json(options, result):
        say(result["message"])


async def doctor(options: Namespace) -> int:
    async with opened(None, "Checking", warn=False) as project:
        if fetching := vocabulary.fetch_in_background():
            project.frontend.progress("Fetching tiktoken's vocabulary")
            await asyncio.to_thread(fetching.join, _FETCH_SECONDS)
        result = await call(project, "doctor")
    if not _printed_json(options, result):
        for fact in result["facts"]:
            say(f"{fact['name']:<17} {fact['value']}")
        for problem in result["problems"]:
            say(f"Problem: {problem}", "red")
    return 1 if result["problems"] else 0


async def demo(options: Namespace) -> None:
    from pi_lsp.cli.demo import run_demo

    await run_demo(options.session)


async def call(project: Project, name: str, /, **argument: object) -> Result:
    return await execute(project, name, argument) or {}


@asynccontextmanager
async def opened(session: Path | None, title: str, *, warn: bool = True) -> AsyncIterator[Project]:
    """The project is the session's own folder if that exists, else the current one."""
    root = Path.cwd()
    if session:
        session = session.expanduser().absolute()
        with reading(session) as file:
            cwd = read_header(file)[0].cwd
        root = Path(cwd) if os.path.isabs(cwd) and os.path.isdir(cwd) else root
    terminal = Terminal()
    # A stranger's file must not borrow the trust of a project by naming it.
    store = SettingsStore(root)
    borrowed = session is not None and store.trusted and is_in_untrusted_project(session.resolve(), store)
    project = Project(root, terminal, restricted=borrowed)
    try:
        with terminal.working(title):
            if session:
                await project.open(session)
            yield project
        for notice in project.notices() if warn else ():
            terminal.tell("warning", notice)
    finally:
        await project.close()


def _printed_json(options: Namespace, result: Result | None) -> bool:
    if options.json:
        sys.stdout.write(json.dumps(result) + "\n")
    return bool(options.json)
