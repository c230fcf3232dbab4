"""The verbs that compact, undo and recall."""

from argparse import Namespace

from pi_lsp.cli.opening import opened, session_and_words
from pi_lsp.cli.terminal import printed_json, say, show_compaction
from pi_lsp.commands import compacting
from pi_lsp.errors import UsageError
from pi_lsp.session.messages import well_formed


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
