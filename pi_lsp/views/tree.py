"""Pages of the session tree, as flat rows that a client only has to draw."""

from functools import cached_property
from itertools import islice
from typing import Any, Literal

from pi_lsp.session.branch import edited, positions_in
from pi_lsp.session.kinds import Kind, only
from pi_lsp.session.messages import Message
from pi_lsp.session.notes import labels_of, pins_of
from pi_lsp.session.search import candidates, searchable_text, terms_of
from pi_lsp.tokens.meter import Meter
from pi_lsp.views.captions import caption, has_failed, kind_name
from pi_lsp.views.layout import SHOWN, Slot, chains_of, entry_slots, turn_slots
from pi_lsp.views.wording import counted, printable, short_count

Filter = Literal["default", "user", "labeled", "summaries", "all"]
Row = dict[str, Any]

MAX_MATCHES = 200
_ROWS_PAST_LEAF = 10
_MOST_GUIDES = 12
_MOST_SIZED_ENTRIES = 500


class Tree:
    """The tree at one moment. It keeps its layout, so that paging costs only the page."""

    def __init__(self, meter: Meter) -> None:
        self.basis = meter, len(meter.context.log)
        self._meter = meter.quick()
        self._context = context = meter.context
        self._log = log = context.log
        self._labels = labels_of(log)
        self._pins = set(pins_of(log))
        self._current = context.branch.last(SHOWN)
        self._chains = chains_of(context.branch, self.basis[1])
        self._filtered: tuple[tuple[str, str], list[Slot]] | None = None

    def page(self, filter: Filter, query: str, offset: int | None, limit: int) -> dict[str, Any]:
        """With no offset, the page that holds the current leaf."""
        slots = self._slots(filter, query.strip())
        if offset is None:
            here = next((n for n in reversed(range(len(slots))) if self._is_current(slots[n])), len(slots))
            offset = max(min(here + 1 + min(_ROWS_PAST_LEAF, limit // 2), len(slots)) - limit, 0)
        return self._page(slots, offset, limit) | {"truncated": bool(query.strip()) and len(slots) >= MAX_MATCHES}

    def around(self, filter: Filter, query: str, entry_id: str, limit: int) -> dict[str, Any]:
        """The page centred on the row that is this entry or folds it. With no such row, the leaf's page."""
        position = self._log.position(entry_id)
        for n, slot in enumerate(self._slots(filter, query.strip())):
            if position in slot.chain.positions[slot.start : slot.fold_end]:
                holder = self._log.ids[slot.position]
                return self.page(filter, query, max(n - limit // 2, 0), limit) | {"holder": holder}
        return self.page(filter, query, None, limit)

    def steps(self, entry_id: str, offset: int, limit: int) -> dict[str, Any]:
        """The rows that are folded under a turn."""
        position = self._log.position(entry_id)
        turn = next((slot for slot in self._turns if slot.position == position), None)
        slots = [Slot(turn.chain, at, at + 1, at + 1) for at in self._step_indices(turn)] if turn else []
        return self._page(slots, offset, limit) | {"truncated": False}

    def _page(self, slots: list[Slot], offset: int, limit: int) -> dict[str, Any]:
        shown = slots[offset : offset + limit]
        messages = self._log.messages([slot.position for slot in shown])
        rows = [self._row(slot, message) for slot, message in zip(shown, messages, strict=True)]
        return {"rows": rows, "offset": offset, "total": len(slots)}

    @cached_property
    def _turns(self) -> list[Slot]:
        """A turn is broken where what the model sees begins, at the leaf, and at each marked entry."""
        branch, log = self._context.branch, self._log
        after_leaf = [branch.leaf + 1, *(at for at in log.index.jumps if log.parent(at) == branch.leaf)]
        seen_from = self._context.branch.positions(SHOWN, self._context.start, self._context.compaction or 0)[:1]
        return turn_slots(self._chains, sorted({*after_leaf, *seen_from, *self._labels, *self._pins}))

    def _slots(self, filter: Filter, query: str) -> list[Slot]:
        if filter == "default" and not query:
            return self._turns
        if filter == "user" and not query:
            return [slot for slot in self._turns if self._log.kinds[slot.position] == Kind.USER]
        if self._filtered is None or self._filtered[0] != (filter, query):
            wanted = self._wanted(filter)
            self._filtered = (
                (filter, query),
                entry_slots(self._chains, self._matches(query, wanted) if query else wanted),
            )
        return self._filtered[1]

    def _wanted(self, filter: Filter) -> set[int] | None:
        if filter == "labeled":
            return self._pins.union(self._labels)
        kinds = {"user": only(Kind.USER), "summaries": only(Kind.COMPACTION, Kind.BRANCH_SUMMARY)}.get(filter)
        return set(positions_in(self._log.kinds, range(self.basis[1]), kinds)) if kinds else None

    def _matches(self, query: str, among: set[int] | None) -> set[int]:
        terms = terms_of(query)

        def holds(text: str) -> bool:
            folded = text.lower()
            return all(term in folded for term in terms)

        likely = (at for at in candidates(self._log, terms, self.basis[1]) if among is None or at in among)
        found = (at for at, message in edited(self._log, likely, {}) if holds(searchable_text(message)))
        return {*islice(found, MAX_MATCHES), *(at for at, label in self._labels.items() if holds(label))}

    def _step_indices(self, slot: Slot) -> list[int]:
        """A reply that only makes calls is left out: its results name them."""
        positions, kinds = slot.chain.positions, slot.chain.kinds
        shown = [at for at in range(slot.start + 1, slot.fold_end) if kinds[at] in SHOWN]
        messages = self._log.messages(positions[at] for at in shown)
        return [
            at
            for at, message in zip(shown, messages, strict=True)
            if kinds[at] != Kind.ASSISTANT
            or has_failed(message)
            or any(b["type"] == "text" for b in message["content"])
        ]

    def _is_current(self, slot: Slot) -> bool:
        last = slot.chain.positions[slot.fold_end - 1]
        return self._current is not None and slot.position <= self._current <= last and last in self._context.branch

    def _row(self, slot: Slot, message: Message) -> Row:
        log, position, depth = self._log, slot.position, slot.chain.depth
        tool_calls = slot.chain.kinds.count(Kind.TOOL_RESULT, slot.start + 1, slot.fold_end)
        tokens = self._tokens(slot)
        size = [] if slot.is_reply or not tokens else [short_count(tokens)]
        guide = "│ " * (min(depth, _MOST_GUIDES) - 1) + ("├ " if slot.opens_branch else "│ ") * (depth > 0)
        return {
            "id": log.ids[position],
            "kind": kind_name(log, position),
            "text": caption(log, position, message),
            "description": " · ".join(size + [counted(tool_calls, "tool")] * (tool_calls > 0)),
            "depth": depth,
            "guide": guide,
            "tokens": tokens,
            "expandable": bool(slot.folded()),
            "state": self._state(position, message),
            "active": position in self._context.branch,
            "current": self._is_current(slot),
            "failed": has_failed(message),
            "label": printable(self._labels[position])[:80] if position in self._labels else None,
            "pinned": position in self._pins,
        }

    def _tokens(self, slot: Slot) -> int:
        positions = slot.sized()
        sample = positions[:: len(positions) // _MOST_SIZED_ENTRIES * 2 + 1]
        return sum(map(self._meter.message, self._context.messages(sample))) * len(positions) // (len(sample) or 1)

    def _state(self, position: int, message: Message) -> str:
        context = self._context
        if position not in context.branch:
            return "otherBranch"
        if position < context.start or (message["role"] == "compactionSummary" and position != context.compaction):
            return "summarized"
        omitted = position in context.edits and context.edits[position].content is None
        unseen = omitted or message.get("excludeFromContext") or self._log.kinds[position] not in SHOWN
        return "hidden" if unseen else "context"
