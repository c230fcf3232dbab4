"""Commands on the session tree and its entries."""

import asyncio
from weakref import WeakKeyDictionary

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.project import Project
from pi_lsp.commands.compacting import remind_of_pi
from pi_lsp.commands.registry import Arguments, Limit, Offset, Text, command
from pi_lsp.display.compactions import summarizer_name
from pi_lsp.display.entry import EntryPage, entry_page
from pi_lsp.display.shape import WithMessage
from pi_lsp.display.tree import Filter, Rows, Tree
from pi_lsp.engine.editing import pins_unpruned
from pi_lsp.session.lines import Entry
from pi_lsp.session.notes import label_entry, pin_entry, pins_of

_trees: WeakKeyDictionary[Agent, Tree] = WeakKeyDictionary()


class TreePage(Arguments):
    filter: Filter = "default"
    query: str = ""
    offset: Offset | None = None
    limit: Limit = 100
    steps_of: Text | None = None
    around: Text | None = None
    unfolded: list[Text] | None = None
    selected: Text | None = None


class OneEntry(Arguments):
    entry_id: Text


class ShowEntry(OneEntry):
    query: str = ""


class Label(OneEntry):
    label: str | None = None


class Pin(OneEntry):
    pinned: bool = True


class Navigate(Arguments):
    target_id: Text
    summarize: bool = False
    instructions: str | None = None
    summarizer: Text | None = None


class Moved(WithMessage, kw_only=True):
    leaf_id: str | None
    summary_entry_id: str | None
    editor_text: str | None
    cancelled: bool


@command("tree")
async def tree(project: Project, args: TreePage) -> Rows:
    agent = await project.agent()
    now = await agent.reader.snapshot(measured=False)

    def page() -> Rows:
        laid_out = _trees.get(agent)
        if laid_out is None or laid_out.basis != (now.meter, len(now.view.log)):
            laid_out = _trees[agent] = Tree(now.meter, now.traits_of)
        if args.steps_of:
            return laid_out.steps(args.steps_of, args.offset or 0, args.limit)
        if args.unfolded is not None:
            return laid_out.folded(
                args.filter,
                args.query,
                args.unfolded,
                args.limit,
                offset=args.offset,
                around=args.around,
                selected=args.selected,
            )
        if args.around:
            return laid_out.around(args.filter, args.query, args.around, args.limit)
        return laid_out.page(args.filter, args.query, args.offset, args.limit)

    return await asyncio.to_thread(page)


@command("entry")
async def entry(project: Project, args: ShowEntry) -> EntryPage:
    agent = await project.agent()
    view = await agent.reader.view()
    position = view.log.position(args.entry_id)
    return await asyncio.to_thread(entry_page, view, position, agent.toolbox.traits_of, args.query)


@command("label")
async def label(project: Project, args: Label) -> WithMessage:
    text = " ".join((args.label or "").split())
    await _mark(project, args.entry_id, label_entry(args.entry_id, text))
    return WithMessage(message="Labelled the entry." if text else "Removed the label.")


@command("pin")
async def pin(project: Project, args: Pin) -> WithMessage:
    agent = await project.agent()
    log = (await agent.reader.view()).log
    if not args.pinned and log.position(args.entry_id) not in pins_of(log):
        return WithMessage(message="That entry is not pinned.")
    await _mark(project, args.entry_id, pin_entry(args.entry_id, args.pinned))
    now = await agent.reader.snapshot()
    if edits := await asyncio.to_thread(pins_unpruned, now):
        agent.writer.append_to(now.view, edits)
    return WithMessage(
        message="Pinned: every later summary will carry this entry." if args.pinned else "Unpinned the entry."
    )


@command("navigate", progress="Moving in the tree")
async def navigate(project: Project, args: Navigate) -> Moved:
    agent = await project.agent()
    move = await agent.navigate(args.target_id, args.summarize, args.instructions, args.summarizer)
    if not move.cancelled:
        remind_of_pi(project, agent)
    summary = f", with a summary of the branch by {summarizer_name(move.summarizer)}" if move.summarizer else ""
    return Moved(
        leaf_id=move.leaf_id,
        summary_entry_id=move.summary_entry_id,
        editor_text=move.editor_text,
        cancelled=move.cancelled,
        message="The move was cancelled." if move.cancelled else f"Moved in the tree{summary}.",
    )


async def _mark(project: Project, entry_id: str, note: Entry) -> None:
    """Append a note on an entry, which has to exist."""
    agent = await project.agent()
    (await agent.reader.view()).log.position(entry_id)
    agent.writer.append(note)
