"""The user's commands in Pi, and what its agent's tools need."""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec

from pi_lsp.compaction.pruner import is_cold
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.captions import caption
from pi_lsp.display.pages import request_lines
from pi_lsp.display.request import Contents
from pi_lsp.display.wording import counted, printable
from pi_lsp.engine import editing
from pi_lsp.engine.carrying import edits_to_carry
from pi_lsp.engine.pruning.parts import is_forgotten
from pi_lsp.engine.pruning.policy import pruning_now, pruning_of
from pi_lsp.engine.recall import Recall
from pi_lsp.engine.stubs import STUB_REFUSED, holds_a_stub
from pi_lsp.engine.undo import add_undo
from pi_lsp.errors import UsageError
from pi_lsp.pi_host.session import PiSession
from pi_lsp.pi_host.sharing import try_to_claim
from pi_lsp.pi_host.wire import Call
from pi_lsp.session.batch import Batch
from pi_lsp.session.choices import carry_choices
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.marks import packed_for_pi
from pi_lsp.session.messages import compact_json
from pi_lsp.session.notes import pin_entry, pins_of, pins_to_carry
from pi_lsp.tools.recall import RecallArguments, recalled
from pi_lsp.tools.tool import result_bytes
from pi_lsp.view.edits import EDITABLE_ROLES
from pi_lsp.view.exchanges import Action
from pi_lsp.view.view import View

Answer = dict[str, Any]

_LISTED = 15


async def context(session: PiSession, call: Call) -> Answer:
    now = await session.snapshot()
    listed = await asyncio.to_thread(Contents(now, {}).page, "largest", _LISTED)
    hint = "/pin, /prune, /drop and /restore take these ids."
    return {"message": printable("\n".join([*request_lines(listed), "", hint]))}


async def pin(session: PiSession, call: Call) -> Answer:
    now = await session.snapshot()
    latest = now.view.branch.last(only(EntryKind.USER))
    positions = _named(now, call) or ([] if latest is None else [latest])
    if not positions:
        raise UsageError("There is no message to pin yet.")
    return _noted(now, positions, "Every later summary will carry", pinned=True)


async def unpin(session: PiSession, call: Call) -> Answer:
    now = await session.snapshot()
    pins = pins_of(now.view.log)
    positions = [position for position in _named(now, call) or pins[-1:] if position in pins]
    if not positions:
        raise UsageError("That is not pinned." if pins else "Nothing is pinned.")
    return _noted(now, positions, "Unpinned", pinned=False)


async def prune(session: PiSession, call: Call) -> Answer:
    def plan(now: Snapshot) -> list[Entry]:
        named = _named(now, call)
        return pruning_of(now, named, cold=is_cold(now)) if named else pruning_now(now, cold=is_cold(now))

    return await _edit(session, plan, "Pruned", "Nothing to prune: what is there is recent, small or in use.")


async def drop(session: PiSession, call: Call) -> Answer:
    def plan(now: Snapshot) -> list[Entry]:
        return editing.drops(now.view, _named(now, call))

    undo = f"To undo it: /restore {call.text.strip()}"
    return await _edit(session, plan, "Dropped", "Nothing to drop. Give ids from /context.", undo)


async def restore(session: PiSession, call: Call) -> Answer:
    def plan(now: Snapshot) -> list[Entry]:
        return editing.restorations(now, _named(now, call), cold=is_cold(now))

    return await _edit(session, plan, "Brought back", "Nothing to bring back. Give ids from /context.")


async def undo(session: PiSession, call: Call) -> Answer:
    now = await session.snapshot()
    await session.compactor.background.discard()
    _write(session, now, lambda batch: add_undo(now.view, batch))
    return {"newIds": session.new_entry_ids(), "message": "Undid the last summary."}


async def recall(session: PiSession, call: Call) -> Answer:
    now = await session.snapshot()
    try:
        arguments = msgspec.convert(call.arguments, RecallArguments, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{error}.") from None
    finder = Recall(now.view, now.traits_of)
    return {"content": await asyncio.to_thread(recalled, finder, arguments, result_bytes(now.budgets))}


async def check_call(session: PiSession, call: Call) -> Answer:
    """The reason to refuse a tool call, if pruning has given one."""
    if holds_a_stub(compact_json(call.arguments)):
        return {"message": STUB_REFUSED}
    now = await session.snapshot()
    use = now.traits_of(call.text).file_use(Action(call.text, call.arguments))
    if use and use.modifies and use.whole and is_forgotten(use.path, now.view, now.traits_of):
        return {"message": f"Your read of {use.path} was pruned, so this could lose text. Read it again first."}
    return {}


def carried_over(left: View, reached: View) -> list[Entry]:
    """What Pi must append after a move or a fork, so that the user's drops, ranges and pins still hold."""
    groups = (group for group in edits_to_carry(left, reached) if all(can_edit(reached, edit) for edit in group))
    return [*pins_to_carry(left.log, reached.log), *packed_for_pi([edit for group in groups for edit in group])]


def can_edit(view: View, entry: Entry) -> bool:
    """Whether Pi would append this entry itself. It edits no `!` command or summary, though it obeys such edits."""
    target = view.log.by_id.get(entry.get("targetId", ""))
    return target is None or view.log.message(target)["role"] in EDITABLE_ROLES


def _named(now: Snapshot, call: Call) -> list[int]:
    return [now.view.log.position(entry_id) for entry_id in call.text.split()]


def _noted(now: Snapshot, positions: list[int], verb: str, *, pinned: bool) -> Answer:
    log = now.view.log
    captions = (caption(log, position, log.message(position), now.traits_of) for position in positions)
    entries = [pin_entry(log.ids[position], pinned) for position in positions]
    pruned = [position for position in positions if pinned and now.view.state(position) == "pruned"]
    entries += packed_for_pi(editing.restorations(now, pruned, cold=False))
    return {"entries": entries, "message": f"{verb}: {'; '.join(captions)}"}


async def _edit(
    session: PiSession, plan: Callable[[Snapshot], list[Entry]], verb: str, nothing: str, hint: str = ""
) -> Answer:
    """Pi appends the entries if it can. Any others go into its file, for it to take up."""
    now = await session.snapshot()
    entries = await asyncio.to_thread(plan, now)
    if not entries:
        return {"message": nothing}
    message = f"{verb} {counted(len(entries), 'entry')}. {hint}".strip()
    if all(can_edit(now.view, entry) for entry in entries):
        return {"entries": packed_for_pi(entries), "message": message}
    _write(session, now, lambda batch: list(map(batch.add, entries)))
    return {"newIds": session.new_entry_ids(), "message": message}


def _write(session: PiSession, now: Snapshot, fill: Callable[[Batch], object]) -> None:
    if session.file is None or session.claim is None:
        raise UsageError("That needs a session file, and this session has none.")
    if not try_to_claim(session, "editing the context"):
        raise session.claim.busy()
    try:
        with session.file.writing() as batch:
            batch.parent_id = session.place.leaf_id
            fill(batch)
            carry_choices(now.view.branch, batch)
    finally:
        session.release()
