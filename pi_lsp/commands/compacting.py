"""Commands that compact, and that reach what was compacted."""

import asyncio

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.project import Project
from pi_lsp.commands.history import history_of
from pi_lsp.commands.registry import Arguments, Limit, Offset, Text, command
from pi_lsp.compaction.scope import Scope
from pi_lsp.display.compactions import CANCELLED, Compacted, Preview, compacted, preview, range_preview, summarizer_name
from pi_lsp.display.shape import WithMessage
from pi_lsp.display.status import Status, status
from pi_lsp.display.wording import counted
from pi_lsp.engine import recall as recalling
from pi_lsp.engine.drafts import Draft
from pi_lsp.engine.ranges import newest_range
from pi_lsp.engine.stranded_turns import stranded_turns
from pi_lsp.engine.summarizer import BUILTIN
from pi_lsp.engine.undo import stranded_compaction
from pi_lsp.errors import Aborted, NothingToCompact, UsageError

_MOST_HITS = 100


class Scoped(Arguments, kw_only=True):
    keep_from_id: Text | None = None
    from_id: Text | None = None
    to_id: Text | None = None

    @property
    def scope(self) -> Scope:
        return Scope(self.keep_from_id, self.from_id, self.to_id)


class Compact(Scoped):
    instructions: str | None = None
    summarizer: Text | None = None


class PreviewCompaction(Scoped):
    summarizer: Text | None = None


class WriteDraft(Compact):
    replace: bool = False


class EditDraft(Arguments):
    summary: str
    draft_id: Text | None = None


class Accept(Arguments):
    summary: str | None = None
    draft_id: Text | None = None


class Undo(Arguments):
    entry_id: Text | None = None


class RecallQuery(Arguments):
    query: str | None = None
    entry_id: Text | None = None
    offset: Offset = 0
    limit: Limit = recalling.MAX_HITS


class Drafted(WithMessage, kw_only=True):
    """A summary that is not stored yet, or only `cancelled`."""

    cancelled: bool = False
    draft_id: str = ""
    summary: str = ""
    summarizer: str = ""


class Recalled(WithMessage):
    hits: list[recalling.Hit]


def remind_of_pi(project: Project, agent: Agent) -> None:
    """Say that a running Pi without our extension will not see the change by itself."""
    if agent.session.shared and not agent.operations.claim.is_followed_by_pi():
        text = "Another program is writing to this session. If it is Pi, resume the session there to see this change."
        project.frontend.tell("warning", text)


@command("compact", progress="Compacting")
async def compact(project: Project, args: Compact) -> Compacted:
    agent = await project.agent()
    try:
        stored = await agent.compact(args.instructions, args.summarizer, args.scope)
    except Aborted:
        stored = None
    if stored:
        history_of(agent).note_summary(agent.reader.last_view)
        remind_of_pi(project, agent)
    return compacted(stored)


@command("previewCompaction")
async def preview_compaction(project: Project, args: PreviewCompaction) -> Preview | None:
    agent = await project.agent()
    now = await agent.reader.for_its_reader(await agent.reader.snapshot())
    positions = await asyncio.to_thread(args.scope.range_in, now)
    try:
        cut = None if positions else await asyncio.to_thread(args.scope.cut_in, now, automatic=False)
    except NothingToCompact:
        return None
    model = await agent.summarizers.model_for(now, args.summarizer)
    name = model.ref if model else BUILTIN
    return await asyncio.to_thread(lambda: preview(cut, now, name) if cut else range_preview(now, positions, name))


@command("draftCompaction", progress="Drafting a summary")
async def draft_compaction(project: Project, args: WriteDraft) -> Drafted:
    try:
        draft = await (await project.agent()).draft(
            args.instructions, args.summarizer, args.scope, replace=args.replace
        )
    except Aborted:
        draft = None
    return _drafted(draft) if draft else Drafted(cancelled=True, message=CANCELLED)


@command("openDraft")
async def open_draft(project: Project, args: Arguments) -> Drafted:
    return _drafted((await project.agent()).drafts.require())


@command("editDraft")
async def edit_draft(project: Project, args: EditDraft) -> WithMessage:
    (await project.agent()).drafts.edit(args.summary, args.draft_id)
    return WithMessage(message="Kept your edits to the draft.")


def _drafted(draft: Draft) -> Drafted:
    name = draft.summary.summarizer
    message = f"Drafted a summary with {summarizer_name(name)}. Nothing is written until you accept it."
    return Drafted(draft_id=draft.id, summary=draft.text, summarizer=name, message=message)


@command("acceptDraft")
async def accept_draft(project: Project, args: Accept) -> Compacted:
    agent = await project.agent()
    stored = await agent.accept_draft(args.summary, args.draft_id)
    history_of(agent).note_summary(agent.reader.last_view)
    remind_of_pi(project, agent)
    return compacted(stored)


@command("discardDraft")
async def discard_draft(project: Project, args: Arguments) -> WithMessage:
    (await project.agent()).drafts.discard()
    project.frontend.changed()
    return WithMessage(message="Discarded the draft.")


@command("undoCompaction")
async def undo_compaction(project: Project, args: Undo) -> Status:
    agent = await project.agent()
    what = "summary of the range" if newest_range(await agent.reader.view()) else "compaction"
    await agent.undo(args.entry_id)
    remind_of_pi(project, agent)
    return await status(project, agent, f"Undid the {what}.")


@command("reattachCompaction")
async def reattach_compaction(project: Project, args: Arguments) -> Compacted:
    agent = await project.agent()
    view = await agent.reader.view()
    if not stranded_turns(view):
        result = compacted(await agent.reattach())
    else:
        # The compaction goes first, since bringing the turns across settles what the user wants of the branch left.
        result = compacted(await agent.reattach()) if stranded_compaction(view) else Compacted(message="")
        prompts = await agent.reattach_turns()
        what = f"{counted(prompts, 'prompt')}, with what followed" if prompts else "your edits of the context"
        result.message = f"{result.message} Brought across {what}.".strip()
    remind_of_pi(project, agent)
    return result


@command("recall")
async def recall(project: Project, args: RecallQuery) -> Recalled:
    if (args.query is None) == (args.entry_id is None):
        raise UsageError("pi-lsp.recall takes either {query} or {entryId}.")
    agent = await project.agent()
    view, limit = await agent.reader.view(), min(args.limit, _MOST_HITS)
    finder = recalling.Recall(view, agent.toolbox.traits_of)

    def find() -> list[recalling.Hit]:
        return (
            [finder.fetch(args.entry_id, args.offset)[0]] if args.entry_id else finder.search(args.query or "", limit)
        )

    hits = await asyncio.to_thread(find)
    nothing = "No match in what has left the context."
    nothing = nothing if view.compaction or view.edits else "No match: nothing is compacted yet."
    more = " They are the best, and there may be more." if args.query and len(hits) == limit else ""
    return Recalled(hits=hits, message=f"Found {counted(len(hits), 'entry')}.{more}" if hits else nothing)
