"""Choosing a cut that leaves room to go on, trimming what is kept where it has to."""

from dataclasses import dataclass, field

from pi_lsp.compaction.plan import Plan, Room, plan_at, plan_compaction
from pi_lsp.compaction.trimming import trims_to_fit
from pi_lsp.session.kinds import Kind
from pi_lsp.session.lines import Entry
from pi_lsp.settings.budgets import Budgets
from pi_lsp.tokens.meter import Meter


@dataclass(frozen=True)
class Cut:
    plan: Plan
    kept_tokens: int
    trims: list[Entry] = field(default_factory=list)


def choose_cut(meter: Meter, budgets: Budgets, room: Room, *, automatic: bool) -> Cut | None:
    """A manual compaction keeps all that the settings ask for, unless the next request could not hold it."""
    context = meter.context
    if not automatic:
        plan = plan_compaction(meter, budgets.keep, room)
        if plan and (kept := meter.sum(plan.kept_in(context))) <= _most_that_fits(meter, budgets, room):
            return Cut(plan, kept)
        if not plan and (meter.total <= budgets.threshold or context.compaction == context.branch.leaf):
            return None
    plan = plan_compaction(meter, budgets.keep, room, tight=True)
    if plan is None and meter.text(context.summary or "") > room.summary + room.pins:
        # The summary itself is what is too large: a hook's, or one written for a larger window.
        plan = Plan(context, context.kept[0] if context.kept else context.branch.leaf + 1, [], [])
    return fitted(plan, meter, budgets, room) if plan else None


def fitted(plan: Plan, meter: Meter, budgets: Budgets, room: Room) -> Cut:
    """The plan with the trims that its tail needs, or one that keeps nothing if no trims are enough."""
    context, kept = meter.context, plan.kept_in(meter.context)
    tokens = meter.sum(kept)
    if tokens <= room.tail or is_a_prompt_that_fits(kept, meter, budgets, room):
        return Cut(plan, tokens)
    trims, tokens = trims_to_fit(meter, kept, room.tail)
    return (
        Cut(plan, tokens, trims) if tokens <= room.tail else Cut(plan_at(context, context.branch.leaf + 1) or plan, 0)
    )


def is_a_prompt_that_fits(kept: list[int], meter: Meter, budgets: Budgets, room: Room) -> bool:
    """Headroom is not worth cutting words that the model has yet to read."""
    kinds = meter.context.log.kinds
    return all(kinds[at] == Kind.USER for at in kept) and meter.sum(kept) <= _most_that_fits(meter, budgets, room)


def _most_that_fits(meter: Meter, budgets: Budgets, room: Room) -> int:
    return max(budgets.threshold - meter.overhead - room.summary - room.pins, room.tail)
