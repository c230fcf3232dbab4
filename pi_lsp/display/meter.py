"""The context meter's breakdown."""

from collections import Counter
from collections.abc import Mapping

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.saving import saved
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import markdown_text, printable, short_count
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.messages import Message, Usage
from pi_lsp.tokens.meter import Meter, sampled

_COUNTERS = {
    "tiktoken": "tiktoken, calibrated by billed usage",
    "estimate": "an estimate from characters, calibrated by billed usage",
    "pi": "Pi's arithmetic (matchPi)",
}
_OVERHEAD = "System prompt and tools"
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
# A part keeps its colour while the others grow and shrink. Those that are not named here share the last.
_COLOURS = ("Tool results", "Tool calls", "Replies", "Your messages", "Summaries", _OVERHEAD, "Thinking")


class Part(Shape):
    """One kind of content. `colour` is a number from 0 to 7, the same for the same kind."""

    name: str
    tokens: int
    colour: int


class MeterReport(WithMessage, kw_only=True):
    """What fills the context, and what the whole session has used. `text` is `markdown` without its marks."""

    parts: list[Part]
    usage: Usage
    markdown: str
    text: str


def meter_report(now: Snapshot, spent: Usage, optional_overhead: Mapping[str, str]) -> MeterReport:
    """`optional_overhead` names the parts of the system prompt and the tools that get a row of their own."""
    parts = parts_of(now.meter, optional_overhead)
    total, limits = f"{now.meter.total:,}", limits_of(now)
    notes = [note for note in (saved(now).text, *notes_of(now, spent)) if note]
    table = [
        # Padded, for editors that show Markdown as it is written.
        f"| {'In the context':<23} | {'Tokens':>9} |",
        f"|{':':-<25}|{':':->11}|",
        *(f"| {part.name:<23} | {part.tokens:>9,} |" for part in parts),
    ]
    columns = [f"{part.name:<23} {part.tokens:>9,}" for part in parts]
    return MeterReport(
        parts=parts,
        usage=spent,
        markdown="\n\n".join([f"**{total}** {limits}", "\n".join(table), *map(markdown_text, notes)]),
        text="\n\n".join([f"{total} {limits}", "\n".join(columns), "\n".join(notes)]),
        message=", ".join(f"{part.name}: {part.tokens:,}" for part in parts),
    )


def limits_of(now: Snapshot) -> str:
    """What follows the context's size: the window, and where compaction starts."""
    is_guess = not now.model or now.model.window_source == "guess"
    guess = " (a guess: set contextWindow in models.json)" if is_guess else ""
    enabled = now.settings.compaction.enabled
    starts = f"Compaction starts at {now.budgets.threshold:,}." if enabled else "Automatic compaction is off."
    return f"of {now.budgets.window:,} tokens{guess}. {starts}"


def notes_of(now: Snapshot, spent: Usage) -> list[str]:
    return [
        f"Model: {printable(now.model.ref) if now.model else 'none'}. Counted with {counter_name(now.meter.method)}.",
        f"Session total: {short_count(spent['totalTokens'])} tokens, ${spent['cost']['total']:,.2f}.",
    ]


def parts_of(meter: Meter, optional_overhead: Mapping[str, str]) -> list[Part]:
    return [
        Part(name, tokens, _COLOURS.index(name) if name in _COLOURS else len(_COLOURS))
        for name, tokens in _breakdown(meter, optional_overhead).items()
    ]


def counter_name(method: str) -> str:
    return _COUNTERS[method]


def _breakdown(meter: Meter, optional_overhead: Mapping[str, str]) -> dict[str, int]:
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
    return {_OVERHEAD: max(meter.total - sum((named | parts).values()), 0), **named, **parts}
