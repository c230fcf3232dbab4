"""Commands that show the context and edit it by hand."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Literal

import msgspec

from pi_lsp.agent.operations import uninterrupted
from pi_lsp.agent.project import Project
from pi_lsp.commands.compacting import remind_of_pi
from pi_lsp.commands.registry import Arguments, Limit, Text, command
from pi_lsp.compaction.pruner import is_cold
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.meter import breakdown
from pi_lsp.display.request import NextRequest, Order, next_request
from pi_lsp.display.shape import Said, Shape
from pi_lsp.display.wording import counted, short_count
from pi_lsp.engine.editing import drops, restorations
from pi_lsp.engine.pruning.policy import pruning_now, pruning_of
from pi_lsp.session.lines import Entry
from pi_lsp.view.edits import DROP, PRUNE
from pi_lsp.view.view import View

Ids = Annotated[list[Text], msgspec.Meta(min_length=1)]
EditCommand = Literal["prune", "drop", "restore"]


class RequestPage(Arguments):
    order: Order = "sent"
    limit: Limit | None = None


class Entries(Arguments):
    entry_ids: Ids


class Prune(Arguments):
    entry_ids: Ids | None = None


class Reversal(Shape):
    """A command that takes part of an edit back, and the `entryIds` to give it."""

    command: EditCommand
    entry_ids: list[str]


class Edited(Said, kw_only=True):
    """`entry_ids` are those that changed, and running the commands in `undo` changes them back."""

    entry_ids: list[str]
    tokens_before: int
    tokens_after: int
    undo: list[Reversal]


@command("request")
async def request(project: Project, args: RequestPage) -> NextRequest:
    reader = (await project.agent()).reader
    now, optional = await reader.snapshot(), reader.optional_overhead()
    return await asyncio.to_thread(lambda: next_request(now, breakdown(now.meter, optional), args.order, args.limit))


@command("prune", progress="Pruning")
async def prune(project: Project, args: Prune) -> Edited:
    def plan(now: Snapshot) -> list[Entry]:
        if args.entry_ids:
            return pruning_of(now, _positions(now, args.entry_ids), cold=is_cold(now))
        return pruning_now(now, cold=is_cold(now))

    what_stays = "is small, pinned or not a tool's" if args.entry_ids else "is recent, small or in use"
    return await _edit(project, plan, "Pruned", f"Nothing to prune: what is there {what_stays}.")


@command("drop")
async def drop(project: Project, args: Entries) -> Edited:
    def plan(now: Snapshot) -> list[Entry]:
        return drops(now.view, _positions(now, args.entry_ids))

    return await _edit(project, plan, "Dropped", "Nothing to drop: that is already out of the context.")


@command("restore")
async def restore(project: Project, args: Entries) -> Edited:
    def plan(now: Snapshot) -> list[Entry]:
        return restorations(now, _positions(now, args.entry_ids), cold=is_cold(now))

    return await _edit(project, plan, "Brought back", "Nothing to bring back: that is in the context already.")


def _positions(now: Snapshot, entry_ids: list[str]) -> list[int]:
    return [now.view.log.position(entry_id) for entry_id in entry_ids]


async def _edit(project: Project, plan: Callable[[Snapshot], list[Entry]], verb: str, nothing: str) -> Edited:
    agent = await project.agent()
    before, entries = await agent.edit_context(plan)
    after = (await uninterrupted(agent.reader.snapshot())).meter.total
    undo = defaultdict(list)
    for entry in entries:
        entry_id = entry.get("targetId") or entry["details"]["of"]
        undo[_reversal_of(entry, before.view)].append(entry_id)
    changed = [entry_id for entry_ids in undo.values() for entry_id in entry_ids]
    if entries:
        remind_of_pi(project, agent)
    sizes = f"{short_count(before.meter.total)} → {short_count(after)} tokens"
    return Edited(
        entry_ids=changed,
        tokens_before=before.meter.total,
        tokens_after=after,
        undo=[Reversal(name, entry_ids) for name, entry_ids in undo.items()],
        message=f"{verb} {counted(len(changed), 'entry')}: {sizes}." if entries else nothing,
    )


def _reversal_of(entry: Entry, before: View) -> EditCommand:
    if entry.get("why") in (PRUNE, DROP):
        return "restore"
    was_shortened = "targetId" in entry and before.state(before.log.position(entry["targetId"])) != "dropped"
    return "prune" if was_shortened else "drop"
