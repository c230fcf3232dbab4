"""Choosing a cut that leaves room to go on, trimming what is kept where it has to."""

import msgspec

from pi_lsp.engine.given import Given
from pi_lsp.engine.plan import Plan, plan_at, plan_compaction
from pi_lsp.engine.trimming import trims_to_fit
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.lines import Entry


class Cut(msgspec.Struct, frozen=True):
    """A plan, with the size of what it keeps after these trims."""

    plan: Plan
    kept_tokens: int
    trims: list[Entry] = msgspec.field(default_factory=list)


def choose_cut(given: Given, *, automatic: bool) -> Cut | None:
    """Where to compact, or None if there is nothing to summarise.

    A manual compaction keeps all that the settings ask for, unless the next request could not hold it.
    """
    meter, view, budgets, allowance = given.meter, given.view, given.budgets, given.allowance
    if not automatic:
        plan = plan_compaction(meter, budgets.keep, allowance)
        if plan and (kept := meter.sum(plan.kept_in(view))) <= _most_that_fits(given):
            return Cut(plan, kept)
        if not plan and (meter.total <= budgets.threshold or view.compaction == view.branch.leaf):
            return None
    plan = plan_compaction(meter, budgets.keep, allowance, tight=True)
    if plan is None and meter.text(view.summary or "") > allowance.summary + allowance.pins:
        # The summary itself is what is too large: a hook's, or one written for a larger window.
        plan = Plan(view, view.kept[0] if view.kept else view.branch.leaf + 1, [], [])
    return fitted(plan, given) if plan else None


def fitted(plan: Plan, given: Given) -> Cut:
    """The plan with the trims that its tail needs, or one that keeps nothing if no trims are enough."""
    view, limit = given.view, given.allowance.tail
    kept = plan.kept_in(view)
    tokens = given.meter.sum(kept)
    if tokens <= limit or _is_a_prompt_that_fits(kept, given):
        return Cut(plan, tokens)
    trims, tokens = trims_to_fit(given.meter, kept, limit)
    return Cut(plan, tokens, trims) if tokens <= limit else Cut(plan_at(view, view.branch.leaf + 1) or plan, 0)


def cut_as_planned(plan: Plan, given: Given) -> Cut:
    """The cut of a summary that is already written, with trims only if the next request could not hold its tail."""
    kept = plan.kept_in(given.view)
    if (tokens := given.meter.sum(kept)) <= _most_that_fits(given):
        return Cut(plan, tokens)
    trims, tokens = trims_to_fit(given.meter, kept, given.allowance.tail)
    return Cut(plan, tokens, trims)


def trims_alone(given: Given) -> list[Entry]:
    """The edits that make headroom in a view that has nothing to summarise."""
    meter, view, allowance = given.meter, given.view, given.allowance
    if _is_a_prompt_that_fits(view.kept, given):
        return []
    limit = max(allowance.total - meter.text(view.summary or ""), allowance.tail)
    return trims_to_fit(meter, view.kept, limit)[0]


def _is_a_prompt_that_fits(kept: list[int], given: Given) -> bool:
    # Headroom is not worth cutting words that the model has yet to read.
    only_prompts = all(given.view.log.kinds[position] == EntryKind.USER for position in kept)
    return only_prompts and given.meter.sum(kept) <= _most_that_fits(given)


def _most_that_fits(given: Given) -> int:
    allowance = given.allowance
    return max(given.budgets.capacity - given.meter.overhead - allowance.summary - allowance.pins, allowance.tail)
