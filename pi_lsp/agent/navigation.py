"""Moving the leaf in the session tree, with or without a summary of the branch left behind."""

import asyncio
from dataclasses import dataclass

from pi_lsp.agent.hook_context import HookContext
from pi_lsp.agent.host import Host, Situation
from pi_lsp.agent.summaries import Summary, summarize
from pi_lsp.compaction.span import Span
from pi_lsp.compaction.user_words import own_words
from pi_lsp.errors import SessionError
from pi_lsp.extensions import events
from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import CONVERSATION, Kind
from pi_lsp.session.log import Log
from pi_lsp.session.notes import move_entry


@dataclass(frozen=True)
class Move:
    leaf_id: str | None
    editor_text: str | None = None
    summary_entry_id: str | None = None
    summarizer: str | None = None
    cancelled: bool = False


def destination(log: Log, target: int) -> tuple[int, str | None]:
    """The new leaf, and the text to hand back for editing."""
    if log.kinds[target] in (Kind.USER, Kind.CUSTOM_MESSAGE):
        return log.parent(target), own_words(log.message(target))
    return target, None


async def navigate(
    host: Host, target_id: str, *, wants_summary: bool, instructions: str | None, summarizer: str | None
) -> Move:
    await host.refresh()
    context = host.session.context
    log, branch = context.log, context.branch
    leaf, editor_text = destination(log, log.position(target_id))
    old_leaf_id, leaf_id = log.id_at(branch.leaf), log.id_at(leaf)
    if leaf == branch.leaf:
        return Move(leaf_id, editor_text)
    ancestor = branch.common_ancestor(Branch(log, leaf))
    ctx = HookContext(host)
    event = events.BeforeTree(events.TreePreparation(branch, target_id, ancestor, wants_summary), instructions)
    summary = None
    try:
        answer, file_name = await host.hooks.ask(event, ctx, events.BranchSummary) or (None, "")
        if isinstance(answer, events.Cancel):
            return Move(old_leaf_id, cancelled=True)
        if wants_summary and answer is not None:
            summary = Summary.of_hook(answer, file_name, ctx)
        elif wants_summary and branch.last(CONVERSATION, ancestor + 1) is not None:
            host.store.require_valid()
            span = await asyncio.to_thread(Span.abandoned_after, context, ancestor)
            summary = await _summary(host, await host.situation(probe=True), span, instructions, summarizer)
    finally:
        host.book_unused(ctx.last_model, ctx.spent)
    with host.session.writing() as draft:
        now = host.session.branch
        if leaf_id is not None:
            now.log.position(leaf_id)
        if summary and (now.find(old_leaf_id) is None or now.last(CONVERSATION, branch.leaf + 1) is not None):
            host.book_unused(summary.summarizer, summary.spent)
            raise SessionError("The session went on while the summary was being written, so the leaf stays. Try again.")
        draft.parent_id = leaf_id
        entry = {"type": "branch_summary", "fromId": old_leaf_id, **summary.fields()} if summary else move_entry()
        entry_id = draft.add(entry)
    host.frontend.emit("changed")
    log = host.session.log
    move = Move(entry_id, editor_text, entry_id, summary.summarizer) if summary else Move(leaf_id, editor_text)
    stored = log.entry(log.position(entry_id)) if summary else None
    await host.hooks.tell(events.Moved(move.leaf_id, old_leaf_id, stored, bool(summary and summary.from_hook)), ctx)
    return move


async def _summary(host: Host, now: Situation, span: Span, instructions: str | None, name: str | None) -> Summary:
    prose = await summarize(host, now, span, instructions, name, automatic=False)
    return await prose.finished(now, now.room.tail)
