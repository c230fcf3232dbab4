"""Finding what is no longer in the context."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from pi_lsp.engine.excerpts import without_folder
from pi_lsp.engine.ranking import Query
from pi_lsp.engine.sections import prose_of
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.errors import UsageError
from pi_lsp.session.batch import time_of, timestamp
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.messages import Block, Message, as_text, blocks_of
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import candidates, searchable_text, term_holders
from pi_lsp.view.exchanges import Action, action_at, exchanges
from pi_lsp.view.view import View

RECALL_TOOL = "recall"
MAX_HITS = 10
PAGE_CHARS = 12_000
SNIPPET_CHARS = 700

_SEARCHED = CONVERSATION + only(EntryKind.COMPACTION)
_SPEAKERS = {
    "user": "the user",
    "assistant": "the assistant",
    "custom": "an extension",
    "branchSummary": "the summary of an abandoned path",
    "compactionSummary": "an earlier summary",
}
# The search stops once this many entries hold every term, and reads this many of the likeliest.
_ENOUGH_CANDIDATES = 120
# A hit must score this share of the best one's.
_CLOSE_ENOUGH = 0.5
_MOST_USES_OF_A_FILE = 200


class Hit(msgspec.Struct, rename="camel", frozen=True):
    """An entry that recall found, with all or part of its text. `title` says what it is."""

    entry_id: str
    role: str
    title: str
    time: str
    text: str

    @property
    def heading(self) -> str:
        return f"{self.title}, {self.time[:16].replace('T', ' ')} UTC" if self.time else self.title


class Recall:
    """Searches and fetches what one view's model may be shown again."""

    def __init__(self, view: View, traits_of: TraitsOf) -> None:
        self._view = view
        self._traits_of = traits_of

    def search(self, text: str, limit: int = MAX_HITS, page_chars: int = PAGE_CHARS) -> list[Hit]:
        """The best matches, and among equals the newest. For a path, the file's latest content comes first."""
        query = Query(text)
        if not query.terms:
            raise UsageError("The query is empty. Give the words to look for.")
        scored, seen = [], set()
        for position, message in self._view.archive.disclosed(self._likeliest(query, limit)):
            whole = self._searched_text(position, message)
            match = query.match(whole, SNIPPET_CHARS)
            snippet = _around(whole, match.offset)
            if len(match.anywhere) >= query.fewest_terms and snippet not in seen:
                seen.add(snippet)
                scored.append((query.score(match), position, message, snippet))
        scored.sort(key=lambda one: (-round(one[0], 6), -one[1]))
        close = [one for one in scored[:limit] if one[0] >= scored[0][0] * _CLOSE_ENOUGH]
        latest = self._latest_content(text.strip(), page_chars // 2) if len(text.split()) == 1 else []
        hits = [self._hit(position, message, snippet) for _, position, message, snippet in close]
        return (latest + [hit for hit in hits if not latest or hit.entry_id != latest[0].entry_id])[:limit]

    def fetch(self, entry_id: str, offset: int = 0, limit: int = PAGE_CHARS) -> tuple[Hit, list[Block]]:
        """One page of an entry, and its images."""
        view = self._view
        position = view.log.position(entry_id)
        shown = position in view.archive or position in pins_of(view.log)
        for _, message in view.archive.disclosed([position] if shown else []):
            page = _page(searchable_text(message, thinking=True), offset, limit)
            return self._hit(position, message, page), blocks_of(message, "image")
        raise UsageError(f"Entry {entry_id} was kept from the model, so recall does not show it.")

    def _likeliest(self, query: Query, limit: int) -> list[int]:
        """The entries worth reading, newest first, going by which terms their bytes hold."""
        view, most = self._view, max(_ENOUGH_CANDIDATES, 2 * limit)
        stop = max(view.start, view.compaction or 0, view.archive.end_of_paths, *(target + 1 for target in view.edits))
        found, complete = [], 0
        for position, held in self._holders(query, stop):
            query.count(held)
            if len(held) >= query.fewest_terms:
                found.append((position, held))
                complete += len(held) == len(query.terms)
                if complete >= most:
                    break
        found.sort(key=lambda one: -round(query.weight(one[1]), 6))
        return sorted((position for position, _ in found[:most]), reverse=True)

    def _holders(self, query: Query, stop: int) -> Iterator[tuple[int, set[int]]]:
        log = self._view.log
        gone = ((position, held) for position, held in term_holders(log, query.terms, stop) if self._is_gone(position))
        if all(term.isascii() for term in query.terms):
            yield from gone
            return
        # The bytes prove little of a term in another script, so each entry has to be read.
        for position, message in self._view.archive.disclosed(position for position, _ in gone):
            folded = searchable_text(message, thinking=True).lower()
            yield position, {number for number, term in enumerate(query.terms) if term in folded}

    def _is_gone(self, position: int) -> bool:
        view, kind = self._view, self._view.log.kinds[position]
        if kind == EntryKind.COMPACTION:
            return position != view.compaction and position in view.archive
        return kind in _SEARCHED and not view.shows_whole(position) and position in view.archive

    def _searched_text(self, position: int, message: Message) -> str:
        """The entry's text, less what only repeats other entries."""
        view = self._view
        if message["role"] == "compactionSummary":
            entry = view.log.entry(position)
            # It may hold text that was kept from the model afterwards.
            tainted = any(edit.target < position < edit.position for edit in view.archive.withheld.values())
            notes = "" if tainted or entry.get("summarizer") == "builtin" else prose_of(message["summary"])
            return f"{notes}\n{as_text(entry.get('userNotes'))}".strip()
        if message.get("toolName") == RECALL_TOOL:
            return ""
        content = [block for block in message["content"] if block.get("name") != RECALL_TOOL]
        return searchable_text({**message, "content": content}, thinking=True)

    def _latest_content(self, path: str, chars: int) -> list[Hit]:
        """The file as the model last knew it, with later edits made, if that has left the context."""
        uses: list[Action] = []
        for action in islice(self._uses_of(path), _MOST_USES_OF_A_FILE):
            uses.insert(0, action)
            if (use := self._traits_of(action.tool).file_use(action)) and use.whole:
                break
        passages: list[str] = []
        for action in uses:
            use = self._traits_of(action.tool).file_use(action)
            if use and (use.modifies or not passages):
                passages = self._traits_of(action.tool).passages(action, passages)
        source = next((action for action in uses if self._traits_of(action.tool).passages(action, [])), None)
        if source is None or source.result is None or source.result_position is None:
            return []
        use = self._traits_of(source.tool).file_use(source)
        position = source.call_position or 0 if use and use.modifies else source.result_position
        if not self._is_gone(position):
            return []
        hit = self._hit(position, source.result, _page("\n".join(passages), 0, chars))
        return [msgspec.structs.replace(hit, title=f"the latest content of {path} in this session, with later edits")]

    def _uses_of(self, path: str) -> Iterator[Action]:
        """The calls that read or changed the file, newest first. A bare name means the newest file of that name."""
        view, wanted = self._view, "/" + path.replace("\\", "/").removeprefix("./").lstrip("/")
        for position in candidates(view.log, [wanted.rpartition("/")[2].lower()], view.branch.leaf + 1):
            if view.log.kinds[position] != EntryKind.ASSISTANT or position not in view.branch:
                continue
            following = view.branch.positions(CONVERSATION, position, position + 50)
            step = next(exchanges(view.archive.disclosed(following)), None)
            for action in reversed(step.actions) if step and step.position == position else ():
                use = self._traits_of(action.tool).file_use(action) if action.result and not action.failed else None
                named = "/" + without_folder(use.path, view.log.index.header.cwd).replace("\\", "/") if use else ""
                if use and (named.endswith(wanted) or use.path.endswith(wanted)):
                    wanted = "/" + named.lstrip("/").removeprefix("./")
                    yield action

    def _hit(self, position: int, message: Message, text: str) -> Hit:
        log, role = self._view.log, message["role"]
        if role == "toolResult" and log.kinds[position] == EntryKind.TOOL_RESULT:
            action = action_at(log, position, message)
            title = f"{'failed' if action.failed else 'result of'} {self._traits_of(action.tool).title(action)}"
        else:
            title = _SPEAKERS.get(role) or f"the user's command {message.get('command', '')[:200]}"
        seconds = time_of(log.entry(position))
        when = "" if seconds is None else timestamp(seconds)
        return Hit(log.ids[position], role, without_folder(title, log.index.header.cwd), when, text)


def _page(text: str, offset: int, limit: int) -> str:
    page = text[offset : offset + limit]
    if offset + limit < len(text):
        page += f"\n[… {len(text) - offset - limit:,} more characters; recall with offset {offset + limit} …]"
    return page


def _around(text: str, offset: int) -> str:
    start = max(min(offset - SNIPPET_CHARS // 2, len(text) - SNIPPET_CHARS), 0)
    end = start + SNIPPET_CHARS
    return f"{'…' if start > 0 else ''}{text[start:end]}{'…' if end < len(text) else ''}"
