"""The verbs that show the context and edit it."""

from argparse import Namespace

from pi_lsp.cli.opening import opened, session_and_words
from pi_lsp.cli.terminal import printed_json, say
from pi_lsp.commands import editing
from pi_lsp.display.pages import request_lines
from pi_lsp.errors import UsageError

_IDS_IN_A_HINT = 8


async def context(options: Namespace) -> None:
    async with opened(options.session, "Reading") as project:
        limit = options.limit or (None if options.json else 40)
        result = await editing.request(project, editing.RequestPage(options.order, limit))
    if not printed_json(options, result):
        say("\n".join(request_lines(result)))


async def prune(options: Namespace) -> None:
    session, entry_ids = session_and_words(options.session, options.ids)
    async with opened(session, "Pruning") as project:
        result = await editing.prune(project, editing.Prune(entry_ids or None, options.between))
    _report(options, result)


async def drop(options: Namespace) -> None:
    session, entry_ids = session_and_words(options.session, options.ids)
    async with opened(session, "Dropping") as project:
        result = await editing.drop(project, editing.Entries(_required(entry_ids), options.between))
    _report(options, result)


async def restore(options: Namespace) -> None:
    session, entry_ids = session_and_words(options.session, options.ids)
    async with opened(session, "Restoring") as project:
        if options.pruned:
            listed = await editing.request(project, editing.RequestPage())
            entry_ids += [item.entry_id for item in listed.items if item.state == "pruned"]
        named = entry_ids if options.pruned else _required(entry_ids)
        result = await editing.restore(project, editing.Entries(named, options.between and not options.pruned))
    _report(options, result)


def _required(entry_ids: list[str]) -> list[str]:
    if not entry_ids:
        raise UsageError("Give the ids of the entries. `pi-lsp context` and `pi-lsp tree` list them.")
    return entry_ids


def _report(options: Namespace, result: editing.Edited) -> None:
    if printed_json(options, result):
        return
    say(result.message)
    for undo in result.undo:
        if len(undo.entry_ids) <= _IDS_IN_A_HINT:
            say(f"To undo it: pi-lsp {undo.command} [SESSION] {' '.join(undo.entry_ids)}", "dim")
        elif options.verb == "prune":
            say("To bring back these and all that was pruned before: pi-lsp restore [SESSION] --pruned", "dim")
