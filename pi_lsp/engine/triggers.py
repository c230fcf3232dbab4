"""Deciding when to compact. Everything here is read from the view, so it holds across restarts and hosts."""

from pi_lsp.engine.given import Given
from pi_lsp.engine.plan import Plan, plan_compaction
from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.messages import as_number


def is_due(given: Given, margin: int = 0) -> bool:
    """Whether the view is over the threshold by this margin, and a compaction would be worth its cost."""
    total = given.meter.total
    if total <= given.budgets.threshold + margin or _just_undone(given.view.branch):
        return False
    return total > _floor_after_last_compaction(given)


def is_near(given: Given) -> bool:
    """Whether the view is within a kept tail of the threshold."""
    return 0 <= given.budgets.threshold - given.meter.total <= given.budgets.keep


def plan_ahead(given: Given) -> Plan | None:
    """The plan that the next compaction will need, for a view that `is_near`."""
    meter = given.meter
    distance = given.budgets.threshold - meter.total
    # The step that crosses the threshold overshoots it, and that needs room too.
    keep = min(given.budgets.keep, given.allowance.tail * 4 // 5)
    plan = plan_compaction(meter, keep - distance, given.allowance) if distance <= keep else None
    # Otherwise the tail would outgrow its room before the threshold is reached.
    return plan if plan and meter.sum(plan.kept_in(given.view)) + distance <= given.allowance.total else None


def _floor_after_last_compaction(given: Given) -> int:
    """The size that the view must pass first, if the last compaction could not make headroom."""
    entry, budgets = given.view.compaction_entry, given.budgets
    left = int(as_number(entry.get("tokensAfter")))
    return (
        left + budgets.threshold // 5 if left > budgets.ceiling and entry.get("threshold") == budgets.threshold else 0
    )


def _just_undone(branch: Branch) -> bool:
    last = branch.last(CONVERSATION + only(EntryKind.UNDO))
    return last is not None and branch.log.kinds[last] == EntryKind.UNDO
