"""Pages of the session tree, as flat rows that a client only has to draw."""

from collections import Counter
from functools import cached_property
from itertools import islice
from typing import Literal

from pi_lsp.display.captions import KindName, caption, has_failed, kind_name, range_caption
from pi_lsp.display.layout import SHOWN, Slot, chains_of, entry_slots, turn_slots
from pi_lsp.display.shape import Shape
from pi_lsp.display.wording import counted, printable, short_count
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.branch import positions_in
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import Message
from pi_lsp.session.notes import labels_of, pins_of
from pi_lsp.session.search import candidates, searchable_text, terms_of
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.edits import edited
from pi_lsp.view.view import State

Filter = Literal["default", "user", "labeled", "summaries", "all"]

MAX_MATCHES = 200
_ROWS_PAST_LEAF = 10
_MOST_GUIDES = 12
_MOST_SIZED_ENTRIES = 500


class Row(Shape, kw_only=True):
    """One line of the tree."""

    id: str
    kind: KindName
    text: str
    description: str
    depth: int
    guide: str
    tokens: int
    expandable: bool
    state: State
    active: bool
    current: bool
    failed: bool
    label: str | None
    pinned: bool


class Rows(Shape, kw_only=True):
    """A page of rows. `holder` is the row that is, or folds, the entry that the page was asked to be around."""

    rows: list[Row]
    offset: int
    total: int
    truncated: bool
    holder: str | None = None


