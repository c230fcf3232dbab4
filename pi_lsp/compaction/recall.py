"""Finding what is no longer in the context."""

from collections.abc import Iterator
from dataclasses import dataclass

from pi_lsp.compaction.reach import Reach
from pi_lsp.errors import UsageError
from pi_lsp.session.context import Context
from pi_lsp.session.kinds import CONVERSATION
from pi_lsp.session.search import candidates, searchable_text, terms_of

MAX_HITS = 10
PAGE_CHARS = 12_000
SNIPPET_CHARS = 700


@dataclass(frozen=True)
class Hit:
    entry_id: str
    role: str
    text: str


def search(context: Context, query: str) -> Iterator[Hit]:
    """Entries that hold every word of the query, in any case, newest first."""
    terms = terms_of(query)
    if not terms:
        raise UsageError("The query is empty. Give the words to look for.")
    log, reach = context.log, Reach(context.branch)

    def is_gone(position: int) -> bool:
        whole = position >= context.start and position in context.branch and position not in context.edits
        return log.kinds[position] in CONVERSATION and not whole and position in reach

    stop = max(context.start, reach.end_of_paths, *(target + 1 for target in context.edits))
    found = filter(is_gone, candidates(log, terms, stop))
    seen = set()
    for position, message in reach.disclosed(found):
        text = searchable_text(message)
        folded = text.lower()
        if all(term in folded for term in terms) and hash(text) not in seen:
            seen.add(hash(text))
            at = folded.find(" ".join(terms))
            yield Hit(
                log.ids[position],
                message["role"],
                _around(text, at if at >= 0 else folded.find(min(terms, key=folded.count))),
            )


def fetch(context: Context, entry_id: str, offset: int = 0, limit: int = PAGE_CHARS) -> Hit:
    position = context.log.position(entry_id)
    for _, message in Reach(context.branch).disclosed([position]):
        text = searchable_text(message)
        page = text[offset : offset + limit]
        if offset + limit < len(text):
            page += f"\n[… {len(text) - offset - limit:,} more characters; recall with offset {offset + limit} …]"
        return Hit(entry_id, message["role"], page)
    raise UsageError(f"Entry {entry_id} was kept from the model, so recall does not show it.")


def _around(text: str, at: int) -> str:
    start = max(min(at - SNIPPET_CHARS // 3, len(text) - SNIPPET_CHARS), 0)
    end = start + SNIPPET_CHARS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
