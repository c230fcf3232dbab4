"""Commands that show the context and edit it by hand."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

import msgspec

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.operations import uninterrupted
from pi_lsp.agent.project import Project
from pi_lsp.commands.compacting import remind_of_pi
from pi_lsp.commands.history import HandSummary, history_of
from pi_lsp.commands.registry import Arguments, Limit, Offset, Text, command
from pi_lsp.compaction.pruner import is_cold
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.request import Contents, NextRequest, Order
from pi_lsp.display.selection import Selected, can_drop, can_prune, can_restore, in_words, selected, stretch_of
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import short_count
from pi_lsp.engine.editing import drops, restorations
from pi_lsp.engine.pruning.policy import pruning_now, pruning_of
from pi_lsp.engine.saving import with_saving
from pi_lsp.errors import SessionError, UsageError
from pi_lsp.session.lines import Entry
from pi_lsp.view.edits import DROP, PRUNE
from pi_lsp.view.view import View

Ids = Annotated[list[Text], msgspec.Meta(min_length=1)]
EditCommand = Literal["prune", "drop", "restore"]

_contents: WeakKeyDictionary[Agent, Contents] = WeakKeyDictionary()


class RequestPage(Arguments):
    order: Order = "sent"
    limit: Limit | None = None
    offset: Offset | None = None
    around: Text | None = None
    selected: Text | None = None
    with_dropped: bool = False


class Entries(Arguments):
    """With `between`, the ids stand for the whole stretch from the earliest of them to the latest."""

    entry_ids: Ids
    between: bool = False


class Prune(Arguments):
    entry_ids: Ids | None = None
    between: bool = False


class UndoEdit(Arguments):
    edit_id: Text | None = None


class Reversal(Shape):
    """A command that takes part of an edit back, and the `entryIds` to give it."""

    command: EditCommand
    entry_ids: list[str]


class Edited(WithMessage, kw_only=True):
    """`entry_ids` are those that changed, and running the commands in `undo` brings them back."""

    entry_ids: list[str]
    tokens_before: int
    tokens_after: int
    undo: list[Reversal]
    edit_id: str | None


@command("request")
async def request(project: Project, args: RequestPage) -> NextRequest:
    agent = await project.agent()
    contents = await _contents_of(agent)

    def page() -> NextRequest:
        view = contents.now.view
        change = history_of(agent).newest(view)
        return contents.page(
            args.order,
            args.limit,
            spent=agent.totals.of(view.log),
            undoable=change.what if change else None,
            with_dropped=args.with_dropped,
            offset=args.offset,
            around=args.around,
            selected=args.selected,
        )

    return await asyncio.to_thread(page)


@command("selection")
async def selection(project: Project, args: Entries) -> Selected:
    contents = await _contents_of(await project.agent())
    view = contents.now.view
    return await asyncio.to_thread(
        lambda: selected(view, _positions(view, args), contents.sizes, is_stretch=args.between)
    )


@command("prune", progress="Pruning")
async def prune(project: Project, args: Prune) -> Edited:
    def plan(now: Snapshot) -> list[Entry]:
        if args.entry_ids:
            positions = _positions(now.view, Entries(args.entry_ids, args.between), can_prune)
            return pruning_of(now, positions, cold=is_cold(now))
        return pruning_now(now, cold=is_cold(now))

    what_stays = "is small, pinned or not a tool's" if args.entry_ids else "is recent, small or in use"
    return await _edit(project, plan, ("Pruned", "pruning"), f"Nothing to prune: what is there {what_stays}.")


@command("drop")
async def drop(project: Project, args: Entries) -> Edited:
    def plan(now: Snapshot) -> list[Entry]:
        return drops(now.view, _positions(now.view, args, can_drop))

    return await _edit(project, plan, ("Dropped", "dropping"), "Nothing to drop: that is already out of the context.")


@command("restore")
async def restore(project: Project, args: Entries) -> Edited:
    def plan(now: Snapshot) -> list[Entry]:
        return restorations(now, _positions(now.view, args, can_restore), cold=is_cold(now))

    nothing = "Nothing to bring back: that is in the context already."
    return await _edit(project, plan, ("Brought back", "bringing back"), nothing)


@command("undoEdit")
async def undo_edit(project: Project, args: UndoEdit) -> WithMessage:
    agent = await project.agent()
    history, before = history_of(agent), await agent.reader.snapshot()
    change = history.newest(before.view)
    if args.edit_id and (change is None or change.id != args.edit_id):
        raise UsageError("That is no longer the last change to the context, so nothing was undone.")
    if change is None:
        raise UsageError("Nothing to undo since the session was opened. Restore an entry, or undo a compaction.")
    if isinstance(change, HandSummary):
        await agent.undo(change.id)
    else:
        edit = change

        def plan(now: Snapshot) -> list[Entry]:
            if not edit.stands_in(now.view):
                raise SessionError("Another program changed the context meanwhile, so nothing was undone.")
            return with_saving(edit.reversal(now.view), now.meter, cold=is_cold(now))

        await agent.edit_context(plan)
    history.forget(change)
    remind_of_pi(project, agent)
    after = await uninterrupted(agent.reader.snapshot())
    return WithMessage(message=f"Undid {change.what}: {_sizes(before, after)}.")


async def _contents_of(agent: Agent) -> Contents:
    now = await agent.reader.snapshot()
    if agent not in _contents or _contents[agent].now is not now:
        _contents[agent] = Contents(now, agent.reader.optional_overhead())
    return _contents[agent]


def _positions(view: View, args: Entries, applies: Callable[[View, int], bool] = lambda *_: True) -> list[int]:
    """The entries that are named, or those of the stretch to which the command `applies`."""
    named = [view.log.position(entry_id) for entry_id in args.entry_ids]
    return (
        [one for one in stretch_of(view, named) if applies(view, one)] if args.between else list(dict.fromkeys(named))
    )


async def _edit(
    project: Project, plan: Callable[[Snapshot], list[Entry]], verbs: tuple[str, str], nothing: str
) -> Edited:
    """`verbs` say what was done, and what doing it is called."""
    agent = await project.agent()
    before, entries = await agent.edit_context(plan)
    after = await uninterrupted(agent.reader.snapshot())
    undo = defaultdict(list)
    for entry in entries:
        entry_id = entry.get("targetId") or entry["details"]["of"]
        undo[_reversal_of(entry, before.view)].append(entry_id)
    changed = [entry_id for entry_ids in undo.values() for entry_id in entry_ids]
    edit_id, message = None, nothing
    if entries:
        remind_of_pi(project, agent)
        what = in_words(before.view, map(before.view.log.position, changed))
        edit_id = history_of(agent).note_edit(f"{verbs[1]} {what}", before.view, after.view, entries)
        message = f"{verbs[0]} {what}: {_sizes(before, after)}."
    return Edited(
        entry_ids=changed,
        tokens_before=before.meter.total,
        tokens_after=after.meter.total,
        undo=[Reversal(name, entry_ids) for name, entry_ids in undo.items()],
        edit_id=edit_id,
        message=message,
    )


def _sizes(before: Snapshot, after: Snapshot) -> str:
    sizes = [short_count(now.meter.total) for now in (before, after)]
    if sizes[0] == sizes[1]:
        sizes = [f"{now.meter.total:,}" for now in (before, after)]
    return f"{sizes[0]} → {sizes[1]} tokens"


def _reversal_of(entry: Entry, before: View) -> EditCommand:
    if entry.get("why") in (PRUNE, DROP):
        return "restore"
    was_shortened = "targetId" in entry and before.state(before.log.position(entry["targetId"])) != "dropped"
    return "prune" if was_shortened else "drop"
