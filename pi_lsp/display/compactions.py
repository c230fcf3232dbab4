"""A compaction before it happens, and afterwards."""

from typing import Any

import msgspec

from pi_lsp.agent.compactions import StoredCompaction
from pi_lsp.display.captions import caption
from pi_lsp.display.shape import WithMessage
from pi_lsp.display.wording import counted, markdown_text, short_count
from pi_lsp.engine.files import FileLists
from pi_lsp.engine.given import Given
from pi_lsp.engine.headroom import Cut
from pi_lsp.engine.span import Span
from pi_lsp.engine.summarizer import BUILTIN
from pi_lsp.session.kinds import TURN_STARTS

_LISTED = 12


class Preview(WithMessage, kw_only=True):
    """What a compaction would do."""

    first_kept_entry_id: str | None
    is_split_turn: bool
    tokens_before: int
    kept_tokens: int
    summarized_entries: int
    kept_entries: int
    read_files: list[str]
    modified_files: list[str]
    summarizer: str
    markdown: str


class Compacted(WithMessage, kw_only=True):
    """A stored compaction, or only `cancelled`."""

    cancelled: bool = False
    entry_id: str = ""
    summary: str = ""
    first_kept_entry_id: str = ""
    tokens_before: int | None = None
    tokens_after: int | None = None
    details: Any = msgspec.UNSET
    summarizer: str = ""


CANCELLED = "The compaction was cancelled, and nothing was written."


def preview(cut: Cut, given: Given, summarizer: str) -> Preview:
    meter, plan, kept_tokens = given.meter, cut.plan, cut.kept_tokens
    files = Span.compacted_by(plan, given.traits_of).files
    kept, span = plan.kept_in(plan.view), plan.history + plan.prefix
    summarized_tokens = max(meter.total - meter.overhead - kept_tokens, 0)
    rest_of_turn = ["(the rest of the turn above)"] if plan.prefix and kept else []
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
        *(["The previous summary, and these turns:"] if plan.view.summary else []),
        _listed(_requests(given, span)),
        "## Kept word for word",
        _listed(rest_of_turn + _requests(given, kept)),
        *_file_sections(files),
    ]
    return Preview(
        first_kept_entry_id=plan.first_kept_id,
        is_split_turn=bool(plan.prefix),
        tokens_before=meter.total,
        kept_tokens=kept_tokens,
        summarized_entries=len(span),
        kept_entries=len(kept),
        read_files=files.read,
        modified_files=files.modified,
        summarizer=summarizer,
        markdown="\n\n".join(lines) + "\n",
        message=headline,
    )


def range_preview(given: Given, positions: list[int], summarizer: str) -> Preview:
    view, meter = given.view, given.meter
    files, tokens = Span.of_range(view, positions, given.traits_of).files, meter.sum(positions)
    headline = (
        f"This would summarise a range of {counted(len(positions), 'entry')} (about {short_count(tokens)} tokens) "
        f"with {summarizer_name(summarizer)}, and keep all the rest."
    )
    lines = ["# Compaction preview", markdown_text(headline), "## Summarised", _listed(_requests(given, positions))]
    return Preview(
        first_kept_entry_id=None,
        is_split_turn=False,
        tokens_before=meter.total,
        kept_tokens=max(meter.total - meter.overhead - tokens, 0),
        summarized_entries=len(positions),
        kept_entries=len(set(view.kept).difference(positions)),
        read_files=files.read,
        modified_files=files.modified,
        summarizer=summarizer,
        markdown="\n\n".join([*lines, *_file_sections(files)]) + "\n",
        message=headline,
    )


def compacted(stored: StoredCompaction | None) -> Compacted:
    if stored is None:
        return Compacted(cancelled=True, message=CANCELLED)
    entry = stored.entry
    sizes = f"{short_count(entry['tokensBefore'])} → {short_count(stored.tokens_after)}"
    verb = "Compacted" if entry["type"] == "compaction" else "Summarised the range:"
    return Compacted(
        entry_id=entry["id"],
        summary=entry["summary"],
        first_kept_entry_id=entry.get("firstKeptEntryId", ""),
        tokens_before=entry["tokensBefore"],
        tokens_after=stored.tokens_after,
        details=entry.get("details"),
        summarizer=entry["summarizer"],
        message=f"{verb} {sizes} tokens with {summarizer_name(entry['summarizer'])}.",
    )


def summarizer_name(name: str) -> str:
    return "the built-in summariser" if name == BUILTIN else name


def _requests(given: Given, positions: list[int]) -> list[str]:
    """Captions of the turns that start among these entries: the first few and the last few."""
    log = given.view.log
    requests = [position for position in positions if log.kinds[position] in TURN_STARTS]
    shown = requests if len(requests) <= _LISTED else requests[: _LISTED // 2] + requests[-_LISTED // 2 :]
    captions = [
        caption(log, position, message, given.traits_of)
        for position, message in zip(shown, log.messages(shown), strict=True)
    ]
    if len(shown) < len(requests):
        captions.insert(_LISTED // 2, f"… {counted(len(requests) - len(shown), 'more turn')} …")
    return captions


def _file_sections(files: FileLists) -> list[str]:
    sections = (("## Files modified", files.modified), ("## Files read", files.read))
    return [part for heading, paths in sections if paths for part in (heading, _listed(paths))]


def _listed(items: list[str]) -> str:
    more = [f"… and {len(items) - 2 * _LISTED:,} more"] if len(items) > 2 * _LISTED else []
    return "\n".join(f"- {markdown_text(item)}" for item in items[: 2 * _LISTED] + more) or "Nothing more."
