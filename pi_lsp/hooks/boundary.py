"""Checking where a hook wants a compaction to cut."""

from pi_lsp.engine.plan import Plan, plan_at
from pi_lsp.hooks.events import Compaction
from pi_lsp.session.kinds import EntryKind
from pi_lsp.view.view import View


def plan_of(answer: Compaction, planned: Plan, view: View) -> Plan:
    """The plan that a hook's answer asks for. Raises ValueError if it cannot be stored."""
    tokens, entry_id = answer.tokens_before, answer.first_kept_entry_id
    if tokens is not None and (type(tokens) is not int or not 0 <= tokens < 2**53):
        raise ValueError(f"tokens_before must be a count of tokens, not {tokens!r}")
    if entry_id in (None, planned.first_kept_id):
        return planned
    position = view.branch.find(entry_id)
    plan = None if position is None else plan_at(view, position)
    if plan is None:
        raise ValueError(f"{entry_id!r} is not a later entry of the context, so no cut can go there")
    kinds = (view.log.kinds[position] for position in plan.kept_in(view))
    if (
        next((kind for kind in kinds if kind in (EntryKind.ASSISTANT, EntryKind.TOOL_RESULT)), None)
        == EntryKind.TOOL_RESULT
    ):
        raise ValueError(f"a cut at {entry_id} would part a tool result from its call")
    return plan