class Tree:
    """The tree at one moment. It keeps its layout, so that paging costs only the page."""

    def __init__(self, meter: Meter, traits_of: TraitsOf) -> None:
        self._traits_of = traits_of
        self.basis = meter, len(meter.view.log)
        self._meter = meter.quick()
        self._view = view = meter.view
        self._log = log = view.log
        self._labels = labels_of(log)
        self._pins = set(pins_of(log))
        self._current = view.branch.last(SHOWN)
        self._chains = chains_of(view.branch, self.basis[1])
        self._filtered: tuple[tuple[str, str], list[Slot]] | None = None

    def page(self, filter: Filter, query: str, offset: int | None, limit: int) -> Rows:
        """With no offset, the page that holds the current leaf."""
        slots = self._slots(filter, query.strip())
        if offset is None:
            here = next((n for n in reversed(range(len(slots))) if self._is_current(slots[n])), len(slots))
            offset = max(min(here + 1 + min(_ROWS_PAST_LEAF, limit // 2), len(slots)) - limit, 0)
        return self._page(slots, offset, limit, truncated=bool(query.strip()) and len(slots) >= MAX_MATCHES)

    def around(self, filter: Filter, query: str, entry_id: str, limit: int) -> Rows:
        """The page centred on the row that is this entry or folds it. With no such row, the leaf's page."""
        position = self._log.position(entry_id)
        for n, slot in enumerate(self._slots(filter, query.strip())):
            if position in slot.chain.positions[slot.start : slot.fold_end]:
                page = self.page(filter, query, max(n - limit // 2, 0), limit)
                page.holder = self._log.ids[slot.position]
                return page
        return self.page(filter, query, None, limit)

    def steps(self, entry_id: str, offset: int, limit: int) -> Rows:
        """The rows that are folded under a turn."""
        position = self._log.position(entry_id)
        turn = next((slot for slot in self._turns if slot.position == position), None)
        slots = [Slot(turn.chain, index, index + 1, index + 1) for index in self._step_indices(turn)] if turn else []
        return self._page(slots, offset, limit)

    def _page(self, slots: list[Slot], offset: int, limit: int, *, truncated: bool = False) -> Rows:
        shown = slots[offset : offset + limit]
        messages = self._log.messages([slot.position for slot in shown])
        rows = [self._row(slot, message) for slot, message in zip(shown, messages, strict=True)]
        return Rows(rows=rows, offset=offset, total=len(slots), truncated=truncated)

    @cached_property
    def _turns(self) -> list[Slot]:
        """A turn is broken where what the model sees begins, at the leaf, and at each marked entry."""
        branch, log = self._view.branch, self._log
        after_leaf = [
            branch.leaf + 1,
            *(position for position in log.index.jumps if log.parent(position) == branch.leaf),
        ]
        seen_from = self._view.branch.positions(SHOWN, self._view.start, self._view.compaction or 0)[:1]
        return turn_slots(self._chains, sorted({*after_leaf, *seen_from, *self._labels, *self._pins}))

    def _slots(self, filter: Filter, query: str) -> list[Slot]:
        if filter == "default" and not query:
            return self._turns
        if filter == "user" and not query:
            return [slot for slot in self._turns if self._log.kinds[slot.position] == EntryKind.USER]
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
        kinds = {"user": only(EntryKind.USER), "summaries": only(EntryKind.COMPACTION, EntryKind.BRANCH_SUMMARY)}.get(
            filter
        )
        return set(positions_in(self._log.kinds, range(self.basis[1]), kinds)) if kinds else None

    def _matches(self, query: str, among: set[int] | None) -> set[int]:
        terms = terms_of(query)

        def holds(text: str) -> bool:
            folded = text.lower()
            return all(term in folded for term in terms)

        likely = (
            position for position in candidates(self._log, terms, self.basis[1]) if among is None or position in among
        )
        found = (position for position, message in edited(self._log, likely, {}) if holds(searchable_text(message)))
        return {*islice(found, MAX_MATCHES), *(position for position, label in self._labels.items() if holds(label))}

    def _step_indices(self, slot: Slot) -> list[int]:
        """A reply that only makes calls is left out: its results name them."""
        positions, kinds = slot.chain.positions, slot.chain.kinds
        shown = [index for index in range(slot.start + 1, slot.fold_end) if kinds[index] in SHOWN]
        messages = self._log.messages(positions[index] for index in shown)
        return [
            index
            for index, message in zip(shown, messages, strict=True)
            if kinds[index] != EntryKind.ASSISTANT
            or has_failed(message)
            or any(b["type"] == "text" for b in message["content"])
        ]

    def _is_current(self, slot: Slot) -> bool:
        last = slot.chain.positions[slot.fold_end - 1]
        return self._current is not None and slot.position <= self._current <= last and last in self._view.branch

    def _row(self, slot: Slot, message: Message) -> Row:
        log, position, depth = self._log, slot.position, slot.chain.depth
        tool_calls = slot.chain.kinds.count(EntryKind.TOOL_RESULT, slot.start + 1, slot.fold_end)
        tokens = self._tokens(slot)
        size = "" if slot.is_reply or not tokens else short_count(tokens)
        guide = "│ " * (min(depth, _MOST_GUIDES) - 1) + ("├ " if slot.opens_branch else "│ ")
        return Row(
            id=log.ids[position],
            kind=kind_name(log, position),
            text=caption(log, position, message, self._traits_of),
            description=" · ".join(
                filter(None, [size, counted(tool_calls, "tool") if tool_calls else "", self._edits_in(slot)])
            ),
            depth=depth,
            guide=guide if depth else "",
            tokens=tokens,
            expandable=bool(slot.folded()),
            state=self._view.state(position),
            active=position in self._view.branch,
            current=self._is_current(slot),
            failed=has_failed(message),
            label=printable(self._labels[position])[:80] if position in self._labels else None,
            pinned=position in self._pins,
        )

    def _edits_in(self, slot: Slot) -> str:
        """What has been done to the row's entry, or to the results that it folds."""
        view = self._view
        if not view.edits or slot.position not in view.branch:
            return ""
        if range_caption(view, slot.position):
            return "summary of a range"
        folded = slot.chain.positions[slot.start + 1 : slot.fold_end]
        results = (one for one in folded if one in view.edits and self._log.kinds[one] == EntryKind.TOOL_RESULT)
        states = Counter(map(view.state, results))
        own = [state] if (state := view.state(slot.position)) in ("pruned", "dropped") else []
        return " · ".join(
            [*own, *(f"{count:,} {name}" for name, count in states.items() if name in ("pruned", "dropped"))]
        )

    def _tokens(self, slot: Slot) -> int:
        positions = slot.sized()
        sample = positions[:: len(positions) // _MOST_SIZED_ENTRIES * 2 + 1]
        return sum(map(self._meter.message, self._view.messages(sample))) * len(positions) // (len(sample) or 1)
