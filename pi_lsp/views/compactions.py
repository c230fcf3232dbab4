"""A compaction before it happens, and afterwards."""

from typing import Any

from pi_lsp.agent.compactor import Outcome
from pi_lsp.compaction.headroom import Cut
from pi_lsp.compaction.summarizer import BUILTIN
from pi_lsp.session.kinds import TURN_STARTS
from pi_lsp.session.log import Log
from pi_lsp.tokens.meter import Meter
from pi_lsp.views.captions import caption
from pi_lsp.views.wording import counted, markdown_text, short_count

_LISTED = 12


def preview(cut: Cut, meter: Meter, summarizer: str) -> dict[str, Any]:
    plan, kept_tokens, files = cut.plan, cut.kept_tokens, cut.plan.files
    log, kept, span = plan.context.log, plan.kept_in(plan.context), plan.history + plan.prefix
    summarized_tokens = max(meter.total - meter.overhead - kept_tokens, 0)
    headline = (
        f"Compacting would summarise {counted(len(span), 'entry')} (about {short_count(summarized_tokens)} tokens) "
        f"with {summarizer_name(summarizer)}, and keep {len(kept):,} ({short_count(kept_tokens)} tokens)."
    )
    lines = [
        "# Compaction preview",
        markdown_text(headline),
        *(["The cut falls inside a turn, so the start of that turn is summarised too."] if plan.prefix else []),
        *([f"Too long to keep whole, and so shortened: {counted(len(cut.trims), 'message')}."] if cut.trims else []),
        "## Summarised",
        *(["The previous summary, and these turns:"] if plan.context.summary else []),
        _listed(_requests(log, span)),
        "## Kept word for word",
        _listed(["(the rest of the turn above)"] * bool(plan.prefix and kept) + _requests(log, kept)),
        *(["## Files modified", _listed(files.modified)] if files.modified else []),
        *(["## Files read", _listed(files.read)] if files.read else []),
    ]
    return {
        "firstKeptEntryId": plan.first_kept_id,
        "isSplitTurn": bool(plan.prefix),
        "tokensBefore": meter.total,
        "keptTokens": kept_tokens,
        "summarizedEntries": len(span),
        "keptEntries": len(kept),
        **files.details,
        "summarizer": summarizer,
        "markdown": "\n\n".join(lines) + "\n",
        "message": headline,
    }


def compaction_result(outcome: Outcome | None) -> dict[str, Any]:
    if outcome is None:
        return {"cancelled": True, "message": "The compaction was cancelled, and nothing was written."}
    entry = outcome.entry
    return {
        "entryId": entry["id"],
        **{key: entry.get(key) for key in ("summary", "firstKeptEntryId", "tokensBefore", "details", "summarizer")},
        "tokensAfter": outcome.tokens_after,
        "message": f"Compacted {short_count(entry['tokensBefore'])} → {short_count(outcome.tokens_after)} tokens "
        f"with {summarizer_name(entry['summarizer'])}.",
    }


def summarizer_name(name: str) -> str:
    return "the built-in summariser" if name == BUILTIN else name


def _requests(log: Log, positions: list[int]) -> list[str]:
    requests = [position for position in positions if log.kinds[position] in TURN_STARTS]
    shown = requests if len(requests) <= _LISTED else requests[: _LISTED // 2] + requests[-_LISTED // 2 :]
    captions = [caption(log, at, message) for at, message in zip(shown, log.messages(shown), strict=True)]
    if len(shown) < len(requests):
        captions.insert(_LISTED // 2, f"… {counted(len(requests) - len(shown), 'more turn')} …")
    return captions


def _listed(items: list[str]) -> str:
    more = [f"… and {len(items) - 2 * _LISTED:,} more"] if len(items) > 2 * _LISTED else []
    return "\n".join(f"- {markdown_text(item)}" for item in items[: 2 * _LISTED] + more) or "Nothing more."
