"""What each verb does. Every one runs the command of the same name, and prints its result."""

import asyncio
from argparse import Namespace
from datetime import datetime
from pathlib import Path

from pi_lsp.cli.opening import current_project, opened, session_and_words
from pi_lsp.cli.prompting import run_prompt
from pi_lsp.cli.terminal import printed_json, say, show_compaction, show_tree
from pi_lsp.commands import compacting, setup
from pi_lsp.commands import sessions as session_commands
from pi_lsp.commands import tree as tree_commands
from pi_lsp.commands.registry import Arguments
from pi_lsp.errors import UsageError
from pi_lsp.session.messages import well_formed
from pi_lsp.tokens import vocabulary

_FETCH_SECONDS = 20


async def prompt(options: Namespace) -> int:
    vocabulary.fetch_in_background()
    return await run_prompt(options)


async def compact(options: Namespace) -> int:
    if options.dry_run:
        return await _preview(options)
    instructions = options.instructions and well_formed(options.instructions)
    async with opened(options.session, "Compacting") as project:
        project.store.require_valid()
        result = await compacting.compact(
            project, compacting.Compact(instructions, options.summarizer, **_scope(options))
        )
    if not printed_json(options, result):
        if result.cancelled:
            say(result.message)
        else:
            show_compaction(result)
            say("A Pi that has this session open, and lacks our extension, sees the change once you resume it.", "dim")
    return 1 if result.cancelled else 0


async def _preview(options: Namespace) -> int:
    async with opened(options.session, "Planning") as project:
        project.store.require_valid()
        result = await compacting.preview_compaction(
            project, compacting.PreviewCompaction(options.summarizer, **_scope(options))
        )
    if not printed_json(options, result):
        say(result.message if result else "Nothing to compact.")
    return 0


def _scope(options: Namespace) -> dict[str, str | None]:
    if (options.first is None) != (options.last is None) or (options.first and options.keep_from):
        raise UsageError("Give either --keep-from, or both --from and --to.")
    return {"keep_from_id": options.keep_from, "from_id": options.first, "to_id": options.last}


async def undo(options: Namespace) -> None:
    async with opened(options.session, "Undoing") as project:
        result = await compacting.undo_compaction(project, compacting.Undo())
    if not printed_json(options, result):
        say(result.message)


async def tree(options: Namespace) -> None:
    page = tree_commands.TreePage(options.filter, well_formed(options.search), options.offset, options.limit)
    page.unfolded = [] if options.fold else None
    async with opened(options.session, "Reading") as project:
        result = await tree_commands.tree(project, page)
    if not printed_json(options, result):
        show_tree(result)


async def recall(options: Namespace) -> None:
    session, words = session_and_words(options.session, options.query)
    if not words:
        raise UsageError("Give a QUERY after the session: words to search for, or an entry's id.")
    query = well_formed(" ".join(words))
    async with opened(session, "Searching") as project:
        is_id = query in (await project.agent()).session.log.by_id
        asked = compacting.RecallQuery(
            None if is_id else query, query if is_id else None, options.offset, options.limit
        )
        result = await compacting.recall(project, asked)
    if not printed_json(options, result):
        for hit in result.hits:
            say(f"{hit.entry_id} {hit.heading}", "bold")
            say(hit.text + "\n")
        say(result.message, "dim")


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
