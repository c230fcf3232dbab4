"""The state of a session."""

from typing import Literal

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.operations import uninterrupted
from pi_lsp.agent.project import Project
from pi_lsp.display.saving import Saved, saved
from pi_lsp.display.selection import summary_to_undo
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import printable, short_count
from pi_lsp.engine.stranded_turns import stranded_turns
from pi_lsp.engine.undo import stranded_compaction
from pi_lsp.models.model import WindowSource
from pi_lsp.session.notes import name_of
from pi_lsp.tokens.meter import Method

_NEAR = 0.85


class BudgetsInForce(Shape):
    enabled: bool
    reserve_tokens: int
    keep_recent_tokens: int


class Status(WithMessage, kw_only=True):
    """The open session, its model and its meter."""

    folder: str
    path: str | None
    name: str | None
    entries: int
    leaf_id: str | None
    model: str | None
    model_reachable: bool
    thinking_level: str
    context_tokens: int
    context_window: int
    window_source: WindowSource
    compact_at: int
    counter: Method
    meter_text: str
    meter_level: Literal["ok", "near", "over"]
    settings: BudgetsInForce
    skip_summary_prompt: bool
    activity: str | None
    elsewhere: str | None
    queued: list[str]
    unsent: list[str]
    draft: Literal["written", "edited"] | None
    saved: Saved
    can_undo: bool
    undo_id: str | None
    can_reattach: bool
    trusted: bool
    awaiting_trust: list[str]
    problems: list[str]


async def status(project: Project, agent: Agent, news: str = "") -> Status:
    """`news` opens the message. It may report a write, so a cancellation does not stop this."""
    now = await uninterrupted(agent.reader.snapshot())
    view, budgets, tokens, store = now.view, now.budgets, now.meter.total, project.store
    enabled, name = now.settings.compaction.enabled, name_of(view.log)
    source = now.model.window_source if now.model else "guess"
    starts = f"compacts at {short_count(budgets.threshold)}" if enabled else "auto-compaction off"
    meter_text = f"{short_count(tokens)}/{window_text(budgets.window, source)} · {starts}"
    undone = summary_to_undo(view)
    return Status(
        folder=str(store.project),
        path=str(agent.session.path) if agent.session.exists else None,
        name=name and printable(name),
        entries=len(view.log),
        leaf_id=agent.leaf_id,
        model=now.model.ref if now.model else None,
        model_reachable=now.model is not None and now.model.reachable,
        thinking_level=now.thinking_level,
        context_tokens=tokens,
        context_window=budgets.window,
        window_source=source,
        compact_at=budgets.threshold,
        counter=now.meter.method,
        meter_text=meter_text,
        meter_level="over" if tokens > budgets.threshold else "near" if tokens > budgets.threshold * _NEAR else "ok",
        settings=BudgetsInForce(enabled, budgets.reserve, budgets.keep),
        skip_summary_prompt=now.settings.branch_summary.skip_prompt,
        activity=agent.operations.activity,
        elsewhere=str(owner) if (owner := agent.operations.claim.other_owner()) else None,
        queued=[printable(prompt.text[:200]) for prompt in agent.queue + agent.waiting_commands],
        unsent=[printable(prompt.text[:200]) for prompt in project.outbox.unsent(agent.session)],
        draft=("edited" if draft.is_edited else "written") if (draft := agent.drafts.current) else None,
        saved=saved(now),
        can_undo=undone is not None,
        undo_id=None if undone is None else view.log.ids[undone],
        can_reattach=stranded_compaction(view) is not None or bool(stranded_turns(view)),
        trusted=store.trusted,
        awaiting_trust=store.awaiting_trust(),
        problems=[printable(text) for text in store.problems() + project.models.problems() + view.log.problems],
        message=f"{news} Context: {meter_text}.".strip(),
    )


def window_text(window: int, source: WindowSource) -> str:
    """A window's size, marked if it is a guess."""
    return f"~{short_count(window)}" if source == "guess" else short_count(window)
