"""Checking where a hook wants a compaction to cut."""

from pi_lsp.compaction.plan import Plan, plan_at
from pi_lsp.extensions.events import Compaction
from pi_lsp.session.context import Context
from pi_lsp.session.kinds import Kind


def plan_of(answer: Compaction, planned: Plan, context: Context) -> Plan:
    """Raises ValueError if the answer cannot be stored."""
    tokens, entry_id = answer.tokens_before, answer.first_kept_entry_id
    if tokens is not None and (type(tokens) is not int or not 0 <= tokens < 2**53):
        raise ValueError(f"tokens_before must be a count of tokens, not {tokens!r}")
    if entry_id in (None, planned.first_kept_id):
        return planned
    position = context.branch.find(entry_id)
    plan = None if position is None else plan_at(context, position)
    if plan is None:
        raise ValueError(f"{entry_id!r} is not a later entry of the context, so no cut can go there")
    kinds = (context.log.kinds[at] for at in plan.kept_in(context))
    if next((kind for kind in kinds if kind in (Kind.ASSISTANT, Kind.TOOL_RESULT)), None) == Kind.TOOL_RESULT:
        raise ValueError(f"a cut at {entry_id} would part a tool result from its call")
    return plan
