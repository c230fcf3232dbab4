"""The state of a session, and the context meter."""

from collections import Counter
from typing import Any

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.host import Situation
from pi_lsp.compaction.undo import stranded_compaction
from pi_lsp.session.kinds import Kind
from pi_lsp.session.messages import Message, Usage
from pi_lsp.session.notes import name_of
from pi_lsp.tokens.meter import Meter, sampled
from pi_lsp.views.wording import markdown_text, printable, short_count

_COUNTERS = {
    "tiktoken": "tiktoken, calibrated by billed usage",
    "estimate": "an estimate from characters, calibrated by billed usage (tiktoken's vocabulary is not here yet)",
    "pi": "Pi's arithmetic (matchPi)",
}
_PARTS = {
    "user": "Your messages",
    "text": "Replies",
    "thinking": "Thinking",
    "toolCall": "Tool calls",
    "toolResult": "Tool results",
    "bashExecution": "Your commands",
    "compactionSummary": "Summaries",
    "branchSummary": "Summaries",
    "image": "Images",
}


def status(agent: Agent, now: Situation) -> dict[str, Any]:
    host, context, budgets, tokens = agent.host, now.meter.context, now.budgets, now.meter.total
    session, enabled = host.session, now.settings.compaction.enabled
    source = now.model.window_source if now.model else "guess"
    window = f"{'~' * (source == 'guess')}{short_count(budgets.window)}"
    starts = f"compacts at {short_count(budgets.threshold)}" if enabled else "auto-compaction off"
    name = name_of(context.log)
    return {
        "folder": str(host.store.project),
        "path": str(session.path) if session.exists else None,
        "name": name and printable(name),
        "entries": len(context.log),
        "leafId": context.log.id_at(context.branch.leaf),
        "model": now.model.ref if now.model else None,
        "modelReachable": now.model is not None and now.model.access == "direct",
        "thinkingLevel": now.thinking_level,
        "contextTokens": tokens,
        "contextWindow": budgets.window,
        "windowSource": source,
        "compactAt": budgets.threshold,
        "counter": now.meter.method,
        "meterText": f"{short_count(tokens)}/{window} · {starts}",
        "meterLevel": "over" if tokens > budgets.threshold else "near" if tokens > budgets.threshold * 0.85 else "ok",
        "settings": {"enabled": enabled, "reserveTokens": budgets.reserve, "keepRecentTokens": budgets.keep},
        "skipSummaryPrompt": now.settings.branch_summary.skip_prompt,
        "activity": host.activity,
        "queued": [printable(prompt.text[:200]) for prompt in agent.queue],
        "canUndo": context.compaction is not None,
        "canReattach": stranded_compaction(context) is not None,
        "trusted": host.store.trusted,
        "awaitingTrust": host.store.awaiting_trust(),
        "problems": [printable(text) for text in host.store.problems() + host.models.problems() + context.log.problems],
    }


def meter_report(now: Situation, spent: Usage) -> dict[str, Any]:
    budgets, parts = now.budgets, breakdown(now.meter)
    guess = (
        " (a guess: set contextWindow in models.json)" if not now.model or now.model.window_source == "guess" else ""
    )
    starts = (
        f"Compaction starts at {budgets.threshold:,}."
        if now.settings.compaction.enabled
        else "Automatic compaction is off."
    )
    model = markdown_text(now.model.ref) if now.model else "none"
    lines = [
        f"**{now.meter.total:,}** of {budgets.window:,} tokens{guess}. {starts}",
        "",
        # Padded, for editors that show Markdown as it is written.
        f"| {'In the context':<23} | {'Tokens':>9} |",
        f"|{':':-<25}|{':':->11}|",
        *(f"| {name:<23} | {tokens:>9,} |" for name, tokens in parts.items()),
        "",
        f"Model: {model}. Counted with {counter_name(now.meter.method)}.",
        "",
        f"Session total: {short_count(spent['totalTokens'])} tokens, ${spent['cost']['total']:,.2f}.",
    ]
    return {
        "parts": [{"name": n, "tokens": t} for n, t in parts.items()],
        "usage": spent,
        "markdown": "\n".join(lines),
    }


def counter_name(method: str) -> str:
    return _COUNTERS[method]


def breakdown(meter: Meter) -> dict[str, int]:
    """The total, shared out by the counted size of each kind of content."""
    context, quick = meter.context, meter.quick()
    sizes: Counter[str] = Counter()
    for message in context.messages(sampled([at for at in context.positions if context.log.kinds[at] != Kind.SYSTEM])):
        whole = message["role"] in ("bashExecution", "compactionSummary", "branchSummary")
        pieces: list[Message] = (
            [message] if whole else [{**message, "content": [block]} for block in message["content"]]
        )
        for piece in pieces:
            block = "" if whole else piece["content"][0]["type"]
            key = block if block == "image" or message["role"] == "assistant" else message["role"]
            sizes[_PARTS.get(key, "Other messages")] += quick.message(piece)
    fixed = min(meter.overhead, meter.total)
    share = (meter.total - fixed) / (sizes.total() or 1)
    parts = {name: round(size * share) for name, size in sizes.most_common() if size}
    return {"System prompt and tools": meter.total - sum(parts.values()), **parts}
