"""Pages of the session tree, as flat rows that a client only has to draw."""

from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Literal

from pi_lsp.display.layout import SHOWN, Slot, chains_of, entry_slots, turn_slots
from pi_lsp.display.outline import Fold, Line, Outline, slot_holding, steps_under
from pi_lsp.display.rows import Row, RowWriter, guide_of
from pi_lsp.display.shape import Shape
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.branch import positions_in
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.search import candidates, searchable_text, terms_of
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.edits import edited

Filter = Literal["default", "user", "labeled", "pinned", "summaries", "all"]

MAX_MATCHES = 200
_ROWS_PAST_LEAF = 10
_MOVES = (EntryKind.MOVE, EntryKind.UNDO, EntryKind.BRANCH_SUMMARY)


class Rows(Shape, kw_only=True):
    """A page of rows. `holder` is the row that is, or folds, the entry that the page was asked to be around."""

    rows: list[Row]
    offset: int
    total: int
    truncated: bool
    holder: str | None = None
    # Only in a list that folds.
    revealed: list[str] | None = None
    selected_at: int | None = None
    current_at: int | None = None
    last_move: str | None = None


class Tree:
    """The tree at one moment. It keeps its layout, so that paging costs only the page."""

    def __init__(self, meter: Meter, traits_of: TraitsOf) -> None:
        self.basis = meter, len(meter.view.log)
        self._view = meter.view
        self._log = meter.view.log
        self._writer = RowWriter(meter, traits_of)
        self._laid_out: dict[bool, tuple[tuple[Filter, str], Outline]] = {}

    def page(self, filter: Filter, query: str, offset: int | None, limit: int) -> Rows:
        """With no offset, the page that holds the current leaf."""
        slots = self._outline(filter, query, folds=False).slots
        if offset is None:
            here = next((n for n in reversed(range(len(slots))) if self._writer.is_current(slots[n])), None)
            offset = _offset_of_leaf(here, len(slots), limit)
        rows = self._rows(slots[offset : offset + limit])
        return Rows(rows=rows, offset=offset, total=len(slots), truncated=_is_truncated(query, slots))

    def around(self, filter: Filter, query: str, entry_id: str, limit: int) -> Rows:
        """The page centred on the row that is this entry or folds it. With no such row, the leaf's page."""
        slots = self._outline(filter, query, folds=False).slots
        slot = slot_holding(slots, self._log.position(entry_id))
        page = self.page(filter, query, max(slots.index(slot) - limit // 2, 0) if slot else None, limit)
        page.holder = self._log.ids[slot.position] if slot else None
        return page

    def steps(self, entry_id: str, offset: int, limit: int) -> Rows:
        """The rows that are folded under a turn."""
        position = self._log.position(entry_id)
        turn = slot_holding(self._outline("default", "", folds=False).slots, position)
        slots = steps_under(self._log, turn) if turn and turn.position == position else []
        return Rows(rows=self._rows(slots[offset : offset + limit]), offset=offset, total=len(slots), truncated=False)

    def folded(
        self,
        filter: Filter,
        query: str,
        unfolded: Iterable[str],
        limit: int,
        *,
        offset: int | None = None,
        around: str | None = None,
        selected: str | None = None,
    ) -> Rows:
        """A page of the list in which all is folded but `unfolded`, and whatever hides `around` or `selected`."""
        outline, current = self._outline(filter, query, folds=True), self._writer.current
        (centre, to_centre), (chosen, to_chosen) = outline.find(around), outline.find(selected)
        revealed = sorted({*to_centre, *to_chosen}.difference(unfolded))
        lines = outline.lines(frozenset([*unfolded, *revealed]))
        subjects = [line.subject for line in lines]
        current_at = None if current is None else _last_holding(lines, current)
        if centre:
            offset = max(min(subjects.index(centre) - limit // 2, len(lines) - limit), 0)
        elif offset is None:
            offset = _offset_of_leaf(current_at, len(lines), limit)
        elif offset >= len(lines):
            offset = max(len(lines) - limit, 0)
        move = max(map(self._log.kinds.rfind, _MOVES))
        return Rows(
            rows=[self._folding_row(outline, line) for line in lines[offset : offset + limit]],
            offset=offset,
            total=len(lines),
            truncated=_is_truncated(query, outline.slots),
            holder=outline.key_of(centre) if centre else None,
            revealed=revealed,
            selected_at=subjects.index(chosen) if chosen else None,
            current_at=current_at,
            last_move=self._log.ids[move] if move >= 0 else None,
        )

    def _rows(self, slots: list[Slot]) -> list[Row]:
        return list(map(self._writer.entry_row, slots, self._log.messages([slot.position for slot in slots])))

    def _folding_row(self, outline: Outline, line: Line) -> Row:
        subject = line.subject
        row = self._writer.fold_row(subject) if isinstance(subject, Fold) else self._rows([subject])[0]
        if outline.folds_branches:
            row.depth, row.guide = line.depth, guide_of(line.depth)
        row.parent = outline.key_of(line.parent) if line.parent else None
        row.is_step = isinstance(line.parent, Slot)
        row.unfolded = line.unfolded and row.expandable
        # One of its steps is.
        row.current = row.current and not row.unfolded
        return row

    def _outline(self, filter: Filter, query: str, *, folds: bool) -> Outline:
        asked, known = (filter, query.strip()), self._laid_out.get(folds)
        if known is None or known[0] != asked:
            known = self._laid_out[folds] = asked, self._lay_out(*asked, folds=folds)
        return known[1]

    def _lay_out(self, filter: Filter, query: str, *, folds: bool) -> Outline:
        by_turn = filter in ("default", "user") and not query
        chains = chains_of(self._view.branch, self.basis[1], ends_at_leaf=folds and by_turn)
        if by_turn:
            slots = turn_slots(chains, self._breaks())
            if filter == "user":
                slots = [slot for slot in slots if self._log.kinds[slot.position] == EntryKind.USER]
        else:
            wanted = self._wanted(filter)
            slots = entry_slots(chains, self._matches(query, wanted) if query else wanted)
        return Outline(self._log, slots, folds_branches=folds and by_turn)

    def _breaks(self) -> list[int]:
        """A turn is broken where what the model sees begins, at the leaf, at each mark and at the ends of a range."""
        view, branch, log = self._view, self._view.branch, self._log
        after_leaf = [
            branch.leaf + 1,
            *(position for position in log.index.jumps if log.parent(position) == branch.leaf),
        ]
        seen_from = branch.positions(SHOWN, view.start, view.compaction or 0)[:1]
        ranges = {position: view.edits[position].range_key for position in view.in_ranges}
        sent = sorted({*view.kept, *ranges}) if ranges else []
        range_ends = (later for earlier, later in pairwise(sent) if ranges.get(earlier) != ranges.get(later))
        holders = (position for position in ranges if view.edits[position].content is not None)
        return sorted({*after_leaf, *seen_from, *self._writer.labels, *self._writer.pins, *range_ends, *holders})

    def _wanted(self, filter: Filter) -> set[int] | None:
        if filter == "labeled":
            return self._writer.pins.union(self._writer.labels)
        if filter == "pinned":
            return self._writer.pins
        if filter == "summaries":
            holders = (position for position in self._view.in_ranges if self._view.edits[position].content is not None)
            return {*self._of_kinds(EntryKind.COMPACTION, EntryKind.BRANCH_SUMMARY), *holders}
        return set(self._of_kinds(EntryKind.USER)) if filter == "user" else None

    def _of_kinds(self, *kinds: EntryKind) -> list[int]:
        return positions_in(self._log.kinds, range(self.basis[1]), only(*kinds))

    def _matches(self, query: str, among: set[int] | None) -> set[int]:
        terms = terms_of(query)

        def holds(text: str) -> bool:
            folded = text.lower()
            return all(term in folded for term in terms)

        likely = (
            position for position in candidates(self._log, terms, self.basis[1]) if among is None or position in among
        )
        found = (position for position, message in edited(self._log, likely, {}) if holds(searchable_text(message)))
        labelled = {position for position, label in self._writer.labels.items() if holds(label)}
        return {*islice(found, MAX_MATCHES), *(labelled if among is None else labelled & among)}


def _last_holding(lines: list[Line], position: int) -> int | None:
    """The number of the innermost row that is this entry or folds it."""
    for number in reversed(range(len(lines))):
        if isinstance(slot := lines[number].subject, Slot) and slot.holds(position):
            return number
    return None


def _offset_of_leaf(leaf_at: int | None, total: int, limit: int) -> int:
    end = total if leaf_at is None else min(leaf_at + 1 + min(_ROWS_PAST_LEAF, limit // 2), total)
    return max(end - limit, 0)


def _is_truncated(query: str, slots: list[Slot]) -> bool:
    return bool(query.strip()) and len(slots) >= MAX_MATCHES
