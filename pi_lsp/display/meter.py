"""The context meter's breakdown."""

from collections import Counter
from collections.abc import Mapping

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.shape import Said, Shape
from pi_lsp.display.wording import markdown_text, short_count
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.messages import Message, Usage
from pi_lsp.tokens.meter import Meter, sampled

_COUNTERS = {
    "tiktoken": "tiktoken, calibrated by billed usage",
    "estimate": "an estimate from characters, calibrated by billed usage",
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


class Part(Shape):
    name: str
    tokens: int


class MeterReport(Said, kw_only=True):
    """What fills the context, and what the whole session has used."""

    parts: list[Part]
    usage: Usage
    markdown: str


def meter_report(now: Snapshot, spent: Usage, optional_overhead: Mapping[str, str]) -> MeterReport:
    """`optional_overhead` names the parts of the system prompt and the tools that get a row of their own."""
    budgets, parts = now.budgets, breakdown(now.meter, optional_overhead)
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
    return MeterReport(
        parts=[Part(name, tokens) for name, tokens in parts.items()],
        usage=spent,
        markdown="\n".join(lines),
        message=", ".join(f"{name}: {tokens:,}" for name, tokens in parts.items()),
    )


def counter_name(method: str) -> str:
    return _COUNTERS[method]


def breakdown(meter: Meter, optional_overhead: Mapping[str, str]) -> dict[str, int]:
    """The total, shared out by the counted size of each kind of content."""
    view, quick = meter.view, meter.quick()
    sizes: Counter[str] = Counter()
    for message in view.messages(
        sampled([position for position in view.positions if view.log.kinds[position] != EntryKind.SYSTEM])
    ):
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
    named = {name: meter.fragment(text) for name, text in optional_overhead.items() if text}
    # The total may be a bill from before they were there.
    named = {name: size * fixed // max(fixed, sum(named.values()), 1) for name, size in named.items()}
    return {"System prompt and tools": max(meter.total - sum((named | parts).values()), 0), **named, **parts}
