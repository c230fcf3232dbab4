"""The verbs that look at sessions and the set-up. Each runs the command of its name, and prints the result."""

import asyncio
from argparse import Namespace
from datetime import datetime
from pathlib import Path

from pi_lsp.cli.opening import current_project, opened
from pi_lsp.cli.terminal import printed_json, say, show_tree
from pi_lsp.commands import sessions as session_commands
from pi_lsp.commands import setup
from pi_lsp.commands import tree as tree_commands
from pi_lsp.commands.registry import Arguments
from pi_lsp.session.messages import well_formed
from pi_lsp.tokens import vocabulary

_FETCH_SECONDS = 20


async def tree(options: Namespace) -> None:
    page = tree_commands.TreePage(options.filter, well_formed(options.search), options.offset, options.limit)
    page.unfolded = [] if options.fold else None
    async with opened(options.session, "Reading") as project:
        result = await tree_commands.tree(project, page)
    if not printed_json(options, result):
        show_tree(result)


async def sessions(options: Namespace) -> None:
    async with current_project("Listing") as project:
        result = await session_commands.list_sessions(project, Arguments())
    if not printed_json(options, result):
        for session in result.sessions:
            modified = datetime.fromisoformat(session.modified).astimezone()
            say(f"{modified:%Y-%m-%d %H:%M}  {session.title}")
            say(f"{'':18}{session.path}", "dim")
        say(result.message)


async def trust(options: Namespace) -> None:
    async with current_project("Saving") as project:
        result = await setup.trust(project, setup.Trust(trusted=not options.revoke))
    if not printed_json(options, result):
        say(result.message)


async def doctor(options: Namespace) -> int:
    async with current_project("Checking", warn=False) as project:
        if fetching := vocabulary.fetch_in_background():
            project.frontend.progress("Fetching tiktoken's vocabulary")
            await asyncio.to_thread(fetching.join, _FETCH_SECONDS)
        result = await setup.diagnose(project, Arguments())
    if not printed_json(options, result):
        for fact in result.facts:
            say(f"{fact.name:<17} {fact.value}")
        for problem in result.problems:
            say(f"Problem: {problem}", "red")
    return 1 if result.problems else 0


async def pi_extension(options: Namespace) -> None:
    say(str(Path(__file__).resolve().parents[1] / "pi_scripts"))


async def demo(options: Namespace) -> None:
    from pi_lsp.cli.demo import run_demo

    await run_demo(options.session)
