"""Finding what is no longer in the context."""

from collections.abc import Iterator

import msgspec

from pi_lsp.errors import UsageError
from pi_lsp.session.kinds import CONVERSATION, EntryKind
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import candidates, searchable_text, terms_of
from pi_lsp.view.view import View

MAX_HITS = 10
PAGE_CHARS = 12_000
SNIPPET_CHARS = 700


class Hit(msgspec.Struct, rename="camel", frozen=True):
    """An entry that recall found, with all or part of its text."""

    entry_id: str
    role: str
    text: str


def search(view: View, query: str) -> Iterator[Hit]:
    """Entries that hold every word of the query, in any case, newest first."""
    terms = terms_of(query)
    if not terms:
        raise UsageError("The query is empty. Give the words to look for.")
    log, archive = view.log, view.archive

    annotated = {position for position, entry in log.notes(EntryKind.COMPACTION) if entry.get("userNotes")}

    def is_gone(position: int) -> bool:
        return (
            (log.kinds[position] in CONVERSATION or position in annotated)
            and not view.shows_whole(position)
            and position in archive
        )

    stop = max(view.start, archive.end_of_paths, *(target + 1 for target in view.edits))
    found = filter(is_gone, candidates(log, terms, stop))
    seen = set()
    for position, message in archive.disclosed(found):
        text = searchable_text(message)
        folded = text.lower()
        if all(term in folded for term in terms) and hash(text) not in seen:
            seen.add(hash(text))
            offset = folded.find(" ".join(terms))
            yield Hit(
                log.ids[position],
                message["role"],
                _around(text, offset if offset >= 0 else folded.find(min(terms, key=folded.count))),
            )


def fetch(view: View, entry_id: str, offset: int = 0, limit: int = PAGE_CHARS) -> Hit:
    position = view.log.position(entry_id)
    shown = position in view.archive or position in pins_of(view.log)
    for _, message in view.archive.disclosed([position] if shown else []):
        text = searchable_text(message)
        page = text[offset : offset + limit]
        if offset + limit < len(text):
            page += f"\n[… {len(text) - offset - limit:,} more characters; recall with offset {offset + limit} …]"
        return Hit(entry_id, message["role"], page)
    raise UsageError(f"Entry {entry_id} was kept from the model, so recall does not show it.")


def _around(text: str, offset: int) -> str:
    start = max(min(offset - SNIPPET_CHARS // 3, len(text) - SNIPPET_CHARS), 0)
    end = start + SNIPPET_CHARS
    return f"{'…' if start > 0 else ''}{text[start:end]}{'…' if end < len(text) else ''}"
