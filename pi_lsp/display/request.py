"""What the next request holds, entry by entry."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.captions import KindName, caption_in, is_only_calls, kind_name
from pi_lsp.display.meter import Part, limits_of, notes_of, parts_of
from pi_lsp.display.saving import Saved, saved
from pi_lsp.display.selection import Ability, abilities
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import counted
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.messages import Message, Usage
from pi_lsp.session.notes import pins_of
from pi_lsp.view.edits import DROP, PRUNE, RANGE, RESTORE
from pi_lsp.view.view import View

Order = Literal["sent", "largest"]
ItemState = Literal["context", "pruned", "trimmed", "restored", "dropped", "summary"]

_STATES: dict[str, ItemState] = {PRUNE: "pruned", DROP: "dropped", RESTORE: "restored", RANGE: "summary"}
_ROLES = {"user": "you", "assistant": "reply", "toolResult": "result", "bashExecution": "command", "custom": "note"}


class RequestItem(Shape, kw_only=True):
    """One entry as the model will see it. `role` says what it is, in a word."""

    entry_id: str
    kind: KindName
    role: str
    title: str
    tokens: int
    state: ItemState
    pinned: bool
    can: list[Ability]


class NextRequest(WithMessage, kw_only=True):
    """A page of `items`, out of `total`. `dropped` are those that it no longer holds, unless they are listed too."""

    items: list[RequestItem]
    offset: int
    total: int
    selected_at: int | None
    dropped: list[RequestItem]
    tokens: int
    largest: int
    parts: list[Part]
    saved: Saved
    notes: list[str]
    undoable: str | None


class Contents:
    """The next request at one moment. It keeps its sizes, so that paging costs only the page."""

    def __init__(self, now: Snapshot, optional_overhead: Mapping[str, str]) -> None:
        self.now = now
        self._view = now.view
        self._optional_overhead = optional_overhead

    @cached_property
    def sizes(self) -> dict[int, int]:
        """By position, in the order sent. They add up to the meter's figure, less the system prompt and the tools."""
        view, meter = self._view, self.now.meter
        quick = meter.quick()
        sent = [position for position in view.positions if view.log.kinds[position] != EntryKind.SYSTEM]
        sizes = {position: quick.message(message) for position, message in view.read(sent)}
        share = max(meter.total - meter.overhead, 0) / (sum(sizes.values()) or 1) or 1
        return {position: round(size * share) for position, size in sizes.items() if size}

    @cached_property
    def _parts(self) -> list[Part]:
        return parts_of(self.now.meter, self._optional_overhead)

    @cached_property
    def _omitted(self) -> list[int]:
        edits = (edit for edit in self._view.edits.values() if edit.why == DROP and edit.content is None)
        return sorted(edit.target for edit in edits if edit.target >= self._view.start)

    def page(
        self,
        order: Order,
        limit: int | None,
        *,
        spent: Usage | None = None,
        undoable: str | None = None,
        with_dropped: bool = False,
        offset: int | None = None,
        around: str | None = None,
        selected: str | None = None,
    ) -> NextRequest:
        """The page around an entry, or else at `offset`, or else the largest or the newest."""
        now, listed = self.now, self._listed(order, with_dropped=with_dropped)
        limit = limit or len(listed) + len(self._omitted)
        last_page = max(len(listed) - limit, 0)
        if (centre := self._number_of(around, listed)) is not None:
            offset = min(max(centre - limit // 2, 0), last_page)
        elif offset is None:
            offset = 0 if order == "largest" else last_page
        elif offset >= len(listed):
            offset = last_page
        return NextRequest(
            items=self._items(listed[offset : offset + limit]),
            offset=offset,
            total=len(listed),
            selected_at=self._number_of(selected, listed),
            dropped=[] if with_dropped else self._items(self._omitted[-limit:]),
            tokens=now.meter.total,
            largest=max(self.sizes.values(), default=0),
            parts=self._parts,
            saved=saved(now),
            notes=notes_of(now, spent) if spent else [],
            undoable=undoable,
            message=f"The next request holds {counted(len(self.sizes), 'entry')}: {now.meter.total:,} {limits_of(now)}",
        )

    def _listed(self, order: Order, *, with_dropped: bool) -> list[int]:
        positions = [*self.sizes, *self._omitted] if with_dropped else list(self.sizes)
        if order == "largest":
            return sorted(positions, key=lambda position: -self.sizes.get(position, 0))
        # The summary is sent first, though it was stored after the entries that it kept.
        return sorted(positions, key=lambda position: (position != self._view.compaction, position))

    def _number_of(self, entry_id: str | None, listed: list[int]) -> int | None:
        position = self._view.log.by_id.get(entry_id or "")
        return listed.index(position) if position in listed else None

    def _items(self, positions: list[int]) -> list[RequestItem]:
        view, pins = self._view, set(pins_of(self._view.log))
        return [
            RequestItem(
                entry_id=view.log.ids[position],
                kind=kind_name(view.log, position),
                role="summary" if (state := _state(view, position)) == "summary" else _role(message),
                title=caption_in(view, position, message, self.now.traits_of),
                tokens=self.sizes.get(position, 0),
                state=state,
                pinned=position in pins,
                can=abilities(view, [position]),
            )
            for position, message in zip(positions, view.log.messages(positions), strict=True)
        ]


def _role(message: Message) -> str:
    return "call" if is_only_calls(message) else _ROLES.get(message["role"], "summary")


def _state(view: View, position: int) -> ItemState:
    edit = view.edits.get(position)
    if position == view.compaction:
        return "summary"
    if edit and edit.why in _STATES:
        return _STATES[edit.why]
    return "context" if view.shows_whole(position) else "trimmed"
