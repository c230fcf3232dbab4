"""The step that compactions and branch summaries share: from a span to an entry's fields."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from pi_lsp.agent.hook_context import HookContext
from pi_lsp.agent.host import Host, Situation
from pi_lsp.compaction.span import PROSE_SHARE, Span
from pi_lsp.compaction.summarizer import Summarizer
from pi_lsp.errors import SummaryError, UsageError
from pi_lsp.extensions.events import BranchSummary, Compaction
from pi_lsp.models.model import ProviderError
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Usage, sum_usage


@dataclass
class Summary:
    text: str
    summarizer: str
    details: Any
    spent: list[Usage] = field(default_factory=list)
    from_hook: bool = False

    @classmethod
    def of_hook(cls, answer: Compaction | BranchSummary, file_name: str, ctx: HookContext) -> "Summary":
        spent, ctx.spent = ctx.spent, []
        return cls(answer.summary, f"hook {file_name}", answer.details, spent, from_hook=True)

    def fields(self) -> Entry:
        fields = {"summary": self.text, "usage": sum_usage(*self.spent), "summarizer": self.summarizer}
        details = {} if self.details is None else {"details": self.details}
        return fields | details | ({"fromHook": True} if self.from_hook else {})


@dataclass
class Prose:
    """The slow part of a summary. The rest is added when it is stored."""

    span: Span
    text: str
    summarizer: Summarizer

    async def finished(self, now: Situation, kept_tokens: int) -> Summary:
        text = await asyncio.to_thread(lambda: self.span.summary(self.text, now.meter, now.room, kept_tokens))
        return Summary(text, self.summarizer.name, self.span.files.details, self.summarizer.spent)


async def write_prose(
    host: Host, now: Situation, span: Span, summarizer: Summarizer, instructions: str | None
) -> Prose:
    try:
        return Prose(span, await summarizer.write(span, instructions, int(now.room.summary * PROSE_SHARE)), summarizer)
    except BaseException:
        host.book_unused(summarizer.name, summarizer.spent)
        raise


async def summarize(
    host: Host, now: Situation, span: Span, instructions: str | None, name: str | None, *, automatic: bool
) -> Prose:
    """If the model fails, an automatic summary falls back on the built-in summariser and a manual one says so."""
    try:
        reserve = now.settings.branch_summary.reserve_tokens if span.abandoned else 0
        summarizer = await host.summarizer(now, name, reserve)
        host.frontend.progress(f"Summarising {len(span.history) + len(span.prefix):,} entries with {summarizer.name}")
        return await write_prose(host, now, span, summarizer, instructions)
    except (ProviderError, SummaryError, UsageError) as error:
        if not automatic:
            raise SummaryError(
                f'{error} Nothing was written. The built-in summariser needs no model: use summarizer "builtin".'
            ) from None
        host.frontend.tell("warning", f"{error} The built-in summariser wrote this summary instead.")
        return await write_prose(host, now, span, Summarizer(), instructions)
