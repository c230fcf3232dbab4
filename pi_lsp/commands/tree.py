"""Commands on the session tree and its entries."""

import asyncio
from weakref import WeakKeyDictionary

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.project import Project
from pi_lsp.commands.compacting import remind_of_pi
from pi_lsp.commands.registry import Arguments, Limit, Offset, Result, Text, command
from pi_lsp.session.notes import label_entry, pin_entry
from pi_lsp.views.compactions import summarizer_name
from pi_lsp.views.transcript import entry_page
from pi_lsp.views.tree import Filter, Tree

_trees: WeakKeyDictionary[Agent, Tree] = WeakKeyDictionary()


class Page(Arguments):
    filter: Filter = "default"
    query: str = ""
    offset: Offset | None = None
    limit: Limit = 100
    steps_of: Text | None = None
    around: Text | None = None


class Entry(Arguments):
    entry_id: Text


class Label(Entry):
    label: str | None = None


class Pin(Entry):
    pinned: bool = True


class Navigate(Arguments):
    target_id: Text
    summarize: bool = False
    instructions: str | None = None
    summarizer: Text | None = None


@command("tree")
async def tree(project: Project, args: Page) -> Result:
    agent = await project.agent()
    meter = (await agent.host.unmeasured()).meter

    def page() -> Result:
        laid_out = _trees.get(agent)
        if laid_out is None or laid_out.basis != (meter, len(meter.context.log)):
            laid_out = _trees[agent] = Tree(meter)
        if args.steps_of:
            return laid_out.steps(args.steps_of, args.offset or 0, args.limit)
        if args.around:
            return laid_out.around(args.filter, args.query, args.around, args.limit)
        return laid_out.page(args.filter, args.query, args.offset, args.limit)

    return await asyncio.to_thread(page)


@command("entry")
async def entry(project: Project, args: Entry) -> Result:
    host = (await project.agent()).host
    await host.refresh()
    return await asyncio.to_thread(entry_page, host.session.log, host.session.log.position(args.entry_id))


@command("label")
async def label(project: Project, args: Label) -> Result:
    text = " ".join((args.label or "").split())
    await _mark(project, args.entry_id, label_entry(args.entry_id, text))
    return {"message": "Labelled the entry." if text else "Removed the label."}


@command("pin")
async def pin(project: Project, args: Pin) -> Result:
    await _mark(project, args.entry_id, pin_entry(args.entry_id, args.pinned))
    return {"message": "Pinned: every later summary will carry this entry." if args.pinned else "Unpinned the entry."}


@command("navigate", progress="Moving in the tree")
async def navigate(project: Project, args: Navigate) -> Result:
    agent = await project.agent()
    move = await agent.navigate(args.target_id, args.summarize, args.instructions, args.summarizer)
    if not move.cancelled:
        remind_of_pi(agent)
    summary = f", with a summary of the branch by {summarizer_name(move.summarizer)}" if move.summarizer else ""
    return {
        "leafId": move.leaf_id,
        "summaryEntryId": move.summary_entry_id,
        "editorText": move.editor_text,
        "cancelled": move.cancelled,
        "message": "The move was cancelled." if move.cancelled else f"Moved in the tree{summary}.",
    }


async def _mark(project: Project, entry_id: str, note: Result) -> None:
    host = (await project.agent()).host
    await host.refresh()
    host.session.log.position(entry_id)
    host.append(note)
