"""Commands that compact, and that reach what was compacted."""

import asyncio
from itertools import islice

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, Limit, Offset, Result, Text, command
from pi_lsp.commands.sessions import status_of
from pi_lsp.compaction import recall as recalling
from pi_lsp.compaction.summarizer import BUILTIN
from pi_lsp.errors import Aborted, UsageError
from pi_lsp.views.compactions import compaction_result, preview, summarizer_name
from pi_lsp.views.wording import counted

_MOST_HITS = 100


class Compact(Arguments):
    instructions: str | None = None
    summarizer: Text | None = None


class Preview(Arguments):
    summarizer: Text | None = None


class Accept(Arguments):
    summary: str | None = None


class Recall(Arguments):
    query: str | None = None
    entry_id: Text | None = None
    offset: Offset = 0
    limit: Limit = recalling.MAX_HITS


def remind_of_pi(agent: Agent) -> None:
    if agent.host.session.shared:
        text = "Another program is writing to this session. If it is Pi, resume the session there to see this change."
        agent.host.frontend.tell("warning", text)


@command("compact", progress="Compacting")
async def compact(project: Project, args: Compact) -> Result:
    agent = await project.agent()
    try:
        outcome = await agent.compact(args.instructions, args.summarizer)
    except Aborted:
        outcome = None
    if outcome:
        remind_of_pi(agent)
    return compaction_result(outcome)


@command("previewCompaction")
async def preview_compaction(project: Project, args: Preview) -> Result | None:
    agent = await project.agent()
    now = await agent.host.situation()
    cut = await agent.compactor.cut(now)
    if cut is None:
        return None
    if args.summarizer:
        await agent.host.summarizing_model(now, args.summarizer)  # Refuses a model that a compaction would.
    name = args.summarizer or now.settings.language_server.summarizer
    if name == "auto":
        name = now.model.ref if now.model and now.model.access != "none" else BUILTIN
    return await asyncio.to_thread(preview, cut, now.meter, name)


@command("draftCompaction", progress="Drafting a summary")
async def draft_compaction(project: Project, args: Compact) -> Result:
    try:
        draft = await (await project.agent()).draft(args.instructions, args.summarizer)
    except Aborted:
        draft = None
    if draft is None:
        return compaction_result(None)
    summary = draft.summary
    message = f"Drafted a summary with {summarizer_name(summary.summarizer)}. Nothing is written until you accept it."
    return {"summary": summary.text, "summarizer": summary.summarizer, "message": message}


@command("acceptDraft")
async def accept_draft(project: Project, args: Accept) -> Result:
    agent = await project.agent()
    outcome = await agent.accept_draft(args.summary)
    remind_of_pi(agent)
    return compaction_result(outcome)


@command("discardDraft")
async def discard_draft(project: Project, args: Arguments) -> Result:
    (await project.agent()).discard_draft()
    return {"message": "Discarded the draft."}


@command("undoCompaction")
async def undo_compaction(project: Project, args: Arguments) -> Result:
    agent = await project.agent()
    agent.undo()
    remind_of_pi(agent)
    return await status_of(agent, "Undid the compaction.")


@command("reattachCompaction")
async def reattach_compaction(project: Project, args: Arguments) -> Result:
    agent = await project.agent()
    outcome = await agent.reattach()
    remind_of_pi(agent)
    return compaction_result(outcome)


@command("recall")
async def recall(project: Project, args: Recall) -> Result:
    if (args.query is None) == (args.entry_id is None):
        raise UsageError("pi-lsp.recall takes either {query} or {entryId}.")
    host = (await project.agent()).host
    await host.refresh()
    context, limit = host.session.context, min(args.limit, _MOST_HITS)

    def look() -> list[recalling.Hit]:
        if args.entry_id:
            return [recalling.fetch(context, args.entry_id, args.offset)]
        return list(islice(recalling.search(context, args.query or ""), limit))

    hits = [{"entryId": hit.entry_id, "role": hit.role, "text": hit.text} for hit in await asyncio.to_thread(look)]
    nothing = "No match in what was summarised away." if context.compaction else "No match: nothing is compacted yet."
    more = " They are the newest, and there may be more." if args.query and len(hits) == limit else ""
    return {"hits": hits, "message": f"Found {counted(len(hits), 'entry')}.{more}" if hits else nothing}
