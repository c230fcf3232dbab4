"""What the next request holds, entry by entry."""

from typing import Literal

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.captions import KindName, caption, kind_name, range_caption
from pi_lsp.display.meter import Part
from pi_lsp.display.saving import Saved, saved
from pi_lsp.display.shape import Said, Shape
from pi_lsp.display.wording import counted, short_count
from pi_lsp.engine.excerpts import one_line
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.notes import pins_of
from pi_lsp.view.edits import DROP, PRUNE, RANGE, RESTORE
from pi_lsp.view.view import View

Order = Literal["sent", "largest"]
ItemState = Literal["context", "pruned", "trimmed", "restored", "dropped", "summary"]

_STATES: dict[str, ItemState] = {PRUNE: "pruned", DROP: "dropped", RESTORE: "restored", RANGE: "summary"}
_SHADES = "█▓▒░▪▫·"
_BAR_WIDTH = 60
_TITLE_CHARS = 62


class RequestItem(Shape, kw_only=True):
    """One entry as the model will see it."""

    entry_id: str
    kind: KindName
    title: str
    tokens: int
    state: ItemState
    pinned: bool


class NextRequest(Said, kw_only=True):
    """`total` counts the items, of which `items` may be only some. `dropped` are those that it no longer holds."""

    items: list[RequestItem]
    total: int
    dropped: list[RequestItem]
    tokens: int
    parts: list[Part]
    saved: Saved


def next_request(now: Snapshot, parts: dict[str, int], order: Order, limit: int | None) -> NextRequest:
    """With a limit, the largest or the newest."""
    view, quick = now.view, now.meter.quick()
    sent = [position for position in view.positions if view.log.kinds[position] != EntryKind.SYSTEM]
    sizes = {position: quick.message(message) for position, message in view.read(sent)}
    sizes = {position: size for position, size in sizes.items() if size}
    # The items add up to the meter's figure, less the system prompt and the tools.
    share = max(now.meter.total - now.meter.overhead, 0) / (sum(sizes.values()) or 1) or 1
    listed = sorted(sizes, key=lambda one: -sizes[one])[:limit] if order == "largest" else list(sizes)[-(limit or 0) :]
    omitted = sorted(edit.target for edit in view.edits.values() if edit.why == DROP and edit.content is None)
    pins = set(pins_of(view.log))

    def items(positions: list[int]) -> list[RequestItem]:
        return [
            RequestItem(
                entry_id=view.log.ids[position],
                kind=kind_name(view.log, position),
                title=range_caption(view, position) or caption(view.log, position, message, now.traits_of),
                tokens=round(sizes.get(position, 0) * share),
                state=_state(view, position),
                pinned=position in pins,
            )
            for position, message in zip(positions, view.log.messages(positions), strict=True)
        ]

    return NextRequest(
        items=items(listed),
        total=len(sizes),
        dropped=items([position for position in omitted if position >= view.start][-(limit or 0) :]),
        tokens=now.meter.total,
        parts=[Part(name, tokens) for name, tokens in parts.items()],
        saved=saved(now),
        message=f"The next request holds {counted(len(sizes), 'entry')}: {short_count(now.meter.total)} tokens.",
    )


def _state(view: View, position: int) -> ItemState:
    edit = view.edits.get(position)
    if position == view.compaction:
        return "summary"
    if edit and edit.why in _STATES:
        return _STATES[edit.why]
    return "context" if view.shows_whole(position) else "trimmed"


def request_lines(request: NextRequest) -> list[str]:
    """The same as plain text: a bar of its parts, then its entries."""
    parts = list(
        zip(_SHADES + " " * len(request.parts), sorted(request.parts, key=lambda part: -part.tokens), strict=False)
    )
    bar = "".join(shade * round(_BAR_WIDTH * part.tokens / (request.tokens or 1)) for shade, part in parts)
    legend = [f"{shade} {short_count(part.tokens):>6}  {part.name}" for shade, part in parts]
    items = [
        f"{item.entry_id}  {short_count(item.tokens):>6}  {'' if item.state == 'context' else item.state:<8}  "
        f"{item.kind:<9}  {'[pinned] ' if item.pinned else ''}{one_line(item.title, _TITLE_CHARS)}"
        for item in request.items + request.dropped
    ]
    unlisted = request.total - len(request.items)
    ending = [f"… and {unlisted:,} more"] if unlisted else []
    return [f"{request.message} {request.saved.text}".strip(), "", bar, *legend, "", *items, *ending]
